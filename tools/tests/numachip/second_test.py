# SPDX-License-Identifier: GPL-2.0
"""The tools on a NumaChip2, and on its recordings anywhere."""

import json
import os
import re
from pathlib import Path

import pytest

from counted import save, stat_lines
from guest import emu, true_counts
from recordings import FULL, Recording, report
from serving import daemon, get, scrape
from support import TOP, fails, json_lines, near, run, wait_for

guest = pytest.mark.guest
PERF = f"{os.environ.get('NUMACHIP_CACHE')}/perf/perf"
METRICS = json.loads((TOP / "tools/lib/metrics2.json").read_text())
CLOCKS = 20_000_000
WAITS = [f"{engine}_{side}_{kind}_wait_cycles" for engine in ("rmpe", "lmpe")
         for side in ("piu", "siu") for kind in ("request", "response")]
ROOMS = [f"{path}_room_cycles" for path in "rmpe_piu rmpe_siu lmpe_piu lmpe_siu piu_hreq piu_pprb"
         " piu_hprb piu_preq".split()]
EVENTS = ["ht_in_read_block", "ncache_read_hit", "ncache_store_miss", "ncache_invalidate",
          "rmpe_siu_request_count", "chip_cycles", *WAITS, *ROOMS]


def row(causes=0, **shares):
    """A tenth of a second, with each event on that share of the clocks."""
    usual = {"chip_cycles": 1, **dict.fromkeys(ROOMS, 1)}
    return [100000, causes, 100, *(round(CLOCKS * {**usual, **shares}.get(event, 0))
                                   for event in EVENTS)]


class Second(Recording):
    def __init__(self):
        super().__init__(3, model="numachip2", events=EVENTS)

    def rows(self, by_chip):
        return [(by_chip or {}).get(chip, row()) for chip in range(self.chips)]


def saturations(recording):
    return [each for each in report(recording.save())["findings"] if each["kind"] == "saturated"]


def test_the_events_and_metrics_are_listed_without_the_chip():
    assert len(run("numachip list --model numachip2 --names events").stdout.split()) == 120
    assert run("numachip list --model numachip2 --names metrics").stdout.split() == [
        metric["MetricName"] for metric in METRICS]
    fails("numachip list --model numachip3", 1, "numachip1 and numachip2")


def test_a_metric_file_of_the_other_model_says_so():
    Path("mine.json").write_text('[{"MetricName": "m", "MetricExpr": "rem_hreq_ctag_miss"}]')
    fails("numachip list --model numachip2 --metric-file mine.json metrics", 1,
          "is an event of numachip1")


@pytest.mark.parametrize("event", WAITS + ROOMS)
def test_each_saturated_path_is_named_with_its_time(event):
    recording = Second()
    recording.add(10)
    recording.add(5, {1: row(**{event: 0.9 if event in WAITS else 0.1})})
    recording.add(10)
    [finding] = saturations(recording)
    metric = event.replace("wait_cycles", "stall_ratio").replace("room_cycles", "full_ratio")
    assert finding["paths"] == [{"chip": 1, "metric": metric, "share": pytest.approx(0.9)}]
    assert (finding["chips"], finding["start"], finding["end"], finding["misses"]) == (
        [1], pytest.approx(1), pytest.approx(1.5), None)
    assert re.fullmatch(r"on chip 1, .* on 90% of the clocks", finding["what"])


def test_chips_that_are_saturated_in_different_ways_have_a_clause_each():
    recording = Second()
    recording.add(5, {0: row(rmpe_piu_room_cycles=0.2), 2: row(lmpe_siu_request_wait_cycles=1)})
    [finding] = saturations(recording)
    assert finding["what"] == (
        "on chip 0, the remote-memory engine has no room for the CPUs on 80% of the clocks; on chip"
        " 2, requests from the fabric wait for the local-memory engine on 100% of the clocks")


def test_a_saturated_chip_is_found_however_many_cpus_the_program_has():
    recording = Second()
    recording.add(20, {1: row(lmpe_siu_room_cycles=0)},
                  [(chip, "work", 48 * FULL) for chip in range(3)])
    assert [each["chips"] for each in saturations(recording)] == [[1]]


def test_a_chip_that_is_saturated_for_less_time_than_another_is_named_too():
    recording = Second()
    recording.add(100, {0: row(lmpe_siu_room_cycles=0)})
    recording.add(10, {2: row(rmpe_piu_room_cycles=0)})
    assert [each["chips"] for each in saturations(recording)] == [[0, 2]]


def test_waiting_messages_show_that_a_chip_with_no_room_anywhere_is_counting():
    recording = Second()
    recording.add(95)
    recording.add(5, {1: row(**dict.fromkeys(ROOMS, 0.2), lmpe_siu_request_wait_cycles=0.95)})
    assert [path["metric"] for each in saturations(recording) for path in each["paths"]] == [
        "lmpe_siu_request_stall_ratio"]


