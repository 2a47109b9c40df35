#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver through the distribution's own perf.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/ktap.sh"

pmu=/sys/bus/event_source/devices/numachip
[[ -d $pmu ]] || skip_all "no numachip PMU"

# The counts in the output of "perf stat -x,", from column $1.
column() {
	awk -F, -v n="$1" '/numachip/ { print $n }' "$scratch/stat" | xargs
}

test_list_shows_62_events() {
	expect_equal 62 "$(perf list pmu | grep -c 'numachip/')"
}

test_stat_counts_each_chip() {
	perf stat -a -A -x, -o "$scratch/stat" -e numachip/chip_cycles/ sleep 0.1
	expect_equal "$(cat /sys/devices/platform/numachip_pmu/chip-*/reader | sort -n |
		sed 's/^/CPU/' | xargs)" "$(column 1)"
	for count in $(column 2); do
		((count > 0))
	done
}

test_stat_multiplexes() {
	local events share
	printf -v events 'numachip/%s/,' cave_{in,out}_{nonposted,posted,response,probe} \
		cdata_{sprb,hreq}_{read,write}_{accepted,request}
	perf stat -a -x, -o "$scratch/stat" -e "${events%,}" sleep 2
	expect_equal 16 "$(column 5 | wc -w)"
	for share in $(column 5); do
		((${share%.*} >= 30 && ${share%.*} < 70))
	done
}

test_stat_counts_exactly() {
	local before after
	need_emulator
	numachip-emu set programs 0
	numachip-emu profile all contended
	numachip-emu stop
	before=$(numachip-emu truth all rem_hreq_ctag_miss | sum)
	perf stat -a -x';' -o "$scratch/raw" -e numachip/rem_hreq_ctag_miss/ \
		-e numachip/select=1,mask=0x40,compare=0x40/ -e numachip/rem_hreq_ctag_miss,inv/ \
		numachip-emu step all 1000000
	after=$(numachip-emu truth all rem_hreq_ctag_miss | sum)
	numachip-emu run

	local misses=$((after - before)) chips
	chips=$(numachip-emu truth all chip_cycles | wc -l)
	((misses > 0))
	expect_equal "$misses $misses $((chips * 1000000 - misses))" \
		"$(awk -F';' '/numachip/ { print $1 }' "$scratch/raw" | xargs)"
}

test_record_gives_a_time_series() {
	perf record -q -B -N --no-bpf-event -o "$scratch/data" -C "$(<"$pmu/cpumask")" -c 20000000 \
		-e '{cpu-clock,numachip/chip_cycles/}:S' sleep 1
	perf script -i "$scratch/data" -F cpu,time,period,event >"$scratch/series"

	# Each reader has samples at rising times, each with the clocks since the last.
	awk -v readers="$(cat /sys/devices/platform/numachip_pmu/chip-*/reader | wc -l)" '
		/numachip/ { if ($2 + 0 <= last[$1] || $3 <= 0) bad = 1; last[$1] = $2 + 0 }
		/numachip/ { n[$1]++ }
		END { for (cpu in n) good += n[cpu] >= 5; exit bad || good != readers }
	' "$scratch/series"
}

run_tests
