# SPDX-License-Identifier: GPL-2.0
"""numachip stat, the patched perf, a PAPI program and the true counts agree."""

import json
import os
import re
from pathlib import Path

import pytest

from guest import HIT, MISS, emu, true_counts
from support import TOP, json_lines, near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]

PERF = f"{os.environ.get('NUMACHIP_CACHE')}/perf/perf"


def test_all_three_agree_with_the_truth():
    Path("papi").write_text(
        f"papi_reader 'numachip-emu step all 2000000' sde:::numachip::{HIT}"
        f" sde:::numachip::{MISS} sde:::numachip::{MISS}.chip1")
    with true_counts(HIT, MISS) as true:
        papi = run(f"numachip stat --json -o ours -M remote_cache_hit_ratio --"
                   f" {PERF} stat -a -j -o perfs -M remote_cache_hit_ratio -- sh papi").stdout
    hits, misses = sum(true[HIT]), sum(true[MISS])

    assert papi.split() == [str(hits), str(misses), str(true[MISS][1])]

    ours = json_lines(Path("ours").read_text())[-1]
    assert ours["counts"] == {HIT: hits, MISS: misses}
    near(ours["metrics"]["remote_cache_hit_ratio"], hits / (hits + misses), 1e-12)

    perfs = [json.loads(line) for line in Path("perfs").read_text().splitlines() if "{" in line]
    assert {line["event"]: float(line["counter-value"]) for line in perfs} == ours["counts"]
    [ratio] = [line for line in perfs if "remote_cache_hit_ratio" in line.get("metric-unit", "")]
    near(float(ratio["metric-value"]), 100 * hits / (hits + misses), 1e-4)


def test_perf_describes_events_and_knows_every_metric():
    listing = run(f"{PERF} list --unit numachip pmu").stdout
    assert re.search(rf"{MISS}\s+\[Requests that missed the remote cache", listing), listing

    emu("run")
    output = run(f"{PERF} stat -a -M cache,traffic,coherence,contention -- sleep 1").stderr
    for metric in json.loads((TOP / "tools/lib/metrics.json").read_text()):
        assert re.search(rf"# +[\d.,]+ \S+ +{metric['MetricName']}", output), output
