#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""How soon the dashboard shows a large file. Fails if the page blocks for a second."""

import contextlib
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from browser import Page
from counted import save, stat_lines, with_dip
from serving import daemon, url
from support import TOP, wait_for

CHIPS, INTERVALS, ROUNDS = 108, 3000, 3
# The page draws this chart last.
HAS_CHARTS = f"return document.getElementById('probes')?.graph?.numRows() >= {CHIPS}"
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


def main() -> int:
    print("==> Measuring the dashboard", file=sys.stderr)
    random.seed(1)
    with tempfile.TemporaryDirectory() as where:
        large = save(stat_lines(CHIPS, INTERVALS, 1, varied), Path(where) / "long-run.jsonl")
        print(f"{CHIPS} chips by {INTERVALS} intervals: {large.stat().st_size / 1e6:.0f} MB")
        runs = [time_replay(TOP / "build/bin/numachip", large) for _ in range(ROUNDS)]
    drawing, starting, task = min(runs)[0], min(run[1] for run in runs), max(run[2] for run in runs)
    print(f"--replay: the daemon starts in {starting:.1f} s, and the page draws in {drawing:.2f} s;"
          f" it blocks for at most {task:.2f} s")
    if task >= 1:
        print("MISSED: no task of a second")
    return task >= 1


if __name__ == "__main__":
    sys.exit(main())
