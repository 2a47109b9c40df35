# SPDX-License-Identifier: GPL-2.0
"""Parts of a recording, its source, and its exports. Solver's figures follow by arithmetic."""

import csv
import io
import json
import os
import re
import stat
import zlib
from pathlib import Path

import pytest

from counted import save, stat_lines
from guest import MISS
from recordings import FULL, badly_placed, counts, kinds, report
from sampled import SOURCE, Solver
from serving import EVENTS
from support import fails, near, run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
RELAX, MEMCPY = "solver;main;step;relax", "solver;main;step;halo;memcpy"
SEND, RECEIVE = "solver;main;finish;send", "solver;main;finish;receive"


@pytest.fixture
def solver():
    made = Solver()
    made.save()
    return made


def folded(options=""):
    lines = [line.rsplit(" ", 1) for line in run(f"numachip report --folded {options}").stdout
             .splitlines()]
    assert len(dict(lines)) == len(lines)
    return {stack: int(weight) for stack, weight in lines}


def rows(options):
    return list(csv.DictReader(io.StringIO(run(f"numachip report --csv {options}").stdout)))


def trace(options=""):
    return json.loads(run(f"numachip report --trace {options}").stdout)["traceEvents"]


@pytest.mark.parametrize("options, misses, seconds", [
    ("", {RELAX: 600000, MEMCPY: 200000, SEND: 300000, RECEIVE: 300000},
     {"solver;main;load": 1, RELAX: 2, MEMCPY: 1, SEND: 1, RECEIVE: 1}),
    ("--time 1.5,2.2", {RELAX: 300000, MEMCPY: 100000, SEND: 60000, RECEIVE: 60000},
     {RELAX: 1, MEMCPY: 0.5, SEND: 0.2, RECEIVE: 0.2}),
    ("-c 0-1 --time ,2", {RELAX: 600000}, {"solver;main;load": 1, RELAX: 2}),
    ("-p 11 --time 1,", {MEMCPY: 200000, RECEIVE: 300000}, {MEMCPY: 1, RECEIVE: 1})])
def test_stacks_have_their_weights_and_add_up_to_the_reports(solver, options, misses, seconds):
    assert folded(options) == misses
    assert folded(f"--weight cpu {options}") == {stack: round(1e6 * each)
                                                 for stack, each in seconds.items()}
    [series] = report(options)["series"]
    assert sum(each["misses"] for each in series["fetches"]) == sum(misses.values())
    assert sum(each["misses"] for each in series["functions"]) == sum(misses.values())


def test_a_function_with_two_callers_has_its_misses_under_the_one_that_was_running():
    made = Solver()
    made.phase({1: counts(misses=10000)}, {1: "main;check;relax"},
               lambda i: [made.at(1, 17, 4096 * i, "relax")])
    made.save()
    assert (folded()[RELAX], folded()["solver;main;check;relax"]) == (600000, 100000)


def test_an_old_recordings_misses_are_shared_out_by_timing_and_that_is_told():
    badly_placed().save()
    assert "by timing" in run("numachip report --folded").stderr
    assert folded() == {"[program];relax": 3000000}


