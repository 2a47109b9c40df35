#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tests that each need a machine of their own. They run on the host.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../../selftests/ktap.sh"

boot_by_default() {
	"$(dirname "$0")/../../emulator/boot.py" --timeout 900 --chips 1 --cpus-per-chip 1 "$@"
}

# This boots the soonest.
boot() {
	boot_by_default --traffic profiles "$@"
}

free_port() {
	PYTHONPATH=$(dirname "$0")/.. /usr/bin/python3 -c 'import serving; print(serving.free_port())'
}

test_output_and_status_reach_the_host() {
	local status=0
	# shellcheck disable=SC2016 # the guest expands it
	boot_by_default 'echo "$((6 * 7))"; echo oops >/dev/stderr; sleep 999 & exit 7' \
		>"$scratch/out" 2>"$scratch/err" || status=$?
	expect_equal "7 42 oops" "$status $(<"$scratch/out") $(<"$scratch/err")"
}

test_a_bad_access_fails_the_run() {
	expect_failure 125 "1-byte read at 0x3ffffff08008.*no chip has this id" \
		boot '/run/busybox devmem 0x3ffffff08008 8; /run/busybox devmem 0x3fff00058008 32'
}

test_a_kernel_warning_fails_the_run() {
	expect_failure 125 "kernel warned" boot 'echo "<4>WARNING: planted" >/dev/kmsg'
}

# The guest says when it is up, and the signal goes to the QEMU that this boot.py started.
test_a_crash_of_qemu_names_the_signal() {
	local status=0 output script
	exec {output}< <(exec "$(dirname "$0")/../../emulator/boot.py" --timeout 900 --chips 1 \
		'echo up; sleep infinity' 2>&1)
	script=$!
	read -ru "$output"
	pkill -SEGV -P "$script" -x qemu
	grep -q 'QEMU was killed by SIGSEGV' <&"$output"
	wait "$script" || status=$?
	expect_equal 125 "$status"
}

test_ctrl_c_ends_the_dashboard_quietly() {
	local status=0 line output make
	exec {output}< <(exec env -u MAKEFLAGS -u MAKELEVEL --default-signal=INT setsid \
		make -C "$(dirname "$0")/../../.." -o machine dashboard \
		MACHINE='--chips 1 --timeout 900' PORT="$(free_port)" 2>&1)
	make=$!
	until [[ ${line-} == 'The dashboard is at'* ]]; do
		read -ru "$output" line
	done
	kill -INT -- "-$make"
	expect_equal "" "$(grep -v '^Running' <&"$output")"
	wait "$make" || status=$?
	expect_equal 130 "$status"
}

test_the_memory_map_can_change_under_another_cpu() {
	boot --cpus-per-chip 2 build/tests/remap
}

# Both CPUs at once read 64 MiB of the other server's. A slow host can only add to the time.
test_programs_are_followed_in_real_time() {
	# shellcheck disable=SC2016 # the guest expands it
	boot --chips 2 --traffic programs --real-time '
		sweep() { build/tests/sweep read "$1" $((1 - $2)) "$2" 1; }
		sweep 1 0 >/dev/null
		before=$(numachip-emu truth all rem_hreq_ctag_miss)
		sweep 64 0 & sweep 64 1; wait
		echo $before $(numachip-emu truth all rem_hreq_ctag_miss)' | xargs | tee "$scratch/out"
	awk -v lines=$((64 * 16384)) '
		function is_right(misses) { return misses >= lines && misses < 1.2 * lines }
		{ exit !($1 > lines / 1e6 && $2 > lines / 1e6 && is_right($5 - $3) && is_right($6 - $4)) }
	' "$scratch/out"
}

test_ibs_samples_in_real_time_and_without_following_programs() {
	boot --real-time '
		perf record -a -e ibs_op// -c 100000 -o /tmp/data -- build/tests/tagged straight 1000000 >&2
		perf report -i /tmp/data --stdio --quiet --sort symbol' | tee "$scratch/out"
	grep -m1 . "$scratch/out" | grep -q first_nop
}

