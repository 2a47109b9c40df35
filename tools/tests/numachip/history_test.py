# SPDX-License-Identifier: GPL-2.0
"""What the dashboard is sent of a recording: by the daemon's routes, and by report --html."""

import contextlib
import json
import os
import re
import tempfile
from pathlib import Path

import pytest

from counted import CLOCK, TAG_EVENTS, encode, metrics_of, ratio_lines, save, stat_lines, steady
from guest import HIT, MISS
from recordings import badly_placed, report
from serving import connect, daemon, exchange, get, request_for
from support import TOP, fails, near, run

RATIO, REQUESTS = "remote_cache_hit_ratio", "cave_in_nonposted"


def replay(path):
    return daemon(f"numachip serve -l 0 --replay {path}")


def uneven(chip, interval):
    """Chip 1 has 100 requests more in each interval, and misses all in the third."""
    return steady(chip, interval) | ({REQUESTS: 100 * (interval + 1)} if chip else {}) | (
        {HIT: 0} if (chip, interval) == (1, 2) else {})


def test_a_merged_interval_keeps_lows_highs_marks_and_counts():
    def causes(chip, interval):
        return {(0, 1): ["multiplexed"], (0, 2): ["lost"]}.get((chip, interval), [])

    with replay(save(stat_lines(seconds=1, counts_of=uneven, causes_of=causes))) as server:
        first, second, third, done = get(server.ports[0], "/history?step=4")
    assert done == {"done": True}
    assert [(step["start"], step["end"]) for step in (first, second, third)] == \
        [(0, 3), (3, 7), (7, 10)]
    assert (first["chips"], first["causes"], second["causes"]) == ([0, 1], [3, 0], [0, 0])
    assert (first["low"][RATIO], first["high"][RATIO]) == ([0.9, 0], [0.9, 0.9])
    near(first["mean"][RATIO][1], 18000 / 21000, 1e-12)
    assert [second[part][REQUESTS][1] for part in ("low", "high", "mean", "last", "counts")] == \
        [400, 700, 550, 700, 2200]


def test_all_since_the_drivers_last_check_is_marked_and_in_no_low_high_or_mean():
    """Chip 0 counts junk from 20 s on, and the driver notices in the interval from 80 s."""
    def junk(chip, interval):
        is_wrong = chip == 0 and 20 <= interval <= 80
        return steady(chip, interval) | ({REQUESTS: 2**39} if is_wrong else {})

    lines = stat_lines(2, 100, 1, junk, causes_of=lambda *at: ["interference"] * (at == (0, 80)))
    with replay(save(lines)) as server:
        *each, _ = get(server.ports[0], "/history")
        merged, _ = get(server.ports[0], "/history?step=1000")
    assert [one["causes"] for one in each] == 20 * [[0, 0]] + 61 * [[4, 0]] + 19 * [[0, 0]]
    assert merged["causes"] == [4, 0]
    for part in ("low", "high", "mean"):
        near(merged[part][REQUESTS][0], 4000, 1e-12)


def test_a_range_and_columns_can_be_chosen():
    with replay(save(stat_lines(seconds=1, counts_of=uneven))) as server:
        *steps, _ = get(server.ports[0], "/history?since=3&until=4.5&column=cave%5Fin_nonposted")
        assert get(server.ports[0], "/history?since=11") == [{"done": True}]
    assert [(step["end"], step["low"]) for step in steps] == \
        [(end, {REQUESTS: [4000, 100 * end]}) for end in (3, 4, 5)]


@pytest.mark.parametrize("route, cause", [
    ("/history?since=soon", "since takes a number"),
    ("/history?since=", "since takes a number"),
    ("/history?until=nan", "until takes a number"),
    ("/history?step=-1", "step takes a number"),
    ("/history?since=2&until=1", "until is before since"),
    ("/history?column=%zz", "column takes"),
    ("/history?" + "column=a&" * 9, "too many columns"),
    ("/stream?since=0", "A replay has no since"),
    ("/findings?since=0", "those of its whole file"),
])
def test_a_bad_query_is_named(route, cause):
    with replay(save(stat_lines())) as server:
        reply = exchange(server.ports[0], request_for(server.ports[0], route))
    assert reply.startswith("HTTP/1.1 400 ") and cause in reply


def test_runs_and_recordings_follow_each_other():
    lines = [*stat_lines(runs=0), *stat_lines(run=2, start=1, runs=2), *stat_lines(3, 5)]
    with replay(save(lines)) as server:
        [state] = get(server.ports[0], "/state")
    assert (state["file"], state["problem"], state["intervals"]) == ("run.jsonl", None, 25)
    assert [(each["whole"]["start"], each["whole"]["end"], each["whole"]["counts"][MISS])
            for each in state["runs"]] == [(0, 1, [10000] * 2), (1, 2, [10000] * 2),
                                           (2, 2.5, [5000] * 3)]
    assert [(each["zero"], each["clock"]) for each in state["runs"]] == \
        [(0, CLOCK), (0, CLOCK), (2, CLOCK)]


