# SPDX-License-Identifier: GPL-2.0
"""Many busy threads on eight chips of two CPUs, which one thread of the host runs in turn."""

import json
import os
import time

import pytest

from guest import emu
from programs import INVALIDATIONS, LINES_PER_MIB, invalidations, perf_stat
from support import near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

CHIPS = 8
# Less than their usual work, which leaves the fixes' few invalidations as they are.
SHARERS = ["false_sharing --work 40", "hot_lock --work 15"]


@pytest.mark.parametrize("example", SHARERS)
@pytest.mark.parametrize("threads, runs", [(8, 3), (16, 1)])
def test_threads_share_alike_in_each_run(example, threads, runs):
    run(f"{example} --help")
    command = f"{example} --threads {threads}"
    fixed = perf_stat(f"{command} --fixed", *INVALIDATIONS)
    faulty = [perf_stat(command, *INVALIDATIONS) for _ in range(runs)]
    counts = [invalidations(one) for one in faulty]
    print(f"# {counts} in {[one['seconds'] for one in faulty]} s;"
          f" fixed, {invalidations(fixed)} in {fixed['seconds']} s")
    assert min(counts) >= 100 * max(invalidations(fixed), 1)
    assert max(counts) <= 1.15 * min(counts)
    assert fixed["seconds"] < min(one["seconds"] for one in faulty)


@pytest.mark.parametrize("example", ["false_sharing --work 20", "hot_lock --work 5",
                                     "first_touch --work 25"])
def test_diff_calls_each_fix_an_improvement(example):
    # Only a first run gets pages that no other server has in its cache.
    run(f"{example} --threads {CHIPS}")
    for path, fix in {"before": "", "after": "--fixed"}.items():
        run(f"numachip record -r 3 -o {path} -- {example} --threads {CHIPS} {fix}")
    elapsed = json.loads(run("numachip diff --json before after").stdout)["elapsed"]
    print(f"# {elapsed}")
    assert elapsed["verdict"] == "improvement"


def test_threads_that_spin_at_a_barrier_leave_the_others_their_time():
    def seconds(threads):
        return perf_stat(f"env OMP_NUM_THREADS={threads} OMP_PROC_BIND=spread"
                         " OMP_WAIT_POLICY=active solver uneven", *INVALIDATIONS)["seconds"]

    run("solver", 2)
    alone, among_spinners = seconds(1), seconds(2 * CHIPS)
    print(f"# {alone} s alone, {among_spinners} s among spinning threads")
    # A barrier costs each of them a few trips.
    assert alone < among_spinners < 1.25 * alone


def sweeps(chips):
    """The seconds that a CPU of each chip takes to read 16 MiB of the next one's, all at once."""
    # With chrt, one that is still filling its memory cannot take the CPU of one that reads.
    script = "".join(f"chrt -f 1 sweep read 16 {(chip + 1) % CHIPS} {2 * chip} 1 & "
                     for chip in range(chips))
    return [float(word) for word in run(f"sh -c '{script} wait'").stdout.split()]


def test_time_passes_as_if_cpus_ran_side_by_side():
    run("sweep read 1 0 0 1")
    [alone] = sweeps(1)
    start = time.monotonic()
    together = sweeps(CHIPS)
    elapsed = time.monotonic() - start
    print(f"# {alone} s alone; {together} s together, {elapsed} s in all")
    near(alone, 16 * LINES_PER_MIB * 1e-6, 0.1)
    assert len(together) == CHIPS and elapsed < CHIPS / 2 * alone
    for seconds in together:
        near(seconds, alone, 0.03)


def test_each_cpu_has_its_own_instructions_and_stalls():
    def read():
        return [[int(word) for word in line.split()[1:]] for line in emu("cpus").splitlines()[1:]]

    last = 2 * CHIPS - 1
    # Only the pass and the sweep's exit may run on that CPU.
    os.sched_setaffinity(0, {0})
    try:
        before = read()
        seconds = float(run(f"sweep read 48 0 {last} 1").stdout)
        gains = [[new - old for old, new in zip(*pair)] for pair in zip(before, read())]
    finally:
        os.sched_setaffinity(0, range(last + 1))
    instructions, stalled_ns = gains[last]
    near(stalled_ns, 48 * LINES_PER_MIB * 1000, 0.05)
    near(2 * instructions + stalled_ns, seconds * 1e9, 0.05)
    assert gains[last - 1][1] < 0.1 * stalled_ns
