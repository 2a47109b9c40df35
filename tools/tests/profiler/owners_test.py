# SPDX-License-Identifier: GPL-2.0
"""Whose traffic it is, with several programs on six chips of one CPU."""

import gzip
import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from guest import cgroup, setting
from profiling import PROGRAMS, check_blame, lines, placement, record_placement
from recordings import kinds, report
from support import background, fails, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

ROUNDS = int(os.environ.get("NUMACHIP_ROUNDS", 1))
FAR = PROGRAMS / "far"
SECRET = "100000017"


def hog(cpu):
    """It reads memory of chip 5 for ever. The last argument is no business of others."""
    return f"taskset -c {cpu} sweep read 96 5 {cpu} {SECRET}"


def owners(finding):
    return [(process["pid"], process["command"]) for process in finding["processes"]]


@pytest.mark.parametrize("round_", range(ROUNDS))
def test_three_programs_each_get_their_due(round_):
    with cgroup("slurm/job_77") as job, cgroup("web") as web:
        run(f"""numachip analyze -a -o numachip.data -- sh -c '
            (echo 0 >{job}/cgroup.procs; exec taskset -c 0 {FAR} plain) & echo $! >placed
            (echo 0 >{web}/cgroup.procs; exec setpriv --reuid 65534 \
                taskset -c 2,3 false_sharing --work 120) & echo $! >shared
            taskset -c 4,5 false_sharing --fixed --work 1000; wait'""")
    found = {finding["kind"]: finding for finding in report()["findings"]}
    assert sorted(kinds(report())) == ["placement", "sharing"], run("numachip report").stdout
    check_blame(found["placement"])
    top = found["sharing"]["functions"][0]
    assert (top["caller"] or top)["name"] == "throw_darts"
    assert [(found[kind]["chips"], owners(found[kind]), found[kind]["candidates"],
             *(found[kind]["processes"][0][key] for key in ("user", "cgroup", "job")))
            for kind in ("placement", "sharing")] == [
        ([1], [(int(Path("placed").read_text()), "far")], False, "root", "/slurm/job_77", "77"),
        ([2, 3], [(int(Path("shared").read_text()), "false_sharing")], False, "nobody", "/web",
         None)]
    assert found["placement"]["homes"] == [0]
    assert stat.S_IMODE(os.stat("numachip.data").st_mode) == 0o600


def test_the_whole_machine_until_ctrl_c():
    with background(hog(2)) as first, background(hog(3).replace("96", "80")) as second:
        with background("numachip record -a") as recorder:
            wait_for(lambda: len(lines("interval")) > 15)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(60) == 0
    # We are on this machine too, and may be fetching our own pages.
    found = [finding for finding in report()["findings"]
             if finding["kind"] == "placement" and owners(finding)[0][0] != os.getpid()]
    assert sorted((each["chips"], each["homes"], owners(each)) for each in found) == [
        ([2], [5], [(first.pid, "sweep")]), ([3], [5], [(second.pid, "sweep")])]
    assert all(SECRET in each["processes"][0]["arguments"] for each in found)
    assert lines("end")[0]["interrupted"] is False
    fails("numachip record -a -p 1", 2, "does not go with -p")


def test_a_forked_worker_belongs_to_its_parents_program():
    finding = record_placement(f"taskset -c 0 {FAR} retitled", "numachip record -a")
    check_blame(finding)
    assert finding["processes"][0]["command"] == "worker"


def test_a_process_that_leaves_the_cgroup_is_no_longer_followed():
    with cgroup("job") as job, cgroup("other") as other:
        script = (f"echo 0 >{job}/cgroup.procs; (read go; echo 0 >{other}/cgroup.procs;"
                  f" sleep 0.3; exec taskset -c 0 {FAR} plain); :")
        with background(f"sh -c '{script}'", stdin=subprocess.PIPE) as program:
            with background(f"numachip record --cgroup {job}") as recorder:
                wait_for(lambda: lines("interval"))
                program.stdin.close()
                assert recorder.wait(60) == 0
    assert kinds(report()) == ["neighbour"]
    assert "read_array" not in {site["function"] for site in lines("site")}


def test_those_outside_our_pid_namespace_are_one_neighbour():
    with background(hog(3)):
        run("unshare --pid --fork --mount-proc numachip record -- sleep 1")
    assert [line["name"] for line in lines("process") if not line["pid"]] == ["[other pid ns]"]


