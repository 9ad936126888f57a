# One command's --help as roff. An indented line is a term and, after two spaces, its meaning.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

/^$/ { in_text = 0; next }
/^usage: / { print "\\fB" escaped(substr($0, 8)) "\\fR"; next }
/^   / { sub(/^ +/, ""); print escaped($0); next }
/^  / {
    line = substr($0, 3)
    if (!match(line, /  +/))
        match(line, / +/)
    print ".TP\n\\fB" escaped(substr(line, 1, RSTART - 1)) "\\fR\n" escaped(substr(line, RSTART + RLENGTH))
    in_text = 0
    next
}
{ print (in_text ? "" : ".PP\n") escaped($0); in_text = 1 }
