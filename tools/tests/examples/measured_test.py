# SPDX-License-Identifier: GPL-2.0
"""Programs with known faults get the right kind, line, data, advice and cost from the samples."""

import os
import re
import resource
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from guest import emu
from recordings import report
from support import TOP, near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

ROUNDS = int(os.environ.get("NUMACHIP_ROUNDS", 1))
HERE = Path(__file__).parent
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


def cases(wanted=lambda case: True):
    return [pytest.param(case, threads, id=f"{name}-{threads}_threads")
            for name, case in CASES.items() if wanted(case) for threads in (2, 8)]


def place(site):
    return Path(site["file"] or "").name, site["line"]


def stalled_seconds():
    return sum(int(line.split()[2]) for line in emu("cpus").splitlines()[1:]) / 1e9


def record(case, threads, launcher=OPENMP):
    """Returns the findings. The first use of a file takes it from the host."""
    run(f"sh -c 'ldd $(which {shlex.split(case.command)[0]})'")
    run(f"{launcher} numachip record -- {case.command} --threads {threads}")
    print(run("numachip report").stdout.split("\n chip ")[0])
    return report()["findings"]


@pytest.mark.parametrize("case, threads", cases())
@pytest.mark.parametrize("round_", range(ROUNDS))
def test_blame(case, threads, round_):
    findings = record(case, threads)
    assert [each["kind"] for each in findings] == ([case.kind] if case.fix else [])
    if not case.fix:
        assert report()["series"][0]["not_judged"] == []
        return
    [finding] = findings
    assert (finding["method"], finding["fix"]) == ("sampled", case.fix)
    if case.kind == "sharing":
        assert finding["sharing"] == ("false" if case.fix == "pad" else "true")
    top, data = finding["functions"][0], finding["data"][0]
    assert place(top["caller"] or top) in case.lines(case.stalls)
    assert re.fullmatch(case.name, data["name"])
    assert not case.data or place(data) in case.lines(case.data)


def seconds_of(command):
    """The elapsed time, the CPU time, and how much of that was stalled."""
    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime + usage.ru_stime

    stalled, before = stalled_seconds(), clocks()
    run(f"{OPENMP} {command}")
    return *(after - first for first, after in zip(before, clocks())), stalled_seconds() - stalled


@pytest.mark.parametrize("case, threads", cases(lambda case: case.fix))
def test_cost_and_advice(case, threads):
    """The truth is of runs that are not recorded. Each --fixed is the advice, followed."""
    [finding] = record(case, threads)
    (elapsed, cpu, stalled), (fixed_elapsed, fixed_cpu, _) = (
        seconds_of(f"{case.command} --threads {threads} {fix}") for fix in ("", "--fixed"))
    gain = 1 - fixed_cpu / cpu
    print(f"stated {finding['cost']:.0%}, stalled {stalled / cpu:.0%}, gained {gain:.0%};"
          f" elapsed {elapsed:.2f} s, and {fixed_elapsed:.2f} s fixed")
    assert elapsed >= 1.5 * fixed_elapsed
    near(finding["cost"], gain if case.fix in PROMISING else stalled / cpu, 1 / 3)


@pytest.mark.parametrize("case, threads", cases())
def test_without_ibs_nothing_is_falsely_accused(case, threads):
    for finding in record(case, threads):
        assert finding["method"] == "inferred" and finding["data"] == []
        assert finding["kind"] in ("remote", case.fix and case.kind)
        assert finding["kind"] == "remote" or finding["label"].startswith("likely ")
        assert not re.search("interleave|64-byte", finding["advice"])