def test_the_first_releases_rates_are_those_of_its_metrics():
    path = TOP / "tools/tests/released/stat-v1.jsonl"
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    with replay(path) as server:
        *steps, _ = get(server.ports[0], "/history")
    for step, line in zip(steps, [line for line in lines if line["chip"] == 1], strict=True):
        near(step["low"][REQUESTS][1], line["metrics"]["requests_in_rate"], 1e-12)


def test_the_end_of_a_long_run_has_only_its_own_counts_and_times():
    with replay(save(list(stat_lines(intervals=100, seconds=1))[-30:])) as server:
        whole = get(server.ports[0], "/state")[0]["runs"][0]["whole"]
        assert get(server.ports[0], "/history?until=5") == [{"done": True}]
    assert (whole["start"], whole["end"], whole["counts"][MISS]) == (90, 100, [10000, 10000])


def test_a_page_has_the_same_detail_whenever_its_file_starts():
    sizes = []
    for start in (0, 86400):
        run(f"numachip report --html page.html {save(stat_lines(108, 400, 1, start=start))}")
        sizes.append(Path("page.html").read_text().count('\n{"run":0,'))
    assert sizes[0] > 100 and abs(sizes[0] - sizes[1]) <= 2


@pytest.mark.parametrize("change, mean", [({}, 0.01), ({"formulas": {}}, None)])
def test_a_metric_of_the_users_own_has_a_mean_only_by_its_formula(change, mean):
    with replay(save(line | change for line in ratio_lines([(1, 0), (0, 99)]))) as server:
        merged, _ = get(server.ports[0], "/history?step=9")
    assert [merged[part]["mine"] for part in ("low", "high", "mean")] == [[0], [1], [mean]]


@pytest.mark.parametrize("coverage, mean", [(0.25, 0.01), (0.5, None)])
def test_a_ratio_of_counts_from_different_times_has_no_mean(coverage, mean):
    change = {"causes": ["multiplexed"], "coverage": dict(zip(TAG_EVENTS, (0.25, coverage)))}
    path = save(line | change for line in ratio_lines([(1, 0), (0, 99)]))
    with replay(path) as server:
        merged, _ = get(server.ports[0], "/history?step=9")
    assert [merged[part]["mine"] for part in ("low", "high", "mean")] == [[0], [1], [mean]]
    assert report(path)["series"][0]["chips"][0]["metrics"]["mine"] == mean


def test_an_interval_after_missing_lines_has_only_its_own_counts():
    lines = list(stat_lines(runs=0))
    with replay(save(lines[:6] + lines[15:21] + lines[22:])) as server:
        *each, _ = get(server.ports[0], "/history")
    assert [count for one in each for count in one["counts"][MISS]] == 13 * [1000]


def test_the_first_releases_short_reads_leave_no_gap():
    lines = list(stat_lines(1, 3, 1, runs=0))
    for line in lines:
        del line["totals"]
        line["metrics"] = metrics_of(line["counts"], 0.39 if line["time"] == 3 else 1)
    with replay(save(lines)) as server:
        *steps, _ = get(server.ports[0], "/history")
    assert [(step["start"], step["end"]) for step in steps] == [(0, 1), (1, 2), (2, 3)]


def test_a_file_that_is_replaced_is_read_again_or_said_to_be_old():
    with tempfile.TemporaryDirectory() as folder:
        # The daemon may be another user by then.
        os.chmod(folder, 0o755)
        path = save(stat_lines(intervals=3), f"{folder}/run.jsonl")
        with replay(path) as server:
            save(stat_lines(intervals=5), f"{folder}/new").rename(path)
            assert get(server.ports[0], "/state")[0]["intervals"] == 5
            path.unlink()
            [state] = get(server.ports[0], "/state")
            path.symlink_to(save(stat_lines(intervals=7), f"{folder}/private"))
            [linked] = get(server.ports[0], "/state")
    assert state["intervals"] == 5 and "cannot be opened again (No such file" in state["problem"]
    assert linked["intervals"] == 5 and "(it is a symbolic link)" in linked["problem"]


def test_a_reply_keeps_its_file_when_another_takes_its_place():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        path = save(stat_lines(108, 300), f"{folder}/run.jsonl")
        old = path.read_bytes()
        with replay(path) as server, connect(server.ports[0]) as reader:
            reader.sendall(request_for(server.ports[0], "/stream"))
            reply = reader.recv(1)
            save(stat_lines(intervals=5), f"{folder}/new").rename(path)
            assert get(server.ports[0], "/state")[0]["intervals"] == 5
            reply += reader.makefile("rb").read()
    assert reply.endswith(b"\r\n\r\n" + old)