def stat_file(rows, events=EVENTS):
    def counts_of(chip, interval):
        return {event: rows[interval][3 + EVENTS.index(event)] for event in events}

    return save(line | {"model": "numachip2"}
                for line in stat_lines(1, len(rows), counts_of=counts_of, has_metrics=False))


def test_one_count_of_zero_is_no_saturation():
    path = stat_file(20 * [row(lmpe_siu_room_cycles=0)], ["chip_cycles", "lmpe_siu_room_cycles"])
    assert report(path)["findings"] == []


@pytest.mark.parametrize("room, line", [
    (1, "Now: nothing found"), (0, "Now: nothing found, but not every chip's counts are usable")])
def test_the_live_line_does_not_call_stopped_counters_clean(room, line):
    path = stat_file(20 * [row(**dict.fromkeys(ROOMS, room))])
    assert json_lines(run(f"episodes_of {path}").stdout)[-1]["line"] == line


def test_a_live_finding_has_the_path_that_lasted_longest():
    rows = [row(lmpe_siu_room_cycles=0.1)] * 20 + [row(rmpe_piu_room_cycles=0)] + [row()] * 10
    [episode] = json_lines(run(f"episodes_of {stat_file(rows)}").stdout)[-1]["episodes"]
    assert episode["paths"] == [{"chip": 0, "metric": "lmpe_siu_full_ratio",
                                 "share": pytest.approx(0.9)}]


def test_bursts_of_several_chips_do_not_add_up():
    recording = Second()
    recording.add(1, dict.fromkeys(range(3), row(rmpe_piu_room_cycles=0)))
    assert saturations(recording) == []


@pytest.mark.parametrize("home", [
    row(causes=4, lmpe_siu_room_cycles=0), row(**dict.fromkeys(ROOMS, 0)),
    row(chip_cycles=0, **dict.fromkeys(ROOMS, 0))], ids=["interference", "free_clock", "stopped"])
def test_saturation_is_not_judged_without_the_counts_of_each_chip(home):
    recording = Second()
    recording.add(20, {1: home}, [(0, "work", FULL)])
    assert saturations(recording) == []
    assert re.search(r"saturated: +cannot be judged, as too few", run("numachip report").stdout)
    fails("numachip report --fail-on finding", 1, "saturated")


@pytest.mark.parametrize("intervals, chip", [
    (20, row(rmpe_piu_room_cycles=0.4, rmpe_piu_request_wait_cycles=0.6)),
    (1, row(rmpe_piu_room_cycles=0)),
    (20, row(causes=4, rmpe_piu_room_cycles=0))], ids=["busy", "a_burst", "interference"])
def test_what_is_not_saturation(intervals, chip):
    recording = Second()
    recording.add(intervals, {1: chip})
    assert saturations(recording) == []


def test_the_first_chips_reports_do_not_speak_of_saturation():
    recording = Recording()
    recording.add(5)
    assert "saturated" not in run(f"numachip report {recording.save()}").stdout
    assert "saturated" not in run("numachip report --json").stdout


def test_misses_are_the_reads_that_did_not_hit_and_the_stores_that_missed():
    recording = Second()
    recording.add(10, {1: row(ht_in_read_block=0.01, ncache_read_hit=0.004,
                              ncache_store_miss=0.001)})
    [series] = report(recording.save())["series"]
    assert series["model"] == "numachip2"
    near(series["chips"][1]["metrics"]["remote_bandwidth"], 64 * 0.007 * CLOCKS * 10, 1e-9)
    assert "count only some of their misses" in " ".join(series["notes"])


def test_diff_refuses_two_models():
    first, second = Recording(), Second()
    for recording, path in ((first, "first"), (second, "second")):
        recording.add(5)
        recording.save(path)
    fails("numachip diff first second", 1, "first is of numachip1 and second of numachip2")


@pytest.fixture
def profiles():
    emu("set programs 0")
    emu("profile all streaming")
    emu("run")


@guest
def test_stat_counts_everything_at_once(profiles):
    emu("stop")
    with true_counts("ht_in_read_block", "ncache_read_hit", "mtag3_read_miss") as true:
        run("numachip stat --json -o out -M all -e '*' --pinned -- numachip-emu step all 3000000")
    total = json_lines(Path("out").read_text())[-1]
    assert (total["model"], len(total["counts"]), total["causes"]) == ("numachip2", 120, [])
    assert {event: total["counts"][event] for event in true} == {
        event: sum(counts) for event, counts in true.items()}
    near(total["metrics"]["read_hit_ratio"],
         sum(true["ncache_read_hit"]) / sum(true["ht_in_read_block"]), 1e-12)
    assert len(total["metrics"]) == len(METRICS) and None not in total["metrics"].values()


@guest
def test_the_patched_perf_knows_every_metric(profiles):
    output = run(f"{PERF} stat -a -M cache,traffic,coherence,stalls,waits,saturation"
                 " -- sleep 1").stderr
    for metric in METRICS:
        assert re.search(rf"# +[\d.,]+ \S+ +{metric['MetricName']}", output), output


