# SPDX-License-Identifier: GPL-2.0
"""However a program is built and run, its misplaced array gets its own names. On two chips."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from guest import as_nobody, setting
from profiling import (ARRAY_BYTES, PROGRAMS, check_blame, commonest_stack, line_of, lines, place,
                       placement, record_placement)
from recordings import kinds, report
from support import background, near, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

FAR = PROGRAMS / "far"
# As in build.mk.
PADDED_BYTES = 100 << 20


def shares(finding):
    return {each["name"]: each["share"] for each in finding["functions"]}


@pytest.mark.parametrize("way", ["plain", "short-threads", "short-processes", "in-reserve",
                                 "without-main-thread", f"exec-from-thread {FAR} plain",
                                 "in-file /dev/shm/array", "after-burst"])
def test_a_program_is_followed(way):
    finding = record_placement(f"{FAR} {way}")
    check_blame(finding)
    assert place(finding["first_touch"][0])[1:] == ("far.c", line_of("far.c", "first touch"))
    assert report()["series"][0]["sample_coverage"] > 0.9


def test_a_long_interval_has_the_pages_of_a_program_that_ends_in_it():
    check_blame(record_placement(f"{FAR} plain", "numachip record -I 2000"))


def test_pages_that_numa_balancing_moves_are_seen_to_move_and_keep_their_first_touch():
    with setting("/proc/sys/kernel/numa_balancing", 1):
        run("numachip record -- first_touch")
    counts = [line["pages"] for line in lines("interval") if "pages" in line]
    assert len({pages[1] for pages in counts if pages[1] > ARRAY_BYTES / 4}) >= 3, counts
    [finding] = report()["findings"]
    assert finding["first_touch"][0]["function"] == "load_grid"
    assert "relax" not in [site["function"] for site in finding["first_touch"]]


def test_many_small_mappings_add_up():
    finding = record_placement(f"{FAR} small-mappings")
    assert finding["first_touch"][0]["function"] == "write_decoy"
    near(finding["first_touch"][0]["bytes"], ARRAY_BYTES, 0.2)


def test_a_path_that_only_begins_like_a_librarys():
    os.makedirs("/library", exist_ok=True)
    shutil.copy(FAR, "/library")
    assert record_placement("/library/far plain")["functions"][0]["file"].endswith("far.c")


def test_descriptors_do_not_run_out_and_no_file_system_stays_busy():
    os.mkdir("mounted")
    check_blame(record_placement(
        f"sh -ec 'for i in $(seq 90); do {FAR} briefly-compiled; done; mount -t tmpfs t mounted;"
        f" cp {PROGRAMS}/far.so mounted; LD_PRELOAD=mounted/far.so sleep 0.3; umount mounted;"
        f" {FAR} plain'", "prlimit --nofile=80 numachip record"))


def test_pages_that_come_from_the_program_before_are_not_taken_for_shared():
    run("numachip record -- sh -c 'for i in $(seq 12); do sweep read 4 0 1 1; done'")
    assert kinds(report()) and "sharing" not in kinds(report())


def test_a_program_that_faults_as_fast_as_it_can():
    assert run(f"numachip record -- {FAR} faulting").stderr == ""
    finding = placement()
    assert finding["first_touch"][0]["function"] == "write_array"
    near(finding["first_touch"][0]["bytes"], ARRAY_BYTES, 0.1)
    assert "read_array" in shares(finding)
    seen_mib = 192 + 1 + 32 * lines("run")[0]["page_sizes"]
    near(sum(line.get("faulted", 0) for line in lines("interval")), seen_mib << 20, 0.1)


@pytest.mark.parametrize("way", ["populated", "locked", "moved"])
def test_pages_that_came_with_no_fault_are_listed_by_their_mapping(way):
    finding = record_placement(f"{FAR} {way}")
    if way == "moved":
        finding["first_touch"].sort(key=lambda site: not site["mapping"])
    check_blame(finding, toucher="[anonymous mapping]")
    assert "no fault seen in   [anonymous mapping]" in run("numachip report").stdout


def test_whoever_only_maps_a_file_has_not_placed_it():
    os.makedirs("/usr/local/data", exist_ok=True)
    run("mount -t tmpfs data /usr/local/data")
    run("taskset -c 0 dd if=/dev/zero of=/usr/local/data/old bs=1M count=32")
    finding = record_placement(f"{FAR} old-file /usr/local/data/old")
    run("umount /usr/local/data")
    check_blame(finding, toucher="[mapping of old]")
    assert finding["first_touch"][0]["mapping"] == "/usr/local/data/old"


def test_a_detached_child_is_followed_for_as_long_as_the_command_runs():
    check_blame(record_placement(f"sh -c '{FAR} detached | cat'"))
    assert "running" not in lines("end")[0]
    run(f"numachip record -- {FAR} detached")
    assert "still running when it ended: 1" in report()["series"][0]["notes"][0]


def test_a_set_uid_program_is_followed():
    shutil.copy(FAR, "/dev/shm/set-uid")
    os.chown("/dev/shm/set-uid", 65534, 65534)
    os.chmod("/dev/shm/set-uid", 0o4755)
    check_blame(record_placement("/dev/shm/set-uid plain"))


def test_a_path_is_that_of_the_programs_own_mount_namespace():
    shutil.copy(PROGRAMS / "far-renamed", "p")
    check_blame(record_placement(f"unshare -m sh -c 'mount --bind {FAR} p && ./p plain'"))


@pytest.mark.parametrize("first, second", [("far", "far-renamed"), ("far-static", "far-renamed"),
                                           ("far-no-id", "far-renamed-no-id")])
def test_a_program_that_is_replaced_keeps_its_names(first, second):
    shutil.copy(PROGRAMS / first, "p")
    found = shares(record_placement(f"sh -c './p plain; cp {PROGRAMS / second} p; ./p plain; :>p'"))
    assert found["read_array"] > 0.4 and found["renamed_reader"] > 0.4


def test_a_library_that_is_rewritten_keeps_its_names():
    found = shares(record_placement(
        f"{FAR} plugins {PROGRAMS}/far.so read_array {PROGRAMS}/far-renamed.so renamed_reader"))
    assert found["read_array"] > 0.35 and found["renamed_reader"] > 0.35


def test_a_program_that_deletes_itself():
    shutil.copy(FAR, "p")
    check_blame(record_placement("./p deleting p"))


def test_a_file_that_is_another_by_the_time_it_is_opened_gives_no_names():
    """The recorder stands still until the program has ended and been replaced."""
    for first, second in ("far", "far-renamed"), ("far-no-id", "far-renamed-no-id"):
        shutil.copy(PROGRAMS / first, "p")
        run(f"numachip record -- sh -c 'kill -STOP $PPID; ./p innocent 100; sleep 0.1;"
            f" cp {PROGRAMS / second} p; kill -CONT $PPID'")
        assert {site["function"] for site in lines("site")
                if site.get("object") == os.path.abspath("p")} == {"p"}


@pytest.mark.parametrize("build", ["gcc", "gcc-lto", "gcc-split", "gcc-O0", "clang", "clang-split",
                                   "stripped", "dwz"])
def test_code_from_system_headers_is_put_down_to_its_caller(build):
    finding = record_placement(f"{PROGRAMS}/sums-{build}")
    top = finding["functions"][0]
    assert place(top["caller"] if build == "gcc-O0" else top) == (
        "ledger::balance", "sums.cpp", line_of("sums.cpp", "reader"))
    assert place(finding["first_touch"][0]) == (
        "ledger::open_accounts", "sums.cpp", line_of("sums.cpp", "first touch"))


@pytest.mark.parametrize("program, part", [("sums-dwz", "sums-dwz.common"),
                                           ("sums-gcc-split", "sums-gcc-split.dwo")])
def test_a_program_may_empty_its_own_debugging_information(program, part):
    """Writing it first makes it the guest's own, so that it is one file throughout."""
    shutil.copy(PROGRAMS / part, "kept")
    shutil.copy("kept", PROGRAMS / part)
    try:
        run(f"numachip record -- sh -c '{PROGRAMS / program} & sleep 0.25;"
            f" :>{PROGRAMS / part}; wait'")
    finally:
        shutil.copy("kept", PROGRAMS / part)
    assert lines("end")[0]["status"] == 0