def test_many_stacks_keep_their_exact_cpu_time_and_their_sum_of_misses():
    made = Solver()
    frames = [made.frame(f"main;f{i % 300};g{i // 300}") for i in range(3000)]
    for _ in range(200):
        made.add(1, {0: counts(misses=30000)})
        made.lines[-1]["samples"] = [[0, 0, 1, 100, 0, 0, frame] for frame in frames]
    for line in made.lines:
        line.pop("ops", None)
    made.save()
    weights = folded("--weight cpu --time 3,")
    assert len(weights) == 3000 and set(weights.values()) == {200 * 100000 // FULL}
    near(sum(folded("--time 3,").values()), 200 * 30000, 1e-3)


def test_an_endless_stack_is_cut():
    made = Solver()
    first = len(made.frames)
    made.lines += [{"record": "frame", "frame": frame, "site": 0, "parent": frame - 1}
                   for frame in range(first, first + 20000)]
    made.add(1).lines[-1]["samples"] = [[0, 0, 1, 100, 0, 0, first + 19999]]
    made.save()
    [stack] = folded("--weight cpu --time 3,")
    assert stack.count(";") <= 2048


def test_no_misses_are_no_silence(solver):
    assert "no misses" in run("numachip report --folded --time ,1").stderr


def test_flamegraph_pl_draws_them(solver):
    svg = run(f"perl {FLAMEGRAPH}", input=run("numachip report --folded").stdout).stdout
    drawn = dict(re.findall(r"<title>(\w+) \(([\d,]+) samples", svg))
    assert (drawn["all"], drawn["step"], drawn["memcpy"]) == ("1,400,000", "800,000", "200,000")


@pytest.mark.parametrize("options, found, chips", [
    ("--time 1,2", ["placement"], [0, 1, 2, 3]), ("--time 2,", ["sharing"], [0, 1, 2, 3]),
    ("-c 2", ["placement"], [2]), ("-c 0", [], [0]), ("-c 3 -p 11", ["sharing"], [3])])
def test_a_report_has_only_the_chosen_findings_and_chips(solver, options, found, chips):
    result = report(options)
    assert kinds(result) == found
    assert [row["chip"] for row in result["series"][0]["chips"]] == [*chips, "total"]
    assert "Only " in run(f"numachip report {options}").stdout


def test_a_range_keeps_the_runs_times_and_the_first_touches_before_it(solver):
    result = report("--time 1.25,1.75")
    [finding], total = result["findings"], result["series"][0]["chips"][-1]
    assert (finding["start"], finding["end"], finding["misses"]) == (1.2, 1.8, 480000)
    assert finding["first_touch"][0]["function"] == "load"
    near(total["metrics"]["remote_bandwidth"], 64 * 800000, 1e-9)


def test_one_run_of_several(solver):
    badly_placed(fetching=5).save()
    badly_placed(fetching=7).save()
    assert [each["seconds"] for each in report("--run 3")["series"]] == [1.7]
    assert {row["run"] for row in rows("--run 3")} == {"3"}
    assert report("--time 2,")["series"][0]["run_count"] == 1


@pytest.mark.parametrize("options, status, cause", [
    ("--time 2", 2, "START,END"), ("--time 1,x", 2, "not '1,x'"), ("--time 2,1", 2, "not end"),
    ("--time 9,", 1, "no interval of that time"), ("-c 1,4", 1, "no chip 4; its last is 3"),
    ("-c x", 2, "list of chips"), ("-p 12", 1, "no samples of process 12"),
    ("--run 2", 1, "no run 2"), ("--csv --trace", 2, "choose one"),
    ("--weight cpu", 2, "for --folded"), ("--folded --weight x", 2, "misses or cpu"),
    ("--csv -o numachip.data", 2, "is a recording"), ("--html p.html -c 9", 1, "no chip 9"),
    ("--html p.html --time 9,", 1, "that time"), ("--html p.html -p 12", 1, "process 12")])
def test_a_mistake_is_named(solver, options, status, cause):
    before = Path("numachip.data").read_bytes()
    fails(f"numachip report {options}", status, cause)
    assert Path("numachip.data").read_bytes() == before


def test_counts_alone_have_no_stacks():
    fails(f"numachip report --folded {save(stat_lines())}", 1, "counts alone")


def test_a_file_is_private_and_outlives_a_failure(solver):
    assert run("numachip report --folded -o out").stdout == ""
    fails("numachip report --csv -o out -p 12", 1, "process 12")
    assert Path("out").read_text() == run("numachip report --folded").stdout
    assert stat.S_IMODE(os.stat("out").st_mode) == 0o600


def test_csv_has_stats_columns_and_each_lines_own_values():
    lines = list(stat_lines(3, 4))
    found = rows(save(lines))
    assert list(found[0]) == "run time seconds chip name value coverage mean peak spread".split()
    assert {(float(row["time"]), row["chip"], row["name"]): float(row["value"])
            for row in found} == pytest.approx({
                (line["time"], str(line["chip"]), name): value
                for line in lines for name, value in (line["counts"] | line["metrics"]).items()})


def test_csv_of_a_process_has_the_chips_where_it_ran(solver):
    found = [(row["time"], row["chip"], row["value"]) for row in rows("-p 11 --time 1.9,2.1")
             if row["name"] == MISS]
    assert found == [("2.000000", "2", "20000"), ("2.000000", "total", "20000"),
                     ("2.100000", "3", "30000"), ("2.100000", "total", "30000")]


def test_a_trace_has_the_metrics_the_regions_and_the_findings():
    made = Solver()
    made.lines.append({"record": "region", "region": 0, "name": "tail"})
    made.add(2, regions=[[0, 0, 100000, 1]]).save()
    events = trace()
    pids = {each["args"]["name"]: each["pid"] for each in events if each["name"] == "process_name"}
    assert [(each["ts"], each["args"]["MB/s"]) for each in events
            if (each["name"], each["pid"]) == ("remote_bandwidth", pids["chip 2"])] == [
        (100000 * i, pytest.approx(12.8 * (10 <= i < 20))) for i in range(33)]
    assert [(each["pid"], each["name"].split(":")[0], each["ts"], each["dur"])
            for each in events if each["ph"] == "X"] == [
        (pids["findings"], "placement", 1000000, 1000000),
        (pids["findings"], "false sharing", 2000000, 1000000),
        (pids["regions"], "tail", 3000000, 200000)]
    assert {each["ts"] for each in trace("--time 1,1.2 -c 1") if each["ph"] == "C"} == {
        1000000, 1100000, 1200000}


def test_a_traces_runs_follow_each_other():
    for _ in range(2):
        badly_placed(fetching=10).save()
    assert [each["ts"] for each in trace() if each["ph"] == "X"] == [1000000, 3000000]


def test_names_stay_text():
    Solver(names={"relax": 'a;b "c" 7\n\x1b[2J'}).save()
    assert folded()['solver;main;step;a:b "c" 7??[2J'] == 600000
    assert 'a;b "c" 7??[2J' in [each["args"].get("function") for each in trace()]
    path = save(line | {"metrics": {"=cmd|x": 2, "a,b": 3}} for line in stat_lines())
    assert {row["name"] for row in rows(path)} - set(EVENTS) == {"'=cmd|x", "a,b"}


def test_the_source_has_each_lines_share(solver):
    text = run("numachip report --source").stdout
    for label, function in ("75%", "relax"), ("25%", "halo"), ("first touch", "load"):
        line = 10 * (solver.sites[function] + 1)
        assert re.search(rf"^ +{label} +{line} \| {{9}}statement\({line}\);$", text, re.M)
    assert "statement(13);" in text and "statement(14);" not in text
    assert "statement" not in run("numachip report").stdout + run("numachip report --json").stdout


@pytest.mark.parametrize("change, cause", [
    (lambda path: path.write_text(SOURCE.replace("199", "991")), "it has changed"),
    (Path.unlink, "it is not here"), (lambda path: path.unlink() or os.mkfifo(path), "not here")])
def test_another_file_is_never_shown_but_the_recordings_own_copy_is(solver, change, cause):
    change(solver.source)
    text = " ".join(run("numachip report --source").stdout.split())
    assert cause in text and "statement" not in text
    solver.lines.insert(2, {"record": "source", "file": str(solver.source), "lines": 50 * ["a\x1b"],
                            "checksum": zlib.crc32(SOURCE.encode())})
    assert "| a?\n" in run(f"numachip report --source {solver.save('kept')}").stdout
