# SPDX-License-Identifier: GPL-2.0
"""What every test gets. On the host, those marked "guest" are left out; in the guest, the rest."""

import os
import tempfile
import time
from pathlib import Path

import pytest

from guest import emu
from support import BUILD, TOP

os.environ["PATH"] = f"{BUILD}/bin:{BUILD}/tests:{TOP}/build/tests:{os.environ['PATH']}"
# So that a sanitizer's report is never taken for an expected failure.
os.environ["ASAN_OPTIONS"] = "exitcode=99:handle_sigill=1"
# The defaults of these two cost the guest many page faults.
os.environ["ASAN_OPTIONS"] += ":malloc_context_size=6:quarantine_size_mb=16"
os.environ["LSAN_OPTIONS"] = f"suppressions={TOP}/tools/tests/lsan.supp:print_suppressions=0"

IN_GUEST = "NUMACHIP_WORKDIR" in os.environ


def pytest_collection_modifyitems(config, items):
    # The guest's tests take CPUs offline and reload the driver, which no host should suffer.
    elsewhere = [item for item in items if bool(item.get_closest_marker("guest")) != IN_GUEST]
    config.hook.pytest_deselected(items=elsewhere)
    items[:] = [item for item in items if item not in elsewhere]


@pytest.fixture(scope="session")
def scratch_root():
    """Unlike pytest's own, this directory lets tests run programs as other users."""
    with tempfile.TemporaryDirectory() as root:
        os.chmod(root, 0o755)
        yield root


@pytest.fixture(autouse=True)
def in_scratch_directory(scratch_root, monkeypatch):
    path = tempfile.mkdtemp(dir=scratch_root)
    os.chmod(path, 0o777)
    monkeypatch.chdir(path)


@pytest.fixture
def stopped_chips():
    """Nothing is counted unless the test steps or runs the chips' clocks."""
    emu("stop")


@pytest.fixture
def usual_ibs():
    emu("set ibs-miss-source dram ibs-hit-source dram ibs-latency wraps ibs-cut-addresses 0"
        " ibs-errata 0")


@pytest.fixture(scope="session")
def pages_stay_put():
    """
    Linux copies pages at times of its own choosing, and that traffic is in no test's arithmetic.
    One huge page that khugepaged makes of pytest's heap, from another server, is 65,536 misses.
    """
    khugepaged = Path("/sys/kernel/mm/transparent_hugepage/khugepaged")
    # The kernels that we build ourselves have none of these.
    for switch in "kernel/numa_balancing", "vm/compaction_proactiveness":
        if Path("/proc/sys", switch).exists():
            Path("/proc/sys", switch).write_text("0")
    if not khugepaged.exists():
        yield
        return
    (khugepaged / "pages_to_scan").write_text("1")
    (khugepaged / "scan_sleep_millisecs").write_text("86400000")
    # That wakes it for one last scan.
    time.sleep(1)
    collapsed = (khugepaged / "pages_collapsed").read_text()
    yield
    assert (khugepaged / "pages_collapsed").read_text() == collapsed


@pytest.fixture
def real_programs(pages_stay_put):
    """The guest's own loads and stores drive the chips."""
    emu("set programs 1 miss-ns 1000 hit-ns 300 unshared range shared-write miss")
    emu("profile all silent")
    emu("run")
