# SPDX-License-Identifier: GPL-2.0
"""For the tests of real programs: count a command as a user would, on two chips."""

from pathlib import Path

from support import json_lines, run

INVALIDATIONS = ("rem_sprb_invalidate", "rem_sprb_read_invalidate")
LINES_PER_MIB = 16384


def perf_stat(command, *events):
    """Stock perf's counts of each event on each chip, and the seconds that the command took."""
    names = ",".join(f"numachip/{event}/" for event in events)
    run(f"perf stat -a -A -x, -o counts -e {names},duration_time -- {command}")
    rows = [line.split(",") for line in Path("counts").read_text().splitlines() if "CPU" in line]
    counts = {event: [int(row[1]) for row in rows if f"/{event}/" in row[3]] for event in events}
    counts["seconds"] = next(int(row[1]) for row in rows if row[3] == "duration_time") / 1e9
    return counts


def invalidations(counts):
    return sum(sum(counts[event]) for event in INVALIDATIONS)


def metrics(command, names):
    """What numachip stat finds on each chip. Under "total", each rate times the seconds."""
    run(f"numachip stat --json -o metrics -M {names} -- {command}")
    chips = json_lines(Path("metrics").read_text())[:-1]
    return [{**chip["metrics"],
             "total": {name: (value or 0) * chip["seconds"]
                       for name, value in chip["metrics"].items()}} for chip in chips]
