#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""numachip contention, on traffic with planted interference and with none. See workload.c."""

import json
import os
import re
import sys

from harness import TOP, emu, fails, near, run, run_tests, true_counts

EVENTS = {
    "misses": ["rem_hreq_ctag_miss"],
    "conflicts": ["rem_hreq_hreq_conflict", "rem_hreq_sprb_conflict"],
    "retries": ["loc_hprb_scc_retry"],
    "probes": ["cave_in_probe"],
}
BUILDS = (TOP / "build", TOP / "build/asan")


def true_rates(profile):
    """Chip 0's counts in a second of the profile."""
    emu("stop")
    emu(f"profile 0 {profile}")
    with true_counts(*sum(EVENTS.values(), [])) as true:
        emu("step 0 200000000")
    return {name: sum(true[event][0] for event in events) for name, events in EVENTS.items()}


def quiet_machine():
    emu("profile all idle")
    emu("run")


def test_planted_interference_is_found_and_blamed_on_its_cause():
    contended, streaming, idle = map(true_rates, ("contended", "streaming", "idle"))
    quiet_machine()
    for build in BUILDS:
        found = json.loads(run(f"{build}/bin/numachip contention --json -r 3 --warm-up 500"
                               " -w 'workload innocent' -w 'workload bully'"
                               " -- workload victim").stdout)
        innocent, bully = found["co_runners"]
        near(bully["slowdown"]["mean"], 0.5, 0.06)
        for name in ("conflicts", "retries", "probes", "misses"):
            planted = 3 * (contended[name] - idle[name]) - 2 * (streaming[name] - idle[name])
            near(bully[name]["mean"], planted, 0.03)
            near(found["all"][name]["mean"], planted, 0.03)
            assert bully[name]["clear"] and not innocent[name]["clear"], found
            assert not found["combined"][name]["clear"], found


def test_no_interference_is_reported_as_none():
    for build in BUILDS:
        text = run(f"{build}/bin/numachip contention -r 3 --warm-up 500 -w 'workload innocent'"
                   " -- workload victim").stdout
        assert len(re.findall(r"\+- .*no clear effect.* workload innocent", text)) == 5, text
        assert "see chips, not tasks" in text


def test_failures_stop_it_and_leave_nothing_running():
    fails("numachip contention -w 'exit 3' -- sleep 1", 1, "'exit 3' failed, with status 3")
    # timeout puts what it runs in a process group of its own.
    fails("numachip contention --warm-up 10000 -w 'timeout 999 workload bully; true' --"
          " sh -c '! numachip-emu status | grep -q streaming'", 1, "'sh' failed")
    assert "streaming" not in emu("status")


# Virtual time races ahead while the guest waits for the host's files, so what is timed runs
# from the guest's memory. The first line makes sure that this is the guest.
emu("status")
run("mount --bind /run/busybox /bin/sh")
run(f"cp {TOP}/build/tests/workload /dev/shm")
os.environ["PATH"] = f"/dev/shm:{os.environ['PATH']}"

run_tests(sys.modules[__name__], before_each=quiet_machine)
