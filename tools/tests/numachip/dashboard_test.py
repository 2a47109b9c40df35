# SPDX-License-Identifier: GPL-2.0
"""The dashboard in Chromium, and Prometheus, against the daemon in an emulated machine."""

import contextlib
import itertools
import json
import re
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

from browser import BAR_CHARTS, Page
from guest import HIT, MISS
from machine import CACHE
from serving import EVENTS, free_port, get, scrape, stream
from support import TOP, background, near, run, wait_for

PROMETHEUS = CACHE / "prometheus/usr/bin"
PORT, ORDER_PORT = free_port(), free_port()


def order(name):
    """Have director.py do that in the guest, and return its answer."""
    with socket.create_connection(("127.0.0.1", ORDER_PORT), timeout=120) as director:
        director.sendall(f"{name}\n".encode())
        return json.loads(director.makefile().readline())


@pytest.fixture(scope="module")
def browser():
    with subprocess.Popen([TOP / "tools/emulator/boot.py", "--timeout", "1400", "--traffic",
                           "profiles", "--forward", str(PORT), "--forward", str(ORDER_PORT),
                           f"PYTHONPATH=tools/tests /usr/bin/python3 -B"
                           f" tools/tests/numachip/director.py {PORT} {ORDER_PORT}"],
                          stdout=subprocess.PIPE, text=True, cwd=TOP) as machine:
        try:
            assert machine.stdout.readline().strip() == "ready"
            page = Page()
            with page.driver:
                yield page
        finally:
            machine.terminate()


@pytest.fixture(autouse=True)
def page(browser):
    """On a daemon that has just started, with steady traffic."""
    browser.go("about:blank")
    order("begin")
    browser.visit(PORT)
    wait_for_rows(browser, 3)
    yield browser
    assert not browser.errors()


def wait_for_rows(page, more):
    rows = len(page.plotted("hits"))
    wait_for(lambda: len(page.plotted("hits")) >= rows + more)


def let_the_daemon_count():
    """For four more intervals."""
    list(itertools.islice((line for line in stream(PORT) if line["run"] and not line["chip"]), 4))


def kept_lines(count):
    """Each chip's lines of the first intervals."""
    lines = list(itertools.islice(stream(PORT, "?since=0"), 5 * count))
    return [lines[chip::5] for chip in range(4)]


def test_every_charted_value_is_that_of_metrics_and_of_the_recorded_lines(page):
    scraped = scrape(PORT)
    page.choose("#metric", "remote_bandwidth")
    wait_for_rows(page, 3)
    page.click("#pause")
    page.click("#exact")
    rates, hits, bandwidths = map(page.plotted, ("rates", "hits", "value"))

    for chip, lines in enumerate(kept_lines(len(rates))):
        charted = {"requests_in_rate": [row[1 + 2 * chip] for row in rates],
                   "requests_out_rate": [row[2 + 2 * chip] for row in rates],
                   "remote_cache_hit_ratio": [row[1 + chip] / 100 for row in hits],
                   "remote_bandwidth": [row[1 + chip] for row in bandwidths]}
        for name, values in charted.items():
            assert values == pytest.approx([line["metrics"][name] for line in lines], rel=1e-12)
            assert pytest.approx(scraped[f'numachip_{name}{{chip="{chip}"}}'], rel=1e-12) in values

        totals, latest = lines[-1]["totals"], lines[-1]["metrics"]
        assert page.bars("requests")[chip] + page.bars("probes")[chip] == \
            [totals[event] for event in EVENTS[2:]]
        assert page.bars("hits-by-chip")[chip] == pytest.approx(
            [100 * latest["remote_cache_hit_ratio"],
             100 * totals[HIT] / (totals[HIT] + totals[MISS])], rel=1e-12)
        row = page.table()[chip]
        near(float(row["Probes in"].removesuffix("/s")), latest["probes_in_rate"], 1e-12)
        assert row["CPUs"] == f"{2 * chip}-{2 * chip + 1}"


def test_the_totals_are_the_chips_true_counts_and_an_idle_chip_has_no_ratio(page):
    true = order("count_one_step")
    page.visit(PORT)
    expected = [[true[event][chip] for event in EVENTS[2:]] for chip in range(4)]
    wait_for(lambda: [a + b for a, b in zip(*map(page.bars, BAR_CHARTS[1:]))] == expected)
    near(page.bars("hits-by-chip")[0][1], 100 * true[HIT][0] / (true[HIT][0] + true[MISS][0]), 1e-9)
    assert {row[4] for row in page.plotted("hits")} == {None}
    assert page.bars("hits-by-chip")[3] == [None, None]
    assert "chip 3: 0 accesses" in page.text("#hits .legend")