test_a_machine_can_lack_ibs() {
	boot --no-ibs '! grep -w ibs /proc/cpuinfo && ! ls /sys/bus/event_source/devices | grep ibs &&
		numachip doctor --hardware' | grep '^note .*Linux offers no IBS'
}

test_impossible_machines_are_refused() {
	expect_failure 2 "at most 255 CPUs" boot --chips 200 --cpus-per-chip 2 true
	expect_failure 2 "APIC ids end" boot --chips 25 --cpus-per-chip 10 true
	expect_failure 2 "divide evenly" boot --nodes-per-chip 2 true
	expect_failure 2 "belongs to a server" boot --nodes-per-chip 0 --traffic programs true
	expect_failure 2 "from 0 to 100000" boot --miss-ns -1 true
	expect_failure 2 "from 0 to 100000" boot --hit-ns 100001 true
	expect_failure 2 "chips from 0 to 0" boot --no-ibs-on 0,1 true
	expect_failure 2 "memory must be from 512" boot --chips 8 --memory 511 true
	expect_failure 2 "from 1 to a server's memory, 2048" boot --remote-cache-mb 0 true
}

test_memory_without_homes_gets_the_profiles() {
	local output
	output=$(boot_by_default --nodes-per-chip 0 'numachip-emu status; numachip-emu set programs 1' 2>&1) &&
		return 1
	grep -q '^Synthetic' <<<"$output"
	grep -q cpu-bound <<<"$output"
	grep -q 'programs needs memory that belongs to a server' <<<"$output"
}

test_memory_is_dealt_out_among_the_servers_and_kernel_parameters_add_up() {
	# Linux counts it in blocks of 128 MiB.
	# shellcheck disable=SC2016 # the guest expands it
	expect_equal "3 3 first=1 second=2" "$(boot --chips 2 --memory 768 \
		--append first=1 --append second=2 '
		for node in 0 1; do ls -d /sys/devices/system/node/node$node/memory[0-9]* | wc -l; done
		grep -o "first=.*" /proc/cmdline' | xargs)"
}

# The chips fill a cube, and each has two nodes.
test_distances_grow_with_each_dimension_crossed() {
	expect_equal "10 16 160 160 160 160 200 200 160 160 200 200 200 200 240 240" \
		"$(boot --chips 8 --cpus-per-chip 2 --nodes-per-chip 2 \
			'cat /sys/devices/system/node/node0/distance')"
}

test_the_machine_shows_what_the_vendors_tools_look_for() {
	# Fabric sizes of 1, 2 and 1; two PCI functions; chip 0x010's id, big-endian.
	expect_equal "1210 0x1b47 0x0601 0x1b47 0x0602 0xA5A51000" "$(boot --chips 2 --no-load '
		od -An -j36 -N2 -tx2 /sys/firmware/acpi/tables/OEMN
		cat /sys/bus/pci/devices/0000:00:1a.{0,1}/{vendor,device}
		/run/busybox devmem 0x3fff00108008 32' | xargs)"
}

test_each_numaconnect_firmware_is_recognised() {
	for firmware in old no-oemn second-oemn; do
		expect_equal numachip1 "$(boot --kernel 6.1 --firmware $firmware \
			'cat /sys/bus/event_source/devices/numachip/identifier')"
	done
}

test_other_machines_get_enodev_and_no_access() {
	for firmware in plain numachip2 other-oemn; do
		# shellcheck disable=SC2016 # the guest expands it
		expect_equal "No such device 0" "$(boot --firmware $firmware --no-load '
			insmod "$NUMACHIP_MODULE" 2>&1 | grep -o "No such device$"
			numachip-emu status | awk "END { print \$NF }"' | xargs)"
	done
}

run_tests
