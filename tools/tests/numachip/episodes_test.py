# SPDX-License-Identifier: GPL-2.0
"""Live findings, interval by interval, in counts whose faults begin and end at known times."""

import pytest

from counted import save, stat_lines
from exchanges import BOUNCING, FETCHING, FIRST_TOUCH, IDLE, MORE, saved, second
from guest import HIT, MISS
from serving import EVENTS
from support import json_lines, run


def listed(path):
    """After each interval."""
    return [each["episodes"] for each in json_lines(run(f"episodes_of {path}").stdout)]


def spans(episodes):
    return [(each["kind"], each["chips"], each["start"], each["end"], each["ongoing"])
            for each in episodes]


def at_rates(rate_of, intervals, seconds=1, **options):
    def counts_of(chip, interval):
        return dict.fromkeys(MORE, 0) | {HIT: 1, MISS: round(seconds * rate_of(chip, interval))}

    return listed(save(stat_lines(4, intervals, seconds, counts_of, **options)))


def fetching(spans_by_chip, intervals=40, seconds=1, **options):
    def rate_of(chip, interval):
        start, end = spans_by_chip.get(chip, (0, 0))
        return 500000 * (start <= interval < end)

    return at_rates(rate_of, intervals, seconds, **options)


@pytest.mark.parametrize("traffic, events, kind, past", [
    (second(fetched=500000), MORE, "placement", "chip 1 fetched 32.0 MB/s from chip 0"),
    (BOUNCING, MORE, "sharing", "other servers invalidated 300 thousand lines a second on chip 1"),
    (FETCHING, EVENTS, "remote", "chip 1 fetched 38.4 MB/s from chip 0")])
@pytest.mark.parametrize("length", [1, 2, 9])
def test_it_comes_and_goes_within_three_intervals_and_then_stays_as_it_is(traffic, events, kind,
                                                                          past, length):
    end = 70 + length
    after = listed(saved(70 * [IDLE] + length * [traffic] + 200 * [IDLE], events))
    assert not any(after[:70])
    assert [(each["kind"], each["start"]) for each in after[72]] == [(kind, 70)]
    assert all(each[0]["ongoing"] for each in after[72:end])
    assert spans(after[end + 1]) == [(kind, [1], 70, end, False)]
    assert all(each == after[end + 1] for each in after[end + 1:])
    assert after[-1][0]["misses"] == length * traffic[1][MISS] and past in after[-1][0]["what"]


def test_a_healthy_hour_has_none():
    """A program starts every tenth second, and others clear pages and work on them."""
    minute = 6 * [second(fetched=100000), *4 * [second(fetched=15000, local=9000000)],
                  second(cleared=500000, local=2500000), *4 * [IDLE]]
    assert not any(listed(saved(60 * minute)))


def test_first_touches_of_reused_pages_are_one_placement():
    [episode] = listed(saved([*FIRST_TOUCH, *5 * [IDLE]]))[-1]
    assert episode["kind"] == "placement"


def test_a_pause_of_one_interval_is_no_end_but_one_of_two_is():
    after = listed(saved([FETCHING, IDLE, FETCHING, IDLE, IDLE, FETCHING, IDLE, IDLE]))
    assert spans(after[-1]) == [("placement", [1], 5, 6, False), ("placement", [1], 0, 3, False)]


def test_chips_are_in_one_episode_only_for_as_long_as_they_keep_step():
    after = fetching({0: (5, 10), 1: (5, 20), 2: (6, 20), 3: (12, 40)})
    assert spans(after[8]) == [("placement", [0, 1, 2], 5, 9, True)]
    assert spans(after[-1]) == [("placement", [3], 12, 40, True), ("placement", [0], 5, 10, False),
                                ("placement", [1, 2], 5, 20, False)]
    assert [each["misses"] for each in after[-1]] == [500000 * each for each in (28, 5, 29)]


