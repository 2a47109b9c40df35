#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With no control page, as on real hardware, the selftests pass or skip.
# This takes the page away for good, so it comes last in a boot.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/ktap.sh"

test_selftests_without_a_control_page() {
	local programs id
	need_emulator
	programs=$(dirname "$(command -v numachip-emu)")/../selftests
	numachip-emu run
	id=$(grep -l 0x4e43 /sys/bus/pci/devices/*/device)
	echo 1 >"${id%/*}/remove"

	"$programs/abi_test" >"$scratch/out"
	grep -q 'pass:[1-9][0-9]* fail:0 xfail:0 xpass:0 skip:0' "$scratch/out"
	for program in "$programs"/*_test; do
		[[ $program != */abi_test ]] || continue
		"$program" >"$scratch/out"
		grep -q 'pass:0 fail:0 xfail:0 xpass:0 skip:[1-9]' "$scratch/out"
	done
}

run_tests
