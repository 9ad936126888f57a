#compdef kino
_kino() {
    local subjects flags keys
@COMMANDS@
    case $words[2] in
@CASES@
    esac
    if ((CURRENT == 2)); then
        compadd -- ${=verbs} --help --version
    elif [[ $PREFIX == -* ]]; then
        compadd -- ${=flags}
    elif compset -P 1 '*=' || [[ $words[CURRENT-1] == -o ]]; then
        _files
    else
        if ((CURRENT == 3)); then compadd -- ${=subjects}; else compadd -S '' -- ${=keys}; fi
        _files
    fi
}
_kino "$@"
