# SPDX-License-Identifier: GPL-2.0
"""Recordings as they reach numachip report: cut, joined, mixed with other text, or none at all."""

import gzip
import json
import lzma
import zlib
from pathlib import Path

import pytest

from recordings import Recording, badly_placed, kinds, report
from support import TOP, fails, run

RECORDED = badly_placed().text().encode()
COUNTED = (TOP / "tools/tests/released/stat-v1.jsonl").read_bytes()
each_kind = pytest.mark.parametrize("text", [RECORDED, COUNTED], ids=["record", "stat"])


def report_of(data):
    Path("file").write_bytes(data)
    return report("file")


def rewritten(text, **options):
    return "".join(json.dumps(json.loads(line), **options) + "\n"
                   for line in text.splitlines()).encode()


CHANGES = {
    "gzip": gzip.compress,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    **{name: lambda text, name=name: ("\ufeff" + text.decode().replace("\n", "\r\n")).encode(name)
       for name in ("utf-16-le", "utf-16-be")},
    "no last newline": bytes.rstrip,
    "blank lines": lambda text: text.replace(b"\n", b"\n\n \n"),
    "dots": lambda text: b"..." + text.replace(b"\n", b"\n..\0\xff"),
    "braces": lambda text: text.replace(b"\n", b'\nf() { "{"version":7}'),
    "lines of output": lambda text: text.replace(b"\n", b'\n{"version": "2.1"}\nstep 1\n'),
    "spaces": rewritten,
}


@each_kind
@pytest.mark.parametrize("change", CHANGES)
def test_these_change_nothing(text, change):
    assert report_of(CHANGES[change](text)) == report_of(text)


@each_kind
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_two_recordings_are_two_runs(text, pack):
    [one], [two] = report_of(text)["series"], report_of(pack(text) + pack(text))["series"]
    assert two["runs"] == 2 * one["runs"] and two["chips"] == one["chips"]


def runs_in(result):
    return [(series["command"], len(series["runs"])) for series in result["series"]]


@pytest.mark.parametrize("first, second", [(gzip.compress, bytes), (bytes, gzip.compress),
                                           (bytes.rstrip, bytes), (bytes.rstrip, gzip.compress)])
def test_recordings_can_be_joined_in_any_form(first, second):
    joined = first(RECORDED) + second(COUNTED) + first(RECORDED)
    assert report_of(joined) == report_of(RECORDED + COUNTED + RECORDED)
    assert runs_in(report_of(joined)) == [("solver", 2), (None, 1)]
    with open("file") as file:
        assert json.loads(run("numachip report --json -", stdin=file).stdout) == report_of(joined)


def test_utf_16_can_be_joined_too():
    assert report_of(RECORDED + COUNTED.decode().encode("utf-16") + RECORDED) == \
        report_of(RECORDED + COUNTED + RECORDED)


def test_a_member_may_end_within_a_line():
    assert report_of(gzip.compress(RECORDED[:999]) + gzip.compress(RECORDED[999:])) == \
        report_of(RECORDED)


PACKED = gzip.compress(RECORDED, mtime=0)
UNREADABLE = {
    **{f"header byte {at}": (PACKED[:at] + b"\xf7" + PACKED[at + 1:], "damaged")
       for at in range(4)},
    "no header": (bytes(10) + PACKED[10:], "damaged"),
    "xz": (lzma.compress(RECORDED), "binary data"),
    "CSV": (b"run,time,seconds,chip,name,value,coverage,mean,peak,spread\n", "CSV"),
    "spread": (rewritten(RECORDED, indent=2), "jq -c"),
}


@pytest.mark.parametrize("part", UNREADABLE)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_part_that_cannot_be_read_is_told_wherever_it_is(part, pack):
    data, cause = UNREADABLE[part]
    for before, after in ((1, 0), (0, 1), (1, 1)):
        result = report_of(before * pack(RECORDED) + data + after * pack(RECORDED))
        assert runs_in(result) == [("solver", before + after)]
        assert cause in result["problem"] and "left out" in result["problem"]


@pytest.mark.parametrize("command", ["report file", "report --html page file", "diff file file"])
def test_every_command_tells_of_it(command):
    Path("file").write_bytes(PACKED + b"\0" + PACKED[1:])
    fails(f"numachip {command}", 0, "may be a damaged recording")


