#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the tools cost on 10 and on 108 chips. Fails if a requirement is missed.
set -euo pipefail
cd "$(dirname "$0")/../../.."

boot() {
	echo "==> Measuring the tools on $1 chips" >&2
	tools/emulator/boot.py --virtual-time --chips "$1" --cpus-per-chip 1 --nodes-per-chip 0 "$2"
}

{
	boot 2 'build/bench/daemon day'
	for chips in ${CHIPS:-10 108}; do
		boot "$chips" 'build/bench/stat && build/bench/daemon crowd'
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
	$1 == "day" {
		printf "serve, %3d chips: %d kB of heap and stack after an hour, %d kB after a day\n", $2, $3, $4
		require($4 <= $3 + 16, "flat memory")
	}
	END { exit missed || !measured }'
