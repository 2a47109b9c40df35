#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the tools cost on 10 and on 108 chips. Fails if a requirement is missed.
set -euo pipefail
cd "$(dirname "$0")/../../.."

for chips in ${CHIPS:-10 108}; do
	echo "==> Measuring the tools on $chips chips" >&2
	tools/emulator/boot.py --virtual-time --chips "$chips" --cpus-per-chip 1 --nodes-per-chip 0 \
		build/bench/stat
done | awk '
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
	END { exit missed || !measured }'
