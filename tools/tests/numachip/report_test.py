# SPDX-License-Identifier: GPL-2.0
"""What numachip report and diff conclude from made-up recordings."""

import json
import re
from pathlib import Path

import pytest

from counted import ratio_lines, save
from recordings import (FULL, INTERFERENCE, LOST, MB, MULTIPLEXED, Recording, badly_placed, counts,
                        kinds, report)
from support import TOP, fails, json_lines, near, run

BOTH = [(0, "work", FULL), (1, "work", FULL)]
RELEASED = TOP / "tools/tests/released/stat-v1.jsonl"


def with_pages_on_chip_0(**options):
    return Recording(**options).add(1, running=BOTH, touches=[(0, "fill", 100 * MB)])


def test_the_verdict_comes_first():
    badly_placed().save()
    lines = run("numachip report").stdout.splitlines()
    assert lines[:4] == [
        "likely placement: chip 1 fetches 64.0 MB/s from chip 0, from 1.0 s to 4.0 s",
        "  100% of the program's 200 MB is on chip 0; 50% of its CPU time is on chip 1",
        "  first touched in   load_grid  solver.c:10  200 MB",
        "  running meanwhile  relax      solver.c:20  100%"]
    assert lines[4].startswith("  Measured: 3.0 million misses")
    # Three seconds of stalls in seven of CPU time.
    assert lines[5].startswith("  Inferred:") and "43%" in lines[5] + lines[6]
    assert "initialise that part in that thread" in lines[7]
    assert lines[8] == "sharing, capacity, migration, neighbour: nothing found"


def test_the_tables_and_the_time_line():
    text = run(f"numachip report {badly_placed().save()}").stdout
    assert re.search(r"^ +1 +48.0 MB/s ", text, re.M)
    assert re.search(r"^ +0 +4.00 s +57% +200 MB 100% +0$", text, re.M)
    assert f"chip 1 |{' ' * 15}{'#' * 45}|" in text
    assert "2026-01-02T03:04:05Z on box: solver" in text


def test_the_json_has_the_same():
    [finding] = report(badly_placed().save())["findings"]
    assert (finding["kind"], finding["chips"], finding["homes"]) == ("placement", [1], [0])
    assert [(each["name"], each["share"]) for each in finding["functions"]] == [("relax", 1)]
    assert finding["first_touch"] == [{"function": "load_grid", "object": "/opt/solver",
                                       "file": "/src/solver.c", "line": 10, "bytes": 200 * MB,
                                       "mapping": None}]


def test_findings_come_worst_first():
    sharing = {0: counts(served=50000), 1: counts(misses=50000, taken=50000)}
    result = report(badly_placed().add(50, sharing, BOTH).save("a"))
    assert kinds(result) == ["placement", "sharing"]
    result = report(badly_placed().add(70, sharing, BOTH).save("b"))
    assert kinds(result) == ["sharing", "placement"]
    assert result["findings"][0]["chips"] == [0, 1]
    assert "cannot tell false sharing from a hot lock" in result["findings"][0]["advice"]


@pytest.mark.parametrize("quiet, found", [(240, ["placement"]), (260, [])])
def test_a_finding_has_to_cost_a_fiftieth_of_the_cpu_time(quiet, found):
    assert kinds(report(badly_placed(fetching=10).add(quiet - 10, running=BOTH)
                        .save())) == found


@pytest.mark.parametrize("flaw", [{"causes": LOST}, {"causes": INTERFERENCE},
                                  {"causes": MULTIPLEXED, "coverage": 24}])
def test_unusable_intervals_are_no_evidence(flaw):
    with_pages_on_chip_0().add(20, {1: counts(misses=10**7, **flaw)}, BOTH).save()
    assert kinds(report()) == []
    text = run("numachip report").stdout
    # Interference also marks the interval before, which the driver had not checked.
    unusable = 21 if flaw["causes"] == INTERFERENCE else 20
    assert f"{unusable} of the chips' 42 intervals are not used" in text and "?" * 50 in text


def test_multiplexed_intervals_are_if_they_are_covered():
    traffic = {1: counts(misses=100000, causes=MULTIPLEXED, coverage=50)}
    assert kinds(report(with_pages_on_chip_0().add(20, traffic, BOTH).save())) == ["placement"]


