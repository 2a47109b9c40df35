# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for numachip(1).

# Complete the last item of a list that is separated by commas.
_numachip_list() {
	local program=$1 current=$2 before=
	shift 2
	[[ $current != *,* ]] || before=${current%,*},
	mapfile -t COMPREPLY < <(compgen -P "$before" \
		-W "$("$program" list --names "$@" 2>/dev/null)" -- "${current##*,}")
}

_numachip() {
	local program=$1 current=$2 previous=$3 words i

	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
			return
		fi
	done

	if ((COMP_CWORD == 1)); then
		words="--help --version $("$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
	elif [[ $previous == -e || $previous == --events ]]; then
		_numachip_list "$program" "$current" events
	elif [[ $previous == -M || $previous == --metrics ]]; then
		_numachip_list "$program" "$current" metrics groups
	elif [[ $previous == -c || $previous == --chips ]]; then
		_numachip_list "$program" "$current" chips
	elif [[ $current == -* ]]; then
		words="--help $("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
			grep '^ *-' | grep -o -- '--[a-z][a-z-]*')"
	elif [[ ${COMP_WORDS[1]} == list && $previous != --metric-file ]]; then
		words="chips events metrics groups"
	fi
	[[ -z ${words-} ]] || mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _numachip numachip
