#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tidy.sh FILE COMPILER_OPTION...: run clang-tidy, unless it has passed these very inputs before.
# The whole tree takes it ten minutes of CPU time.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

rule=$(cc -M "$@")
read -ra inputs <<<"$(tr -d '\\\n' <<<"${rule#*:}")"
passed=$cache/clang-tidy/$(digest .clang-tidy "${inputs[@]}" <(echo "$@") \
	<(stat -Lc '%s %Y' "$(command -v clang-tidy)"))
[[ ! -e $passed ]] || exit 0

clang-tidy --quiet "$1" -- "${@:2}" 2>&1 | { grep -v '^[0-9]* warnings\? generated' || true; }
mkdir -p "${passed%/*}"
touch "$passed"
