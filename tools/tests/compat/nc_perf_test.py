# SPDX-License-Identifier: GPL-2.0
"""nc_perf and the vendor's counter calls."""

import contextlib
import shutil
from pathlib import Path

import pytest

from guest import MISS, PARANOID, as_nobody, emu, setting, true_counts
from support import fails, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]


def signal(select, bit):
    return hex(select | 1 << 8 + bit | 1 << 16 + bit)


def nc_perf(*commands):
    script = "".join(f"nc_perf -counter-{command}\n" for command in commands)
    result = run("sh -e", input=script)
    assert result.stderr == ""
    return result.stdout


def line(node, counter, count):
    return f"Reading counter node {node} counterno {counter} = {count} \n"


@contextlib.contextmanager
def counters(*used):
    """Afterwards they are cleared, and the holder ends by itself."""
    emu("profile all contended")
    try:
        yield
    finally:
        assert nc_perf(*(f"clear all {n}" for n in used)) == "counter_clear_all\n" * len(used)
    wait_for(lambda: not Path("/run/nc_perf/socket").exists())


def test_the_sequences_of_the_vendors_two_examples():
    first = {0: (1, 6), 1: (1, 5), 2: (6, 3), 3: (6, 2)}
    second = {6: (7, 7), 7: (7, 3)}
    with counters(*first, *second):
        for plan in (first, second):
            assert nc_perf(*(f"clear 0 {n}" for n in plan),
                           *(f"select 0 {n} {select}" for n, (select, _) in plan.items()),
                           *(f"mask 0 {n} {bit}" for n, (_, bit) in plan.items())) == ""
            with true_counts(*(signal(*pair) for pair in plan.values())) as true:
                emu("step all 5000000")
            assert nc_perf(*(f"read 0 {n}" for n in plan)) == "".join(
                line(0, n, true[signal(*pair)][0]) for n, pair in plan.items())


def test_stopping_one_counter_leaves_the_other_seven_right():
    signals = [signal(n, 4) for n in range(8)]
    with counters(*range(8)):
        nc_perf(*(f"start all {n} {n} 4" for n in range(7)), "start all 7 0 0", "start all 7 7 4")
        with true_counts(*signals) as whole:
            with true_counts(signals[3]) as part:
                emu("step all 1000000")
            nc_perf("stop all 3")
            emu("step all 3000000")
        true = whole | part
        assert nc_perf(*(f"read all {n}" for n in range(8))) == "".join(
            line(node, n, true[signals[n]][node]) for n in range(8) for node in range(3))


def test_junk_and_busy_counters_change_nothing():
    with counters(2):
        nc_perf("start 1 2 1 6")
        for arguments, status, message in (
            ("-counter-select all 2 7", 1, "counter 2 of node 1 is busy"),
            ("-counter-mask all 2 0", 1, "counter 2 of node 1 is busy"),
            ("-counter-clear 3 2", 1, "node must be from 0 to 2, not 3"),
            ("-counter-clear one 2", 2, "not 'one'"),
            ("-counter-clear 1 2x", 2, "not '2x'"),
            ("-counter-start 1 2 1 8", 2, "from 0 to 7, not '8'"),
            ("-counter-start 1 2 1", 2, "SELECT BIT"),
            ("-counter-clean 1 2", 2, "nearest is '-counter-clear'"),
        ):
            fails(f"nc_perf {arguments}", status, message)

        with true_counts(signal(1, 6)) as true:
            emu("step all 100000")
        assert nc_perf("select 0 2 1", "read all 2") == (
            line(0, 2, 0) + line(1, 2, true[signal(1, 6)][1]) + line(2, 2, 0))


def test_only_those_who_may_count_get_counters():
    program, nobody = as_nobody("nc_perf")
    with counters(0):
        nc_perf("start 0 0 1 7")
        emu("step 0 100000")
        fails(f"{program} -counter-read 0 0", 1, "no permission to count", **nobody)
        fails("ls /run/nc_perf", 2, "Permission denied", **nobody)
        with setting(PARANOID, 0):
            assert run(f"{program} -counter-read 0 0", **nobody).stdout == line(0, 0, 0)


def test_a_stopped_counter_goes_on_with_its_signal_and_a_lost_one_says_so():
    with counters(0):
        with true_counts(signal(1, 6)) as true:
            nc_perf("start 0 0 1 6")
            emu("step 0 100000")
            nc_perf("stop 0 0", "mask 0 0 6")
            emu("step 0 100000")
        assert nc_perf("read 0 0") == line(0, 0, true[signal(1, 6)][0])

        run("/run/busybox killall -9 nc_perf")
        fails("nc_perf -counter-read 0 0", 1, "counts were lost")
        nc_perf("start 1 0 1 6")
        fails("nc_perf -counter-read 0 0", 1, "counts were lost")


def test_counters_outlast_the_cleaning_of_tmp():
    program, nobody = as_nobody("nc_perf")
    directory = Path("/tmp/nc_perf-65534")
    with setting(PARANOID, 0):
        run(f"{program} -counter-start 0 0 1 6", **nobody)
        with true_counts(MISS) as true:
            emu("step 0 100000")
        shutil.rmtree(directory)
        assert run(f"{program} -counter-read 0 0", **nobody).stdout == line(0, 0, true[MISS][0])
        wait_for((directory / "socket").exists)

        run("/run/busybox killall -9 nc_perf")
        shutil.rmtree(directory)
        for _ in range(2):
            fails(f"{program} -counter-read 0 0", 0, "or its count was lost", **nobody)
    wait_for(lambda: not (directory / "socket").exists())


def test_a_program_on_the_vendors_calls():
    with counters(0, 7):
        with true_counts(signal(1, 6), signal(1, 5)) as true:
            printed = run("vendor_program 'numachip-emu step all 777777'").stdout
        assert printed.split() == [str(n) for pair in zip(*true.values()) for n in pair]
        assert nc_perf("read 2 7") == line(2, 7, true[signal(1, 5)][2])


def test_a_program_on_the_vendors_helpers():
    signals = [signal(*pair) for pair in ((1, 6), (1, 5), (6, 3), (6, 2))]
    with counters(*range(6)):
        # The program zeroes its counters between two runs of this.
        with true_counts(*signals) as true:
            result = run("vendor_helpers 'numachip-emu step all 1638400'")
    once = [[count // 2 for count in true[name]] for name in signals]

    *counts, rates = result.stdout.splitlines(keepends=True)
    assert counts == [line(node, n, once[n][node]) for n in range(4) for node in range(3)]
    misses, hits = once[0][1], once[1][1]
    assert list(map(float, rates.split())) == pytest.approx(
        [100 * misses / (misses + hits), 100 * hits / (misses + hits), misses + hits, misses, hits])
    assert result.stderr.count("NUMACHIP_ERR_BUSY: counter 4 of node 0 is busy") == 1
