# SPDX-License-Identifier: GPL-2.0
"""The gate, on real recordings of the examples."""

import json

import pytest

from support import run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

TRIES = 20
GATE = "numachip diff --fail-on regression,finding"
# While one thread of false_sharing is interrupted, the other runs thirty times as fast. With less
# work, the recorder's start alone makes its time vary threefold.
EXAMPLES = [("first_touch --work 25", "[heap] from main"), ("false_sharing", "players"),
            ("hot_lock", "lock")]


@pytest.mark.parametrize("example, data", EXAMPLES, ids=[each.split()[0] for each, _ in EXAMPLES])
def test_it_passes_an_example_against_itself_and_fails_it_against_its_fix(example, data):
    run(example)
    for fix, path in ("--fixed", "fixed"), ("", "faulty"):
        for i in range(TRIES + 1):
            run(f"numachip record -r 3 -o {path}{i} -- {example} {fix}")
        for i in range(TRIES):
            run(f"{GATE} {path}{i} {path}{i + 1}")
    for i in range(TRIES):
        run(f"{GATE} faulty{i} fixed{i}")
        for word in "regression", "finding":
            result = run(f"numachip diff --json --fail-on {word} fixed{i} faulty{i}", 3)
        assert json.loads(result.stdout)["data"][0]["name"] == data
