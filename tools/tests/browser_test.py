#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The dashboard in Chromium, and Prometheus, against the daemon in an emulated machine."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import TOP, background, near, run, run_tests, wait_for
from serve_cases import EVENTS, HIT, MISS, daemon

sys.path.append(str(TOP / "tools/emulator"))
from machine import CACHE  # noqa: E402

PROMETHEUS = CACHE / "prometheus/usr/bin"

# The clock stands still, and steps by whole periods of the traffic, whose true counts come
# first. So whenever a chip has traffic, its ratios are known exactly. Chip 3 has none.
GUEST = """
numachip-emu stop
truth() { for event in %s; do numachip-emu truth all $event; done | xargs; }
truth; numachip-emu step all 16384; truth
numachip serve -I 1000 -l 0.0.0.0:%d 2>&1 &
while sleep 0.3; do for chip in 0 1 2; do numachip-emu step $chip 1638400; done; done
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Relay:
    """A link to the daemon that a test can cut."""

    def __init__(self):
        self.server, self.sockets = socket.create_server(("127.0.0.1", 0)), []
        self.port = self.server.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            pair = self.server.accept()[0], socket.create_connection(("127.0.0.1", PORT))
            self.sockets += pair
            for ends in (pair, pair[::-1]):
                threading.Thread(target=self.pump, args=ends, daemon=True).start()

    @staticmethod
    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self):
        for end in self.sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless disable-gpu disable-quic no-first-run disable-background-networking"
                 " disable-component-update disable-sync window-size=1400,1300").split():
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def find(selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def graph(section, expression):
    return browser.execute_script(
        f"const g = document.getElementById('{section}').graph; return {expression}")


def plotted(section):
    return graph(section, "[...Array(g.numRows()).keys()].map((row) =>"
                          " g.getLabels().map((_, column) => g.getValue(row, column)))")


def visit(port, rows=4):
    browser.get(f"http://127.0.0.1:{port}/")
    wait_for(lambda: graph("hits", "g?.numRows() ?? 0") >= rows)


def true_percent(chip):
    return 100 * period[HIT][chip] / (period[HIT][chip] + period[MISS][chip])


def test_the_five_graphs_plot_the_true_values():
    visit(PORT, rows=6)
    find("#pause").click()

    for chip in range(3):
        seen = [row[1 + chip] for row in plotted("hits") if row[1 + chip] is not None]
        assert len(seen) >= 2
        for value in seen + [plotted("hits-by-chip")[1 + chip][2]]:
            near(value, true_percent(chip), 1e-9)

        # The totals are a whole number of steps, and the same number for every event.
        totals = plotted("requests")[1 + chip][1:] + plotted("probes")[1 + chip][1:]
        [steps] = {total / (100 * period[event][chip]) for total, event in zip(totals, EVENTS[2:])}
        assert steps.is_integer() and steps >= len(seen)

        rates = plotted("rates")
        for before, row in zip(rates, rates[1:]):
            for rate, event in zip(row[1 + 2 * chip:], EVENTS[2:4]):
                steps = rate * (row[0] - before[0]) / (100 * period[event][chip])
                assert abs(steps - round(steps)) < 0.01

    assert {row[4] for row in plotted("hits")} == {None}
    assert plotted("hits-by-chip")[4][1:] == [None, None]
    assert "chip 3: 0 accesses" in find("#hits .legend").text
    assert not browser.get_log("browser")


def test_legends_pause_zoom_and_theme():
    visit(PORT)
    find("#pause").click()
    rows, top = plotted("hits"), graph("requests", "g.yAxisRange()[1]")

    find("#requests .legend button").click()
    assert graph("requests", "g.visibility()") == [False, True]
    assert graph("requests", "g.yAxisRange()[1]") < top / 2

    actions = webdriver.ActionChains(browser).move_to_element(find("#heat .plot"))
    actions.click_and_hold().move_by_offset(100, 0).move_by_offset(100, 0).release().perform()
    assert graph("heat", "g.isZoomed('x')")
    assert graph("rates", "g.xAxisRange()") == graph("heat", "g.xAxisRange()")
    find("#unzoom").click()
    assert not graph("rates", "g.isZoomed('x')")

    before = find("body").value_of_css_property("background-color")
    find("#theme").click()
    assert find("body").value_of_css_property("background-color") != before

    assert plotted("hits") == rows
    find("#pause").click()
    wait_for(lambda: len(plotted("hits")) > len(rows))


def test_it_reconnects_and_keeps_its_history():
    relay = Relay()
    visit(relay.port)
    rows = plotted("hits")
    relay.cut()
    wait_for(lambda: "Connection lost" in find("#status").text)
    wait_for(lambda: "Live" in find("#status").text and len(plotted("hits")) > len(rows) + 2)
    assert plotted("hits")[:len(rows)] == rows
    browser.get_log("browser")


MARKUP = "<img src=x id=planted>"


def recording(version=1):
    lines = []
    for time, hits in ((1, 25), (2, 75)):
        for chip in (0, 5, "total"):
            lines.append(json.dumps({
                "version": version, "run": 1, "time": time, "seconds": 1, "chip": chip,
                "counts": {HIT: hits, MISS: 100 - hits}, "coverage": {HIT: 0.5, MISS: 0.5},
                "metrics": {MARKUP: hits * (chip == 5)},
                "units": {MARKUP: {"scale": 1, "unit": MARKUP}}}))
    return "\r\n".join(lines) + "\r\n"


def heat_colour(time, row):
    return graph("heat", f"[...g.hidden_ctx_.getImageData(...g.toDomCoords({time}, {row}), 1, 1)"
                         ".data].slice(0, 3)")


def test_a_cut_off_recording_replays_with_no_driver_and_text_stays_text():
    Path("run.jsonl").write_text(recording() + '{"version": 1, "ru')
    with daemon("numachip serve -l 0 --replay run.jsonl") as server:
        visit(server.ports[0], rows=2)
        assert plotted("hits") == [[1, 25, 25], [2, 75, 75]]
        assert plotted("hits-by-chip")[1] == [0, 75, 50]
        assert "cut off" in find("#notice").text and "50%" in find("#notice").text
        assert "cave_in_probe" in find("#probes .absent").text
        # The two ends of the ramp.
        assert (heat_colour(1.5, 0), heat_colour(1.5, 1)) == ([68, 1, 84], [253, 231, 37])
        assert MARKUP in find("#metric").text and MARKUP in find("#heat .legend").text
        assert not browser.find_elements(By.ID, "planted")

        Path("new.jsonl").write_text(recording(version=2), encoding="utf-16")
        find("#file").send_keys(str(Path("new.jsonl").absolute()))
        wait_for(lambda: "format version 2" in find("#notice").text)
        assert not browser.get_log("browser")


def test_what_stat_wrote_opens_whole():
    visit(PORT, rows=1)
    path = TOP / "tools/tests/stat-v1.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    find("#file").send_keys(str(path))
    wait_for(lambda: "Replay of" in find("#status").text)

    assert not find("#notice").is_displayed()
    for chip in (0, 1):
        own = [line for line in lines if line["chip"] == chip]
        for row, line in zip(plotted("rates"), own, strict=True):
            assert row[1 + 2 * chip:3 + 2 * chip] == [line["counts"][event] / line["seconds"]
                                                      for event in EVENTS[2:4]]
        assert plotted("probes")[1 + chip][1] == own[-1]["summary"]["counts"]["cave_in_probe"]
        for row, line in zip(plotted("hits"), own, strict=True):
            near(row[1 + chip], 100 * line["metrics"]["remote_cache_hit_ratio"], 1e-9)


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read().decode()


def test_prometheus_accepts_and_scrapes_it():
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
            near(100 * ratio, true_percent(chip), 1e-9)


PORT = free_port()
with subprocess.Popen([TOP / "tools/emulator/boot.py", "--cpus-per-chip", "1", "--timeout", "1200",
                       "--forward", str(PORT), GUEST % (" ".join(EVENTS), PORT)],
                      stdout=subprocess.PIPE, text=True) as machine:
    try:
        start, end = (map(int, machine.stdout.readline().split()) for _ in range(2))
        gains = [b - a for a, b in zip(start, end)]
        period = {event: gains[4 * i:4 * i + 4] for i, event in enumerate(EVENTS)}
        assert "serving" in machine.stdout.readline()
        with open_browser() as browser:
            run_tests(sys.modules[__name__])
    finally:
        machine.terminate()