def test_the_top_has_the_findings_and_says_what_it_cannot_judge(page):
    page.wait_for_text("#findings", "Remote: traffic of an unknown kind; chip")
    page.open_details()
    assert page.text("#findings h2") == "Now: 1 finding"
    assert re.search("placement, sharing: these counts cannot tell which it is\n"
                     "capacity: cannot be judged .*-M overview,eviction_rate",
                     page.text("#findings"))

    order("count_one_step")
    page.wait_for_text("#findings", "No finding, but 4 of 5 kinds cannot be judged")
    assert re.search("sharing: cannot be judged .*-M overview,invalidation", page.text("#findings"))
    order("serve_with_sharing")
    page.wait_for_text("#findings", "placement, sharing: nothing found")
    assert not page.text("#marks") and not page.text("#rates .absent")


def test_a_finding_that_has_ended_is_apart_and_a_pause_keeps_it_as_it_was(page):
    page.wait_for_text("#findings", "Now: 1 finding")
    page.click("#pause")
    paused, rows = page.text("#findings"), page.plotted("hits")
    order("stop_chips")
    [episode] = wait_for(lambda: [each for each in get(PORT, "/findings")[0]["episodes"]
                                  if not each["ongoing"]])
    page.drag("hits", rows[0][0], rows[1][0])
    page.click("#unzoom")
    wait_for(lambda: page.plotted("hits") == rows)
    assert page.text("#findings") == paused and " fetch" in paused and "fetched" not in paused

    page.click("#pause")
    page.wait_for_text("#earlier", episode["what"])
    assert "fetched" in episode["what"] and page.text("#findings h2").startswith("Now: No")
    page.click("#earlier button")
    start, end = page.graph("heat", "g.xAxisRange()")
    assert end - start == pytest.approx(episode["end"] - episode["start"], abs=1e-3)
    assert episode["chips"] == [chip for chip in range(4)
                                if page.find(f"#chips [data-key='{chip}']").is_selected()]


def test_a_paused_view_is_the_same_from_its_link(page):
    page.click("#pause")
    page.click("#chips th:nth-child(4) button")
    page.click("#exact")
    table, rows = page.table(), page.plotted("hits")
    let_the_daemon_count()
    page.go(page.copy("#link"))
    page.wait_for_text("#chips", "Chip")
    assert (page.text("#status"), page.plotted("hits")) == ("Paused", rows)
    assert list(page.table().items()) == list(table.items())


def test_scrambled_counts_are_marked_and_not_drawn(page):
    order("scramble")
    page.wait_for_text("#marks", "interference")
    wait_for_rows(page, 4)
    assert "chips 0-3" in page.text("#marks")
    page.click("#pause")
    rates = page.plotted("rates")
    spoiled = ["interference" in line["causes"] for line in kept_lines(len(rates))[0]]
    assert [row[1] is None for row in rates] == spoiled and any(spoiled) and not spoiled[-1]
    assert page.color("heat", rates[spoiled.index(True)][0], 0) == [0xe8, 0x48, 0x2b]


@pytest.mark.parametrize("disturbance, cause", [("share_chip_2", "multiplexed"),
                                                ("take_chip_2_offline", "lost")])
def test_a_mark_stays_with_its_chip_and_cause(page, disturbance, cause):
    order(disturbance)
    wait_for_rows(page, 4)
    for _ in ("as it happened", "after a reload"):
        page.wait_for_text("#marks", f"{cause}: ")
        wait_for(lambda: page.table()[2]["Counts are"] == "exact")
        assert set(re.findall(r"chips? [-,\d]+(?=, )", page.text("#marks"))) == {"chip 2"}
        page.visit(PORT)

    page.click("#marks button")
    page.choose("#part", "mean")
    wait_for(lambda: [row["Counts are"] for row in page.table().values()] ==
             ["exact", "exact", cause, "exact"])


