# SPDX-License-Identifier: GPL-2.0
"""Programs with known faults get the right kind, line, data, advice and cost from the samples."""

import os
import re
import resource
import time
from pathlib import Path

import pytest

from guest import emu
from measured import CASES, OPENMP, PROMISING, record
from recordings import report
from support import near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

ROUNDS = int(os.environ.get("NUMACHIP_ROUNDS", 1))


def cases(wanted=lambda case: True):
    return [pytest.param(case, threads, id=f"{name}-{threads}_threads")
            for name, case in CASES.items() if wanted(case) for threads in (2, 8)]


def place(site):
    return Path(site["file"] or "").name, site["line"]


def stalled_seconds():
    return sum(int(line.split()[2]) for line in emu("cpus").splitlines()[1:]) / 1e9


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


def take_pages_back():
    """A run stalls as it clears pages that the one before has left in other chips' caches."""
    run("sweep read 256 0 0 1")


def seconds_of(command):
    """The elapsed time, the CPU time, and how much of that was stalled."""
    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime + usage.ru_stime

    take_pages_back()
    stalled, before = stalled_seconds(), clocks()
    run(f"{OPENMP} {command}")
    return *(after - first for first, after in zip(before, clocks())), stalled_seconds() - stalled


@pytest.mark.parametrize("case, threads", cases(lambda case: case.fix))
def test_cost_and_advice(case, threads):
    """The truth is of runs that are not recorded. Each --fixed is the advice, followed."""
    command = f"{case.command} --threads {threads}"
    take_pages_back()
    [finding] = record(case, threads)
    fixed_elapsed, fixed_cpu, _ = seconds_of(f"{command} --fixed")
    elapsed, cpu, stalled = seconds_of(command)
    gain = 1 - fixed_cpu / cpu
    print(f"stated {finding['cost']:.0%}, stalled {stalled / cpu:.0%}, gained {gain:.0%};"
          f" elapsed {elapsed:.2f} s, and {fixed_elapsed:.2f} s fixed")
    assert elapsed >= 1.5 * fixed_elapsed
    if case is CASES["segment"] and finding["cost"] > 4 / 3 * gain:
        near(finding["cost"], stalled / cpu, 1 / 3)
        pytest.xfail("faults on one segment from several servers share the kernel's lines")
    near(finding["cost"], gain if case.fix in PROMISING else stalled / cpu, 1 / 3)


@pytest.mark.parametrize("case, threads", cases())
def test_without_ibs_nothing_is_falsely_accused(case, threads):
    """A temporary that reuses the last one's memory does have lines that the chips share."""
    allowed = ("remote", case.fix and case.kind, case.fix == "allocate_once" and "sharing")
    for finding in record(case, threads):
        assert finding["method"] == "inferred" and finding["data"] == []
        assert finding["kind"] in allowed
        assert finding["kind"] == "remote" or finding["label"].startswith("likely ")
        assert not re.search("interleave|64-byte", finding["advice"])
