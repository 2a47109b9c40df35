#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver through the distribution's own perf.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/ktap.sh"

pmu=/sys/bus/event_source/devices/numachip
[[ -d $pmu ]] || pmu+=2
[[ -d $pmu ]] || skip_all "no numachip PMU"
pmu_name=${pmu##*/}

# The counts in the output of "perf stat -x,", from column $1.
column() {
	awk -F, -v n="$1" '/numachip/ { print $n }' "$scratch/stat" | xargs
}

test_list_shows_every_event() {
	local -A named=([numachip]=62 [numachip2]=120)
	expect_equal "${named[$pmu_name]}" "$(perf list pmu | grep -c "$pmu_name/")"
}

test_stat_counts_each_chip() {
	perf stat -a -A -x, -o "$scratch/stat" -e "$pmu_name/chip_cycles/" sleep 0.1
	expect_equal "$(cat /sys/devices/platform/numachip*_pmu/chip-*/reader | sort -n |
		sed 's/^/CPU/' | xargs)" "$(column 1)"
	for count in $(column 2); do
		((count > 0))
	done
}

test_record_gives_a_time_series() {
	perf record -q -B -N --no-bpf-event -o "$scratch/data" -C "$(<"$pmu/cpumask")" -c 20000000 \
		-e "{cpu-clock,$pmu_name/chip_cycles/}:S" sleep 1
	perf script -i "$scratch/data" -F cpu,time,period,event >"$scratch/series"

	# Each reader has samples at rising times, each with the clocks since the last.
	awk -v readers="$(cat /sys/devices/platform/numachip*_pmu/chip-*/reader | wc -l)" '
		/numachip/ { if ($2 + 0 <= last[$1] || $3 <= 0) bad = 1; last[$1] = $2 + 0 }
		/numachip/ { n[$1]++ }
		END { for (cpu in n) good += n[cpu] >= 5; exit bad || good != readers }
	' "$scratch/series"
}

if [[ $pmu_name == numachip ]]; then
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
			-e numachip/select=1,mask=0x40,compare=0x40/ \
			-e numachip/rem_hreq_ctag_miss,inv/ \
			numachip-emu step all 1000000
		after=$(numachip-emu truth all rem_hreq_ctag_miss | sum)
		numachip-emu run

		local misses=$((after - before)) chips
		chips=$(numachip-emu truth all chip_cycles | wc -l)
		((misses > 0))
		expect_equal "$misses $misses $((chips * 1000000 - misses))" \
			"$(awk -F';' '/numachip/ { print $1 }' "$scratch/raw" | xargs)"
	}
else
	test_stat_counts_all_events_exactly_while_readers_leave() {
		local events event reader after
		local -A before
		need_emulator
		numachip-emu set programs 0
		numachip-emu profile all contended
		numachip-emu stop
		events=("$pmu"/events/*)
		events=("${events[@]##*/}")
		for event in "${events[@]}"; do
			before[$event]=$(numachip-emu truth all "$event" | sum)
		done
		# Every count but the clock's is about to wrap.
		numachip-emu set scramble 1
		reader=/sys/devices/system/cpu/cpu$(tr , '\n' <"$pmu/cpumask" | tail -n 1)/online
		printf -v event 'numachip2/%s/,' "${events[@]}"
		perf stat -a -x, -o "$scratch/stat" -e "${event%,}" \
			sh -c "numachip-emu run; echo 0 >$reader; echo 1 >$reader
				numachip-emu stop"

		for event in "${events[@]}"; do
			after=$(numachip-emu truth all "$event" | sum)
			expect_equal "$((after - ${before[$event]}))" \
				"$(grep -F ",numachip2/$event/," "$scratch/stat" | cut -d, -f1)"
		done
		numachip-emu run
	}
fi

run_tests