@guest
def test_papi_and_the_markers_count(profiles):
    emu("stop")
    with true_counts("ht_in_read_block") as true:
        papi = run("papi_reader 'numachip-emu step all 2000000' sde:::numachip::ht_in_read_block")
    assert int(papi.stdout) == sum(true["ht_in_read_block"])

    Path("marked.py").write_text("import numachip, os\nwith numachip.region('step'):\n"
                                 "    os.system('numachip-emu step 0 1000000')\n")
    with true_counts("ncache_rollout") as true:
        run(f"env PYTHONPATH={TOP}/tools/bindings/python numachip stat --regions --json -o out"
            " -M all -- taskset -c 0 /usr/bin/python3 marked.py")
    region = next(line for line in json_lines(Path("out").read_text()) if "region" in line)
    assert region["counts"]["ncache_rollout"] == true["ncache_rollout"][0] > 0


@guest
def test_the_other_chips_names_and_tools_say_what_they_are_for():
    fails("numachip stat -e rem_hreq_ctag_miss true", 1, "is an event of numachip1")
    fails("numachip stat -e numachip/select=1,mask=1/ true", 1, "numachip2, not numachip")
    fails("numachip stat -e numachip2/event=3/ true", 1, "has no counter 0x3")
    fails("nc_perf -counter-start 0 0 1 6", 1, "for the first NumaChip")
    fails("nc_stat_d 7100", 1, "for the first NumaChip")


@guest
def test_a_remote_sweep_reads_each_line_once(real_programs):
    def read_blocks(passes):
        output = run("perf stat -a -A -x, -e numachip2/ht_in_read_block/"
                     f" sweep read 32 0 2 {passes}").stderr
        return int(re.search(r"^CPU2,(\d+)", output, re.M)[1])

    read_blocks(1)
    near(read_blocks(1), 524288, 0.05)


@guest
@pytest.mark.parametrize("command, kind", [("first_touch", "placement"),
                                           ("false_sharing --work 60", "sharing"),
                                           ("first_touch --fixed", None)])
def test_analyze_finds_the_examples_faults(real_programs, command, kind):
    findings = json.loads(run(f"numachip analyze --json -- {command}").stdout)["findings"]
    assert [each["kind"] for each in findings] == [kind] * bool(kind)


@guest
def test_a_saturated_chip_is_found_and_busy_ones_are_not(profiles):
    emu("profile 0 contended")
    emu("profile 1 saturated")
    with true_counts("lmpe_siu_room_cycles", "chip_cycles") as true:
        run("numachip record -- sleep 2")
    [finding] = [each for each in report()["findings"] if each["kind"] == "saturated"]
    share = 1 - true["lmpe_siu_room_cycles"][1] / true["chip_cycles"][1]
    assert finding["paths"] == [{"chip": 1, "metric": "lmpe_siu_full_ratio",
                                 "share": pytest.approx(share, abs=0.01)}]


@guest
def test_the_daemon_follows_a_saturation_with_its_defaults(profiles):
    def saturated():
        values = scrape(server.ports[0])
        return [values.get(f'numachip_finding{{chip="{chip}",kind="saturated"}}')
                for chip in range(3)]

    with daemon("numachip serve -l 0 -I 200") as server:
        wait_for(lambda: saturated() == [0, 0, 0])
        emu("profile 2 saturated")
        wait_for(lambda: saturated() == [0, 0, 1])
        emu("profile 2 streaming")
        wait_for(lambda: saturated() == [0, 0, 0])
        [episode] = [each for each in get(server.ports[0], "/findings")[0]["episodes"]
                     if each["kind"] == "saturated"]
        assert [path["metric"] for path in episode["paths"]] == ["lmpe_siu_full_ratio"]
        assert "ncache_rollout" in get(server.ports[0], "/catalog")[0]
        for metric in ("eviction_rate", "lmpe_siu_full_ratio", "piu_hreq_full_ratio"):
            assert re.search(rf"{metric}\n +0 +\d", run(
                f"numachip stat --connect {server.ports[0]} -M {metric} -- sleep 1").stderr)


@guest
def test_contention_leaves_out_what_the_chip_does_not_count(profiles):
    result = json.loads(run("numachip contention --json -r 2 -w 'sleep 9' -- sleep 0.2").stdout)
    assert list(result["alone"]) == ["seconds", "misses", "probes"]


@guest
def test_doctor_passes_and_a_reset_is_interference(real_programs):
    assert "none of the 120 counters" in run("numachip doctor --hardware").stdout
    reset = "/run/busybox devmem 0xf0003058 32"
    run(f"numachip stat --json -o out -- taskset -c 2 sh -c '{reset} 0; {reset} 5; sleep 1'")
    assert [line["causes"] for line in json_lines(Path("out").read_text())] == [
        [], ["interference"], [], ["interference"]]
    fails("numachip doctor", 1, "rmmod numachip2_pmu")
    run("rmmod numachip2_pmu")
    fails("numachip stat true", 1, "modprobe numachip2_pmu")
    run(f"insmod {os.environ['NUMACHIP_MODULE']}")
