# SPDX-License-Identifier: GPL-2.0
"""--fail-on, and what diff says of functions and data."""

import json
from pathlib import Path

import pytest

from counted import save, stat_lines
from recordings import FULL, INTERFERENCE, Recording, badly_placed, counts
from sampled import LOAD, MISSED, Solver
from support import fails, run


def healthy(intervals, **chips):
    return Recording().add(intervals, {int(name[-1]): each for name, each in chips.items()},
                           [(0, "relax", FULL)])


@pytest.fixture(autouse=True)
def recordings():
    for more in range(3):
        healthy(40 + more).save("good")
        healthy(80 + more).save("slow")
        healthy(2).save("quick")
        badly_placed(30 + more).save("faulty")
        badly_placed(70 + more).save("both")
        healthy(40 + more, chip0=counts(causes=INTERFERENCE)).save("spoiled")
        healthy(40 + more).save("failed", status=more)
    healthy(40).save("single")
    for intervals in (60, 200, 400):
        healthy(intervals).save("noisy")
    for made in (*3 * [healthy(40)], *2 * [badly_placed()]):
        made.save("sometimes")
    Path("cut").write_bytes(Path("good").read_bytes()[:-30])


@pytest.mark.parametrize("before, after, regression, finding", [
    ("good", "good", 0, 0), ("faulty", "faulty", 0, 0), ("both", "good", 0, 0),
    ("good", "slow", 3, 0), ("good", "faulty", 0, 3), ("good", "both", 3, 3),
    ("faulty", "both", 3, 0), ("single", "good", 1, 0), ("single", "faulty", 1, 3),
    ("good", "spoiled", 0, 1), ("spoiled", "faulty", 0, 1), ("good", "failed", 1, 1),
    ("good", "cut", 1, 1), ("good", "noisy", 1, 0), ("good", "sometimes", 0, 1),
    ("sometimes", "sometimes", 0, 0), ("quick", "noisy", 3, 0)])
def test_diff_passes_fails_or_cannot_judge(before, after, regression, finding):
    for words, status in (("regression", regression), ("finding", finding),
                          ("finding,regression", max(regression, finding))):
        result = run(f"numachip diff --fail-on {words} {before} {after}", status)
        assert "elapsed" in result.stdout
        assert ("the gate fails" in result.stderr) == (status == 3)
        assert "cannot judge" in result.stderr or status != 1
    run(f"numachip diff {before} {after}")


@pytest.mark.parametrize("path, status", [("good", 0), ("single", 0), ("faulty", 3), ("spoiled", 1),
                                          ("failed", 1), ("cut", 1), ("sometimes", 1)])
def test_report_does_so_for_one_recording(path, status):
    assert json.loads(run(f"numachip report --json --fail-on finding {path}", status).stdout)


def test_one_slow_run_does_not_turn_a_verdict_round():
    for intervals in (*9 * [10], 300):
        healthy(intervals).save("mostly_quick")
        healthy(33).save("steady")
    for files in "mostly_quick steady", "steady mostly_quick":
        assert json.loads(run(f"numachip diff --json {files}").stdout)["elapsed"]["verdict"] == (
            "no clear change")


def test_counts_that_cannot_show_sharing_are_no_pass():
    fails(f"numachip report -o out --fail-on finding {save(stat_lines())}", 1, "-M coherence")


def test_a_wrong_word_is_named():
    fails("numachip diff --fail-on finding,slow good good", 2, "not 'slow'")
    fails("numachip diff --fail-on '' good good", 2, "not ''")
    fails("numachip report --fail-on regression good", 2, "takes two recordings")


def test_diff_names_what_has_gained_and_lost_misses():
    """Only before does relax have 600,000 misses more, and only after does check have any."""
    before, after = Solver(), Solver()
    before.phase({1: counts(misses=60000)}, {1: "main;relax"},
                 lambda i: 6 * [before.at(1, LOAD | MISSED, 4096 * i, "relax")])
    after.phase({2: counts(misses=20000)}, {2: "main;check"},
                lambda i: 2 * [after.at(2, LOAD | MISSED, 4096 * i, "check")])
    for _ in range(2):
        paths = f"{before.save('before')} {after.save('after')}"
    result = json.loads(run(f"numachip diff --json {paths}").stdout)
    assert [tuple(each.values()) for each in result["functions"]] == [
        ("relax", 1200000, 600000, "lost"), ("check", 0, 200000, "gained")]
    assert [tuple(each.values()) for each in result["data"]] == [("grid", 1400000, 1000000, "lost")]
    assert "gained 0 200 thousand check" in " ".join(run(f"numachip diff {paths}").stdout.split())
    assert json.loads(run("numachip diff --json good after").stdout)["functions"] is None
