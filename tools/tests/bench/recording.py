#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What numachip report costs, and the size of a recording. Fails if a requirement is missed."""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[3]
CHIPS, INTERVALS = 108, 3000
# A busy machine takes 6,400 samples of ops an interval, of which about this many are kept.
USUAL_ACCESSES = 640

Line = dict[str, Any]

missed: list[str] = []


def require(holds: bool, what: str) -> None:
    if not holds:
        print(f"MISSED: {what}")
        missed.append(what)


def boot(machine: str, script: str) -> str:
    options = f"--virtual-time --traffic profiles --cpus-per-chip 1 {machine}".split()
    return subprocess.run([TOP / "tools/emulator/boot.py", *options, script], cwd=TOP, check=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True).stdout


def sample_lines() -> tuple[list[Line], list[Line]]:
    """Five seconds of real lines, by record and by stat with the same events."""
    events = "$(zcat /tmp/recorded | head -1 | jq -r '.events | join(\",\")')"
    output = boot("--chips 2",
                  "numachip record -F 0 -o /tmp/recorded -- sleep 5 && zcat /tmp/recorded &&"
                  f" numachip stat --json -I 100 -o /tmp/counted -e {events} -- sleep 5 &&"
                  " cat /tmp/counted")
    lines = [json.loads(line) for line in output.splitlines()]
    return [line for line in lines if "record" in line], [line for line in lines if "chip" in line]


def vary(count: int) -> int:
    """No two chips may count the same, or the file would compress too well."""
    return round(count * random.uniform(0.5, 1.5))


def encode(line: Line) -> str:
    return json.dumps(line, separators=(",", ":")) + "\n"


def repeat(steps: list[str], intervals: int) -> Iterator[str]:
    for step in range(intervals):
        yield steps[step % len(steps)].replace('"time":0,', f'"time":{(step + 1) / 10},')


def enlarge_recorded(lines: list[Line], intervals: int) -> Iterator[str]:
    """The same from a large machine, with a thread in four functions on each chip."""
    def widen(line: Line) -> Line:
        row = line["chips"][0]
        return {**line, "chips": [[row[0] + random.randrange(99), *row[1:3], *map(vary, row[3:])]
                                  for _ in range(CHIPS)]}

    yield encode({**lines[0], "chips": lines[0]["chips"][:1] * CHIPS})
    yield encode(widen(lines[1]))
    yield from (encode({"record": "process", "process": chip, "pid": 1000 + chip, "name": "solver"})
                for chip in range(CHIPS))
    yield from (encode({"record": "site", "site": i, "function": f"f{i}"}) for i in range(4))
    yield from repeat([
        encode({**widen(line), "time": 0, "touches": [], "others": [],
                "samples": [[chip, site, vary(5), 1000 + chip, 0, chip, site]
                            for chip in range(CHIPS) for site in range(4)]})
        for line in lines if line["record"] == "interval"], intervals)
    yield encode(lines[-1])


def add_accesses(lines: Iterator[str], rows: int) -> Iterator[str]:
    """Each chip misses at random in one array, and half of the samples hit it."""
    def access(number: int) -> list[int]:
        chip, offset = number % CHIPS, random.randrange(0, 1 << 34, 8)
        missed = number // CHIPS % 2
        return [1, vary(9000), missed * vary(1000), chip, (chip + 1) % CHIPS, chip, 1 + 16 * missed,
                1000 + chip, number % 4, 0, 0, 1, 0, 1 << 34, offset, offset, 8]

    ops = [[chip, 60, 6000000, 0] for chip in range(CHIPS)]
    steps = [encode({"ops": ops, "accesses": [access(row) for row in range(rows)]})
             for _ in range(10)]
    yield encode({**json.loads(next(lines)), "op_rate": 4000})
    yield encode({"record": "data", "data": 0, "type": "static", "name": "grid"})
    for number, line in enumerate(lines):
        is_interval = '"record":"interval"' in line
        yield line[:-2] + "," + steps[number % len(steps)][1:] if is_interval else line


def enlarge_counted(lines: list[Line], intervals: int) -> Iterator[str]:
    def widen(line: Line) -> str:
        counts = [{name: vary(count) for name, count in line["counts"].items()}
                  for _ in range(CHIPS + 1)]
        return "".join(encode({**line, "time": 0, "chip": chip, "counts": own})
                       for chip, own in zip([*range(CHIPS), "total"], counts))

    yield from repeat([widen(line) for line in lines[:-3] if line["chip"] == 0], intervals)


def timed(command: str) -> tuple[float, float]:
    """The least seconds of three runs, and the most megabytes resident."""
    runs = []
    for _ in range(3):
        start = time.monotonic()
        result = subprocess.run(["/usr/bin/time", "-f", "%M", "bash", "-o", "pipefail", "-c",
                                 command], check=True, stdout=subprocess.DEVNULL,
                                stderr=subprocess.PIPE, text=True)
        runs.append((time.monotonic() - start, int(result.stderr.split()[-1]) / 1000))
    return min(run[0] for run in runs), max(run[1] for run in runs)


@dataclass
class Cost:
    seconds: float
    megabytes: float
    packed_bytes: int
    plain_bytes: int


def measure_report(what: str, lines: Iterator[str], against_jq: bool) -> Cost:
    with tempfile.NamedTemporaryFile() as file:
        with gzip.open(file.name, "wb", compresslevel=1) as packed:
            plain_bytes = sum(packed.write(line.encode()) for line in lines)
        seconds, megabytes = timed(f"{TOP}/build/bin/numachip report {file.name}")
        print(f"report, {what}: {seconds:.2f} s, {megabytes:.0f} MB resident")
        if against_jq:
            theirs = timed(f"zcat <{file.name} | jq -c .chip")[0]
            print(f"zcat | jq, the same: {theirs:.2f} s")
            require(seconds <= theirs, "no slower than jq")
        return Cost(seconds, megabytes, os.path.getsize(file.name), plain_bytes)


def main() -> int:
    print("==> Measuring numachip report", file=sys.stderr)
    os.environ["LC_ALL"] = "C"
    random.seed(1)
    recorded, counted = sample_lines()

    size = f"{CHIPS} chips by {INTERVALS} intervals"
    stat = measure_report(f"{size} from stat", enlarge_counted(counted, INTERVALS), True)
    short = measure_report(f"{size} from record", enlarge_recorded(recorded, INTERVALS), True)
    long = measure_report("ten times that", enlarge_recorded(recorded, 10 * INTERVALS), False)
    print(f"record's file: {short.packed_bytes / 1e6:.1f} MB, which is"
          f" {short.packed_bytes / stat.plain_bytes:.1%} of stat --json's")
    require(4 * short.packed_bytes <= stat.plain_bytes, "a quarter of the size")
    require(long.seconds <= 13 * short.seconds, "linear time")
    require(long.megabytes < 200, "under 200 MB")

    usual, dense = (measure_report(f"a minute with {rows} accesses an interval",
                                   add_accesses(enlarge_recorded(recorded, 600), rows), False)
                    for rows in (USUAL_ACCESSES, 10 * USUAL_ACCESSES))
    require(dense.seconds <= 13 * usual.seconds, "linear time in the samples")
    require(dense.megabytes < 200, "under 200 MB with ten times the samples")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