def test_a_run_with_no_usable_interval_is_not_called_healthy():
    wrong = counts(causes=INTERFERENCE)
    text = run(f"numachip report {Recording().add(9, {0: wrong, 1: wrong}).save()}").stdout
    assert "cannot be judged, as too few intervals are usable" in text
    assert "nothing found" not in text


def test_a_hot_function_is_not_blamed_for_traffic_that_it_runs_beside():
    recording = with_pages_on_chip_0().add(30, running=[(1, "hot", FULL), (0, "hotter", FULL)])
    recording.add(30, {1: counts(misses=100000)}, [(1, "hot", 14), (1, "guilty", 6),
                                                   (0, "hotter", FULL)])
    functions = report(recording.save())["findings"][0]["functions"]
    assert functions[0]["name"] == "guilty" and "hotter" not in str(functions)


@pytest.mark.parametrize("intervals, found", [(19, ["placement"]),
                                              (60, ["placement", "capacity"])])
def test_capacity_needs_more_evictions_than_there_is_to_fetch(intervals, found):
    traffic = {0: counts(served=100000), 1: counts(misses=100000, evicted=100000)}
    assert kinds(report(with_pages_on_chip_0().add(intervals, traffic, BOTH).save())) == found


def test_pages_that_are_reused_are_not_sharing():
    recording = Recording().add(5, {1: counts(taken=300000)}, BOTH, [(0, "fill", 20 * MB)])
    recording.add(10, {1: counts(misses=100000)}, BOTH)
    assert kinds(report(recording.save())) == ["placement"]


@pytest.mark.parametrize("lost, found", [
    ({"taken": 30000, "downgraded": 30000}, {"sharing": 1200000, "placement": 800000}),
    ({"taken_dirty": 30000}, {"sharing": 1200000, "placement": 800000}),
    ({"taken_dirty": 50000}, {"sharing": 2000000}),
])
def test_sharing_explains_only_the_misses_that_it_takes_to_get_its_lines_back(lost, found):
    """That is one for the right to write a line, and one for the right to read it."""
    recording = with_pages_on_chip_0().add(20, {1: counts(misses=100000, **lost)}, BOTH)
    assert {each["kind"]: each["misses"] for each in report(recording.save())["findings"]} == found


def test_threads_that_take_turns_on_a_buffer_share_it():
    recording = with_pages_on_chip_0()
    for _ in range(10):
        recording.add(1, {1: counts(taken=80000)}, BOTH[:1])
        recording.add(1, {1: counts(misses=80000)}, BOTH[1:])
    assert kinds(report(recording.save())) == ["sharing"]


@pytest.mark.parametrize("moves, found", [(3, "placement"), (12, "migration")])
def test_migration_needs_a_thread_that_keeps_moving(moves, found):
    recording = with_pages_on_chip_0()
    for move in range(1, moves + 1):
        chip = move % 2
        recording.add(1, {1: counts(misses=100000 * chip)}, [(chip, "work", FULL, 7, 1)])
    assert kinds(report(recording.save())) == [found]


@pytest.mark.parametrize("between, found", [(0, "migration"), (50000, "sharing")])
def test_threads_that_swap_places_share_only_if_they_do_so_between_migrations(between, found):
    recording = with_pages_on_chip_0()
    for move in range(12):
        for count, lines, migrations in ((1, 50000, 1), (1, 50000, 0), (2, between, 0)):
            recording.add(count, {1: counts(misses=lines, taken=lines)},
                          [(chip, "work", FULL, 7 + (chip + move) % 2, migrations)
                           for chip in (0, 1)])
    assert kinds(report(recording.save())) == [found]


@pytest.mark.parametrize("case", ["before", "elsewhere", "nothing to fetch"])
def test_a_neighbour_gets_no_function_blamed(case):
    traffic = {1: counts(misses=100000)}
    recording = Recording(baseline=traffic if case == "before" else None)
    recording.add(1, traffic, touches=[] if case == "nothing to fetch" else [(0, "fill", 99 * MB)])
    recording.add(20, traffic, BOTH[:1] if case == "elsewhere" else BOTH)
    [finding] = report(recording.save())["findings"]
    assert (finding["kind"], finding["chips"], finding["functions"]) == ("neighbour", [1], [])


