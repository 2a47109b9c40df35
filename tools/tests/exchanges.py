# SPDX-License-Identifier: GPL-2.0
"""
Counts alone of two servers. Chip 0 is the home and chip 1 the other, and each transaction has the
signals that the manual's traffic.rst gives it.
"""

from counted import save, stat_lines
from guest import HIT, MISS
from serving import EVENTS

INVALIDATIONS = ("rem_sprb_invalidate", "rem_sprb_read_invalidate")
DOWNGRADES = "rem_sprb_read_share"
MORE = (*EVENTS, *INVALIDATIONS)


def second(fetched=0, bounced=0, reread=0, cleared=0, local=0):
    """
    Chip 1 fetches lines, and writes some that the home then writes or only reads. The home clears
    lines that chip 1 still holds, and goes through others.
    """
    misses = fetched + bounced + reread
    home = {"cave_out_nonposted": misses,
            "cave_in_probe": misses + bounced + reread + cleared + local}
    return [home, {MISS: misses, INVALIDATIONS[0]: cleared, INVALIDATIONS[1]: bounced,
                   DOWNGRADES: reread, "cave_out_probe": misses + bounced + reread + cleared}]


def saved(seconds, events=MORE, name="run.jsonl"):
    def counts_of(chip, interval):
        return {event: seconds[interval][chip].get(event, int(event == HIT)) for event in events}

    return save(stat_lines(2, len(seconds), 1, counts_of), name)


IDLE, FETCHING, BOUNCING = second(), second(fetched=600000), second(bounced=300000)
# One thread fills pages of which chip 1 still has lines, and then two threads use them.
FIRST_TOUCH = [IDLE, second(cleared=500000, local=2500000),
               second(cleared=400000, fetched=500000, local=3000000), FETCHING,
               second(fetched=300000, cleared=100000, local=2200000)]