def test_a_zoom_is_plain_to_see_and_resume_moves_again(page):
    page.click("#pause")
    rows = page.plotted("hits")
    let_the_daemon_count()
    assert page.text("#status") == "Paused" and page.plotted("hits") == rows
    page.drag("hits", rows[0][0], rows[2][0])
    page.wait_for_text("#scope", "Zoom: ")
    page.click("#pause")
    wait_for(lambda: len(page.plotted("hits")) > len(rows))
    assert page.text("#status") == "Live" and not page.text("#unzoom")

    page.drag("hits", rows[0][0], rows[2][0])
    page.wait_for_text("#status", "Zoomed in, and not moving")
    assert page.text("#unzoom") == "Show all"


def test_a_zoomed_chart_outlives_the_daemons_history(page):
    order("serve_with_short_history")
    page.visit(PORT)
    wait_for_rows(page, 3)
    page.click("#pause")
    rows = page.plotted("hits")
    wait_for(lambda: get(PORT, "/state")[0]["start"] > 8)
    page.drag("hits", rows[0][0], rows[2][0])
    let_the_daemon_count()
    assert page.plotted("hits") == rows[:3]


def test_a_reload_shows_the_whole_history_by_the_clock(page):
    rows = page.plotted("hits")
    page.visit(PORT)
    wait_for_rows(page, 1)
    assert page.plotted("hits")[:len(rows)] == rows
    first = next(line for line in stream(PORT, "?since=0") if line["chip"] == "total")
    assert 0 < first["timestamp"] - rows[0][0] < first["seconds"] + 0.5
    assert re.search(r"\d\d:\d\d:\d\d", page.text("#hits .plot"))


@pytest.mark.parametrize("when", ["watching", "paused", "away"])
def test_a_restart_leaves_the_old_data_a_gap_and_a_note(page, when):
    if when == "paused":
        page.click("#pause")
    if when == "away":
        page.command("Page.setWebLifecycleState", state="frozen")
    rows = page.plotted("hits")
    order("stop")
    if when != "away":
        page.wait_for_text("#status", "Connection lost")
    order("serve_two_chips")
    page.command("Page.setWebLifecycleState", state="active")

    page.wait_for_text("#notice", "The daemon restarted at ")
    if when == "paused":
        assert page.text("#status") == "Paused" and page.plotted("hits") == rows
        page.script(f"location.hash += '&from={rows[-1][0] + 2}&to={rows[-1][0] + 600}'")
        page.wait_for_text("#scope", "Zoom: ")
        let_the_daemon_count()
        page.click("#pause")
    wait_for(lambda: [value is None for value in page.plotted("hits")[-1][1:]] ==
             [False, False, True, True])
    wait_for_rows(page, 2)
    now = page.plotted("hits")
    assert now[:len(rows)] == rows and [row[1] for row in now].count(None) == 1
    assert page.text("#status") == "Live" and list(page.table()) == [0, 1]
    assert page.bars("probes")[0][0] <= scrape(PORT)[
        'numachip_events_total{chip="0",event="cave_in_probe"}']


def test_a_lost_connection_is_seen_from_the_foot_of_the_page_and_leaves_no_hole(page):
    with page.screen(1280, 720):
        page.script("scrollTo(0, 1e6)")
        page.command("Network.enable")
        page.command("Network.setBlockedURLs", urls=["*"])
        try:
            page.wait_for_text("#status", "Connection lost")
            assert page.script("const { x, y } = document.querySelector('#status')"
                               ".getBoundingClientRect(); return scrollY > 400 &&"
                               " document.elementFromPoint(x + 5, y + 5).id") == "status"
            assert page.find("header").value_of_css_property("background-color") == \
                "rgba(179, 38, 30, 1)"
            let_the_daemon_count()
        finally:
            page.command("Network.setBlockedURLs", urls=[])
        wait_for_rows(page, 4)
    assert page.text("#status") == "Live" and not page.text("#notice")
    page.click("#pause")
    hits = [row[1] / 100 for row in page.plotted("hits")]
    assert hits == pytest.approx([line["metrics"]["remote_cache_hit_ratio"]
                                  for line in kept_lines(len(hits))[0]], rel=1e-12)


@contextlib.contextmanager
def holding_back(page, route):
    """Requests for it go out only afterwards."""
    page.script("const [own, route] = [fetch, arguments[0]];"
                "const held = new Promise((resolve) => (window.release = resolve));"
                "window.fetch = async (url, options) =>"
                " own(url.startsWith(route) ? await held.then(() => url) : url, options)", route)
    try:
        yield
    finally:
        page.script("release()")


def test_charts_that_get_no_answer_are_not_called_live(page):
    with holding_back(page, "history"):
        page.wait_for_text("#status", "out of date")
    page.wait_for_text("#status", "Live")
    wait_for_rows(page, 2)