def test_a_first_touch_after_the_traffic_is_not_blamed():
    recording = badly_placed().add(3, running=BOTH, touches=[(0, "write_output", 200 * MB)])
    touches = report(recording.save())["findings"][0]["first_touch"]
    assert [touch["function"] for touch in touches] == ["load_grid"]


@pytest.mark.parametrize("size, advice", [(100 * MB, "initialise that part"), (MB, "page cache")])
def test_time_in_the_kernel_points_to_the_page_cache_only_without_pages_to_fetch(size, advice):
    recording = Recording().add(1, touches=[(0, "fill", size)])
    recording.add(20, {0: counts(served=10**5), 1: counts(misses=10**5)}, [(1, "[kernel]", FULL)])
    assert advice in report(recording.save())["findings"][0]["advice"]


def test_first_touches_do_not_hide_sharing():
    Recording().add(30, {1: counts(misses=50000, taken=50000)}, BOTH, [(0, "new", 9 * MB)]).save()
    assert kinds(report()) == ["sharing"]


def test_the_home_of_a_neighbours_data_is_not_the_programs():
    traffic = {0: counts(served=10**5), 1: counts(misses=10**5),
               2: counts(served=10**6), 3: counts(misses=10**6)}
    findings = report(with_pages_on_chip_0(chips=4).add(20, traffic, BOTH).save())["findings"]
    assert (findings[1]["kind"], findings[1]["homes"]) == ("placement", [0])


def test_an_early_migration_does_not_thin_out_later_ones():
    recording = with_pages_on_chip_0().add(1, running=[(0, "work", FULL, 7, 1)])
    recording.add(400, running=[(0, "work", FULL, 7, 0)])
    for move in range(1, 25):
        recording.add(1, {1: counts(misses=10**5 * (move % 2))}, [(move % 2, "work", FULL, 7, 1)])
    recording.add(100, running=[(0, "work", FULL, 7, 0)]).add(1, running=[(1, "work", FULL, 7, 1)])
    assert kinds(report(recording.save())) == ["migration"]


def test_unusable_intervals_do_not_lower_the_rate():
    recording = with_pages_on_chip_0()
    for count, causes in ((5, 0), (30, LOST), (5, 0)):
        recording.add(count, {1: counts(misses=100000, causes=causes)}, BOTH)
    assert "fetches 64.0 MB/s" in report(recording.save())["findings"][0]["headline"]


def test_dropped_samples_do_not_show_that_the_program_was_absent():
    with_pages_on_chip_0().add(20, {1: counts(misses=100000)}, BOTH[:1], lost=FULL).save()
    assert kinds(report()) == []


def test_an_unusable_baseline_is_noted():
    Recording(baseline={1: counts(causes=LOST)}).add(3).save()
    assert "baseline is not usable" in report()["series"][0]["notes"][0]


def test_what_limits_the_evidence_is_noted():
    Recording(attached=True, numa_balancing=True).add(3, lost=5).save(status=3)
    notes = " ".join(report()["series"][0]["notes"])
    for words in ("NUMA balancing was on", "dropped 15 samples", "ended with status 3",
                  "baseline and its earlier first touches are unknown"):
        assert words in notes


def test_a_finding_has_to_be_in_half_of_the_runs():
    for fetching in (30, 0, 0):
        badly_placed(fetching).save()
    assert "placement: seen in only 1 of 3 runs" in run("numachip report").stdout
    badly_placed().save()
    assert "found in 2 of 4 runs" in run("numachip report").stdout


def test_merging_the_intervals_of_a_long_run_changes_no_finding():
    recording = badly_placed(chips=400, fetching=3000)
    [finding] = report(recording.save())["findings"]
    near(finding["misses"], 3e8, 1e-3)
    assert (finding["chips"], finding["functions"][0]["name"]) == ([1], "relax")


