# SPDX-License-Identifier: GPL-2.0
"""
Every output watches one scenario, in virtual time: exact counts, multiplexing, a chip's loss
and return, and interference. The chips' clocks move only in steps, so each total is known.
"""

import contextlib
import csv
import itertools
import json
import mmap
import re
import signal
import subprocess
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from guest import MISS, chip_offline, emu, reload_driver, true_counts
from serving import EVENTS, ask, connect, daemon, scrape
from support import background, json_lines, run, wait_for
from terminal import screen_has, tmux, top

pytestmark = pytest.mark.guest

OTHER_EVENTS = ",".join(f"numachip/select={select},mask={1 << bit},compare={1 << bit}/"
                        for select in (2, 3) for bit in range(8))
# The upper half of chip 1's first counter, at its global address.
CHIP_1_PAGE, FIRST_COUNT = 0x3fff0010b000, 0xfc0


def let_all_read():
    time.sleep(2.5)


def write_junk_to_chip_1():
    with open("/dev/mem", "r+b") as memory, \
            mmap.mmap(memory.fileno(), 0x1000, offset=CHIP_1_PAGE) as page, \
            memoryview(page).cast("I") as registers:
        # Each pair is a count's upper and lower half, big-endian.
        for counter in range(len(EVENTS)):
            registers[FIRST_COUNT // 4 + 2 * counter] = 0x7f000000
            registers[FIRST_COUNT // 4 + 2 * counter + 1] = 0xf0


class Watchers:
    """One of each tool, all counting the same events."""

    def __init__(self, stack):
        self.stats = {name: stack.enter_context(background(
            f"numachip stat -I 500 -o {name} {option} -e {MISS}", stderr=subprocess.PIPE))
            for name, option in (("table", ""), ("csv", "--csv"), ("json", "--json"))}
        self.serve = stack.enter_context(daemon("numachip serve -l 0 -I 500"))
        self.vendor = stack.enter_context(daemon("nc_stat_d -I 500 0"))
        self.stream = connect(self.serve.ports[0], b"GET /stream HTTP/1.0\n\n").makefile()
        self.streamed = []
        threading.Thread(target=self.streamed.extend, args=[self.stream], daemon=True).start()
        stack.enter_context(top(f"-I 500 -e {MISS} 2>top"))
        run("nc_perf -counter-start all 0 1 6")
        stack.callback(run, "nc_perf -counter-clear all 0")
        names = " ".join(f"sde:::numachip::{MISS}{chip}"
                         for chip in (".chip0", ".chip1", ".chip2", ""))
        self.papi = stack.enter_context(background(
            f"papi_reader - {names}", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE))
        self.read_papi()
        screen_has("q quit")
        wait_for(lambda: all(Path(name).exists() and Path(name).read_text() for name in self.stats))

    def read_papi(self):
        print(file=self.papi.stdin, flush=True)
        return list(map(int, self.papi.stdout.readline().split()))

    def look(self, truth):
        """What those that have to be asked say, once all have had time to read."""
        let_all_read()
        with connect(self.vendor.ports[0]) as client:
            vendor = [record[3] for record in ask(client, 3)]
        return SimpleNamespace(truth=list(truth), papi=self.read_papi(), vendor=vendor,
                               nc_perf=run("nc_perf -counter-read all 0"),
                               metrics=scrape(self.serve.ports[0]),
                               screen=tmux("capture-pane -p"))

    def end(self):
        said = {}
        for name, process in self.stats.items():
            process.send_signal(signal.SIGINT)
            said[name] = process.communicate()[1]
            assert process.returncode == 0
        said["papi"] = self.papi.communicate()[1]
        return said


def play(watchers):
    """Returns what was seen after each stage. The truth is what the chips could count."""
    counted, seen = [0, 0, 0], {}

    def step(clocks, chips=(0, 1, 2)):
        with true_counts(MISS) as true:
            emu(f"step all {clocks}")
        for chip in chips:
            counted[chip] += true[MISS][chip]

    step(7000000)
    seen["exact"] = watchers.look(counted)
    with background(f"numachip stat -I 500 -o other -e {OTHER_EVENTS}"):
        wait_for(lambda: Path("other").exists() and Path("other").read_text())
        seen["multiplexed"] = watchers.look(counted)
    watchers.look(counted)

    step(300000)
    with chip_offline(2):
        watchers.look(counted)
        step(50000000, chips=(0, 1))
        seen["lost"] = watchers.look(counted)
    watchers.look(counted)
    step(2000000)
    seen["back"] = watchers.look(counted)

    write_junk_to_chip_1()
    seen["interference"] = watchers.look(counted)
    step(100000)
    seen["end"] = watchers.look(counted)
    return seen


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    emu("stop")
    emu("profile all contended")
    with contextlib.chdir(tmp_path_factory.mktemp("scenario")):
        with contextlib.ExitStack() as stack:
            stack.callback(lambda: (wait_for(lambda: not Path("/run/nc_perf/socket").exists()),
                                    reload_driver()))
            watchers = Watchers(stack)
            seen = play(watchers)
            said = watchers.end()
        said.update(serve=watchers.serve.said, nc_stat_d=watchers.vendor.said,
                    top=Path("top").read_text())
        return SimpleNamespace(
            seen=seen, said=said, truth=seen["end"].truth,
            written={name: Path(name).read_text() for name in watchers.stats},
            streamed=[json.loads(line) for line in watchers.streamed if line.endswith("}\n")])


@pytest.mark.parametrize("tool", ["table", "csv", "json", "top", "serve", "nc_stat_d", "papi"])
def test_the_loss_and_the_return_are_each_told_once(scenario, tool):
    said = scenario.said[tool]
    assert re.findall(r"chip \d (?:ha. no online CPU|is back)", said) == [
        "chip 2 has no online CPU", "chip 2 is back"], said
    assert set(re.findall(r"another tool wrote to chip (\d)", said)) == {"1"}, said
    assert ("multiplexed" in said) == (tool in ("csv", "nc_stat_d", "papi")), said


def stages(causes):
    return [cause for cause, _ in itertools.groupby(causes) if cause]


def check_lines(lines, truth):
    for chip, later in enumerate(([], ["interference"], ["lost"])):
        own = [line for line in lines if line["chip"] == chip and line["run"]]
        totals = [line["totals"][MISS] for line in own]
        assert totals == list(itertools.accumulate(line["counts"][MISS] or 0 for line in own))
        assert totals[-1] == truth[chip]
        assert stages(",".join(line["causes"]) for line in own) == ["multiplexed", *later]
        assert any(line["counts"][MISS] is None for line in own) == (chip == 2)


def test_json(scenario):
    lines = json_lines(scenario.written["json"])
    check_lines(lines, scenario.truth)
    for line, count in zip(lines[-4:], [*scenario.truth, sum(scenario.truth)]):
        assert line["totals"] == line["summary"]["counts"] == {MISS: count}
    assert lines[-1]["summary"]["causes"] == ["multiplexed", "lost", "interference"]


def test_stream(scenario):
    check_lines(scenario.streamed, scenario.truth)


def test_csv(scenario):
    rows = list(csv.DictReader(scenario.written["csv"].splitlines()))
    assert [int(row["value"]) for row in rows[-4:-1]] == scenario.truth
    assert {row["chip"] for row in rows if row["value"] == "not counted"} == {"2", "total"}


def test_table(scenario):
    table = scenario.written["table"]
    assert list(map(int, re.findall(r"^ {4}\d +(\d+) \[", table, re.M))) == scenario.truth, table
    for chip, later in enumerate(([], ["interference"], ["lost"])):
        marks = re.findall(rf"^ +[\d.]+ +{chip} .*?(?:# (.*))?$", table, re.M)
        assert stages(marks) == ["multiplexed", *later]
    assert re.findall(r"^(chips? \S+ \w+):", table, re.M) == [
        "chips 0-2, multiplexed", "chip 2, lost", "chip 1, interference"]


def test_top(scenario):
    screens = {stage: look.screen for stage, look in scenario.seen.items()}
    assert "multiplexed: chips 0-2" in screens["multiplexed"]
    assert "lost: chip 2" in screens["lost"] and "multiplexed" not in screens["lost"]
    assert "not counted" in screens["lost"] and "not counted" not in screens["back"]
    marked = [stage for stage in screens if "ANOTHER TOOL" in screens[stage]]
    assert marked == ["interference", "end"]


def test_metrics(scenario):
    for stage, look in scenario.seen.items():
        totals = [look.metrics.get(f'numachip_events_total{{chip="{chip}",event="{MISS}"}}')
                  for chip in range(3)]
        assert totals == [*look.truth[:2], None if stage == "lost" else look.truth[2]]

    def marked(stage, family):
        return {re.sub(r'\w+\{chip="(\d)",cause="(\w+)"\}', r"\1 \2", name)
                for name, value in scenario.seen[stage].metrics.items() if family in name and value}
    multiplexed = {f"{chip} multiplexed" for chip in range(3)}
    assert marked("exact", "spoiled") == marked("back", "interval_spoiled") == set()
    assert marked("multiplexed", "interval_spoiled") == multiplexed
    assert marked("lost", "interval_spoiled") == {"2 lost"}
    assert marked("end", "spoiled_intervals_total") == {*multiplexed, "2 lost", "1 interference"}


def test_nc_stat_d(scenario):
    for look in scenario.seen.values():
        assert look.vendor == look.truth


def test_papi(scenario):
    for look in scenario.seen.values():
        assert look.papi == [*look.truth, sum(look.truth)]


def test_nc_perf(scenario):
    for look in scenario.seen.values():
        assert list(map(int, re.findall(r"= (\d+)", look.nc_perf.stdout))) == look.truth
    said = {stage: look.nc_perf.stderr for stage, look in scenario.seen.items()}
    assert said["exact"] == "" and "multiplexed" in said["multiplexed"]
    assert "chip 2 has no online CPU" in said["lost"] and "chip 2 is back" in said["back"]
    assert "another tool" not in said["back"] and "wrote to chip 1's" in said["interference"]
