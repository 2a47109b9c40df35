# SPDX-License-Identifier: GPL-2.0
"""numachip doctor --hardware passes on the sound emulator, and names each planted fault."""

import re

import pytest

from guest import cgroup, emu, reload_driver
from support import near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]


def examine(fault, status):
    emu(f"set fault {fault}")
    reload_driver()
    report = run("numachip doctor --hardware", status).stdout
    return report, re.findall(r"^PROBLEM (.*)", report, re.M)


def assert_all_match(pattern, fault):
    report, problems = examine(fault, 1)
    assert problems and all(re.search(pattern, problem) for problem in problems), report


def test_the_sound_machine_passes():
    emu("set clock-hz 300000000")
    report, problems = examine("none", 0)
    assert not problems and "chips checked: 2 of 2" in report, report
    [note] = re.findall(r"^note .*", report, re.M)
    assert "lacks CONFIG_X86_NUMACHIP" in note
    for mhz in re.search(r"clocks are (\d+) to (\d+) MHz", report).groups():
        near(int(mhz), 300, 0.1)


def test_seven_counters_pass():
    emu("set fault none")
    reload_driver("keep_scrub_timer=1")
    assert "all seven counters agree" in run("numachip doctor --hardware").stdout


def test_the_alias_reaches_one_chip_from_everywhere():
    assert_all_match("alias reaches one chip from several servers", "one-alias")


def test_the_alias_splits_a_server():
    assert_all_match("CPUs of NUMA node . map to 2 chips", "split-alias")


def test_one_counter_is_slow():
    assert_all_match("the eight counters disagree", "slow-counter")


def test_the_unused_signal_is_not_low():
    assert_all_match("do not add up .* unused signal", "unused-signal")


def test_compare_is_ignored():
    report, problems = examine("no-compare", 1)
    assert any("compare bits seem to be ignored" in problem for problem in problems), report


def test_traffic_shows_on_the_wrong_chip():
    assert_all_match(r"chip (0's CPUs move chip 1|1's CPUs move chip 0)", "wrong-chip")


def test_traffic_shows_nowhere():
    assert_all_match("move no chip's", "blind")


def test_a_cpuset_is_noted_and_not_blamed_on_the_hardware():
    emu("set fault none")
    reload_driver()
    with cgroup("job", mems="1") as job:
        report = run(f"sh -c 'echo $$ >{job}/cgroup.procs; numachip doctor --hardware'").stdout
    assert re.search(r"^note +node 0 is not allowed", report, re.M), report
