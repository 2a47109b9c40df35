# SPDX-License-Identifier: GPL-2.0
"""Small files that ask much of the reader get an answer, or a refusal that names the limit."""

import gzip
import json
import resource
from pathlib import Path

import pytest

from counted import encode, stat_lines
from recordings import Recording
from support import fails, run

MAX_MEMORY = 200 * 10**6
HEADER, BASELINE, INTERVAL, END = Recording().add(1).text().splitlines(keepends=True)


def within_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))


def line(record, **fields):
    return json.dumps({"record": record, **fields}, separators=(",", ":")) + "\n"


def header(chips=2, events=8, **fields):
    return line(**json.loads(HEADER) | {"chips": [{"id": 0}] * chips,
                                        "events": [f"e{n}" for n in range(events)]} | fields)


def interval(chips, events, time=1):
    return line("interval", time=time, seconds=1, chips=[[10**6, 0, 100] + [1] * events] * chips)


def padded(text):
    """With enough that does not compress to stay within the limit on unpacking."""
    return "".join(f"{hash((n, 1))}\n" for n in range(30000)) + text


REFUSED = {
    "4096 chips": lambda: header(chips=4097),
    "2048 events and metrics": lambda: header(events=2049),
    "131072 for a run's chips times its events": lambda: header(4096, 2040),
    "1000000 sites": lambda: HEADER + line("site", site=10**6, function="f"),
    "250000 processes": lambda: HEADER + line("process", process=250000, pid=1, name="p"),
    "4096 regions": lambda: HEADER + line("region", region=4096, name="r"),
    "500 times its size": lambda: HEADER + "\n" * (100 << 20),
    "64 MiB for a line": lambda: padded("x" * (65 << 20)),
    "8 MiB for a run's first line": lambda: padded(header(command=["x" * (9 << 20)])),
    "3000000 values in a line": lambda: padded(HEADER + line("x", a=[0] * 10**7)),
}


@pytest.mark.parametrize("limit", REFUSED)
def test_a_file_past_a_limit_is_refused_by_name(limit):
    Path("file").write_bytes(gzip.compress((REFUSED[limit]() + INTERVAL + END).encode()))
    for command in ("report file", "report --html page file", "diff file file"):
        fails(f"numachip {command}", 1, f"the limit of {limit}", preexec_fn=within_memory)


CUT_SHORT = {
    "8192 events and metrics in all": lambda: (header(1, 2000, command=[str(n)]) +
                                               interval(1, 2000) + END for n in range(5)),
    "256 different commands": lambda: (header(command=[str(n)]) + INTERVAL + END
                                       for n in range(257)),
    "500000 values in the tables": lambda: (header(4096, 30, command=[str(n)]) +
                                            interval(4096, 30) + END for n in range(5)),
}


@pytest.mark.parametrize("limit", CUT_SHORT)
def test_what_comes_before_a_limit_is_read(limit):
    Path("file").write_text("".join(CUT_SHORT[limit]()))
    fails("numachip report file", 0, f"the limit of {limit}", preexec_fn=within_memory)


def test_a_high_number_costs_no_more_than_a_low_one():
    one = HEADER + line("site", site=999999, function="f") + line("region", region=4095, name="r")
    Path("file").write_text(2000 * (one + INTERVAL + END))
    result = run("numachip report --json file", preexec_fn=within_memory)
    assert len(json.loads(result.stdout)["series"][0]["runs"]) == 2000


LARGE_PAGES = {
    "many runs": lambda: 200000 * [HEADER + INTERVAL + END],
    "long commands": lambda: 300 * [header(command=["<" * 10**5]) + INTERVAL + END],
    "many columns": lambda: [header(64, 2000), *(interval(64, 2000, n + 1) for n in range(30))],
    "many intervals": lambda: encode(stat_lines(1, 70000, 1)),
}


@pytest.mark.parametrize("kind", LARGE_PAGES)
def test_a_page_is_under_20_mb(kind):
    Path("file").write_text("".join(LARGE_PAGES[kind]()))
    run("numachip report --html page.html file", preexec_fn=within_memory)
    page = Path("page.html").read_bytes()
    assert len(page) < 20 * 10**6 and b'\n{"run":0,' in page
