#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the tools cost on 10 and on 108 chips. Fails if a requirement is missed.
set -euo pipefail
cd "$(dirname "$0")/../../.."

boot() {
	echo "==> Measuring the tools on $1 chips" >&2
	tools/emulator/boot.py --virtual-time --chips "$1" --cpus-per-chip 1 --nodes-per-chip 0 "$2"
}

# shellcheck disable=SC2016 # the guest expands it
markers='printf "markers %d" $(nproc) && taskset -c 0 build/bench/markers &&
	numachip stat --regions -I 86400000 -o /dev/null -- taskset -c 0 build/bench/markers && echo'

# Large counts take the most memory.
hour='numachip-emu profile all streaming && build/bench/daemon hour'

{
	boot 2 "build/bench/daemon day && $markers"
	for chips in ${CHIPS:-10 108}; do
		boot "$chips" "build/bench/stat && build/bench/daemon crowd && $markers && $hour"
	done
} | awk '
	function require(holds, what) { if (!holds) { print "MISSED: " what; missed = 1 } }
	$1 == "stat" {
		printf "stat, %3d chips: %d instructions an interval (%d a chip), %d kB resident;",
			$2, $3, $3 / $2, $4
		printf " perf stat: %d, %d kB; ratio %.3f\n", $5, $6, $3 / $5
		require($3 <= $5 / 4, "a quarter of the instructions of perf stat")
		require($4 < 8000, "under 8 MB resident")
		require(!each || $3 / $2 <= 1.1 * each, "a flat cost for each chip")
		each = $3 / $2
		measured++
	}
	$1 == "crowd" {
		printf "serve, %3d chips: %g accesses a chip and interval alone, %g with %d clients;",
			$2, $3, $4, $5
		printf " at most %d kB resident\n", $6
		require($4 == $3, "no extra access for clients")
		require($6 < 16000, "under 16 MB resident")
	}
	$1 == "markers" {
		printf "a marked pass, %3d chips: %d instructions alone; under stat --regions %d,", $2, $3, $6
		printf " with %g accesses to its chip and %g to others\n", $7, $8
		require($3 < 20 && $4 + $5 == 0, "under 20 instructions alone")
		require($7 == 2 * 6 && $8 == 0, "two reads of the six events on one chip")
		require(!pass || $6 <= 1.01 * pass, "the same instructions on any number of chips")
		pass = pass ? pass : $6
	}
	$1 == "hour" {
		printf "serve, %3d chips: %d intervals kept, in %d kB of heap and stack, and %d kB half an hour later;",
			$2, $5, $6, $7
		printf " at most %d kB resident; %d accesses a chip and minute alone, %d while a page loads\n",
			$8, $3, $4
		require($5 >= 3600, "a full hour of history")
		require($8 < 64000, "under 64 MB resident")
		require($7 <= $6 + 200, "flat memory")
		require($4 == $3, "no extra access for clients")
	}
	$1 == "day" {
		printf "serve, %3d chips: %d kB of heap and stack after an hour, %d kB after a day\n", $2, $3, $4
		require($4 <= $3 + 16, "flat memory")
	}
	END { exit missed || !measured }'
