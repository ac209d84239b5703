# shellcheck shell=bash
# Completion for kernelgate. Commands and options come from the program's own help.

_kernelgate_words() {
    local program=${1/#\~/$HOME} command=$2 current=$3 previous=$4
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'
        echo --help --version --include-dir
    elif [[ $previous == -- ]]; then
        compgen -c -- "$current"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return # the traced command's own arguments
    elif [[ $current == -* ]]; then
        "$program" "$command" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p'
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        # A placeholder in lower case, such as host|device, lists the values.
        "$program" "$command" --help | sed -nE "s/^  $previous=([a-z|]+).*/\1/p" | tr '|' ' '
    fi
}

_kernelgate() {
    local current=${2#=} previous=$3
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    mapfile -t COMPREPLY < <(compgen -W \
        "$(_kernelgate_words "$1" "${COMP_WORDS[1]}" "$current" "$previous" 2>/dev/null)" \
        -- "$current")
}

complete -o default -F _kernelgate kernelgate
