# The options of a --help, `  key=default  meaning`, as a table under `title`. Each task gets a table of its own.
# Lines that stand in $KNOWN are left out.
/^task=/ { title = "`" $0; sub(/: /, "`: ", title); open = 0 }

/^  [A-Za-z0-9_.]+=/ && !/^  key=value/ && !index(ENVIRON["KNOWN"], $0) {
    if (!open)
        printf "\n## %s\n\n| Key | Default | Meaning |\n|---|---|---|\n", title
    open = 1
    line = substr($0, 3)
    gsub(/\|/, "\\|", line)
    match(line, /  +/)
    key = substr(line, 1, index(line, "=") - 1)
    value = substr(line, length(key) + 2, RSTART - length(key) - 2)
    meaning = substr(line, RSTART + RLENGTH)
    gsub(/</, "\\&lt;", meaning)
    print "| `" key "` | " (value == "" ? "" : "`" value "`") " | " meaning " |"
}
