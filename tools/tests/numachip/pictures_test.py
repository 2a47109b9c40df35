# SPDX-License-Identifier: GPL-2.0
"""The pictures of a recorded program in Chromium, against report --json, whole and in parts."""

import re
from collections import Counter
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

from counted import save, stat_lines
from machine import CACHE
from recordings import badly_placed, report
from sampled import SIZE, Solver
from support import run, wait_for

pytest_plugins = ["pages"]

PICTURES = ("line", "parts", "source", "fetches", "flame")
MARKUP = "<img src=x id=planted>"
# Each as in the page's URL, and as report's options. Both findings are in each.
SELECTIONS = [("", ""), ("from=1.5&to=2.8", "--time 1.5,2.8"), ("chips=0-1", "-c 0-1"),
              ("from=1.2&to=3&pid=11", "--time 1.2,3 -p 11")]
selections = pytest.mark.parametrize("fragment, options", SELECTIONS)


@pytest.fixture
def solver(show):
    made = Solver()
    show(Path(made.save()))
    return made


def select(page, fragment):
    page.driver.execute_async_script(
        "addEventListener('hashchange', () => setTimeout(arguments[1]), { once: true });"
        "location.hash = `${arguments[0]}&at=${Math.random()}`", fragment)


def finding_of(kind, options):
    """With its place among the page's findings."""
    place = [each["kind"] for each in report()["findings"]].index(kind)
    return place, next(each for each in report(options)["findings"] if each["kind"] == kind)


def readouts(page, section, rows, columns):
    """Of each cell, by the keyboard."""
    return page.script("""
        const [id, rows, columns] = arguments;
        const texts = [];
        const press = (key) => document.querySelector(`#${id} .surface`)
          .dispatchEvent(new KeyboardEvent("keydown", { key }));
        for (let row = 0; row < rows; row++, press("ArrowDown")) {
          press("Home");
          for (let column = 0; column < columns; column++, press("ArrowRight"))
            texts.push(document.querySelector(`#${id} .readout`).textContent);
        }
        return texts;""", section, rows, columns)


def frames(page):
    """By name: the amount, and the share of the graph's width."""
    found = page.script("const { clientWidth } = document.querySelector('.flames');"
                        "return [...document.querySelectorAll('.flames div')].map((frame) =>"
                        " [frame.title, frame.offsetWidth / clientWidth])")
    return {name: (float(amount), width) for title, width in found
            for name, amount in re.findall(r"(.*): ([\d.]+) (?:misses|s),", title)}


@selections
def test_who_fetches_from_whom(page, solver, fragment, options):
    select(page, fragment)
    shown = {(int(chip), int(home)): (int(misses), int(samples))
             for text in readouts(page, "fetches", 4, 4) for chip, home, misses, samples in
             re.findall(r"chip (\d) from chip (\d): ([1-9]\d*) misses, (\d+) samples", text)}
    assert shown == {(each["chip"], each["home"]): (each["misses"], each["samples"])
                     for each in report(options)["series"][0]["fetches"]} != {}


def test_a_rank_has_its_row_and_enter_selects_it(page, solver):
    page.choose("#rows", "processes")
    assert readouts(page, "fetches", 2, 1) == ["rank 0 from chip 0: 900000 misses, 90 samples",
                                               "rank 1 from chip 0: 500000 misses, 50 samples"]
    assert page.color("fetches", 0, 0) == [253, 231, 37] != page.color("fetches", 1, 0)
    page.script("document.querySelector('#fetches .surface').focus()")
    page.press(Keys.DOWN + Keys.ENTER)
    assert "process 11" in page.text("#scope") and frames(page)["all"][0] == 500000


@selections
def test_the_cache_line(page, solver, fragment, options):
    place, finding = finding_of("sharing", options)
    select(page, f"{fragment}&finding={place}")
    rows = page.script("return [...document.querySelectorAll('#line li:has(.bytes)')].map((row) =>"
                       " [row.textContent, ...['left', 'width'].map((name) =>"
                       " parseFloat(row.querySelector('.bytes span').style[name]) * 0.64)])")
    assert rows == [[
        "+{offset} {data}{member}written by thread {thread} on chip {chip} in {function}"
        " solver.c:{line}, {samples} samples".format(**each), each["offset"], each["width"]]
        for each in finding["cache_line"]] != []
    assert fragment or [(each["member"], each["chip"], each["samples"])
                        for each in finding["cache_line"]] == [(".sent", 1, 30),
                                                               (".received", 3, 30)]


@selections
def test_the_data(page, solver, fragment, options):
    select(page, f"{fragment}&finding={finding_of('placement', options)[0]}")
    expected, shown = Counter(), Counter()
    # A zoom also leaves the first touches out of a report.
    for each in finding_of("placement", options)[1]["parts"]:
        part = each["offset"] * 16 // SIZE
        expected[each["home"], part, "holds"] += each["samples"]
        if not each["first_touch"]:
            expected[each["chip"], part, each["chip"] == each["home"]] += each["samples"]
    chips = len({chip for chip, _, _ in expected})
    for i, text in enumerate(readouts(page, "parts", chips, 16)):
        numbers = re.match(r"chip (\d).*: (\d+) .*, (\d+) .* (\d+) ", text).groups()
        chip, *samples = map(int, numbers)
        shown.update({(chip, i % 16, what): each
                      for what, each in zip((False, True, "holds"), samples)})
    assert +shown == expected != {}
    if not fragment:
        assert [page.color("parts", *at) for at in ((1, 0), (5, 0), (5, 1), (9, 2))] == [
            [0, 0x9e, 0x73], [0, 0x72, 0xb2], [0xd5, 0x5e, 0], [0xd5, 0x5e, 0]]


