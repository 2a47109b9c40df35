# SPDX-License-Identifier: GPL-2.0
"""numachip doctor --hardware passes on the sound emulator, and names each planted fault."""

import re
from pathlib import Path

import pytest

from guest import cgroup, emu, reload_driver
from support import background, near, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs", "usual_ibs")]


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
    assert "IBS gives samples; CPUs checked: 4" in report
    assert report.count("another node's memory serves") == 2
    sampled, timed, hit = map(int, re.search(r"latency is (\d+) .* takes (\d+), and (\d+)",
                                             report).groups())
    # The emulator adds a local miss's 80 cycles to each stall.
    assert (sampled, hit) == (1080, 380)
    # The NMIs are timed too.
    assert 1000 <= timed < 1300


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


def test_a_chips_cpus_give_no_samples():
    assert_all_match("chip 1 gives no IBS samples on CPUs 2-3", "no-samples")


def test_quirks_of_ibs_that_do_no_harm_are_noted():
    emu("set ibs-miss-source io ibs-hit-source none ibs-cut-addresses 1 ibs-errata 1")
    report, _ = examine("none", 0)
    assert "another node's I/O serves a remote load (source 7)" in report
    notes = "\n".join(re.findall(r"^note .*", report, re.M))
    for quirk in ("no source for a hit", "upper 16 bits", "erratum 717", "erratum 718"):
        assert quirk in notes, report


def test_the_remote_cache_passes_for_local_memory():
    emu("set ibs-miss-source cache ibs-hit-source own")
    report, [problem] = examine("none", 1)
    assert "own node serves a hit in the remote cache" in problem
    assert "another node's cache serves a remote load (source 2)" in report


@pytest.mark.parametrize("mode, words", [("wraps", f"wraps round to {66_080 - 65_536} cycles"),
                                         ("sticks", "sticks at 65535 cycles")])
def test_a_latency_does_not_fit_in_a_sample(mode, words):
    emu(f"set ibs-latency {mode} miss-ns 66000")
    _, [problem] = examine("none", 1)
    assert words in problem


def test_a_unit_that_is_taken_is_not_blamed_on_the_hardware():
    with background("perf record -C 0 -e ibs_op//D -c 1000000 -o perf.data --no-buildid"
                    " --no-bpf-event --synth=no -- sh -c 'touch on; exec sleep 999'"):
        wait_for(Path("on").exists)
        report, _ = examine("none", 0)
    assert "not checked on every CPU: another program holds the unit" in report
    assert "CPUs checked: 3" in report
