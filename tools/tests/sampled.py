# SPDX-License-Identifier: GPL-2.0
"""Made-up recordings with samples of loads and stores, from numachip.data(5) alone."""

import zlib
from pathlib import Path

from recordings import FULL, Machine, counts, report

LOAD, STORE, LOCKED, MISSED, OWN_NODE = 1, 2, 4, 16, 32
PERIOD = 10000
ARRAY, OTHER = 0, 1
SIZE = 1 << 26


class Sampled(Machine):
    """One process with a busy thread on each chip, and two variables."""

    def __init__(self, name="grid", **header):
        super().__init__(op_rate=4000, **header)
        self.process(10, "solver")
        for number, each in enumerate((name, "other")):
            self.lines.append({"record": "data", "data": number, "type": "static", "name": each})

    def access(self, chip, flags, offset, data=ARRAY, home=0, function="work", ns=1000, width=8,
               member=None):
        latency = ns if flags & LOAD and flags & MISSED else 0
        return [1, PERIOD, latency, chip, home, 0, flags, 100 + chip, self.site(function), data, -1,
                0, 0, SIZE, offset, data * SIZE + offset, width, *([member] if member else [])]

    def use(self, chip, flags, offset):
        """A miss of data on chip 0."""
        return self.access(chip, flags | MISSED | OWN_NODE * (not chip), offset,
                           ns=1000 if chip else 100)

    def sample(self, count, by_chip, make_accesses, **more):
        for _ in range(count):
            self.add(1, by_chip, [(chip, 10, "work", FULL) for chip in range(self.chips)],
                     accesses=make_accesses(), **more,
                     ops=[[chip, 400, 400 * PERIOD, 0] for chip in range(self.chips)])
        return self

    def finding(self):
        [found] = report(self.save())["findings"]
        return found


SOURCE = "".join(f"\tstatement({number});\n" for number in range(1, 200))


class Solver(Sampled):
    """
    Two ranks with stacks, in three seconds. In the second, chips 1 and 2 fetch their quarters of
    grid from chip 0: 1 in relax, and 2 in memcpy, called from halo. In the last, chips 1 and 3
    write two members of one line of other, which lies on chip 0.
    """

    def __init__(self, chips=4, names=None, **header):
        super().__init__(chips=chips, **header)
        self.lines[-3]["rank"] = 0
        self.process(11, "solver", rank=1)
        self.names, self.frames = names or {}, {}
        self.source = Path("solver.c").absolute()
        self.source.write_text(SOURCE)
        halo = self.site("halo")
        self.site("memcpy")
        self.lines[-1].update(object="/lib/libc.so.6", file=None, checksum=None, caller=halo)

        self.phase({}, {0: "main;load"}, lambda i: [
            self.at(0, STORE | MISSED, (16 * i + part) % 16 * SIZE // 16, "load")
            for part in range(16)], touches=[(0, 10, "load", SIZE // 10)])
        self.phase({1: counts(misses=60000), 2: counts(misses=20000)},
                   {0: "main;step;relax", 1: "main;step;relax", 2: "main;step;halo;memcpy"},
                   lambda i: [self.at(chip, LOAD | MISSED | OWN_NODE * (not chip),
                                      (4 * chip + each % 4) * SIZE // 16 + 4096 * (8 * i + each),
                                      function)
                              for chip, function, samples in
                              ((0, "relax", 4), (1, "relax", 6), (2, "memcpy", 2))
                              for each in range(2 * i % 4, 2 * i % 4 + samples)])
        self.phase({chip: counts(misses=30000, taken=30000) for chip in (1, 3)},
                   {1: "main;finish;send", 3: "main;finish;receive"},
                   lambda i: 3 * [self.at(1, LOAD | STORE | MISSED, 0, "send", OTHER, ".sent"),
                                  self.at(3, LOAD | STORE | MISSED, 8, "receive", OTHER,
                                          ".received")])

    def site(self, function):
        is_new = function not in self.sites
        number = super().site(function)
        if is_new:
            self.lines[-1].update(function=self.names.get(function, function),
                                  file=str(self.source), checksum=zlib.crc32(SOURCE.encode()))
        return number

    def frame(self, stack):
        if stack not in self.frames:
            callers, _, function = stack.rpartition(";")
            line = {"record": "frame", "site": self.site(function),
                    **({"parent": self.frame(callers)} if callers else {})}
            self.frames[stack] = len(self.frames)
            self.lines.append({**line, "frame": self.frames[stack]})
        return self.frames[stack]

    def at(self, chip, flags, offset, function, data=ARRAY, member=None):
        """Chips 0 and 1 run rank 0."""
        row = self.access(chip, flags, offset, data, function=function, member=member,
                          ns=1000 if chip else 0)
        row[5], row[10], row[13] = int(chip > 1), self.site("load"), 16 if data else SIZE
        return row

    def phase(self, by_chip, stacks, make_accesses, **more):
        for i in range(10):
            samples = [[chip, self.site(stack.split(";")[-1]), FULL, 100 + chip, 0, int(chip > 1),
                        self.frame(stack)] for chip, stack in stacks.items()]
            self.add(1, by_chip, accesses=make_accesses(i), **more,
                     ops=[[chip, 400, 400 * PERIOD, 0] for chip in stacks])
            self.lines[-1]["samples"] = samples
