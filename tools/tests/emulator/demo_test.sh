#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make demo" shows, on the default machine with the model in $1. It runs on the host.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../../selftests/ktap.sh"

model=${1:-numachip1}
declare -A more_kinds=([numachip1]='' [numachip2]=', saturated')

test_the_demo_tells_programs_from_their_fixes() {
	"$(dirname "$0")/../../emulator/boot.py" --timeout 600 --model "$model" \
		"$(dirname "$0")/../../emulator/guest/demo" | tee "$scratch/out"
	grep -q 'no hardware has confirmed' "$scratch/out"
	awk '/^false_sharing/ { lines[++n] = $(NF - 1); seconds[n] = $NF }
		END { exit !(n == 2 && lines[1] >= 100 * lines[2] && seconds[1] > seconds[2]) }' \
		"$scratch/out"
	grep -q 'first touched in *load_grid *first_touch.c:' "$scratch/out"
	sed -n '/first_touch --fixed/,$p' "$scratch/out" |
		grep -x "placement, sharing, capacity, migration, neighbour${more_kinds[$model]}: nothing found"
	sed -n '/analyze -- false_sharing/,$p' "$scratch/out" | tr -s ' \n' ' ' |
		grep -q 'false sharing: .* players (static.*Pad and align each element of players'
}

run_tests
