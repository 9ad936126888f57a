# Completion of kino for bash. Where no word fits, it completes the names of files.
_kino() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} subjects='' flags='' keys='' words
@COMMANDS@
    case ${COMP_WORDS[1]} in
@CASES@
    esac
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words="$verbs --help --version"
    elif [[ $word == -* ]]; then
        words=$flags
    elif [[ $word == = || $before == = || $before == -o ]]; then
        return
    elif ((COMP_CWORD == 2)); then
        words=$subjects
    else
        [[ $before == -* ]] && ! [[ $word ]] || words=$keys
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if ((COMP_CWORD > 1 && ${#COMPREPLY[@]})) && [[ $word != -* ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
    if [[ ${COMPREPLY[0]-} == *[=] || -d ${COMPREPLY[0]-} && $COMP_CWORD -gt 1 ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
complete -o default -F _kino kino
