# SPDX-License-Identifier: GPL-2.0
"""Real programs in virtual time, where a stall takes exactly as long as it should."""

import pytest

from guest import MISS, emu, true_counts
from programs import LINES_PER_MIB
from support import near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

LINES = 32 * LINES_PER_MIB


def seconds(node, cpu, passes=1):
    return float(run(f"sweep read 32 {node} {cpu} {passes}").stdout)


def test_a_miss_costs_what_the_switch_says():
    local = seconds(0, 0)
    for ns in (1000, 3000):
        emu(f"set miss-ns {ns}")
        # A longer run also takes more of the kernel's ticks, which miss too.
        assert 1 <= (seconds(1, 0) - local) / (LINES * ns / 1e9) < 1.05
    emu("set miss-ns 0")
    assert seconds(1, 0) - local < 0.02 * LINES * 1e-6


def test_so_does_a_hit_in_the_remote_cache():
    local = seconds(0, 0)
    for ns, cost in {300: 300, 700: 700, 5000: 1000}.items():
        emu(f"set hit-ns {ns}")
        near(seconds(1, 0, 2) - seconds(1, 0) - local, LINES * cost / 1e9, 0.05)


def test_cpus_that_share_translated_code_count_on_their_own_chips():
    for cpu in (0, 1):
        with true_counts(MISS) as true:
            seconds(1 - cpu, cpu)
        near(true[MISS][cpu], LINES, 0.1)