@selections
def test_the_flame_graph(page, solver, fragment, options):
    select(page, fragment)
    [series], shown = report(options)["series"], frames(page)
    total = sum(each["misses"] for each in series["fetches"])
    for name, misses in [("all", total), *((each["name"], each["misses"])
                                           for each in series["functions"])]:
        assert shown[name] == (misses, pytest.approx(misses / total, abs=0.002))
    page.choose("#weight", "cpu")
    assert "-p" in options or frames(page)["all"][0] == pytest.approx(
        sum(row.get("cpu_seconds", 0) for row in series["chips"]))


def test_the_flame_graph_is_searched_and_zoomed_by_the_keyboard_and_kept_in_the_url(page, solver):
    page.click("#search")
    page.press("RE")
    # That is relax and receive.
    assert "64.3% lies in frames that match" in page.text("#flame .legend")
    page.press(Keys.TAB + 3 * Keys.DOWN + Keys.RIGHT)
    assert page.text("#flame .readout") == "finish: 600000 misses, 42.9%"
    page.press(Keys.ENTER)
    for _ in ("chosen", "opened from the URL"):
        wait_for(lambda: page.text("#flame .flames") and "step" not in frames(page))
        assert frames(page)["send"] == (300000, pytest.approx(0.5, abs=0.002))
        assert page.text(".flames .match") == "receive"
        page.go(page.driver.current_url)


@selections
def test_the_source(page, solver, fragment, options):
    place, finding = finding_of("placement", options)
    select(page, f"{fragment}&finding={place}")
    rows = page.script("return [...document.querySelectorAll('#source tr')].map((row) =>"
                       " [...row.cells].map((cell) => cell.textContent))")
    assert all(text == f"        statement({number});" for _, number, text in rows)
    assert {int(number): label for label, number, _ in rows if label} == {
        each["line"]: each["remark"] or f"{each['share']:.0%}" for each in finding["lines"]}


def test_a_click_on_a_finding_selects_its_chips_and_its_span_and_back_undoes_that(page, solver):
    page.click(".finding:nth-child(2) > button")
    assert "Zoom" in page.text("#scope") and "chips 1,3 of 4" in page.text("#scope")
    assert page.graph("heat", "g.xAxisRange()") == [2, 3] and ".received" in page.text("#line")
    page.driver.back()
    wait_for(lambda: "Zoom" not in page.text("#scope") and ".received" not in page.text("#line"))


@pytest.mark.parametrize("screen", [(1280, 720, False), (390, 844, True)])
def test_two_findings_take_a_line_each_and_a_picture_is_on_the_first_screen(page, solver, screen):
    with page.screen(*screen):
        page.driver.refresh()
        page.wait_for_text("#parts .legend", "holds it")
        *heights, bottom, width = page.script(
            "return [...[...document.querySelectorAll('.finding')].map((one) => one.offsetHeight),"
            " document.querySelector('#parts .plot').getBoundingClientRect().bottom,"
            " document.documentElement.scrollWidth]")
        assert len(heights) == 2 and max(heights) <= 44
        assert bottom < screen[1] and width <= screen[0]


def test_a_page_opens_on_the_selection_that_it_was_made_with(page):
    run(f"numachip report --html page.html --time 1.5, -c 2 {Solver().save()}")
    page.go(Path("page.html").absolute().as_uri())
    page.wait_for_text("#scope", "chip 2 of 4")
    assert frames(page)["all"][0] == 100000
    page.click("#unzoom")
    page.driver.refresh()
    wait_for(lambda: page.text("#flame .flames") and frames(page)["all"][0] == 1400000)


@pytest.mark.parametrize("make, reasons", [
    (lambda: save(stat_lines()), 5 * ["Counts alone"]),
    (lambda: Path(badly_placed().save()), ["IBS", "IBS", "", "IBS", ""]),
    (lambda: Path(Solver().save()), ["not of shared lines", "", "", "", ""])])
def test_a_picture_that_cannot_be_drawn_says_why(page, show, make, reasons):
    show(make())
    for picture, reason in zip(PICTURES, reasons):
        assert reason in page.text(f"#{picture} .absent")
        assert bool(page.text(f"#{picture} .body")) != bool(reason)


def test_another_runs_zoom_is_not_given_the_first_runs_pictures(page, show):
    Solver().save()
    show(Path(Solver().save()))
    assert "in run 1" in page.text("#flame h2")
    page.choose("#run", 1)
    assert all("only for run 1" in page.text(f"#{picture} .absent") for picture in PICTURES)


def test_names_and_source_stay_text(page, show):
    made = Solver(names={"relax": MARKUP})
    made.lines[-1 - [each.get("rank") for each in made.lines[::-1]].index(1)].update(
        name=MARKUP, rank=None)
    made.source.write_text("changed")
    show(Path(made.save()))
    page.choose("#rows", "processes")
    assert MARKUP in page.text("#flame") and MARKUP[:12] in page.text("#fetches .plot")
    assert "it has changed" in page.text("#source") and f"in {MARKUP}" in page.text("#source")
    assert not page.script("return document.querySelector('img')")


def test_speedscope_loads_a_trace(page):
    """It shows the spans of each thread, and has no counters."""
    run(f"numachip report --trace -o solver.json {Solver().save()}")
    page.go((CACHE / "javascript/node_modules/speedscope/dist/release/index.html").as_uri())
    wait_for(lambda: page.script("return document.querySelector('input[type=file]')"))
    page.find("input[type=file]").send_keys(str(Path("solver.json").absolute()))
    page.wait_for_text("body", "findings (pid 1), placement (tid 1)")
    assert "(1/2)" in page.text("body")
    page.errors()
