# SPDX-License-Identifier: GPL-2.0
"""For the tests of the profiler: its file's lines, and what is found in a misplaced array."""

import zlib
from collections import Counter
from pathlib import Path

from recordings import report
from support import TOP, json_lines, near, run

PROGRAMS = TOP / "build/tests/profiler"
ARRAY_BYTES = 32 << 20


def lines(kind, path="numachip.data"):
    """The whole lines so far, even of a file that is still being written."""
    data = Path(path).read_bytes() if Path(path).exists() else b""
    text = zlib.decompressobj(31).decompress(data).decode().rpartition("\n")[0]
    return [line for line in json_lines(text) if line["record"] == kind]


def line_of(source, marker):
    text = (TOP / "tools/tests/profiler" / source).read_text()
    return text[:text.index(f"/* {marker} */")].count("\n") + 1


def place(site):
    return site.get("name") or site["function"], Path(site["file"] or "").name, site["line"]


def placement(path="numachip.data"):
    """The only finding must be that chip 1 fetches from chip 0."""
    result = report(path)
    assert result["problem"] is None
    assert [(each["kind"], each["chips"], each["homes"]) for each in result["findings"]] == [
        ("placement", [1], [0])], run(f"numachip report {path}").stdout
    return result["findings"][0]


def record_placement(command, recorder="numachip record", **options):
    run(f"{recorder} -- {command}", **options)
    return placement()


def check_blame(finding, reader="read_array", toucher="write_array"):
    assert finding["functions"][0]["name"] == reader, finding
    assert finding["first_touch"][0]["function"] == toucher, finding
    near(finding["first_touch"][0]["bytes"], ARRAY_BYTES, 0.1)


def commonest_stack(function):
    """Of those that have that function, with the outermost first."""
    sites, frames, stacks = lines("site"), lines("frame"), Counter()
    for interval in lines("interval"):
        for _, _, samples, _, _, _, frame in interval.get("samples", []):
            stack = []
            while frame >= 0:
                stack.insert(0, sites[frames[frame]["site"]]["function"])
                frame = frames[frame].get("parent", -1)
            stacks[tuple(stack)] += samples * (function in stack)
    return list(stacks.most_common(1)[0][0])
