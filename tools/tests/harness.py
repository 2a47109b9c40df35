# SPDX-License-Identifier: GPL-2.0
"""For Python tests: a runner that prints KTAP, and ways to drive the guest."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
# The build under test: build, or build/asan.
BUILD = TOP / (sys.argv[1] if len(sys.argv) > 1 else "build")
os.environ["PATH"] = f"{BUILD}/bin:{BUILD}/tests:{TOP}/build/tests:{os.environ['PATH']}"
# So that a sanitizer's report is never taken for an expected failure.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
os.environ["LSAN_OPTIONS"] = f"suppressions={TOP}/tools/tests/lsan.supp:print_suppressions=0"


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


def emu(arguments):
    return run(f"numachip-emu {arguments}").stdout


def truth(event):
    """Each chip's true count since boot."""
    return [int(word) for word in emu(f"truth all {event}").split()]


@contextlib.contextmanager
def true_counts(*events):
    """Yields a dict that afterwards holds what each chip truly counted of each event."""
    before = {event: truth(event) for event in events}
    counts = {}
    yield counts
    for event in events:
        counts[event] = [b - a for a, b in zip(before[event], truth(event))]


@contextlib.contextmanager
def setting(path, value):
    old = Path(path).read_text()
    Path(path).write_text(str(value))
    try:
        yield
    finally:
        Path(path).write_text(old)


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


def run_tests(*modules, before_each=lambda: None):
    """Run the functions named test_*, each in a new directory. Later arguments pick some."""
    tests = [test for module in modules for name, test in vars(module).items()
             if name.startswith("test_") and (len(sys.argv) < 3 or name[5:] in sys.argv[2:])]
    print(f"KTAP version 1\n1..{len(tests)}", flush=True)
    failed = False
    for number, test in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            try:
                os.chmod(scratch, 0o777)
                before_each()
                test()
                verdict = "ok"
            except Exception:
                print("# " + traceback.format_exc().rstrip().replace("\n", "\n# "))
                verdict, failed = "not ok", True
        print(f"{verdict} {number} {test.__name__[5:]}", flush=True)
    sys.exit(failed)
