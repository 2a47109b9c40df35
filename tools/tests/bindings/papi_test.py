# SPDX-License-Identifier: GPL-2.0
"""The counters as PAPI's software-defined events."""

import subprocess

import pytest

from guest import MISS, true_counts
from support import fails, run

EVENT = f"sde:::numachip::{MISS}"


def test_a_machine_with_no_chip_is_told_so():
    result = subprocess.run(["papi_reader", "true", EVENT], capture_output=True, text=True)
    assert "no events for PAPI: this machine has no NumaChip" in result.stderr


@pytest.mark.guest
def test_counts_are_true_and_take_one_descriptor_for_each_event_and_chip(stopped_chips):
    script = "numachip-emu step all 500000; ls -l /proc/$PPID/fd | grep -c perf_event"
    with true_counts(MISS) as true:
        result = run(f"papi_reader '{script}' {EVENT} {EVENT}.chip0 {EVENT}.chip2")
    assert list(map(int, result.stdout.split())) == [3, sum(true[MISS]), *true[MISS][::2]]
    assert result.stderr == ""


@pytest.mark.guest
def test_a_mistyped_name_is_reported():
    fails("papi_reader true sde:::numachip::rem_hreq_ctag_mis", 0, f"the nearest is '{MISS}'")
    said = run(f"papi_reader true {EVENT} {EVENT}.chip3").stderr
    assert said.count("with .chip0 to .chip2") == 1
