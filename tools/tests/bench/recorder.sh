#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's side of recorder.py. Each function prints lines of a name and numbers.
set -eu
PROFILED=build/bench/profiled

# threads CPUS_PER_CHIP. The recorder's main thread is on the second chip.
threads() {
	numachip record -o /dev/null -- $PROFILED threads 1 >/dev/null
	echo "alone $($PROFILED threads "$1")"
	echo "ours $(taskset -c "$1" numachip record -o /dev/null -- $PROFILED threads "$1")"
	echo "perf $(taskset -c 0 bash -c "$PERF -- $PROFILED threads $1")"
}

cpu_ns() {
	awk '{ sum += $1 } END { printf "%.0f\n", sum }' /proc/"$1"/task/*/schedstat
}

intervals() {
	zcat /tmp/data 2>/dev/null | grep -c '"record":"interval"' || :
}

# scale NAME THREADS STEP MIB: the recorder's instructions for an interval, and its kB.
scale() {
	local program recorder first ns start end buffers=0
	exec 3< <(exec $PROFILED busy "${@:2}")
	program=$!
	read -r _ <&3
	rm -f /tmp/data
	numachip record -o /tmp/data -p $program &
	recorder=$!
	until (($(intervals) >= 3)); do sleep 0.2; done
	first=$EPOCHREALTIME ns=$(cpu_ns $recorder)
	sleep 2
	ns=$(($(cpu_ns $recorder) - ns))
	while IFS='- ' read -r start end _; do
		buffers=$((buffers + (16#$end - 16#$start) / 1000))
	done < <(grep perf_event /proc/$recorder/maps)
	echo "$1 $ns $first $EPOCHREALTIME $(awk '/RssAnon/ { print $2 }' /proc/$recorder/status) $buffers"
	kill $program
	wait $recorder
}

misses() {
	numachip-emu truth all rem_hreq_ctag_miss | awk '{ for (i = 1; i <= NF; i++) sum += $i } END { print sum }'
}

# traffic NAME COMMAND...: the machine's misses, and the seconds, for that command.
traffic() {
	local before start
	"${@:2}" >/dev/null
	before=$(misses) start=$EPOCHREALTIME
	"${@:2}" >/dev/null
	echo "$1 $(($(misses) - before)) $start $EPOCHREALTIME"
}

# A program with no traffic of its own: it computes on each of four chips, or it sleeps.
own_traffic() {
	local seconds
	sysctl -q kernel.numa_balancing=0
	for seconds in 1 5; do
		traffic alone$seconds timeout $seconds $PROFILED busy 4 2 1 || :
		traffic ours$seconds numachip record -o /tmp/data -- timeout $seconds $PROFILED busy 4 2 1 || :
		traffic idle$seconds sleep $seconds
		traffic idle_ours$seconds numachip record -o /tmp/data -- sleep $seconds
	done
	echo "streaming $(build/tests/sweep read 64 0 2 1)"
}

"$@"