def test_a_longer_run_after_a_shorter_is_not_its_second_interval():
    first = b"".join(COUNTED.splitlines(keepends=True)[:3])
    [series] = report_of(first + first.replace(b"0.503020", b"2.5"))["series"]
    assert [each["seconds"] for each in series["runs"]] == [0.50302, 2.5]


def test_different_recordings_are_not_averaged():
    other = Recording(command="other").add(5).text().encode()
    result = report_of(RECORDED + COUNTED + other)
    assert [series["command"] for series in result["series"]] == ["solver", None, "other"]
    assert [finding["series"] for finding in result["findings"]] == [1, 0]
    assert "== 3 of 3: other" in run("numachip report file").stdout


def test_a_killed_recording_is_read_up_to_the_cut():
    packer = zlib.compressobj(wbits=31)
    pieces = [packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH)
              for line in RECORDED.splitlines(keepends=True)]
    # The header, the baseline and two sites come with the first 30 intervals.
    result = report_of(b"".join(pieces[:34]) + pieces[34][:5])
    assert kinds(result) == ["placement"] and result["series"][0]["seconds"] == 3
    fails("numachip report file", 0, "file: it is cut off, so only what comes before")
    result = report_of(b"".join(pieces[:34]) + gzip.compress(RECORDED))
    assert [each["seconds"] for each in result["series"][0]["runs"]] == [3, 4]
    assert result["series"][0]["seconds"] == 4 and "cut off" in result["problem"]


def test_a_recording_after_one_that_is_cut_anywhere_is_read_or_missed_aloud():
    second = gzip.compress(Recording(command="second").add(5).text().encode())
    cuts, found = range(20, len(PACKED) - 8, 7), 0
    for size in cuts:
        Path("file").write_bytes(PACKED[:size] + second + COUNTED)
        result = run("sh -c 'numachip report --json file; [ $? -le 1 ]'")
        assert result.stderr, size
        found += '"second"' in result.stdout
    assert found > len(cuts) / 2


def test_a_stat_file_that_lacks_its_summary_is_cut_off():
    assert "cut off" in report_of(b"".join(COUNTED.splitlines(keepends=True)[:6]))["problem"]


@each_kind
def test_every_cut_is_told(text):
    for size in range(40, len(text) - 2, len(text) // 41):
        Path("file").write_bytes(text[:size].rstrip()[:-1])
        assert "cut off" in run("sh -c 'numachip report file; [ $? -le 1 ]'").stderr, size


@each_kind
def test_a_damaged_line_is_told_and_the_rest_is_read(text):
    lines = text.splitlines(keepends=True)
    lines[4] = lines[4][:50] + b"\n"
    result = report_of(b"".join(lines))
    assert "damaged lines left out: 1, from line 5" in result["problem"]
    assert result["series"][0]["seconds"] == report_of(text)["series"][0]["seconds"]


REFUSED = {
    "it is empty": b"",
    "is empty": b"\xef\xbb\xbf\r\n",
    "it is CSV": b"run,time,seconds,chip,name,value,coverage,mean,peak,spread\n1,1,1,0,a,1,1,,,\n",
    "later version": RECORDED.replace(b'"version":1', b'"version":3'),
    "upgrade": COUNTED.replace(b'"version":1', b'"version":2'),
    "not a recording": b"Dear diary,\n",
    "is not a recording": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "perf report": b"PERFILE2h\0\0\0",
    "jq -c": rewritten(COUNTED, indent=2),
    "cut off before": RECORDED[:RECORDED.index(b"\n")],
    "first is missing": RECORDED[RECORDED.index(b"\n"):],
    "compressed data is damaged": gzip.compress(RECORDED)[:10] + b"\xff" * 99,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_has_its_cause_named(cause):
    Path("file").write_bytes(REFUSED[cause])
    fails("numachip report file", 1, cause)
    fails("numachip diff file file", 1, cause)


def test_a_directory():
    fails("numachip report .", 1, "Is a directory")


def test_lines_and_fields_of_the_future_are_passed_over():
    future = RECORDED.replace(b"}\n", b',"new":[{}]}\n{"record":"new"}\n', 9)
    assert report_of(future) == {**report_of(RECORDED),
                                 "problem": "lines of an unknown type left out: 9"}


def test_commands_that_differ_only_far_along_are_not_averaged():
    commands = ["solver " + "x" * 5000 + end for end in "ab"]
    result = report_of("".join(Recording(command=c).add(5).text() for c in commands).encode())
    assert [series["command"] for series in result["series"]] == [f"'{c}'" for c in commands]
