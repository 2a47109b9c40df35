# SPDX-License-Identifier: GPL-2.0
"""libFuzzer on the parsers of what users and clients write."""

from pathlib import Path

from recordings import FULL, MB, Machine, Recording, counts
from support import TOP, run


def fuzz(program, options, *seeds):
    Path("corpus").mkdir()
    for number, seed in enumerate(seeds):
        Path(f"corpus/{number}").write_bytes(seed)
    run(f"{program} -seed=1 {options} -verbosity=0 -artifact_prefix={TOP}/build/ corpus")


def test_metric_files():
    fuzz("catalog_fuzz", "-runs=100000 -max_len=1500",
         (TOP / "tools/tests/released/metrics.json").read_bytes(),
         b'[{"EventName": "e", "MetricName": "a", "MetricExpr": "b / #num_chips"},'
         b' {"MetricName": "b", "MetricExpr": "source_count(chip_cycles)"}]')


def test_the_daemons_parsers():
    fuzz("serve_fuzz", "-runs=200000 -max_len=9000 -len_control=20",
         b"GET /metrics?a=b HTTP/1.1\r\nHost: x\r\n\r\n", b"[::1]:9747",
         b"\r\nHEAD http://[::1]:1/sample?read=1 HTTP/1.0\n\n")


def test_recordings():
    traffic = {0: counts(served=10**6), 1: counts(misses=10**6, taken=10**5, evicted=10**6)}
    recording = Recording(baseline={0: counts(misses=10**5)})
    recording.lines.append({"record": "region", "region": 0, "name": "d"})
    recording.add(2, traffic, [(0, "a", FULL, 7, 2), (1, "b", FULL)], [(0, "c", 5 * MB)],
                  pages=[9 * MB, 0], regions=[[0, 0, 5000, 1]])
    machine = Machine(all=True).process(7, "a", rank=1, program=0).process(8, "b", outside=True)
    machine.add(2, traffic, [(1, 7, "a", FULL)], [(0, 7, "c", 5 * MB)], [(0, 8, FULL)])
    machine.lines.append({"record": "name", "site": 0, "function": "d"})
    second = Recording(1, model="numachip2", events=["chip_cycles", "lmpe_siu_room_cycles"])
    second.add(3, {0: [100000, 0, 100, 20_000_000, 1000]})
    second.lines.append({"record": "mark", "time": 0.2, "text": "e"})
    counted = (TOP / "tools/tests/released/stat-v1.jsonl").read_bytes().splitlines(keepends=True)
    fuzz("recording_fuzz", "-runs=30000 -max_len=6000", recording.text().encode(),
         machine.text().encode(), second.text().encode(), b"".join(counted[1:5]), counted[-1])
