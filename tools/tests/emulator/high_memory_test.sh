#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Memory above 4 GiB has the right home. This runs in a guest of one CPU and one node a chip.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../../selftests/ktap.sh"

test_the_last_servers_memory_is_its_own() {
	local last lines=$((16 * 16384)) before after
	last=$(($(numachip-emu truth all chip_cycles | wc -l) - 1))
	grep -q '^100000000-.*System RAM' /proc/iomem

	before=$(numachip-emu truth "$last" loc_hprb_probe_own_request)
	build/tests/sweep read 16 "$last" 0 1
	after=$(numachip-emu truth "$last" loc_hprb_probe_own_request)
	((after - before >= lines && after - before < lines * 11 / 10))
}

run_tests
