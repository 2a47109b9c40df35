# SPDX-License-Identifier: GPL-2.0
"""What is found in counts alone."""

import json
import re

import pytest

from counted import save, stat_lines
from exchanges import (BOUNCING, DOWNGRADES, FETCHING, FIRST_TOUCH, IDLE, INVALIDATIONS, MORE,
                       saved, second)
from guest import MISS
from recordings import kinds, report
from serving import EVENTS, daemon, get
from support import run


@pytest.mark.parametrize("events", [EVENTS, (*EVENTS, DOWNGRADES),
                                    (*EVENTS, INVALIDATIONS[0])])
@pytest.mark.parametrize("traffic", [FETCHING, BOUNCING])
def test_without_invalidations_the_kind_is_unknown(events, traffic):
    result = report(saved(5 * [traffic], events))
    [finding] = result["findings"]
    assert (finding["kind"], finding["chips"], finding["homes"]) == ("remote", [1], [0])
    assert finding["misses"] == 5 * traffic[1][MISS]
    assert finding["advice"].startswith("To find out, run: numachip analyze")
    assert result["series"][0]["not_judged"][:2] == ["placement", "sharing"]


def test_every_command_says_so_and_gives_no_other_advice():
    path = saved(5 * [BOUNCING], EVENTS)
    text = run(f"numachip report {path}").stdout
    assert text.startswith("remote: traffic of an unknown kind; chip 1 fetches 19.2 MB/s")
    assert not re.search("interleave|64-byte|nothing found", text)
    with daemon(f"numachip serve -l 0 --replay {path}") as server:
        assert kinds(get(server.ports[0], "/findings")[0]) == ["remote"]

    def fates(after, events):
        return json.loads(run(f"numachip diff --json {path} {saved(after, events, 'b')}").stdout)

    assert fates(5 * [IDLE], EVENTS)["findings"] == {"remote": "went"}
    assert fates(5 * [BOUNCING], MORE)["findings"] == {"remote": "unknown", "sharing": "unknown"}


def test_with_no_traffic_there_is_no_placement_either():
    assert "placement: nothing found" in run(f"numachip report {saved(5 * [IDLE], EVENTS)}").stdout


@pytest.mark.parametrize("seconds, found", [
    pytest.param(5 * [FETCHING], ["placement"], id="fetching"),
    pytest.param(FIRST_TOUCH, ["placement"], id="first touch of reused pages"),
    pytest.param(FIRST_TOUCH + FIRST_TOUCH[1:], ["placement"], id="twice"),
    pytest.param(2 * [second(cleared=800000, fetched=200000, local=5000000),
                      second(cleared=100000, fetched=1100000, local=2500000)], ["placement"],
                 id="so fast that every interval has both"),
    pytest.param([second(cleared=900000, fetched=1300000, local=6000000)], ["remote"],
                 id="the same in one interval"),
    pytest.param(FIRST_TOUCH[:2], [], id="reused pages alone"),
    pytest.param([BOUNCING], ["sharing"], id="bouncing for one interval"),
    pytest.param(5 * [second(bounced=100000, reread=150000)], ["sharing"],
                 id="bouncing, with reads between"),
    pytest.param(5 * [second(bounced=50000, reread=250000)], ["remote", "sharing"],
                 id="with many more reads"),
    pytest.param(5 * [second(reread=300000)], ["remote"], id="a line that its home only reads"),
    pytest.param(5 * [second(fetched=600000, local=9000000)], ["placement"],
                 id="fetching beside local work"),
    pytest.param([IDLE, *3 * [second(bounced=300000, local=9000000)], IDLE], ["sharing"],
                 id="bouncing beside local work"),
    pytest.param(5 * [second(bounced=100000, fetched=900000)], ["placement", "sharing"], id="both"),
])
def test_with_invalidations(seconds, found):
    assert kinds(report(saved(seconds))) == found


def test_downgrades_show_a_line_that_its_home_only_reads():
    assert kinds(report(saved(5 * [second(reread=300000)], (*MORE, DOWNGRADES)))) == ["sharing"]


def test_without_the_homes_probes_reused_pages_are_not_sharing_either():
    lines = [json.loads(line) for line in saved(FIRST_TOUCH).open()]
    assert kinds(report(save(line for line in lines if line["chip"] != 0))) == ["placement"]
    lines = [{**line, "metrics": {}, "counts": {event: line["counts"][event]
                                                for event in (MISS, *INVALIDATIONS)}}
             for line in lines]
    assert kinds(report(save(lines))) == ["remote"]


def test_a_chip_that_was_added_late_is_evidence():
    lines = list(stat_lines(2, 1, 1, lambda chip, _: dict.fromkeys(MORE, 1) | FETCHING[chip]))
    for line in lines[1:]:
        line.update(causes=["moved"], coverage=dict.fromkeys(MORE, 0.1))
    assert kinds(report(save(lines))) == ["placement"]


def test_lesser_doubtful_traffic_beside_a_placement_leaves_sharing_open():
    result = report(saved([*3 * [FETCHING], IDLE, second(reread=300000)]))
    assert kinds(result) == ["placement"] and "sharing" in result["series"][0]["not_judged"]


def test_a_kind_that_counts_never_show_is_not_blamed_on_an_offline_chip():
    lines = stat_lines(2, 20, 1, causes_of=lambda chip, interval: ["lost"] * (chip == 1 < interval))
    reasons = report(save(lines))["series"][0]["why_not_judged"]
    assert "from counts alone" in reasons["capacity"] and "too few" in reasons["placement"]
