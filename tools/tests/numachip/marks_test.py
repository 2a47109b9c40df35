# SPDX-License-Identifier: GPL-2.0
"""numachip mark, from the script to each form of the time line."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from guest import as_nobody
from recordings import Recording, report
from support import background, fails, json_lines, run, wait_for

guest = pytest.mark.guest


def marked(*marks):
    recording = Recording()
    recording.add(10)
    recording.lines += [{"record": "mark", "time": time, "text": text} for time, text in marks]
    recording.add(10)
    return recording.save()


def test_a_mark_is_in_the_report_its_json_and_the_trace():
    marked((0.5, "loaded"), (1.5, "solved"))
    assert report()["series"][0]["marks"] == [{"time": 0.5, "text": "loaded"},
                                              {"time": 1.5, "text": "solved"}]
    assert f"mark |{' ' * 15}^{' ' * 44}| 0.5 s: loaded\n" in run("numachip report").stdout
    events = json.loads(run("numachip report --trace --time 1,2").stdout)["traceEvents"]
    assert [(each["name"], each["ts"]) for each in events if each["ph"] == "i"] == [
        ("solved", 1.5e6)]


def test_a_marks_text_stays_text():
    marked((0.5, "a\x1b[2J\nb"))
    assert re.search(r"0.5 s: a.\[2J.b\n", run("numachip report").stdout)
    assert "\x1b" not in run("numachip report").stdout


@pytest.mark.parametrize("words, reason", [("", "give one TEXT"), ("a b", "in quotes"),
                                           ("''", "give one TEXT"), ("x" * 201, "200 bytes")])
def test_a_bad_mark_is_refused(words, reason):
    fails(f"numachip mark {words}", 2, reason)


@guest
@pytest.mark.parametrize("recorder", ["record", "stat -I 100 --json -o numachip.data",
                                      "stat --json -o numachip.data"])
def test_marks_have_the_time_at_which_they_were_made(recorder):
    run(f"""numachip {recorder} -- sh -c 'sleep 1; numachip mark "é \\"1\\""; sleep 1;"""
        " numachip mark two'")
    [series] = report()["series"]
    assert [mark["text"] for mark in series["marks"]] == ['é "1"', "two"]
    first, second = (mark["time"] for mark in series["marks"])
    assert 1 < first < second - 1 and second <= series["seconds"]


@guest
@pytest.mark.parametrize("recorder", ["record", "stat --json -o numachip.data"])
def test_a_mark_that_is_not_utf_8_does_not_damage_the_file(recorder):
    Path("text").write_bytes(b"caf\xe9")
    run(f"numachip {recorder} -- xargs -a text numachip mark")
    assert report()["problem"] is None
    assert [mark["text"] for mark in report()["series"][0]["marks"]] == ["caf?"]


@guest
def test_a_recorder_that_cannot_take_a_mark_is_not_said_to_be_missing():
    name = f"\0numachip-marks-{os.geteuid()}-1"
    with (socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as recorder,
          socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as waiting):
        recorder.bind(name)
        recorder.listen(0)
        waiting.connect(name)
        assert run("numachip mark late", 1).stderr.splitlines() == [
            "numachip: a recorder has too many marks waiting, and has not got this one"]


@guest
def test_each_run_has_its_own_marks():
    run("numachip stat -r 2 --json -o out -- sh -c 'sleep 1; numachip mark here'")
    lines = [line for line in json_lines(Path("out").read_text()) if "mark" in line]
    assert [line["run"] for line in lines] == [1, 2]
    assert report("out")["problem"] is None


@guest
def test_a_mark_reaches_each_recorder_of_its_user_and_no_other():
    program, nobody = as_nobody("numachip")
    fails("numachip mark early", 1, "you are not recording")
    with background("numachip stat -I 100 --json -o a", stderr=subprocess.DEVNULL), \
            background("numachip stat -I 100 --json -o b", stderr=subprocess.DEVNULL):
        wait_for(lambda: all(Path(name).exists() and Path(name).read_text() for name in "ab"))
        fails(f"{program} mark theirs", 1, "you are not recording", **nobody)
        run("numachip mark ours")
        wait_for(lambda: all("ours" in Path(name).read_text() for name in "ab"))
    assert "theirs" not in Path("a").read_text() + Path("b").read_text()
