#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Linux's own NumaChip code, on the default machine. This runs in the guest.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../../selftests/ktap.sh"

test_every_cpu_is_started_through_the_chip() {
	dmesg | grep 'NumaConnect system'
	expect_equal 0-7 "$(</sys/devices/system/cpu/online)"
	# An INIT and a STARTUP for each but the first.
	expect_equal 14 "$(numachip-emu ipis all | sum)"
}

test_pci_ends_at_the_chip() {
	expect_equal 0000:00:1a.1 "$(find /sys/bus/pci/devices/* -printf '%f\n' | sort | tail -n 1)"
}

# The driver logs interference from an irq_work, which needs a CPU to interrupt itself.
test_self_interrupts_arrive() {
	perf stat -a -e numachip/chip_cycles/ /run/busybox devmem 0x3fff0000bfa0 32 0
	awk '/IWI:/ { for (i = 2; i <= 9; i++) taken += $i } END { exit !taken }' /proc/interrupts
	dmesg | grep 'something else wrote'
	rmmod numachip_pmu
	insmod "$NUMACHIP_MODULE"
}

test_doctor_finds_the_option() {
	numachip doctor | grep '^ok.*has CONFIG_X86_NUMACHIP'
}

run_tests
