# SPDX-License-Identifier: GPL-2.0
"""The dashboard in Chromium, on recordings: replayed, and as one file."""

import json
import re
import signal
from datetime import datetime
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

from browser import TIME_CHARTS
from counted import TAG_EVENTS, encode, ratio_lines, save, stat_lines, steady, with_dip
from guest import HIT, MISS
from pages import replaying
from recordings import FULL, INTERFERENCE, badly_placed, counts, report
from serving import EVENTS, daemon, free_port, get, url
from support import TOP, near, run, wait_for

pytest_plugins = ["pages"]

RELEASED = TOP / "tools/tests/released/stat-v1.jsonl"
RATIO = "remote_cache_hit_ratio"
MARKUP = "<img src=x id=planted>"
# What the heat map's ramp has at a tenth and at nine tenths of its length.
HEALTHY, ALARMING = [64, 34, 106], [189, 219, 61]
DARKEST, BRIGHTEST = [68, 1, 84], [253, 231, 37]


@pytest.fixture
def served(page):
    """A page that has a small recording from its daemon."""
    with replaying(page, save(stat_lines(4, 100, 0.01, rising), "served.jsonl")):
        yield page


def copied(page):
    return [line.split("\t") for line in page.copy("#copy").splitlines()]


def rising(chip, interval):
    return steady(chip, interval) | {"cave_in_nonposted": 1000 * (chip + 1) + interval}


def is_like(color, expected):
    return all(abs(a - b) <= 3 for a, b in zip(color, expected))


def test_every_value_is_the_first_releases_own(page, show):
    """Its counts over its seconds are not its rates, as all chips have the same seconds."""
    lines = [json.loads(line) for line in RELEASED.read_text().splitlines()]
    show(RELEASED)
    assert not page.text("#notice") and not page.text("#pause")
    page.choose("#metric", "remote_bandwidth")
    page.wait_for_text("#value", "Remote bandwidth")
    page.click("#exact")

    for chip in (0, 1):
        own = [line["metrics"] for line in lines if line["chip"] == chip]
        summary = [line for line in lines if line["chip"] == chip][-1]["summary"]
        for metrics, rates, hits, value in zip(own, *map(page.plotted, ("rates", "hits", "value")),
                                               strict=True):
            near(rates[1 + 2 * chip], metrics["requests_in_rate"], 1e-12)
            near(rates[2 + 2 * chip], metrics["requests_out_rate"], 1e-12)
            near(hits[1 + chip], 100 * metrics[RATIO], 1e-12)
            near(value[1 + chip], metrics["remote_bandwidth"], 1e-12)
        assert page.bars("requests")[chip] + page.bars("probes")[chip] == \
            [summary["counts"][event] for event in EVENTS[2:]]
        for bar, metrics in zip(page.bars("hits-by-chip")[chip], (own[-1], summary["metrics"])):
            near(bar, 100 * metrics[RATIO], 1e-4)
        near(float(page.table()[chip]["Remote bandwidth"].removesuffix(" B/s")),
             summary["metrics"]["remote_bandwidth"], 1e-4)


def test_the_table_has_units_sorts_and_is_copied_exactly(page, show):
    def busy(chip, interval):
        return steady(chip, interval) | {MISS: (20468751, 5, 70000)[chip]}

    show(save(stat_lines(3, counts_of=busy)))
    assert [row["Remote bandwidth"] for row in page.table().values()] == \
        ["13.1 GB/s", "3.2 kB/s", "44.8 MB/s"]
    page.click("#chips th:nth-child(3) button")
    assert list(page.table()) == [0, 2, 1]

    titles, first, *_ = copied(page)
    assert dict(zip(titles, first))["Remote bandwidth (B/s)"] == str(64 * 20468751 * 10)