def beside_a_hog(cpu, is_attached, recorder="numachip record"):
    """The hog starts after the baseline."""
    program = f"{FAR} innocent 1500"
    with background(program if is_attached else f"{recorder} -- {program}") as first:
        wait_for(Path("computing").exists)
        with background(hog(cpu)) as other:
            if is_attached:
                run(f"{recorder} -p {first.pid}")
            assert first.wait(120) == 0
    assert len(report()["findings"]) == 1, run("numachip report").stdout
    [finding] = report()["findings"]
    assert finding["chips"] == [cpu] and finding["functions"] == []
    return finding, other.pid


@pytest.mark.parametrize("is_attached", [False, True])
def test_a_neighbour_is_named_and_no_more(is_attached):
    finding, pid = beside_a_hog(3, is_attached)
    assert finding["kind"] == "neighbour" and owners(finding) == [(pid, "sweep")]
    assert finding["processes"][0]["share"] > 0.9 and f"sweep (pid {pid})" in finding["headline"]
    assert all(set(line) == {"record", "process", "pid", "name", "outside"}
               for line in lines("process") if line["pid"] == pid)
    text = gzip.decompress(Path("numachip.data").read_bytes()).decode()
    assert SECRET not in text and "tests/sweep" not in text


@pytest.mark.parametrize("is_attached", [False, True])
def test_one_that_computes_on_a_hogs_chip_has_a_neighbour(is_attached):
    """On one CPU the program runs nearly all of the ops, and so leaves the hog few samples."""
    finding, pid = beside_a_hog(1, is_attached, "numachip record -F 8000")
    assert finding["kind"] == "neighbour" and owners(finding) == [(pid, "sweep")]


@pytest.mark.parametrize("is_attached", [False, True])
def test_without_samples_those_on_one_chip_are_only_candidates(is_attached):
    finding, pid = beside_a_hog(1, is_attached, "numachip record -F 0")
    assert finding["kind"] == "remote" and finding["candidates"]
    assert {command for _, command in owners(finding)[:2]} == {"far", "sweep"}
    assert "nothing found" not in run("numachip report").stdout


@pytest.mark.parametrize("variables, rank", [
    ("PMI_RANK=3", 3), ("OMPI_COMM_WORLD_RANK=12 SLURM_PROCID=0 SLURM_STEP_ID=0", 12),
    ("SLURM_PROCID=5 SLURM_STEP_ID=0", 5), ("SLURM_PROCID=0", None)])
def test_a_rank_is_named_by_its_launchers_environment(variables, rank):
    finding = record_placement(f"env {variables} taskset -c 0 {FAR} plain")
    assert finding["processes"][0]["rank"] == rank
    assert finding["ranks"] == (None if rank is None else str(rank))


def test_a_task_that_a_daemon_starts_for_the_command_is_followed():
    """So it is with srun, which hands its environment over and waits."""
    os.mkfifo("request")
    os.mkfifo("done")
    with background(f"sh -c 'env $(cat request) taskset -c 0 {FAR} plain; : >done'"):
        check_blame(record_placement("sh -c 'env | grep ^NUMACHIP_MARKERS >request; cat done'"))


def test_a_cpu_that_comes_back_is_sampled_again():
    with background(f"numachip record -- sh -c 'read go; taskset -c 0 {FAR} plain'",
                    stdin=subprocess.PIPE) as recorder:
        wait_for(lambda: lines("interval"))
        with setting("/sys/devices/system/cpu/cpu1/online", 0):
            pass
        later = len(lines("interval")) + 25
        wait_for(lambda: len(lines("interval")) > later)
        recorder.stdin.close()
        assert recorder.wait(60) == 0
    check_blame(placement())


def test_with_too_few_samples_nobody_is_blamed():
    """The recorder stands still for longer than its buffers last."""
    fails(f"numachip record -- taskset -c 0 sh -c 'kill -STOP $PPID; {FAR} innocent 1000;"
          f" {FAR} plain; kill -CONT $PPID'", 0, "")
    [series] = report()["series"]
    assert series["sample_coverage"] < 0.5 and report()["findings"] == []
    assert "cannot tell" in series["why_not_judged"]["placement"]
    assert "nothing found" not in run("numachip report").stdout


def test_a_child_whose_fork_was_dropped_is_found_again():
    run("numachip record -- taskset -c 0 sh -c 'kill -STOP $PPID;"
        f" for i in $(seq 150); do /bin/true; done; (sleep 0.5; exec {FAR} deep 0) &"
        f" echo $! >child; kill -CONT $PPID; wait; {FAR} innocent 4000'")
    # Starting so many processes has some traffic of its own.
    check_blame(placement(f"-p {Path('child').read_text().strip()}"))
