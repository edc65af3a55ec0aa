# shellcheck shell=bash
# Completion for iolab and iolab-agent. It asks the programs themselves, so it is never out of date.

_iolab_flags() {
    "$@" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u
}

_iolab_column() {
    "$@" --format csv 2>/dev/null | sed 1d | cut -d, -f1
}

_iolab_words() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]}

    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $program == *iolab-agent ]]; then
        [[ $word == -* ]] && _iolab_flags "$program"
    elif ((COMP_CWORD == 1)); then
        "$program" --help | sed -n 's/^  \([a-z]*\)   *[a-z].*/\1/p'
    elif [[ $word == -* ]]; then
        _iolab_flags "$program" "$command"
        [[ $command == run || $command == plan ]] && _iolab_column "$program" options | sed 's/^/--/'
    elif [[ $previous == --format ]]; then
        printf '%s\n' table json csv markdown
    elif [[ $previous == --against ]]; then
        printf '%s\n' all && _iolab_column "$program" runs
    elif [[ $previous == --metric ]]; then
        "$program" compare --help | sed -n '/--metric NAME/,/phase/p' | grep -oE '\b(iops|[a-z]+[_.][a-z0-9_]+)'
    elif [[ $previous == "$command" ]]; then
        case $command in
        run | plan) _iolab_column "$program" plan ;;
        options) _iolab_column "$program" options ;;
        agents) printf '%s\n' add remove deploy ;;
        import | sql | key) ;;
        *) printf '%s\n' last all && _iolab_column "$program" runs ;;
        esac
    fi
}

_iolab() {
    local candidate

    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate == "$2"* ]] && COMPREPLY+=("$candidate")
    done < <(_iolab_words "$@")
    if [[ $3 == run || $3 == plan ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    fi
    return 0
}

complete -o default -F _iolab iolab iolab-agent