def test_names_stay_text():
    name = 'x\x1b[2J\x9b"%s\n'
    recording = with_pages_on_chip_0(command=name, host=name)
    recording.add(20, {1: counts(misses=100000)}, [(1, name, FULL)]).save()
    for command in ("report", "diff numachip.data numachip.data"):
        text = run(f"numachip {command}").stdout
        assert re.search(r'x\?\[2J\?+"%s\?', text)
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_interference_marks_all_that_the_driver_had_not_checked():
    """The driver checks every 60 seconds, and notices it in the interval that begins at 90."""
    recording = with_pages_on_chip_0().add(899, {1: counts(misses=100000)}, BOTH)
    recording.add(1, {1: counts(causes=INTERFERENCE)}, BOTH).save()
    [finding] = report()["findings"]
    assert (finding["end"], finding["misses"]) == (30, 299 * 100000)
    assert "601 of the chips' 1802 intervals are not used" in run("numachip report").stdout


def test_a_users_own_ratio_is_that_of_the_summed_counts():
    [chip, _] = report(save(ratio_lines([(1, 0), (0, 99)])))["series"][0]["chips"]
    assert chip["metrics"] == {"mine": 0.01, "tag_cache_hit_ratio": 0.01}
    [chip, _] = report(save(line | {"formulas": {}}
                            for line in ratio_lines([(1, 0), (0, 99)])))["series"][0]["chips"]
    assert chip["metrics"] == {"mine": None, "tag_cache_hit_ratio": 0.01}


def test_a_chip_model_of_the_future_has_its_counts_and_no_finding():
    result = report(badly_placed(model="numachip9").save())
    assert kinds(result) == [] and len(result["series"][0]["not_judged"]) == 5
    assert result["series"][0]["chips"][1]["counts"]["rem_hreq_ctag_miss"] == 3000000


def test_the_pages_column_says_which_moment_it_shows():
    """NUMA balancing moves half of the pages, after their sum was highest."""
    recording = Recording(numa_balancing=True).add(1, running=BOTH, pages=[200 * MB, 0])
    recording.add(20, {0: counts(served=10**5), 1: counts(misses=10**5)}, BOTH,
                  pages=[90 * MB, 90 * MB]).save()
    text = run("numachip report").stdout
    assert re.search(r"pages at peak +CPUs\n +0 .* 200 MB 100%", text)
    assert "The program had the most pages at 0.1 s. The shares in a finding are means" in text


def test_the_thresholds_have_their_reasons():
    text = run("numachip report --thresholds").stdout
    assert "25% coverage" in text
    assert all(entry.count("\n    ") for entry in re.split(r"\n(?=\S)", text))


def test_a_stat_file_shows_its_own_summary():
    lines = json_lines(RELEASED.read_text())
    result = report(RELEASED)
    for row, line in zip(result["series"][0]["chips"], lines[-3:], strict=True):
        assert (row["counts"], row["metrics"]) == (line["summary"]["counts"],
                                                   line["summary"]["metrics"])
    assert result["series"][0]["not_judged"] == \
        ["placement", "sharing", "capacity", "migration", "neighbour"]
    assert kinds(result) == ["remote"]
    assert re.search(r"^total +38.6% +941 MB/s", run(f"numachip report {RELEASED}").stdout, re.M)


def test_a_stat_file_without_its_summary_is_added_up():
    lines = RELEASED.read_text().splitlines(keepends=True)[:6]
    Path("cut").write_text("".join(lines))
    total = report("cut")["series"][0]["chips"][-1]
    assert total["counts"]["rem_hreq_ctag_miss"] == 7373841 + 7310827
    # The first release gave all chips the same seconds. A chip's own follow from its rates.
    rows = json_lines("".join(lines))
    rates = [sum(row["counts"]["rem_hreq_ctag_miss"] for row in own) * 64 /
             sum(64 * row["counts"]["rem_hreq_ctag_miss"] / row["metrics"]["remote_bandwidth"]
                 for row in own) for own in (rows[0::3], rows[1::3])]
    near(total["metrics"]["remote_bandwidth"], sum(rates), 1e-9)


def diff(before="before", after="after"):
    return json.loads(run(f"numachip diff --json {before} {after}").stdout)


def save_runs(path, lengths, **options):
    for length in lengths:
        Recording(**options).add(length, {1: counts(misses=1500)}, BOTH).save(path)


