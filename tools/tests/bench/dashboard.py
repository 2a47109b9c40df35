#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""How soon the dashboard shows large files. Fails if a requirement is missed."""

import contextlib
import itertools
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from browser import Page
from counted import save, stat_lines, with_dip
from recording import missed, require
from recordings import counts
from sampled import LOAD, MISSED, Sampled
from serving import daemon, url
from support import TOP, run, wait_for

CHIPS, INTERVALS, STACKS, FUNCTIONS, ROUNDS = 108, 3000, 100000, 5000, 3
# The page draws the probes last. A profile has none, but a flame graph.
HAS_CHARTS = f"""const has = (id) => document.getElementById(id)?.graph?.numRows() >= {CHIPS};
    return has('probes') || (has('hits-by-chip') && !!document.querySelector('.flames div'))"""
AFTER_PAINTING = "requestAnimationFrame(() => setTimeout(arguments[0]))"


def varied(chip: int, interval: int) -> dict[str, int]:
    return {event: round(1000 * count * random.uniform(0.9, 1.1))
            for event, count in with_dip(chip, interval).items()}


@contextlib.contextmanager
def fresh_page() -> Iterator[Page]:
    page = Page()
    with page.driver:
        page.driver.set_script_timeout(600)
        yield page


def longest_task(page: Page) -> float:
    time.sleep(1)
    return float(page.script("return longestTask")) / 1000


def profiled(path: Path) -> Path:
    """Each chip's rank fetches its part of one array from chip 0, and runs in many stacks."""
    made = Sampled(chips=CHIPS)
    for chip in range(1, CHIPS):
        made.process(10 + chip, "solver", rank=chip)
    sites = [made.site(f"solver::part_{i}::advance") for i in range(FUNCTIONS)]
    # A tree in which each function calls four others.
    called = [random.choice(sites) for _ in range(STACKS + STACKS // 3)]
    made.lines += [{"record": "frame", "frame": frame, "site": site, "parent": (frame - 1) // 4}
                   for frame, site in enumerate(called)]
    leaves = itertools.cycle(range(STACKS // 3, len(called)))
    for _ in range(INTERVALS):
        stacks = [(chip, next(leaves)) for chip in range(CHIPS) for _ in range(4)]
        made.add(1, {chip: counts(misses=random.randrange(20000, 40000))
                     for chip in range(1, CHIPS)},
                 ops=[[chip, 60, 600000, 0] for chip in range(CHIPS)], accesses=[
                     [1, 30000, 1000 * bool(chip), chip, 0, chip, LOAD | MISSED, 10 + chip,
                      called[frame], 0, -1, 0, 0, CHIPS << 24, offset, offset, 8]
                     for chip, frame in stacks[random.randrange(4)::4]
                     for offset in [chip << 24 | random.randrange(0, 1 << 24, 8)]])
        made.lines[-1]["samples"] = [[chip, called[frame], 5, 10 + chip, 0, chip, frame]
                                     for chip, frame in stacks]
    path.write_text(made.text())
    return path


def time_page(path: Path) -> tuple[float, float]:
    """Seconds from the visit to the charts, and the longest task, with a search and a zoom too."""
    with fresh_page() as page:
        visit = time.monotonic()
        page.go(path.as_uri())
        wait_for(lambda: page.script(HAS_CHARTS), 600)
        page.driver.execute_async_script(AFTER_PAINTING)
        seconds = time.monotonic() - visit
        for view in "weight=cpu&search=part_1", "from=100&to=200&rows=processes":
            page.script("location.hash = arguments[0]", view)
            page.driver.execute_async_script(AFTER_PAINTING)
        return seconds, longest_task(page)


def time_replay(program: Path, path: Path) -> tuple[float, float, float]:
    """Seconds from the visit to the charts; the daemon's before that; and the longest task."""
    with fresh_page() as page:
        start = time.monotonic()
        with daemon(f"{program} serve -l 0 --replay {path}") as server:
            visit = time.monotonic()
            page.go(url(server.ports[0]))
            wait_for(lambda: page.script(HAS_CHARTS), 600)
            page.driver.execute_async_script(AFTER_PAINTING)
            return time.monotonic() - visit, visit - start, longest_task(page)


def measure(what: str, path: Path) -> tuple[float, float]:
    """Returns the seconds to draw it, as a replay and as one file."""
    program, page = TOP / "build/bin/numachip", path.with_suffix(".html")
    replays = [time_replay(program, path) for _ in range(ROUNDS)]
    run(f"{program} report --html {page} {path}")
    visits = [time_page(page) for _ in range(ROUNDS)]
    task, size = max(each[-1] for each in replays + visits), page.stat().st_size / 1e6
    print(f"{what}, {path.stat().st_size / 1e6:.0f} MB: the daemon starts in"
          f" {min(each[1] for each in replays):.1f} s, and its page draws in"
          f" {min(replays)[0]:.2f} s;"
          f" one file of {size:.1f} MB draws in {min(visits)[0]:.2f} s; the longest task is"
          f" {task:.2f} s")
    require(task < 1, "no task of a second")
    require(size < 20, "under 20 MB")
    return min(replays)[0], min(visits)[0]


def main() -> int:
    print(f"==> Measuring the dashboard, with {CHIPS} chips by {INTERVALS} intervals",
          file=sys.stderr)
    random.seed(1)
    with tempfile.TemporaryDirectory() as where:
        plain = measure("counts alone", save(stat_lines(CHIPS, INTERVALS, 1, varied),
                                             Path(where) / "long-run.jsonl"))
        stacked = measure(f"{STACKS} stacks", profiled(Path(where) / "stacks.data"))
    require(all(ours <= 2 * theirs for ours, theirs in zip(stacked, plain)),
            "no more than twice the time of counts alone")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
