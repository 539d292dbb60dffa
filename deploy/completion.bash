# shellcheck shell=bash
# Completion for bash. The flags come from the binary's own help, so they cannot go stale.
_bpfprof() {
    local word=${COMP_WORDS[COMP_CWORD]} command=() choices=
    case ${COMP_WORDS[1]} in top | agent | report | diff | check) command=("${COMP_WORDS[1]}") ;; esac
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --format) choices="pprof folded html svg text profgen bolt" ;;
    --unwind) choices="auto dwarf fp" ;;
    --symbols) choices="lines names none" ;;
    -p | --pid) choices=$(cd /proc && echo [0-9]*) ;;
    *)
        [ "$COMP_CWORD" != 1 ] || choices="top agent report diff check"
        [[ $word != -* ]] || choices=$("$1" "${command[@]}" --help | grep -oE -- ' --[a-z][a-z-]+')
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _bpfprof bpfprof
