# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for numachip(1). It learns the subcommands and their options from --help.

# Complete the last item of a list that is separated by commas.
_numachip_list() {
	local program=$1 current=$2 before=
	shift 2
	[[ $current != *,* ]] || before=${current%,*},
	mapfile -t COMPREPLY < <(compgen -P "$before" \
		-W "$("$program" list --names "$@" 2>/dev/null)" -- "${current##*,}")
}

_numachip() {
	local program=$1 current=$2 previous=$3 words='' help argument i

	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
			return
		fi
	done

	# Readline makes a word of the "=" in --metrics=cache.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
	argument=$(sed -nE 's/^  (-.,|   ) (--[a-z-]+)=([A-Z]+).*/\1 \2, \3/p' <<<"$help" |
		grep -F -- "$previous,")
	case $previous:${argument##* } in
	-*:EVENTS) _numachip_list "$program" "$current" events vmstat ;;
	-*:METRICS) _numachip_list "$program" "$current" metrics groups ;;
	-*:CHIPS) _numachip_list "$program" "$current" chips ;;
	-*:?*) ;;
	*)
		if ((COMP_CWORD == 1)); then
			words="--help --version $("$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
		elif [[ $current == -* ]]; then
			words=$(sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' <<<"$help")
		else
			words=$(grep -oE '[a-z]+(\|[a-z]+)+' <<<"$help" | tr '|' ' ')
		fi
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
		;;
	esac
}

complete -o default -F _numachip numachip