def test_a_pause_does_not_lose_the_value_that_was_just_chosen(page):
    with holding_back(page, "history"):
        page.choose("#metric", "remote_bandwidth")
        page.click("#pause")
    page.wait_for_text("#value", "Remote bandwidth")
    assert page.text("#status") == "Paused" and page.plotted("value")[0][1] > 0


def test_a_zoom_that_fails_during_an_update_is_asked_for_again(page):
    wait_for_rows(page, 4)
    rows = page.plotted("hits")
    page.script(f"location.hash = 'from={rows[0][0]}&to={rows[2][0]}'")
    wait_for(lambda: page.plotted("hits")[-1][0] < rows[4][0])
    with holding_back(page, "history"):
        page.wait_for_text("#status", "out of date")
        page.script("const own = fetch; window.fetch = (url, options) => url.startsWith('history')"
                    " ? ((window.fetch = own), Promise.reject(new Error())) : own(url, options);"
                    f"location.hash = 'from={rows[4][0]}&to={rows[5][0]}'")
        page.wait_for_text("#status", "Connection lost")
    wait_for(lambda: rows[5] in page.plotted("hits") and rows[1] not in page.plotted("hits"))
    page.wait_for_text("#status", "Zoomed in")


def test_an_old_link_is_not_blamed_on_a_restart(page):
    page.visit(PORT, "#from=1&to=2")
    page.wait_for_text("#findings", "The daemon no longer has the counts of that time.")


def test_a_table_that_is_held_by_a_selection_says_so(page):
    page.script("getSelection().selectAllChildren(document.querySelector('#chips td:last-child'))")
    page.wait_for_text("#held", "Held still")
    page.script("getSelection().removeAllRanges()")
    wait_for(lambda: not page.text("#held"))


def test_chips_of_a_life_that_has_scrolled_away_are_gone(page):
    order("serve_two_chips_briefly")
    page.wait_for_text("#notice", "The daemon restarted at ")
    page.wait_for_text("#scope", "· 2 chips")
    assert not page.text("#notice")


def test_a_seventh_tab_loads(page):
    first = page.driver.current_window_handle
    try:
        for _ in range(7):
            page.driver.switch_to.new_window("tab")
            page.visit(PORT)
        wait_for_rows(page, 1)
    finally:
        for tab in set(page.driver.window_handles) - {first}:
            page.driver.switch_to.window(tab)
            page.driver.close()
        page.driver.switch_to.window(first)


def test_a_readout_follows_the_chart_under_a_still_pointer_and_the_status_keeps_quiet(page):
    page.script("window.changes = 0; for (const id of ['status', 'notice'])"
                " new MutationObserver(() => changes++).observe(document.getElementById(id),"
                " { childList: true, characterData: true, subtree: true })")
    page.mouse("Moved", page.place("heat", page.plotted("hits")[-1][0], 1))
    first = wait_for(lambda: page.text("#heat .readout"))
    wait_for_rows(page, 6)
    assert page.text("#heat .readout").startswith("chip 1 at ")
    assert page.text("#heat .readout")[:22] > first[:22]
    assert page.script("return changes") == 0


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read().decode()


def test_prometheus_accepts_and_scrapes_it():
    period = order("step_in_periods")
    run(f"{PROMETHEUS}/promtool check metrics", input=fetch(f"http://127.0.0.1:{PORT}/metrics"))

    port = free_port()
    Path("config.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "numachip", "scrape_interval": "1s",
        "static_configs": [{"targets": [f"127.0.0.1:{PORT}"]}]}]}))

    def ratios():
        with contextlib.suppress(OSError):
            reply = json.loads(fetch(f"http://127.0.0.1:{port}/api/v1/query?query="
                                     "max_over_time(numachip_remote_cache_hit_ratio[5m])>0"))
            rows = reply["data"]["result"]
            found = {int(row["metric"]["chip"]): float(row["value"][1]) for row in rows}
            return len(found) == 3 and found

    with background(f"{PROMETHEUS}/prometheus --config.file=config.yml --storage.tsdb.path=data"
                    f" --web.listen-address=127.0.0.1:{port}", stderr=subprocess.DEVNULL):
        for chip, ratio in wait_for(ratios).items():
            near(ratio, period[HIT][chip] / (period[HIT][chip] + period[MISS][chip]), 1e-9)
