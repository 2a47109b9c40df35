# SPDX-License-Identifier: GPL-2.0
"""The kernel's NUMA counters beside the chip's, on three chips of one node each."""

import re
from pathlib import Path

import pytest

from recordings import report
from support import fails, json_lines, run

pytestmark = pytest.mark.guest

# It takes 4 KiB pages on node 2 from a CPU of node 0, and then moves them to node 1.
PAGES = 4096
PROGRAM = f"""numactl -N 0 -m 2 /usr/bin/python3 -S -c "
import mmap, os
memory = mmap.mmap(-1, {PAGES} * 4096, mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
memory.write(b'x' * len(memory))
os.system(f'migratepages {{os.getpid()}} 2 1')" """


def kernels(name, node=None):
    path = "/proc/vmstat" if node is None else f"/sys/devices/system/node/node{node}/vmstat"
    return int(re.search(rf"^{name} (\d+)", Path(path).read_text(), re.M)[1])


def test_a_nodes_counters_are_its_chips_and_the_machines_are_shown_once():
    before = kernels("numa_other", 2), kernels("pgmigrate_success")
    run(f"numachip stat --json -o out -M overview -e 'vmstat_*' -- {PROGRAM}")
    other, moved = kernels("numa_other", 2) - before[0], kernels("pgmigrate_success") - before[1]

    lines = json_lines(Path("out").read_text())
    assert PAGES <= lines[2]["counts"]["vmstat_numa_other"] <= other
    assert lines[0]["counts"]["vmstat_numa_other"] < PAGES
    first, *rest, total = (line["counts"]["vmstat_pgmigrate_success"] for line in lines)
    assert PAGES <= first == total <= moved and rest == [0, 0]
    assert lines[-1]["causes"] == []


def test_the_machines_counters_are_on_the_first_chip_that_is_counted():
    run(f"numachip stat --json -o out -c 1-2 -e vmstat_pgmigrate_success -- {PROGRAM}")
    assert json_lines(Path("out").read_text())[0]["counts"]["vmstat_pgmigrate_success"] >= PAGES


def test_a_recording_has_them_on_request():
    run(f"numachip record --vmstat -- {PROGRAM}")
    assert report()["series"][0]["chips"][2]["counts"]["vmstat_numa_other"] >= PAGES


def test_they_are_in_no_other_glob_no_metric_and_no_region():
    run("numachip stat --json -o out -c 0 -e '*cycles' true")
    assert "vmstat" not in Path("out").read_text()
    Path("mine.json").write_text('[{"MetricName": "m", "MetricExpr": "vmstat_numa_hit"}]')
    fails("numachip stat --metric-file mine.json -M m true", 1, "a metric cannot use")
    fails("numachip stat --regions -e vmstat_numa_hit true", 1, "regions cannot count")
