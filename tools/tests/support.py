# SPDX-License-Identifier: GPL-2.0
"""Running commands, for all of the Python tests."""

import contextlib
import json
import os
import shlex
import subprocess
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
# The build under test: build, or build/asan.
BUILD = TOP / os.environ.get("NUMACHIP_BUILD", "build")


def run(command, status=0, **options):
    result = subprocess.run(shlex.split(command), capture_output=True, text=True, timeout=900,
                            **options)
    assert result.returncode == status, f"{command}: {result.returncode}\n{result.stderr}"
    return result


def fails(command, status, message, **options):
    result = run(command, status, **options)
    assert message in result.stderr + result.stdout, result.stderr + result.stdout


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@contextlib.contextmanager
def background(command, **options):
    with subprocess.Popen(shlex.split(command), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def near(value, expected, tolerance):
    assert abs(value - expected) <= tolerance * abs(expected), f"{value} is not near {expected}"
