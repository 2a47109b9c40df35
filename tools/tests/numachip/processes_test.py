# SPDX-License-Identifier: GPL-2.0
"""The processes of made-up recordings, whose findings follow by arithmetic."""

import pytest

from recordings import FULL, MB, Machine, counts, kinds, report
from support import fails, run

FETCHING = {0: counts(served=100000), 1: counts(misses=100000)}


def owners(finding):
    return [(each["pid"], each["command"], round(each["share"], 2))
            for each in finding["processes"]]


def solver(**header):
    """It has 200 MB on chip 0."""
    machine = Machine(**header).process(10, "solver", user="ada", cgroup="/a")
    return machine.add(1, running=[(0, 10, "load", FULL)], touches=[(0, 10, "load", 200 * MB)],
                       pages=[200 * MB] + [0] * (machine.chips - 1))


def test_alone_on_its_chip_the_program_is_blamed():
    [finding] = report(solver().add(10, FETCHING, [(1, 10, "relax", FULL)]).save())["findings"]
    assert (finding["kind"], finding["candidates"], finding["ranks"]) == ("placement", False, None)
    assert finding["processes"] == [{"pid": 10, "command": "solver", "share": 1, "rank": None,
                                     "user": "ada", "cgroup": "/a", "job": None, "arguments": None}]


def test_neighbours_have_the_misses_of_their_chips():
    machine = solver(chips=3).process(20, "large", outside=True).process(21, "small", outside=True)
    machine.add(10, {0: counts(served=120000), 1: counts(misses=30000), 2: counts(misses=90000)},
                [(0, 10, "relax", FULL)], others=[(1, 21, FULL), (2, 20, FULL)])
    [finding] = report(machine.save())["findings"]
    assert finding["kind"] == "neighbour" and not finding["candidates"]
    assert owners(finding) == [(20, "large", 0.75), (21, "small", 0.25)]


def test_on_one_chip_together_nobody_is_blamed():
    machine = solver().process(20, "hog", outside=True)
    machine.add(10, FETCHING, [(1, 10, "relax", 3 * FULL)], others=[(1, 20, FULL)])
    [finding] = report(machine.save())["findings"]
    assert (finding["kind"], finding["candidates"], finding["functions"]) == ("remote", True, [])
    assert owners(finding) == [(10, "solver", 0.75), (20, "hog", 0.25)]
    assert "nothing found" not in run("numachip report").stdout


def test_a_small_part_of_a_busy_chip_is_a_candidate_too():
    machine = solver().process(20, "daemon", outside=True)
    machine.add(10, FETCHING, [(1, 10, "relax", 24 * FULL)], others=[(1, 20, FULL)])
    [finding] = report(machine.save())["findings"]
    assert finding["candidates"] and "daemon" in run("numachip report").stdout


def test_no_neighbour_is_made_up():
    machine = Machine().process(10, "solver").add(10, FETCHING, [(1, 10, "relax", FULL)])
    [finding] = report(machine.save())["findings"]
    assert finding["kind"] == "remote" and owners(finding) == [(10, "solver", 1)]


@pytest.mark.parametrize("lines, kind", [({"taken": 100000}, "remote"),
                                         ({"taken": 50000, "downgraded": 50000}, "sharing")])
def test_new_pages_explain_invalidations_but_not_downgrades(lines, kind):
    machine = Machine().process(10, "solver").process(11, "solver")
    machine.add(10, {1: counts(misses=100000, **lines)}, [(0, 10, "f", FULL), (1, 11, "g", FULL)],
                faulted=20 * MB)
    assert kinds(report(machine.save())) == [kind]


def test_ranks_are_listed():
    machine = solver(chips=6)
    for rank in range(1, 6):
        machine.process(100 + rank, "solver", rank=rank)
    fetching = {chip: counts(misses=100000) for chip in (1, 2, 3, 5)}
    machine.add(10, {0: counts(served=400000), **fetching},
                [(chip, 100 + chip, "relax", FULL) for chip in range(1, 6)])
    [finding] = report(machine.save())["findings"]
    assert finding["ranks"] == "1-3,5"
    assert "MPI ranks          1-3,5" in run("numachip report").stdout


def test_each_program_of_a_whole_machine_has_its_own_finding():
    machine = solver(chips=4, all=True).process(20, "other", job="7")
    machine.add(1, running=[(2, 20, "fill", FULL)], touches=[(2, 20, "fill", 50 * MB)])
    machine.add(10, {**FETCHING, 2: counts(served=50000), 3: counts(misses=50000)},
                [(1, 10, "relax", FULL), (3, 20, "scan", FULL)])
    assert [(each["kind"], each["chips"], each["homes"], each["misses"], owners(each),
             each["functions"][0]["name"], each["first_touch"][0]["function"])
            for each in report(machine.save())["findings"]] == [
        ("placement", [1], [0], 10**6, [(10, "solver", 1)], "relax", "load"),
        ("placement", [3], [2], 500000, [(20, "other", 1)], "scan", "fill")]


@pytest.mark.parametrize("cpu_seconds, expected", [(1.3, ["placement"]), (1.4, [])])
def test_the_samples_must_cover_four_fifths_of_the_cpu_time(cpu_seconds, expected):
    machine = solver().add(10, FETCHING, [(1, 10, "relax", FULL)])
    machine.end = {"cpu_seconds": cpu_seconds}
    result = report(machine.save())
    assert kinds(result) == expected
    assert result["series"][0]["sample_coverage"] == pytest.approx(1.1 / cpu_seconds)
    assert ("cannot tell" in run("numachip report").stdout) == (not expected)


def test_a_processs_text_stays_text():
    machine = Machine().process(10, "a\x1b[2Jb", user="\n", cgroup="\x9b")
    text = run(f"numachip report {machine.add(10, FETCHING, [(1, 10, 'f', FULL)]).save()}").stdout
    assert "a?[2Jb  pid 10, user ?, cgroup ?" in text


def test_a_sample_of_no_process_is_damage():
    machine = solver().add(1, FETCHING, [(1, 10, "relax", FULL)])
    machine.lines[-1]["samples"][0][5] = 1
    fails(f"numachip report {machine.save()}", 0, "damaged lines left out: 1")