@pytest.mark.parametrize("shares", [(0, 0.5), (0.05, 0.3), (0.1, 0.1), (0.9, 1)])
def test_chips_that_stop_in_one_interval_end_in_one_episode(shares):
    def rate_of(chip, interval):
        return 5000000 * (0, *(shares if interval == 20 else 2 * [interval < 20]), 0)[chip]

    after = at_rates(rate_of, 30)
    assert spans(after[-1]) == [("placement", [1, 2], 0, 21, False)]
    assert after[-1][0]["misses"] == round(5000000 * (40 + sum(shares)))


@pytest.mark.parametrize("shares", [(0.05, 0.3), (0.1, 0.1)])
def test_they_also_do_beside_a_chip_that_goes_on(shares):
    def rate_of(chip, interval):
        return 5000000 * (0, *(shares if interval == 20 else 2 * [interval < 20]), 1)[chip]

    assert spans(at_rates(rate_of, 30)[23]) == [("placement", [1, 2], 0, 21, False),
                                                ("placement", [3], 0, 24, True)]


@pytest.mark.parametrize("small_one_ends, counted", [(10, [0, 1, 1, 0]), (20, [0, 1, 0, 0])])
def test_a_chip_is_counted_for_each_episode_that_names_it(small_one_ends, counted):
    episodes = at_rates(lambda chip, at: (0, 5000000, 200000 * (at < small_one_ends), 0)[chip], 20)
    assert [sum(chip in each["chips"] for each in episodes[-1]) for chip in range(4)] == counted
    assert json_lines(run("episodes_of run.jsonl").stdout)[-1]["counted"] == counted


@pytest.mark.parametrize("rates, now", [((25000, 5000000), "320 MB/s"),
                                        ((5000000, 25000), "1.6 MB/s")])
def test_a_rate_that_changes_several_times_over_begins_another(rates, now):
    after = at_rates(lambda chip, interval: (chip == 1) * rates[interval >= 60], 70)
    assert spans(after[-1]) == [("placement", [1], 60, 70, True), ("placement", [1], 0, 60, False)]
    assert now in after[-1][0]["what"]


def test_what_was_listed_does_not_vanish_as_its_chips_stop_one_by_one():
    after = at_rates(lambda chip, at: 100000 * (10 <= at < (0, 20, 24, 0)[chip]), 40, 0.1)
    assert [each["misses"] for each in after[-1]] == [240000]


def test_a_long_one_is_not_the_first_to_be_forgotten():
    after = at_rates(lambda chip, at: 500000 * (0, at < 500, at % 4 == 3, 0)[chip], 510)
    assert ("placement", [1], 0, 500, False) in spans(after[-1])


def test_interference_leaves_the_other_chips_of_an_episode_their_part():
    after = at_rates(lambda chip, _: 500000 * (chip in (1, 2)), 100,
                     causes_of=lambda *at: ["interference"] * (at == (2, 90)))
    assert spans(after[-1]) == [("placement", [2], 91, 100, True), ("placement", [1], 0, 100, True)]


def test_short_intervals_are_taken_together():
    [episode] = fetching({1: (100, 200)}, 300, 0.01)[-1]
    assert episode["misses"] == 500000
    assert 0.9 < episode["start"] <= 1 and 2 <= episode["end"] < 2.1


def test_interference_takes_back_what_the_driver_had_not_checked():
    after = fetching({1: (0, 5), 2: (80, 85), 3: (90, 95)}, 110,
                     causes_of=lambda chip, interval: ["interference"] * (chip in (1, 2) and
                                                                          interval == 100))
    assert [each["chips"] for each in after[99]] == [[3], [2], [1]]
    assert [each["chips"] for each in after[100]] == [[3], [1]]


def test_the_latest_hundred_are_kept():
    episodes = listed(saved(120 * [FETCHING, IDLE, IDLE]))[-1]
    assert [each["start"] for each in episodes] == list(range(357, 57, -3))


def test_the_line_says_what_is_wrong_now():
    path = saved([*3 * [IDLE], *4 * [FETCHING], IDLE, IDLE])
    lines = [each["line"] for each in json_lines(run(f"episodes_of {path}").stdout)]
    assert (lines[0], lines[2], lines[6], lines[8]) == (
        "Now: not judged yet", "Now: nothing found",
        "Now: likely placement: chip 1 fetches 38.4 MB/s from chip 0", "Now: nothing found")
