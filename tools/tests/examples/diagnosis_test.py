# SPDX-License-Identifier: GPL-2.0
"""Programs with known faults get the right findings from numachip analyze, and no others."""

import contextlib
import functools
import json
import os
import shlex
import time
from dataclasses import dataclass

import pytest

from guest import emu
from support import background, run
from truth import FIXED_ADDRESSES, plain, true_blame

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

ROUNDS = int(os.environ.get("NUMACHIP_ROUNDS", 1))
# By threads: enough for several times the fewest misses that make a finding.
LOCK_WORK = {2: 160, 8: 15}
OPENMP = "env OMP_NUM_THREADS={threads} OMP_PROC_BIND=spread"
SYSBENCH = ("sysbench memory --threads={threads} --time=1 --memory-total-size=0"
            " --memory-oper=write --memory-scope=%s --memory-block-size=%s run")


@dataclass(frozen=True)
class Case:
    command: str
    kinds: str = ""
    # The function that first touched the misplaced pages.
    toucher: str = ""
    # False if it has no symbols.
    has_culprit: bool = True
    # What runs it, and what runs beside it.
    launcher: str = ""
    neighbour: str = ""
    # More options for the recorder.
    options: str = ""


def team(command):
    return command + " --threads {threads}"


# For the default machine: four chips of two CPUs.
ROOMY = {
    "first_touch": Case(team("first_touch"), "placement", "load_grid"),
    "first_touch_fixed": Case(team("first_touch --fixed")),
    "false_sharing": Case(team("false_sharing --work 50"), "sharing"),
    "false_sharing_fixed": Case(team("false_sharing --fixed --work 200")),
    "hot_lock": Case(team("hot_lock --work {lock_work}"), "sharing"),
    "hot_lock_fixed": Case(team("hot_lock --fixed --work 800")),
    "two_phases": Case(team("faults two-phases"), "placement sharing", "fill"),
    "two_faults": Case(team("faults two-faults"), "placement sharing", "fill"),
    "entangled": Case(team("faults entangled"), "placement sharing", "fill"),
    # One op in 7,000 of one thread misses, which at the default budget gives four samples.
    "innocent": Case(team("faults innocent"), "placement", "fill", options="-F 16000"),
    "hopper": Case("faults hopper", "migration"),
    "openmp_vector": Case("solver vector", "placement", "heat::make_plate", launcher=OPENMP),
    "openmp_atomic": Case("solver atomic", "sharing", launcher=OPENMP),
    "openmp_reduction": Case("solver reduction", launcher=OPENMP),
    "forked": Case(team("faults forked"), "placement", "fill"),
    "late_neighbour": Case(team("faults lone"), "neighbour", neighbour=(
        "sh -c 'until [ -e started ]; do sleep 0.2; done; exec sweep read 32 1 4 100000'")),
}

# For a chip of one CPU for each thread, with remote caches of 8 MiB.
CRAMPED = {
    "sysbench_global": Case(SYSBENCH % ("global", "512K"), "sharing", has_culprit=False),
    # Its main thread fills all blocks, so they are healthy only if they stay in the CPUs' caches.
    "sysbench_local": Case(SYSBENCH % ("local", "32K")),
    "mbw_far": Case("mbw -q -n 2 -t 0 32", "placement capacity", has_culprit=False,
                    launcher="numactl -N 0 -m 1"),
    "mbw_near": Case("mbw -q -n 8 -t 0 32", launcher="numactl -N 0 -m 0"),
    "interleaved": Case(team("faults interleaved"), "capacity"),
    "neighbour": Case(team("faults lone"), "neighbour", neighbour="sweep read 32 0 1 100000"),
    "pipeline": Case(team("faults pipeline"), "sharing"),
    "small_pages": Case(team("faults small-pages")),
    "swappers": Case(team("faults swappers"), "migration"),
}


def cases(table):
    """Each at two threads, and at eight if it has threads."""
    for name, case in table.items():
        yield pytest.param(case, 2, id=f"{name}-2_threads")
        if "{threads}" in case.launcher + case.command:
            yield pytest.param(case, 8, id=f"{name}-8_threads")


def true_culprit(kind, misses, invalidations):
    if kind == "sharing":
        return max(invalidations, key=invalidations.get)
    if kind == "migration":
        return max(misses, key=misses.get)
    return max(misses, key=lambda name: misses[name] - 2 * invalidations[name])


@functools.cache
def fetch(program):
    """The first use of a file takes it from the host, which is no part of the program."""
    run(f"sh -c 'ldd $(which {program} sweep)'")


def check(case, threads):
    program = shlex.split(case.command)[0]
    fetch(program)
    command = f"{case.launcher} {FIXED_ADDRESSES} {case.command}".format(
        threads=threads, lock_work=LOCK_WORK[threads])
    with background(case.neighbour) if case.neighbour else contextlib.nullcontext():
        time.sleep(0.5 if case.neighbour else 0)
        emu("blame clear")
        run(f"numachip record {case.options} -- sh -c ': >started; exec {command}'")
    truth = true_blame(program) if case.has_culprit else None
    findings = json.loads(run("numachip report --json").stdout)["findings"]
    print(findings, truth)
    assert sorted(finding["kind"] for finding in findings) == sorted(case.kinds.split()), \
        run("numachip report").stdout

    for finding in findings:
        if finding["kind"] == "neighbour":
            assert finding["functions"] == []
        elif case.has_culprit:
            top = finding["functions"][0]
            assert plain((top["caller"] or top)["name"]) == true_culprit(finding["kind"], *truth)
        if finding["kind"] == "placement" and case.toucher:
            assert finding["first_touch"][0]["function"] == case.toucher


@pytest.mark.parametrize("case, threads", cases(ROOMY))
@pytest.mark.parametrize("round_", range(ROUNDS))
def test_roomy(case, threads, round_):
    check(case, threads)


@pytest.mark.parametrize("case, threads", cases(CRAMPED))
@pytest.mark.parametrize("round_", range(ROUNDS))
def test_cramped(case, threads, round_):
    check(case, threads)


# Where a shared line has its home is worth more than the least change that diff reports.
@pytest.mark.parametrize("example", ["first_touch", "numactl -m 0 false_sharing --work 200",
                                     "numactl -m 0 hot_lock --work 200"])
def test_diff_knows_a_fix_from_a_second_try(example):
    # Only a first run gets pages that no other server has in its cache.
    run(example)
    for path, fix in {"before": "", "again": "", "after": "--fixed"}.items():
        run(f"numachip record -r 5 -o {path} -- {example} {fix}")
    for other, verdict in {"after": "improvement", "again": "no clear change"}.items():
        print(run(f"numachip diff before {other}").stdout)
        result = json.loads(run(f"numachip diff --json before {other}").stdout)
        assert result["elapsed"]["verdict"] == verdict
        assert list(result["findings"].values()) == ["went" if other == "after" else "stayed"]