def test_diff_has_confidence_intervals_and_a_verdict():
    for fetching in (28, 29, 30, 31, 32):
        badly_placed(fetching).save("before")
    save_runs("after", (19, 20, 21))
    result = diff()
    # Student's t times the standard error.
    near(result["elapsed"]["before"]["margin"], 2.776 * (0.025 / 5) ** 0.5, 1e-6)
    near(result["elapsed"]["change"], -0.5, 1e-9)
    assert result["elapsed"]["verdict"] == "improvement"
    assert result["metrics"]["remote_bandwidth"]["verdict"] == "lower"
    assert result["findings"] == {"placement": "went"}
    assert diff("after", "before")["elapsed"]["verdict"] == "regression"
    assert diff("after", "before")["findings"] == {"placement": "came"}
    assert re.search(r"^elapsed +4.00 s \+-5% +2.00 s \+-12% +-50.0% +improvement$",
                     run("numachip diff before after").stdout, re.M)


@pytest.mark.parametrize("before, after", [((20, 30, 40), (15, 20, 25)), ((100, 100), (96, 96))])
def test_a_change_within_the_noise_is_not_clear(before, after):
    save_runs("before", before)
    save_runs("after", after)
    assert diff()["elapsed"]["verdict"] == "no clear change"


def test_single_runs_get_figures_and_no_verdict():
    save_runs("before", [40])
    save_runs("after", [10, 10])
    assert (diff()["elapsed"]["change"], diff()["elapsed"]["verdict"]) == (-0.75, None)
    text = run("numachip diff before after").stdout
    assert "No verdict" in text and not re.search("improvement|clear change|lower", text)


def test_a_run_that_fails_early_is_no_improvement():
    save_runs("before", [40, 40])
    for _ in range(2):
        Recording().add(1).save("after", status=1)
    assert diff()["elapsed"]["verdict"] is None
    save_runs("after", [10, 10])
    assert diff()["elapsed"]["after"] == {"mean": 1, "margin": 0, "runs": 2}
    assert diff()["elapsed"]["verdict"] is None and "a run failed" in diff()["no_verdict"]


def test_watching_for_a_shorter_time_is_no_improvement():
    save_runs("before", [40, 40], attached=True)
    save_runs("after", [10, 10], attached=True)
    assert diff()["elapsed"]["verdict"] is None


def test_a_finding_that_a_lost_chip_hides_has_not_gone():
    badly_placed().save("before")
    badly_placed(fetching=0).add(30, {1: counts(causes=LOST)}, BOTH).save("after")
    assert diff()["findings"] == {"placement": "unknown"}
    assert "nothing found" not in run("numachip report after").stdout


def test_diff_takes_the_baseline_off():
    save_runs("before", [10])
    save_runs("after", [10], baseline={1: counts(misses=500)})
    bandwidth = diff()["metrics"]["remote_bandwidth"]
    near(bandwidth["before"]["mean"], 64 * 15000, 1e-9)
    near(bandwidth["after"]["mean"], 64 * 10000, 1e-9)


def test_usage():
    fails("numachip report", 1, "make one with numachip record")
    fails("numachip report a b", 2, "give one file")
    fails("numachip diff a", 2, "give two recordings")
    fails("numachip record", 2, "give a command")
    fails("numachip analyze -p 1 -r 2", 2, "-r cannot repeat")
    badly_placed().save("-x")
    assert kinds(json.loads(run("numachip report ./-x --json").stdout)) == ["placement"]
    assert run("numachip report -- -x").stdout == run(
        "numachip report -", input=badly_placed().text()).stdout
    badly_placed(command="other").save("-x")
    fails("numachip diff ./-x ./-x", 1, "different commands")


def test_regions_are_marks_on_the_time_line():
    recording = Recording().add(20, running=BOTH)
    recording.lines.append({"record": "region", "region": 0, "name": "solve\x1b"})
    recording.add(20, running=BOTH, regions=[[0, 0, 100000, 2], [1, 0, 50000, 1]])
    recording.add(20, running=BOTH, regions=[[1, 0, 10000, 1]])
    assert report(recording.save())["series"][0]["regions"] == [
        {"name": "solve?", "passes": 80, "seconds": pytest.approx(2.2), "start": 2, "end": 6}]
    assert f"region |{' ' * 20}{'=' * 20}{'-' * 20}| solve?: 2.2 s, passes: 80" in run(
        "numachip report").stdout
