# SPDX-License-Identifier: GPL-2.0
"""Files of stat --json, made up from numachip-stat(1) alone, whose values follow by arithmetic."""

import json
from pathlib import Path

from guest import HIT, MISS
from serving import EVENTS

RATES = dict(zip(("requests_in_rate", "requests_out_rate", "probes_in_rate", "probes_out_rate"),
                 EVENTS[2:]))
UNITS = {"remote_cache_hit_ratio": {"scale": 100, "unit": "%"},
         "remote_bandwidth": {"scale": 1e-6, "unit": "MB/s"},
         **{name: {"scale": 1e-6, "unit": "M/s"} for name in RATES}}
TAG_EVENTS = ("mctag_ctag_cache_hit", "mctag_ctag_cache_miss")
# 2026-01-02 03:04:05 UTC.
CLOCK = 1767323045


def steady(chip, _interval):
    """Nine look-ups in ten hit, and each chip has more requests and probes than the last."""
    return dict(zip(EVENTS, (9000, 1000, *(1000 * (chip + 1) * kind for kind in (4, 3, 2, 1)))))


def metrics_of(counts, seconds):
    return {"remote_cache_hit_ratio": counts[HIT] / (counts[HIT] + counts[MISS]),
            "remote_bandwidth": 64 * counts[MISS] / seconds,
            **{name: counts[event] / seconds for name, event in RATES.items()}}


def stat_lines(chips=2, intervals=10, seconds=0.1, counts_of=steady, run=1, start=0,
               causes_of=lambda chip, interval: [], has_metrics=True, runs=1):
    """The last interval has a summary of @runs, unless that is 0."""
    totals = {}
    for interval in range(intervals):
        time = round(start + (interval + 1) * seconds, 6)
        rows = {chip: counts_of(chip, interval) for chip in range(chips)}
        rows["total"] = {event: sum(row[event] for row in rows.values()) for event in rows[0]}
        for chip, counts in rows.items():
            before = totals.get(chip, {})
            totals[chip] = {event: before.get(event, 0) + count for event, count in counts.items()}
            metrics = metrics_of(counts, seconds) if has_metrics else {}
            line = {"version": 1, "run": run, "time": time, "seconds": seconds, "chip": chip,
                    "counts": counts, "coverage": dict.fromkeys(counts, 1), "metrics": metrics,
                    "metric_coverage": dict.fromkeys(metrics, 1), "totals": totals[chip],
                    "causes": causes_of(chip, interval)}
            if chip == "total":
                line.update(units=UNITS if has_metrics else {}, timestamp=CLOCK + time)
            if runs and interval == intervals - 1:
                means = metrics_of(totals[chip], intervals * seconds) if has_metrics else {}
                line["summary"] = {"runs": runs, "counts": totals[chip], "metrics": means,
                                   "coverage": line["coverage"],
                                   "metric_coverage": line["metric_coverage"]}
            yield line


def ratio_lines(pairs):
    """One chip's seconds of (hits, misses), with a built-in ratio of them and a user's own."""
    for time, (hits, misses) in enumerate(pairs, 1):
        counts = dict(zip(TAG_EVENTS, (hits, misses)))
        metrics = dict.fromkeys(("mine", "tag_cache_hit_ratio"), hits / (hits + misses))
        line = {"version": 1, "run": 1, "time": time, "seconds": 1, "chip": 0, "counts": counts,
                "coverage": dict.fromkeys(counts, 1), "metrics": metrics, "totals": {},
                "metric_coverage": dict.fromkeys(metrics, 1)}
        yield line
        yield line | {"chip": "total",
                      "formulas": {"mine": "{0} {0} {1} + /".format(*TAG_EVENTS)},
                      "units": dict.fromkeys(metrics, {"scale": 100, "unit": "%"})}


def encode(lines):
    return (json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def save(lines, name="run.jsonl"):
    with Path(name).open("w") as file:
        file.writelines(encode(lines))
    return Path(name).absolute()


def with_dip(chip, interval):
    """Chip 57's hit ratio falls to a tenth for three of the intervals from 1,500 on."""
    dip = {HIT: 1000, MISS: 9000} if chip == 57 and 1500 <= interval < 1503 else {}
    return steady(chip, interval) | dip