def test_inexact_intervals_are_marked_with_chip_and_cause(page, show):
    causes = {(0, 2): ["interference"], (1, 4): ["lost"], (1, 5): ["lost"],
              (2, 7): ["multiplexed"]}

    def with_junk(chip, interval):
        return steady(chip, interval) | ({EVENTS[2]: 2**39} if (chip, interval) == (0, 2) else {})

    show(save(stat_lines(3, 10, 1, with_junk, causes_of=lambda *at: causes.get(at, []))))
    marks = page.text("#marks")
    for cause, where in (("interference", "chip 0, 03:04:05.0 to 03:04:08.0"),
                         ("lost", "chip 1, 03:04:09.0 to 03:04:11.0"),
                         ("multiplexed", "chip 2, 03:04:12.0 to 03:04:13.0")):
        assert where in marks[marks.index(cause):]
    assert [row[1] for row in page.plotted("rates")] == 3 * [None] + 7 * [4000]
    assert page.color("heat", 2.5, 0) == [0xe8, 0x48, 0x2b]
    assert [row["Counts are"] for row in page.table().values()] == \
        ["interference", "lost", "multiplexed"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    lines = stat_lines(108, 3000, 1, with_dip, has_metrics=False)
    return save(lines, tmp_path_factory.mktemp("large") / "large.jsonl")


def test_a_short_dip_on_one_of_108_chips_is_seen(page, show, large):
    show(large)
    page.choose("#metric", RATIO)
    page.wait_for_text("#heat .legend", "lowest")
    assert is_like(page.color("heat", 1501.5, 57), ALARMING)
    assert all(is_like(page.color("heat", *at), HEALTHY) for at in ((1400, 57), (1501.5, 55)))


def test_merged_intervals_are_a_band_and_no_line_and_the_legend_has_their_span(page, large):
    run(f"numachip report --html page.html {large}")
    page.go(Path("page.html").absolute().as_uri() + "#from=1400&to=1600&chips=57")
    page.wait_for_text("#hits .legend", "The page holds merged intervals")
    assert all(row[1] is None for row in page.plotted("hits"))

    def is_drawn(time, percent):
        return is_like(page.color("hits", time, percent), [0, 0x72, 0xb2])

    assert all(is_drawn(1501.5, percent) for percent in (12, 50, 88))
    assert not any(is_drawn(*at) for at in ((1501.5, 5), (1501.5, 95), (1450, 50), (1550, 50)))

    # Each interval is a second long, and has 10,000 accesses.
    thousands, *times = re.search(r"chip 57: (\d+) k accesses\nfrom (\S+) to (\S+)",
                                  page.text("#hits .legend")).groups()
    start, end = (datetime.strptime(time, "%H:%M:%S") for time in times)
    assert int(thousands) == 10 * (end - start).seconds > 10


@pytest.mark.parametrize("intervals", [10, 5000])
def test_the_worst_chip_is_the_brightest_and_not_the_idle_one(page, show, intervals):
    """Chip 0 is idle, chip 1 misses most of the time, and chip 2 is healthy between rests."""
    def counts_of(chip, interval):
        hits, misses = ((0, 234), (20000, 180000), (900000, 100000))[0 if chip == 2 and
                                                                     interval % 2 else chip]
        return steady(chip, interval) | {HIT: hits, MISS: misses}

    def colors():
        return [page.color("heat", 0.45 * intervals, chip) for chip in range(3)]

    show(save(stat_lines(3, intervals, 1, counts_of)))
    page.wait_for_text("#heat .legend", "highest")
    assert page.find("#metric").get_attribute("value") == "remote_bandwidth"
    idle, worst, _ = colors()
    assert is_like(idle, DARKEST) and is_like(worst, BRIGHTEST)
    page.choose("#metric", RATIO)
    page.wait_for_text("#heat .legend", "lowest")
    assert all(map(is_like, colors(), (DARKEST, ALARMING, HEALTHY))), colors()


def test_a_zoom_fetches_the_detail(page, large):
    with replaying(page, large):
        page.wait_for_text("#heat .legend", "row")
        page.drag("heat", 1450, 1550, 57)
        wait_for(lambda: [row[0] for row in page.plotted("hits") if (row[58] or 90) < 50] ==
                 [1500.5, 1501.5, 1502.5])


def zoom(page, start, end):
    page.script(f"location.hash = 'from={start}&to={end}'")
    page.wait_for_text("#scope", "Zoom")


def exact_table(page, part):
    page.choose("#part", part)
    titles, *rows = copied(page)
    return [dict(zip(titles, row)) for row in rows]


def test_a_metric_over_a_zoom_is_the_same_everywhere(page, show):
    """Intervals 3 to 6 have 18 hits of 46 on chip 0, and are also saved as a file of their own."""
    def counts_of(chip, interval):
        return steady(chip, interval) | {HIT: interval + chip, MISS: 7}

    lines = list(stat_lines(seconds=1, counts_of=counts_of, runs=0))
    part = save(lines[9:21], "part.jsonl")
    show(save(lines))
    zoom(page, 3, 7)
    page.wait_for_text("#covered", "03:04:08.0 to 03:04:12.0")
    with daemon("numachip serve -l 0 --replay run.jsonl") as server:
        merged, _ = get(server.ports[0], "/history?since=3.5&until=7&step=1000")
    for value in (float(exact_table(page, "mean")[0]["Remote cache hit ratio (%)"]) / 100,
                  page.bars("hits-by-chip")[0][1] / 100, merged["mean"][RATIO][0],
                  report(part)["series"][0]["chips"][0]["metrics"][RATIO]):
        near(value, 18 / 46, 1e-13)
    assert page.table()[0]["Remote cache hit ratio"] == "39.1%"
    assert re.search(r"^ +0 +39.1% ", run(f"numachip report {part}").stdout, re.M)


def test_a_zoom_has_every_ratio_of_its_span(page, show):
    """The first two intervals have 1 of 1 and 0 of 99, and the file has only one formula."""
    show(save(ratio_lines([(1, 0), (0, 99), (5, 5)])))
    zoom(page, 0, 2)
    wait_for(lambda: page.table()[0]["Mine"] == "1%")
    assert page.table()[0]["Tag cache hit ratio"] == "1%"


def test_the_page_knows_all_that_a_formula_can_do(page, show):
    hit, miss = TAG_EVENTS
    formulas = {f"{hit} {miss} - neg 2.5 *": 245, f"{hit} {miss} min {miss} 7 max +": 100,
                f"3 {hit} {miss} < 4 if": 3, f"3 {hit} {miss} > 4 if": 4,
                f"{miss} duration_time / source_count /": 49.5, f"1 {hit} 1 - / 7 min": None}
    names = {f"m{i}": formula for i, formula in enumerate(formulas)}
    show(save(line | {"metrics": dict.fromkeys(names, 0), "formulas": names}
              for line in ratio_lines([(1, 0), (0, 99), (5, 5)])))
    zoom(page, 0, 2)
    page.wait_for_text("#covered", "to 2.0 s")
    assert [page.table()[0][name.upper()] for name in names] == \
        [str(value or "n/a") for value in formulas.values()]


def test_two_runs_have_the_reports_mean_their_own_lanes_and_one_sum_in_a_zoom(page, show):
    badly_placed(fetching=30).save()
    show(Path(badly_placed(fetching=10).save()))
    # The runs fetch 64 MB/s for three of four seconds, and for one of two.
    assert page.table()[1]["Remote bandwidth"] == "40 MB/s"
    assert re.search(r"^ +1 +40.0 MB/s", run("numachip report").stdout, re.M)
    assert page.script("return [...document.querySelectorAll('.lane.found span')]"
                       ".map(({ style }) => [style.left, style.width])") == \
        [["16.67%", "50%"], ["83.33%", "16.67%"]]

    zoom(page, 0, 5.1)
    page.wait_for_text("#covered", "runs 1 to 2 together")
    assert exact_table(page, "counts")[1][MISS] == "3100000"
    near(float(exact_table(page, "mean")[1]["Remote bandwidth (B/s)"]), 64 * 3100000 / 5.1, 1e-9)


def test_a_zoom_over_runs_of_different_events_has_only_what_holds_for_both(page, show):
    first = stat_lines(counts_of=lambda *_: {HIT: 0, MISS: 100000}, has_metrics=False)
    show(save([*first, *stat_lines()]))
    zoom(page, 0, 1.1)
    page.wait_for_text("#covered", "runs 1 to 2 together")
    row = exact_table(page, "mean")[0]
    near(float(row["Remote bandwidth (B/s)"]), 64 * 1001000 / 1.1, 1e-9)
    assert row["Requests in (/s)"] == "" and page.bars("probes")[0] == [None, None]


def test_a_run_that_is_not_in_the_mean_does_not_mark_it(page, show):
    badly_placed().save()
    show(Path(badly_placed().add(1, {1: counts(causes=INTERFERENCE)}).save(status=1)))
    assert page.text("#covered") == "mean of 1 of the 2 runs"
    assert page.table()[1]["Counts are"] == "exact"


def test_hits_and_misses_alone_have_their_rates(page, show):
    show(save(stat_lines(counts_of=lambda *_: {HIT: 900, MISS: 100}, has_metrics=False)))
    page.choose("#part", "mean")
    assert [page.table()[0][title] for title in (HIT, MISS, "Remote cache hit ratio")] == \
        ["9 k/s", "1 k/s", "90%"]


def test_a_replay_of_nothing_says_why(page):
    with daemon(f"numachip serve -l 0 --replay {save([])}") as server:
        page.go(url(server.ports[0]))
        page.wait_for_text("#notice", "Cannot show run.jsonl: it is empty.")
        assert not page.text("main")


def test_three_runs_stay_three(page, show):
    def each_run(number):
        return stat_lines(run=number, start=number - 1, runs=3 * (number == 3),
                          counts_of=lambda *at: steady(*at) | {"cave_in_probe": number})

    show(save(line for number in (1, 2, 3) for line in each_run(number)))
    assert "3 runs" in page.text("#status") and "mean of 3 of the 3 runs" in page.text("#probes")
    assert page.bars("probes")[0][0] == 20
    assert [row[1] is None for row in page.plotted("hits")].count(True) == 2
    for number in (1, 2, 3):
        page.choose("#run", number - 1)
        page.wait_for_text("#probes", f"run {number} of 3")
        assert page.bars("probes")[0][0] == 10 * number and len(page.plotted("hits")) == 10


def test_a_run_without_intervals_has_its_totals_and_a_hint(page, show):
    show(save(stat_lines(intervals=1, seconds=2)))
    assert all("record with -I" in page.text(f"#{chart} .absent") for chart in TIME_CHARTS)
    assert page.bars("probes") == [[2000, 1000], [4000, 2000]]


def test_events_alone_have_their_counts(page, show):
    show(save(stat_lines(counts_of=lambda chip, _: {"chip_cycles": 123456789 + chip},
                         has_metrics=False)))
    assert [row["chip_cycles"] for row in page.table().values()] == ["1234567890", "1234567900"]
    assert page.plotted("value")[0][1:] == [1234567890, 1234567900]
    assert "needs counts of probes" in page.text("#probes .absent")


def test_two_recordings_and_a_programs_dots_lose_nothing(page, show):
    lines = encode([*stat_lines(2, 10), *stat_lines(3, 4)])
    Path("run.jsonl").write_text("".join(("", "...", "{ 50% } ", "done\n")[i % 4] + line
                                         for i, line in enumerate(lines)))
    show(Path("run.jsonl"))
    assert not page.text("#notice")
    assert [row[1:] for row in page.plotted("hits")] == \
        10 * [[90, 90, None]] + [[None] * 3] + 4 * [[90] * 3]
    page.choose("#run", 1)
    wait_for(lambda: page.bars("probes") == [[8000, 4000], [16000, 8000], [24000, 12000]])
    page.choose("#run", 0)
    wait_for(lambda: page.bars("probes") == [[20000, 10000], [40000, 20000], [None, None]])


def test_totals_are_the_lines_own(page, show):
    """They make up for an interval in which an event was not counted."""
    show(save({"version": 1, "run": 1, "time": time, "seconds": 1, "chip": 0, "causes": causes,
               "counts": dict.fromkeys(EVENTS[4:], count), "metrics": {},
               "coverage": dict.fromkeys(EVENTS[4:], 0.5 if count else 0),
               "totals": dict.fromkeys(EVENTS[4:], total)}
              for time, count, total, causes in ((1, None, None, ["multiplexed"]),
                                                 (2, 10, 20, ["multiplexed"]))))
    assert page.bars("probes") == [[20, 20]]


def test_the_end_of_a_long_run_has_only_its_own_counts_and_no_mean_without_a_formula(page, show):
    lines = list(stat_lines(intervals=100, seconds=1, runs=0))[-30:]
    show(save(line | {"metrics": {"mine": line["time"]}} for line in lines))
    assert page.bars("probes") == [[20000, 10000], [40000, 20000]]
    assert page.table()[0]["Mine"] == "n/a"


def test_a_cut_between_lines_is_told_and_a_hole_is_not_in_the_average(page, show):
    lines = list(stat_lines(1, 20, 1, rising))
    show(save(lines[:10] + lines[20:-1]))
    page.click("#exact")
    assert "cut off" in page.text("#notice")
    near(float(page.table()[0]["Requests in"].removesuffix("/s")),
         1000 + (sum(range(20)) - sum(range(5, 10))) / 15, 1e-9)


def test_a_replay_that_stalls_says_so_and_then_catches_up(page):
    with replaying(page, save(stat_lines(intervals=100))) as server:
        server.send_signal(signal.SIGSTOP)
        try:
            page.drag("heat", 2.05, 3.95)
            page.wait_for_text("#status", "out of date")
        finally:
            server.send_signal(signal.SIGCONT)
        page.wait_for_text("#status", "Replay of")
        assert page.bars("probes")[0] == [40000, 20000]


def test_a_damaged_line_has_the_number_that_an_editor_gives_it(page, show):
    lines = [line.replace("\n", "\r\n") for line in encode(stat_lines())]
    lines[3:4] = ["\n\n", "50%\r100%\n", lines[3][:40] + "\n"]
    Path("run.jsonl").write_text("".join(lines))
    show(Path("run.jsonl"))
    assert "damaged lines left out: 1, from line 7 on" in page.text("#notice")


def test_a_chip_without_counts_is_not_exact_and_wrong_accesses_are_not_given(page, show):
    lines = stat_lines(3, causes_of=lambda *at: ["interference"] * (at == (0, 9)))
    show(save(line for line in lines if (line["chip"], line["time"]) != (2, 1)))
    page.choose("#part", "last")
    assert [row["Counts are"] for row in page.table().values()] == ["interference", "exact", "n/a"]
    assert "chip 0: n/a accesses\nchip 1: 10 k accesses" in page.text("#hits .legend")


def test_a_notice_is_seen_from_the_foot_of_the_page(page):
    with replaying(page, save(list(stat_lines())[:-1])), page.screen(1280, 720):
        page.wait_for_text("#notice", "cut off")
        page.script("scrollTo(0, 1e6)")
        assert page.script("return scrollY > 400 &&"
                           " document.querySelector('#notice').getBoundingClientRect().top > 0")
        page.click("#dismiss")
        assert not page.text("#notice")


def test_a_page_never_mixes_two_readings_of_a_file(page):
    with replaying(page, save(stat_lines(4, 100))) as server:
        save([*stat_lines(2, 10), *stat_lines(2, 100)])
        get(server.ports[0], "/state")
        page.drag("heat", 2, 4)
        wait_for(lambda: list(page.table()) == [0, 1])
        assert "Zoom" in page.text("#scope")


def test_a_page_is_shown_nothing_of_the_next_replay_on_its_port(page):
    port = free_port()
    with daemon(f"numachip serve -l {port} --replay {save(stat_lines(4, 100))}"):
        page.visit(port)
    with daemon(f"numachip serve -l {port} --replay {save(stat_lines(2, 100), 'other.jsonl')}"):
        page.drag("heat", 2, 4)
        page.wait_for_text("header", "Connection lost")
        assert "other.jsonl" not in page.text("header") and list(page.table()) == [0, 1, 2, 3]


def marked_up():
    return "".join(json.dumps({
        "version": 1, "run": 1, "time": time, "seconds": 1, "chip": chip,
        "counts": {HIT: hits, MISS: 100 - hits}, "coverage": {HIT: 0.5, MISS: 0.5},
        "metrics": {MARKUP: hits * (chip == 5), "=1+1": 0},
        "units": {MARKUP: {"scale": 1, "unit": MARKUP}}}) + "\r\n"
        for time, hits in ((1, 25), (2, 75)) for chip in (0, 5, "total"))


def test_a_cut_off_recording_is_shown_and_text_stays_text(page, show):
    Path("run.jsonl").write_text(marked_up() + '{"version": 1, "ru')
    show(Path("run.jsonl"))
    assert page.plotted("hits") == [[0.5, 25, 25], [1.5, 75, 75]]
    assert page.bars("hits-by-chip")[0] == [75, 50]
    assert "cut off" in page.text("#notice") and "multiplexed" in page.text("#marks")
    # The two ends of the ramp.
    assert (page.color("heat", 1.5, 0), page.color("heat", 1.5, 1)) == ([68, 1, 84], [253, 231, 37])
    assert all(MARKUP in page.text(where) for where in ("#metric", "#heat .legend", "#value .plot"))
    assert not page.script("return document.getElementById('planted')")
    assert "'=1+1" in copied(page)[0]


def test_a_recorded_program_has_its_findings_code_and_regions(page, show):
    recording = badly_placed(fetching=0)
    recording.lines.append({"record": "region", "region": 0, "name": MARKUP})
    recording.add(30, {0: counts(served=100000), 1: counts(misses=100000)},
                  [(0, "relax", FULL), (1, "relax", FULL)], regions=[[1, 0, 100000, 2]])
    show(Path(recording.save()))
    page.open_details()
    for text in ("1 finding in solver", "Likely placement: chip 1 fetches 64.0 MB/s from chip 0",
                 "03:04:06.0 to 03:04:09.0", "first touched in\tload_grid\tsolver.c:10\t200 MB",
                 "running meanwhile\trelax\tsolver.c:20\t100%",
                 "sharing, capacity, migration, neighbour: nothing found"):
        assert text in page.text("#findings")
    assert f"region {MARKUP}: 60 passes, 3.00 s" in page.text("#lanes")
    assert page.table()[1]["Remote bandwidth"] == "48 MB/s"
    page.click("#lanes .region button")
    assert page.graph("heat", "g.xAxisRange()") == [1, 4]
    wait_for(lambda: page.table()[1]["Remote bandwidth"] == "64 MB/s")


def test_one_selection_and_range_are_in_the_url_and_one_action_undoes_them(served):
    served.drag("rates", 0.205, 0.405)
    served.click("#chips tbody tr:nth-child(3) input")
    served.click("#requests .legend button")
    url = served.driver.current_url
    for _ in ("chosen", "opened from the URL"):
        wait_for(lambda: served.bars("requests") == [[sum(range(3020, 3041)), 21 * 9000]])
        ranges = {tuple(served.graph(chart, "g.xAxisRange()")) for chart in TIME_CHARTS}
        assert all(abs(start - 0.205) + abs(end - 0.405) < 0.005 for start, end in ranges)
        assert [row[2] for row in served.plotted("rates")] == 21 * [900000]
        assert served.graph("probes", "g.visibility()") == [True, True]
        assert served.graph("requests", "g.visibility()") == [False, True]
        assert "Zoom" in served.text("#scope") and "chip 2 of 4" in served.text("#scope")
        served.go(url)

    served.wait_for_text("#unzoom", "Show all")
    served.click("#unzoom")
    wait_for(lambda: len(served.plotted("rates")) == 100)
    assert len(served.plotted("rates")[0]) == 9 and "#" not in served.driver.current_url
    assert served.script("return document.activeElement.id") == "link"


def test_back_undoes_one_change_and_the_link_has_the_tables_view(served):
    served.drag("rates", 0.205, 0.405)
    served.click("#chips th:nth-child(4) button")
    served.click("#exact")
    served.choose("#part", "counts")
    served.driver.back()
    wait_for(lambda: "Requests in" in served.table()[0])
    shown = served.table()
    served.go(served.copy("#link"))
    wait_for(lambda: served.text("#chips") and served.table() == shown)
    assert list(served.table()) == [3, 2, 1, 0] and served.find("#exact").is_selected()

    served.drag("rates", 0.25, 0.3)
    served.driver.back()
    wait_for(lambda: served.graph("heat", "g.xAxisRange()") == pytest.approx([0.205, 0.405], 0.02))


def test_the_focus_follows_its_chip_when_the_rows_move(served):
    served.script("document.querySelector('#chips tbody input').focus();"
                  "location.hash = 'sort=-chip'")
    wait_for(lambda: list(served.table()) == [3, 2, 1, 0])
    served.press(Keys.SPACE)
    served.wait_for_text("#scope", "chip 0 of 4")


def test_what_cannot_be_fetched_is_named_and_not_shown_under_its_name(page):
    with replaying(page, save(stat_lines(intervals=100))):
        page.wait_for_text("#heat .legend", "highest")
    page.choose("#metric", RATIO)
    page.wait_for_text("#heat", f"Could not fetch {RATIO}")
    assert not page.text("#heat .legend") and "MB/s" in page.text("#chips").replace("kB", "MB")
    zoom(page, 2, 4)
    for section in ("#chips", "#probes"):
        page.wait_for_text(section, "Could not fetch the counts of this zoom")
    assert "B/s" not in page.text("#chips")


def test_the_keyboard_alone_reads_values_and_zooms(served):
    def tab_to(selector):
        while not served.script(f"return document.activeElement.matches('{selector}')"):
            assert not served.script("return document.activeElement.matches('#chips table *')")
            served.press(Keys.TAB)

    tab_to("#skip")
    served.press(Keys.ENTER)
    tab_to("#rates .surface")
    served.press(Keys.HOME + Keys.RIGHT + Keys.DOWN + Keys.DOWN)
    assert served.text("#rates .readout") == "chip 1 in at 03:04:05.020: 200 k/s"
    served.press(Keys.RIGHT)
    assert served.text("#rates .readout").startswith("chip 1 in at 03:04:05.030")
    served.press("+" + Keys.ENTER)
    assert served.graph("heat", "g.xAxisRange()") == [0, 0.5] and len(served.bars("probes")) == 1
    served.press(Keys.ESCAPE)
    assert served.graph("heat", "g.xAxisRange()") == [0, 1] and len(served.bars("probes")) == 4


def test_on_a_phone_a_tap_gives_a_value_and_a_swipe_scrolls(served):
    with served.screen(390, 844, is_phone=True):
        served.driver.refresh()
        served.wait_for_text("#heat .legend", "row")
        assert served.script("return document.documentElement.scrollWidth") == 390
        heights = served.script("return [...document.querySelectorAll('button, select, label,"
                                " summary')].map((node) => node.offsetHeight).filter(Boolean)")
        assert len(heights) > 20 and min(heights) >= 42

        served.command("Input.synthesizeTapGesture", gestureSourceType="touch",
                       **served.place("probes", 1, 100000))
        served.wait_for_text("#probes .readout", "chip 1: in 400000, out 200000")
        place = served.place("hits", 0.5, 50)
        before = served.script("return scrollY")
        for kind, rise in (("Start", 0), *(("Move", 20 * i) for i in range(1, 9)), ("End", None)):
            served.command("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=[
                {"x": place["x"], "y": place["y"] - rise}] if rise is not None else [])
        wait_for(lambda: served.script("return scrollY") > before + 100)
        assert served.graph("hits", "g.xAxisRange()") == [0, 1]


def test_the_theme_can_be_switched(served):
    before = served.find("body").value_of_css_property("background-color")
    served.click("#theme")
    assert served.find("body").value_of_css_property("background-color") != before


def test_the_theme_follows_the_system(served):
    for theme in ("dark", "light"):
        served.command("Emulation.setEmulatedMedia",
                       features=[{"name": "prefers-color-scheme", "value": theme}])
        wait_for(lambda: served.find("html").value_of_css_property("color-scheme") == theme)
