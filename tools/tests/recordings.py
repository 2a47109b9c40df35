# SPDX-License-Identifier: GPL-2.0
"""Recordings made up from numachip.data(5) alone, whose findings follow by arithmetic."""

import gzip
import json
from pathlib import Path

from support import run

EVENTS = ["rem_hreq_ctag_miss", "rem_sprb_invalidate", "rem_sprb_read_invalidate",
          "rem_sprb_read_share", "rem_sprb_aliased_invalidate",
          "rem_sprb_aliased_read_invalidate", "loc_sreq_scc_request", "rem_hreq_ctag_hit"]
MULTIPLEXED, LOST, INTERFERENCE = 1, 2, 4
MB = 10**6
# The samples of one CPU that is busy for a whole interval.
FULL = 20


def counts(misses=0, taken=0, taken_dirty=0, downgraded=0, evicted=0, served=0, hits=0, causes=0,
           coverage=100):
    """A chip's entry for an interval of a tenth of a second."""
    return [100000, causes, coverage, misses, taken, taken_dirty, downgraded, evicted, 0, served,
            hits]


class Recording:
    """Of version 1."""

    end = {}

    def __init__(self, chips=2, command="solver", baseline=None, **header):
        self.chips, self.time, self.sites = chips, 0, {}
        self.lines = [{
            "record": "run", "version": 1, "run": 1, "start": "2026-01-02T03:04:05Z",
            "attached": False, "interval": 0.1, "sample_period": 0.1 / FULL, "command": [command],
            "events": EVENTS, "host": "box", "kernel": "6.12", "numa_balancing": False,
            "page_sizes": True,
            "chips": [{"id": i, "cpus": str(i), "nodes": str(i)} for i in range(chips)], **header}]
        if not header.get("attached") and not header.get("all"):
            self.lines.append({"record": "baseline", "seconds": 0.1, "chips": self.rows(baseline)})

    def rows(self, by_chip):
        return [(by_chip or {}).get(chip, counts()) for chip in range(self.chips)]

    def site(self, function):
        if function not in self.sites:
            self.sites[function] = len(self.sites)
            self.lines.append({"record": "site", "site": self.sites[function], "function": function,
                               "object": "/opt/solver", "address": 4096, "file": "/src/solver.c",
                               "line": 10 * len(self.sites)})
        return self.sites[function]

    def add(self, count, by_chip=None, running=(), touches=(), **more):
        """@running has (chip, function, samples, thread, migrations), of which two are optional."""
        samples = [[chip, self.site(function), amount, *(rest or (100 + chip, 0))]
                   for chip, function, amount, *rest in running]
        touched = [[chip, self.site(function), size] for chip, function, size in touches]
        for _ in range(count):
            self.time += 1
            self.lines.append({"record": "interval", "time": self.time / 10, "seconds": 0.1,
                               "chips": self.rows(by_chip), "samples": samples, "touches": touched,
                               **more})
        return self

    def text(self, status=0):
        lines = [*self.lines, {"record": "end", "status": status, **self.end}]
        return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)

    def save(self, path="numachip.data", status=0):
        """Runs that are saved under one name follow each other."""
        with Path(path).open("ab") as file:
            file.write(gzip.compress(self.text(status).encode()))
        return path


class Machine(Recording):
    """Of version 2. Its processes are given by their pids."""

    def __init__(self, **header):
        super().__init__(version=2, **header)
        self.numbers = {}

    def process(self, pid, name, **fields):
        self.numbers[pid] = len(self.numbers)
        self.lines.append({"record": "process", "process": self.numbers[pid], "pid": pid,
                           "name": name, **fields})
        return self

    def add(self, count, by_chip=None, running=(), touches=(), others=(), **more):
        """@running and @touches have (chip, pid, function, amount), and @others no function."""
        rows = {
            "samples": [[chip, self.site(function), amount, pid, 0, self.numbers[pid], -1]
                        for chip, pid, function, amount in running],
            "touches": [[chip, self.site(function), size, self.numbers[pid]]
                        for chip, pid, function, size in touches],
            "others": [[chip, self.numbers[pid], amount] for chip, pid, amount in others]}
        super().add(count, by_chip, **more)
        for line in self.lines[-count:]:
            line.update(rows)
        return self


def badly_placed(fetching=30, **header):
    """Chip 0 fills 200 MB in a second. Then chip 1 misses a million times a second."""
    recording = Recording(**header)
    recording.add(10, running=[(0, "load_grid", FULL)], touches=[(0, "load_grid", 20 * MB)])
    return recording.add(fetching, {0: counts(served=100000), 1: counts(misses=100000)},
                         [(0, "relax", FULL), (1, "relax", FULL)])


def report(path="numachip.data"):
    return json.loads(run(f"numachip report --json {path}").stdout)


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]
