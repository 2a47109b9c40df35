# SPDX-License-Identifier: GPL-2.0
"""What a report says of its samples: the details, and where they are few, held or missing."""

import os
import re
from pathlib import Path

import pytest

from guest import emu, setting
from measured import CASES, record
from profiling import lines
from recordings import kinds, report
from support import TOP, background, near, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

# At the default budget a chip has ten samples of these programs, so each is a tenth of its misses.
MANY_SAMPLES = "-F 16000"


def notes():
    return " ".join(report()["series"][0]["notes"])


def test_each_member_of_a_falsely_shared_line_has_its_writer():
    [finding] = record(CASES["members"], 2)
    [data] = finding["data"]
    assert (data["name"], data["type"], data["bytes"]) == ("stats", "static", 16)
    assert [(each["offset"], each["member"], each["name"], each["writes"], each["chips"])
            for each in data["users"]] == [(0, ".sent", "send_all", True, "0"),
                                           (8, ".received", "receive_all", True, "2")]
    assert finding["advice"] == "Put .sent and .received on separate 64-byte lines."


def test_the_source_and_the_stacks_are_the_programs_own():
    record(CASES["members"], 2, "--source")
    [copy] = [line for line in lines("source") if line["file"].endswith("/patterns.c")]
    assert copy["lines"] == Path(copy["file"]).read_text().expandtabs().splitlines()
    assert re.search(r"^ +\d+% +\d+ \| +stats.sent\+\+;", run("numachip report --source").stdout,
                     re.M)
    assert re.search(r";run_member;(send|receive)_all \d+$",
                     run("numachip report --folded").stdout, re.M)


def test_a_source_that_is_newer_than_its_program_is_not_taken_for_its_own():
    run(f"cp {TOP}/build/tests/patterns old")
    os.utime("old", (1, 1))
    run("numachip record --source -- ./old mapped")
    assert not lines("source") and "newer than the program" in " ".join(
        run("numachip report --source").stdout.split())


def test_only_fetched_data_is_listed_and_the_table_says_from_where():
    [finding] = record(CASES["decoy"], 8, MANY_SAMPLES)
    assert [site["function"] for site in finding["first_touch"]] == ["fill_part"]
    assert finding["data"][0]["bytes"] == 48 << 20
    fetched = {(each["chip"], each["home"]): each["misses"]
               for each in report()["series"][0]["fetches"]}
    for chip in 1, 2, 3:
        near(fetched[chip, 0], (12 << 20) / 64, 0.25)


def test_without_the_heaps_log_a_block_goes_by_its_first_touch():
    run("numachip record --no-heap -- sh -c 'test -z \"$LD_PRELOAD\" && patterns decoy'")
    data = report()["findings"][0]["data"][0]
    assert (data["type"], data["function"]) == ("anonymous", "fill_part")


def test_a_cost_with_no_sampled_load_is_assumed():
    [finding] = record(CASES["stores"], 2)
    assert finding["cost_assumed"] and finding["cost_text"].startswith("Costs an assumed")


def test_the_cost_follows_the_machines_latency():
    emu("set miss-ns 2500")
    [finding] = record(CASES["mapped"], 2, MANY_SAMPLES)
    assert not finding["cost_assumed"]
    near(finding["latency"], 2500e-9, 0.05)
    near(finding["stall_seconds"], (24 << 20) / 64 * 2500e-9, 1 / 3)


def test_numa_balancing_is_seen_to_mend_a_placement():
    with setting("/proc/sys/kernel/numa_balancing", 1):
        run("numachip record -- first_touch")
    [finding] = report()["findings"]
    assert "NUMA balancing is already mending this" in finding["advice"]
    assert finding["data"][0]["type"] == "heap" and finding["data"][0]["share"] > 0.7


def test_a_barrier_is_waiting():
    assert record(CASES["barriers"], 2) == [] and "Waiting: " in notes()


def test_too_few_samples_are_told_and_timing_stands_in():
    run("numachip record -F 1 -- patterns mapped")
    assert "too few samples" in notes()
    assert [each["method"] for each in report()["findings"]] == ["inferred"]


def test_a_unit_that_another_user_holds_is_told():
    with background("perf record -q -a -e ibs_op/cnt_ctl=1/D -c 1000000 -o held --"
                    " sh -c ': >holding; exec sleep 60'"):
        wait_for(lambda: os.path.exists("holding"))
        assert "has one unit" in run("numachip record -- patterns mapped").stderr
    assert "held the IBS unit" in notes()
    assert "sampled" not in [each["method"] for each in report()["findings"]]


def test_a_recorder_for_each_rank_samples_its_own_cpus():
    rank = "env PMI_RANK={0} taskset -c {1} numachip record -o rank{0} -- sweep read 48 3 {1} 2"
    with background(rank.format(0, 0)) as first:
        run(rank.format(1, 2))
        assert first.wait(120) == 0
    for number in 0, 1:
        [own] = [each for each in report(f"rank{number}")["findings"]
                 if each["kind"] != "neighbour"]
        assert (own["kind"], own["method"], own["chips"]) == ("placement", "sampled", [number])
        assert "ibs_held" not in lines("end", f"rank{number}")[0]


def test_a_silent_chip_is_told():
    """On a machine whose chip 2 gives no samples."""
    [finding] = record(CASES["mapped"], 2)
    assert (finding["kind"], finding["method"]) == ("placement", "inferred")
    assert "CPUs of chip 2 gave no samples" in notes()
    assert [each["method"] for each in record(CASES["mapped"], 8)] == ["sampled"]
    assert kinds(report()) == ["placement"] and "CPUs of chip 2 gave no samples" in notes()
