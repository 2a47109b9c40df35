# SPDX-License-Identifier: GPL-2.0
"""Programs whose fault, guilty line, data and fix are known."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from recordings import report
from support import TOP, run

HERE = TOP / "tools/tests/examples"
OPENMP = "env OMP_PROC_BIND=spread"
# These promise a gain. Other advice only must not harm.
PROMISING = ("pad", "first_touch", "allocate_once", "replicate")


@dataclass(frozen=True)
class Case:
    command: str
    # None for a healthy program.
    fix: str | None = None
    source: Path = HERE / "patterns.c"
    # What is on each line that may be blamed, and on that of the data if it has one.
    stalls: str = ""
    data: str = ""
    # A pattern for the data's name.
    name: str = ".*"

    @property
    def kind(self):
        return "placement" if self.fix in (*PROMISING[1:], "interleave") else "sharing"

    def lines(self, marker):
        return [(self.source.name, number + 1)
                for number, line in enumerate(self.source.read_text().splitlines())
                if re.search(marker, line)]


def pattern(way, fix, name=r"\[heap\]", has_line=True):
    return Case(f"patterns {way}", fix, stalls=f"stalls:.* {way} ", name=name,
                data=f"data: {way} " * has_line)


def example(command, fix, stalls, data, name):
    source = TOP / "tools/examples" / f"{command.split()[0]}.c"
    return Case(command, fix, source, stalls, data, name)


def blind(source, fix=None, name=r"\[heap\]"):
    """Its author saw neither the rules nor a report, and marked the right lines."""
    return Case(f"{TOP}/build/tests/blind/{Path(source).stem}", fix, HERE / "blind" / source,
                r"/\* blamed", r"/\* data", name)


CASES = {
    "decoy": pattern("decoy", "first_touch"),
    "mapped": pattern("mapped", "first_touch", r"\[anonymous mapping\]"),
    "segment": pattern("segment", "first_touch", "/dev/shm/plates", has_line=False),
    "alternating": pattern("alternating", "first_touch"),
    "stores": pattern("stores", "first_touch"),
    "temporaries": pattern("temporaries", "allocate_once"),
    "sparse": pattern("sparse", "replicate"),
    "heap_structs": pattern("heap-structs", "pad"),
    "members": pattern("members", "pad", "stats"),
    "on_stack": pattern("on-stack", "pad", r"stack of thread \d+", has_line=False),
    "histogram": pattern("histogram", "privatise", "bins"),
    "spin_lock": pattern("spin-lock", "lock", "spin_lock"),
    "handover": pattern("handover", "producer_consumer"),
    "jacobi": Case("jacobi", "first_touch", HERE / "jacobi.c", "stalls:", "data:"),
    "first_touch": example("first_touch --work 50", "first_touch", r"/ 2 \+ 1", "aligned_alloc",
                           r"\[heap\]"),
    "false_sharing": example("false_sharing --work 25", "pad", r"rand_r|hits \+=",
                             "^static.* players", "players"),
    "hot_lock": example("hot_lock", "lock", r"mutex_(un)?lock", "^static.* lock =", "lock"),

    "serial_pass": Case("patterns serial-pass"),
    "gather": Case("patterns gather"),
    "small_table": Case("patterns small-table"),
    "allocating": Case("patterns allocating"),
    "barriers": Case("jacobi --tiny"),
    "small_pages": Case("faults small-pages"),
    "padded": Case("patterns heap-structs --fixed"),
    "replicated": Case("patterns sparse --fixed"),

    "blind_slab_tally": blind("slab_tally.c", "pad", "tally"),
    "blind_word_count": blind("word_count.cpp", "pad"),
    "blind_fractal_area": blind("fractal_area.cpp", "atomic", ".*next_pixel"),
    "blind_sensor_pipe": blind("sensor_pipe.c", "producer_consumer"),
    "blind_particle_push": blind("particle_push.c", "first_touch", "particles"),
    "blind_order_scan": blind("order_scan.c", "first_touch", r"\[anonymous mapping\]"),
    "blind_route_lookup": blind("route_lookup.c", "replicate"),
    "blind_heat_strip": blind("heat_strip.c"),
    "blind_prime_jobs": blind("prime_jobs.c"),
    "blind_grey_levels": blind("grey_levels.cpp"),
}


def record(case, threads, options=""):
    """Returns the findings. The first use of a file takes it from the host."""
    run(f"sh -c 'ldd $(which {shlex.split(case.command)[0]})'")
    run(f"{OPENMP} numachip record {options} -- {case.command} --threads {threads}")
    print(run("numachip report").stdout.split("\n chip ")[0])
    return report()["findings"]