def test_many_readers_and_a_file_that_grows_cut_off_no_reply():
    path = save(stat_lines(108, 300))
    with replay(path) as server, contextlib.ExitStack() as stack:
        [port] = server.ports
        slow = stack.enter_context(connect(port, request_for(port, "/history")))
        slow.recv(1)
        with path.open("a") as file:
            file.writelines(encode(stat_lines()))
        get(port, "/state")
        others = [stack.enter_context(connect(port, request_for(port, "/history?until=2")))
                  for _ in range(40)]
        for client in (slow, *others):
            assert client.makefile().read().endswith('{"done":true}\n')
        assert get(port, "/state")[0]["intervals"] == 310


def test_a_run_with_every_event_has_every_role_and_the_manual_lists_them():
    events = dict.fromkeys(run("numachip list --names events").stdout.split(), 1)
    lines = (line | {"metrics": {"remote_bandwidth": 640}}
             for line in stat_lines(counts_of=lambda *_: events, has_metrics=False, runs=0))
    with replay(save(lines)) as server:
        roles = get(server.ports[0], "/state")[0]["runs"][0]["roles"]
    declared = re.findall(r"\tROLE_(\w+),", (TOP / "tools/numachip/data/model.h").read_text())
    manual = (TOP / "Documentation/man/numachip-history.5.rst").read_text()
    listed = re.findall(r"``(\w+)``", re.search(r"The roles\n(.*?)\n``", manual, re.S)[1])
    assert set(roles) == {name.lower() for name in declared} == set(listed)
    assert roles["misses"] == {"formula": MISS, "column": MISS, "is_estimate": False}


def test_a_replay_keeps_all_and_takes_no_limit():
    fails(f"numachip serve --replay {save([])} --keep 5", 2, "--replay shows a file as it is")


def test_a_recorded_programs_findings_are_the_reports():
    path = badly_placed().save()
    with replay(path) as server:
        assert get(server.ports[0], "/findings") == [report(path)]
        [[only]] = [state["runs"] for state in get(server.ports[0], "/state")]
    assert (only["command"], only["cpus"], only["clock"]) == ("solver", ["0", "1"], CLOCK)
    assert only["whole"]["last"]["remote_bandwidth"] == [0, 64e6]


def test_a_file_that_grows_is_read_again():
    path = save([])
    with replay(path) as server:
        assert get(server.ports[0], "/state")[0]["problem"] == "it is empty"
        with path.open("a") as file:
            file.writelines(encode(stat_lines()))
        assert get(server.ports[0], "/state")[0]["intervals"] == 10
    assert "it is empty" in server.said


def test_the_page_needs_no_other_file_and_no_name_can_end_its_data():
    path = badly_placed(command="</script><script>alert(1)</script>").save()
    run(f"numachip report --html page.html {path}")
    page = Path("page.html").read_text()
    assert not re.search(r'<(script|link)[^>]* (src|href)="(?!data:)', page)
    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', page, re.S)[1].splitlines()
    expected = report(path)
    # The page adds these up from the weights in its second line.
    for picture in ("cache_line", "parts", "lines"):
        del expected["findings"][0][picture]
    assert json.loads(data[0])["findings"] == expected and len(data) == 2 + 40
    assert run(f"numachip report --html - {path}").stdout == page


def test_the_page_replaces_only_a_page_and_only_with_a_page():
    path = badly_placed().save()
    before = Path(path).read_bytes()
    fails(f"numachip report --html {path}", 2, "is not a web page, and is left as it is")
    assert Path(path).read_bytes() == before

    Path("page.html").write_text("<!doctype html>" + "old" * 10**6)
    fails("numachip report --html page.html absent", 1, "cannot read absent")
    assert Path("page.html").read_text().endswith("old")
    run("numachip report --html page.html")
    assert Path("page.html").read_text().endswith("</html>\n")
    fails("numachip report --html page.html --json", 2, "choose one of")
    fails("numachip report --html /dev/full", 1, "No space left")


@pytest.mark.parametrize("old", [None, "", "<!DOCTYPE html>"])
def test_a_page_is_private(old):
    if old is not None:
        Path("page.html").write_text(old)
        Path("page.html").chmod(0o644)
    run(f"numachip report --html page.html {badly_placed().save()}", umask=0)
    assert Path("page.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_so_is_one_that_the_shell_has_opened(name):
    run(f"sh -c 'numachip report --html {name} {badly_placed().save()} >page.html'", umask=0)
    assert Path("page.html").stat().st_mode & 0o777 == 0o600
