# SPDX-License-Identifier: GPL-2.0
"""Programs with known faults get the right findings from numachip analyze, and no others."""

import contextlib
import json
import os
import shlex
from dataclasses import dataclass

import pytest

from guest import emu
from support import background, run
from truth import FIXED_ADDRESSES, plain, true_blame

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

ROUNDS = int(os.environ.get("NUMACHIP_ROUNDS", 1))
OPENMP = "env OMP_NUM_THREADS=2 OMP_PROC_BIND=spread"
SYSBENCH = ("sysbench memory --threads=2 --time=3 --memory-total-size=0 --memory-block-size=512K"
            " --memory-oper=write --memory-scope={} run")


@dataclass(frozen=True)
class Case:
    command: str
    kinds: str = ""
    # The function that first touched the misplaced pages.
    toucher: str = ""
    # False if it has no symbols, or if its functions take turns within an interval.
    has_culprit: bool = True
    # What runs it, and what runs beside it.
    launcher: str = ""
    neighbour: str = ""


# For the default machine: four chips of two CPUs.
ROOMY = {
    "first_touch": Case("first_touch", "placement", "load_grid"),
    "first_touch_fixed": Case("first_touch --fixed"),
    "false_sharing": Case("false_sharing", "sharing"),
    "false_sharing_fixed": Case("false_sharing --fixed"),
    "hot_lock": Case("hot_lock", "sharing"),
    "hot_lock_fixed": Case("hot_lock --fixed"),
    "two_phases": Case("faults two-phases", "placement sharing", "fill"),
    "two_faults": Case("faults two-faults", "placement sharing", "fill"),
    "entangled": Case("faults entangled", "placement sharing", "fill", has_culprit=False),
    "innocent": Case("faults innocent", "placement", "fill"),
    "hopper": Case("faults hopper", "migration"),
    "openmp_vector": Case("solver vector", "placement", "heat::make_plate", launcher=OPENMP),
    "openmp_atomic": Case("solver atomic", "sharing", launcher=OPENMP),
    "openmp_reduction": Case("solver reduction", launcher=OPENMP),
    "forked": Case("faults forked", "placement", "fill"),
    "late_neighbour": Case("faults lone", "neighbour", neighbour=(
        "sh -c 'until [ -e started ]; do sleep 0.2; done; exec sweep read 32 1 4 100000'")),
}

# For two chips of one CPU, with remote caches of 8 MiB.
CRAMPED = {
    "sysbench_global": Case(SYSBENCH.format("global"), "sharing", has_culprit=False),
    "sysbench_local": Case(SYSBENCH.format("local")),
    "mbw_far": Case("mbw -q -n 2 -t 0 32", "placement capacity", has_culprit=False,
                    launcher="numactl -N 0 -m 1"),
    "mbw_near": Case("mbw -q -n 8 -t 0 32", launcher="numactl -N 0 -m 0"),
    "interleaved": Case("faults interleaved", "capacity"),
    "neighbour": Case("faults lone", "neighbour", neighbour="sweep read 32 0 1 100000"),
    "pipeline": Case("faults pipeline", "sharing"),
    "small_pages": Case("faults small-pages"),
    "swappers": Case("faults swappers", "migration"),
}


def true_culprit(kind, misses, invalidations):
    if kind == "sharing":
        return max(invalidations, key=invalidations.get)
    if kind == "migration":
        return max(misses, key=misses.get)
    return max(misses, key=lambda name: misses[name] - 2 * invalidations[name])


def check(case):
    program = shlex.split(case.command)[0]
    # The first use of a file takes it from the host, which is no part of the program.
    run(f"sh -c 'ldd $(which {program} sweep)'")
    with background(case.neighbour) if case.neighbour else contextlib.nullcontext():
        run(f"sleep {2 if case.neighbour else 0}")
        emu("blame clear")
        run(f"numachip record -- sh -c ': >started; exec {case.launcher} {FIXED_ADDRESSES}"
            f" {case.command}'")
    truth = true_blame(program) if case.has_culprit else None
    print(run("numachip report").stdout, truth)
    findings = json.loads(run("numachip report --json").stdout)["findings"]
    assert sorted(finding["kind"] for finding in findings) == sorted(case.kinds.split())

    for finding in findings:
        if finding["kind"] == "neighbour":
            assert finding["functions"] == []
        elif case.has_culprit:
            top = finding["functions"][0]
            assert plain((top["caller"] or top)["name"]) == true_culprit(finding["kind"], *truth)
        if finding["kind"] == "placement" and case.toucher:
            assert finding["first_touch"][0]["function"] == case.toucher


@pytest.mark.parametrize("name", ROOMY)
@pytest.mark.parametrize("round_", range(ROUNDS))
def test_roomy(name, round_):
    check(ROOMY[name])


@pytest.mark.parametrize("name", CRAMPED)
@pytest.mark.parametrize("round_", range(ROUNDS))
def test_cramped(name, round_):
    check(CRAMPED[name])


@pytest.mark.parametrize("example", ["first_touch", "false_sharing", "hot_lock"])
def test_diff_knows_a_fix_from_a_second_try(example):
    for path, fix in {"before": "", "again": "", "after": "--fixed"}.items():
        run(f"numachip record -r 5 -o {path} -- {example} {fix}")
    for other, verdict in {"after": "improvement", "again": "no clear change"}.items():
        print(run(f"numachip diff before {other}").stdout)
        result = json.loads(run(f"numachip diff --json before {other}").stdout)
        assert result["elapsed"]["verdict"] == verdict
        assert list(result["findings"].values()) == ["went" if other == "after" else "stayed"]
