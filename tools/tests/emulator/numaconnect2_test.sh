#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Linux's own NumaChip2 code, on the default machine of that model. This runs in the guest.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../../selftests/ktap.sh"

test_every_cpu_is_started_through_the_chip() {
	dmesg | grep 'NumaConnect2 system'
	expect_equal 0-7 "$(</sys/devices/system/cpu/online)"
	expect_equal 14 "$(numachip-emu ipis all | sum)"
}

test_every_cpu_has_the_chips_timer() {
	expect_equal 8 "$(cat /sys/devices/system/clockevents/clockevent*/current_device | grep -c numachip2)"
	grep numachip2 /sys/devices/system/clocksource/clocksource0/available_clocksource
	for cpu in {0..7}; do
		taskset -c "$cpu" sleep 0.1
	done
}

run_tests