def test_a_debug_file_of_another_build_is_not_used():
    shutil.copy(PROGRAMS / "sums-stripped", ".")
    shutil.copy(PROGRAMS / "sums-clang", "sums-stripped.debug")
    top = record_placement("./sums-stripped")["functions"][0]
    assert top["name"].startswith("sums-stripped+0x") and top["file"] is None


def test_code_that_is_compiled_at_run_time_is_named_by_its_perf_map():
    check_blame(record_placement(f"{FAR} compiled 'long Table.sum() \x1b[2J\"<b>'"),
                reader='long Table.sum() ?[2J"<b>')


def test_another_users_perf_map_is_not_believed():
    check_blame(record_placement(f"{FAR} compiled forged chown"), reader="[anonymous]")


@pytest.mark.parametrize("way, calls", [("deep 100", ["deep", *["descend"] * 21]),
                                        ("in-handler", ["in_handler"])])
def test_a_stack_reaches_main(way, calls):
    record_placement(f"{FAR} {way}")
    stack = commonest_stack("read_array")
    assert stack[0] == "_start" and stack[stack.index("main") + 1:][:len(calls)] == calls, stack


def test_a_stack_that_is_too_large_is_marked_as_cut():
    check_blame(record_placement(f"{FAR} deep 3000"))
    stack = commonest_stack("read_array")
    assert stack[0] == "[cut]" and set(stack[1:-1]) == {"descend"}


def test_no_interval_stretches_while_symbols_are_read():
    """With no build id, a debug file is known by its checksum. This one's takes many intervals."""
    for name in "far-padded", "far-padded.debug":
        shutil.copy(PROGRAMS / name, "/dev/shm")
    os.truncate("/dev/shm/far-padded.debug", PADDED_BYTES)
    check_blame(record_placement("/dev/shm/far-padded plain"))
    assert max(line["seconds"] for line in lines("interval")) < 0.11


def test_with_cap_perfmon_alone():
    program, nobody = as_nobody("numachip")
    shutil.copy(FAR, ".")
    os.chmod(".", 0o777)
    recorder = (f"setpriv --reuid {nobody['user']} --regid {nobody['group']} --clear-groups"
                f" --inh-caps +perfmon --ambient-caps +perfmon {program} record")
    with setting("/proc/sys/kernel/perf_event_paranoid", 2):
        check_blame(record_placement("./far plain", recorder))
        assert "hidden" not in lines("end")[0]
        with background(f"{FAR} innocent 60000", stdout=subprocess.PIPE) as roots:
            wait_for(Path("computing").exists)
            run(f"{recorder} -p {roots.pid} --duration 0.5")
    assert "takes root or CAP_SYS_PTRACE" in report()["series"][0]["notes"][0]
