# SPDX-License-Identifier: GPL-2.0
"""
A made-up machine of 108 chips, 648 nodes and 5,184 CPUs, whose lists are longer than a page.
Every chip's reader is the real CPU 0.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from guest import MISS
from recordings import report
from serving import daemon
from support import BUILD, TOP, background, json_lines, run
from terminal import screen_has, top

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]

CHIPS, NODES, CPUS = 108, 648, 5184
EVEN, ONLINE = range(0, CPUS, 2), range(0, CPUS, 4)
CPU_DIR, CHIPS_DIR = "/sys/devices/system/cpu", "/sys/devices/platform/numachip_pmu"
LARGE = f"prlimit --nofile=20000 env LD_PRELOAD={TOP}/build/tests/large_kernel.so"


def listed(numbers):
    return ",".join(map(str, numbers))


def expanded(text):
    ranges = [item.partition("-") for item in text.split(",")]
    return [n for first, _, last in ranges for n in range(int(first), int(last or first) + 1)]


def write(directory, **files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(f"{text}\n")


@pytest.fixture(autouse=True, scope="module")
def machine():
    """Node numbers need not be consecutive, and these pass 1,024."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root:
        cpus, chips = Path(root, "cpu"), Path(root, "chips")
        write(cpus, possible=f"0-{CPUS - 1}", present=f"0-{CPUS - 1}", online=listed(ONLINE),
              offline=listed(cpu for cpu in range(CPUS) if cpu % 4))
        for cpu in range(CPUS):
            os.makedirs(f"{cpus}/cpu{cpu}/node{2 * (cpu * NODES // CPUS)}")
        for chip in range(CHIPS):
            write(chips / f"chip-{chip:03x}", cpus=f"{48 * chip}-{48 * chip + 47}", reader=0,
                  interference=0, scrubbing=0)
        write(chips / "numachip", **{name: Path(CHIPS_DIR, "numachip", name).read_text().strip()
                                     for name in ("type", "num_counters")})
        run(f"mount --bind {cpus} {CPU_DIR}")
        run(f"mount --bind {chips} {CHIPS_DIR}")
        yield cpus
        run(f"umount {CPU_DIR} {CHIPS_DIR}")


@pytest.fixture
def job():
    """A made-up cgroup with the even CPUs, and a process in it."""
    with background("sleep 999") as process:
        write(Path("job"), **{"cgroup.procs": process.pid, "cpuset.cpus.effective": listed(EVEN)})
        yield {"own": "-c own", "pid": f"-p {process.pid}", "cgroup": "--cgroup job"}


def counted_chips(options):
    output = run(f"{LARGE} numachip stat --json -e {MISS} --duration 0.1 {options}").stdout
    return [line["chip"] for line in json_lines(output)][:-1]


def asked_for():
    return set(map(int, Path("cpus").read_text().split()))


every_choice = pytest.mark.parametrize("choice", ["own", "pid", "cgroup"])


@every_choice
def test_stat_counts_every_chip_of_its_cpus(job, choice):
    assert counted_chips(job[choice]) == list(range(CHIPS))


def test_so_it_does_through_the_daemon():
    with daemon(f"{LARGE} numachip serve -l 0 -I 200 -e {MISS}") as server:
        assert counted_chips(f"--connect {server.ports[0]} -c own") == list(range(CHIPS))


@every_choice
def test_top_shows_them(job, choice):
    with top(f"-e {MISS} {job[choice]}", f"{LARGE} numachip"):
        screen_has(rf"\b{CHIPS - 1}[.?]")


def test_every_chip_has_its_nodes():
    text = run(f"{LARGE} numachip list chips").stdout
    for chip in range(CHIPS):
        assert listed(range(12 * chip, 12 * chip + 12, 2)) in text.split()


@pytest.mark.parametrize("command", ["record", "analyze -o numachip.data"])
def test_every_online_cpu_is_sampled(command):
    run(f"{LARGE} numachip {command} -I 2000 -- true")
    assert asked_for() == set(ONLINE)
    assert len(report()["series"][0]["chips"]) == CHIPS + 1


def offline_to_doctor():
    text = subprocess.run([*LARGE.split(), "numachip", "doctor"], capture_output=True, text=True)
    return expanded(re.search(r"chcpu -e (\S+)$", text.stdout, re.M)[1])


def test_doctor_names_every_offline_cpu():
    assert offline_to_doctor() == [cpu for cpu in range(CPUS) if cpu % 4]


def test_a_list_that_the_kernel_has_cut_at_a_page(machine):
    for cpu in range(CPUS):
        (machine / f"cpu{cpu}/online").write_text(f"{int(cpu % 4 == 0)}\n")
    (machine / "online").write_text(listed(ONLINE)[:4095])
    assert offline_to_doctor() == [cpu for cpu in range(CPUS) if cpu % 4]


@pytest.mark.parametrize("example", ["first_touch", "false_sharing", "hot_lock"])
def test_the_examples_spread_their_threads_over_all_cpus(example):
    run(f"{LARGE} {BUILD}/examples/{example} --fixed --threads 4 --work 1")
    assert asked_for() == set(range(0, CPUS, CPUS // 4))
