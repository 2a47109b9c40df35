#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tidy.sh FILE COMPILER_OPTION...: run clang-tidy, unless it has passed these very inputs before.
# The whole tree takes it five minutes of CPU time.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

inputs() {
	local rule files
	rule=$(cc -M "$@")
	read -ra files <<<"$(tr -d '\\\n' <<<"${rule#*:}")"
	digest "$0" "${files[@]}" <(echo "$@") \
		<(git ls-files -co --exclude-standard '*.clang-tidy' | xargs tail -vn+1) \
		<(stat -Lc '%s %Y' "$(command -v clang-tidy)")
}

shopt -s inherit_errexit
passed=$cache/clang-tidy
before=$(inputs "$@")
[[ ! -e $passed/$before ]] || exit 0

clang-tidy --quiet "$1" -- "${@:2}" 2>&1 | { grep -v '^[0-9]* warnings\? generated' || true; }
mkdir -p "$passed"
[[ $(inputs "$@") != "$before" ]] || touch "$passed/$before"
