# SPDX-License-Identifier: GPL-2.0
"""The commands of the page for administrators, as they stand there, on installed tools."""

import re
import subprocess
import textwrap
from pathlib import Path

import pytest

from guest import MISS, PARANOID, cgroup, emu, setting, true_counts
from support import BUILD, TOP, background, fails, json_lines, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]

PAGE = (TOP / "Documentation/administration.rst").read_text()
NOBODY = 65534
PLAIN = {"env": {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"}}
USER = {**PLAIN, "user": NOBODY, "group": NOBODY, "extra_groups": []}


def commands(word):
    """The page's one block of commands that has this word."""
    [block] = [text for text in re.findall(r"::\n\n((?:  .*\n)+)", PAGE) if word in text]
    return textwrap.dedent(block)


def shell(word, **options):
    return run("sh -e", input=commands(word), **(options or PLAIN))


@pytest.fixture(autouse=True, scope="module")
def installed():
    """What the guest writes is thrown away."""
    run(f"cp -rP {BUILD}/bin {BUILD}/lib /usr/local")
    run(f"install -D -t /usr/local/share/numachip {TOP}/tools/monitoring/slurm-prolog"
        f" {TOP}/tools/monitoring/slurm-epilog")
    run("ldconfig -n /usr/local/lib")
    run("sh -c 'ln -s /usr/local/lib/libnumachip.so.1 /usr/lib'")
    with setting(PARANOID, 3):
        yield


def test_anyone_may_use_the_daemon():
    options = re.search(r'OPTIONS="(.*)"', commands("/etc/default/numachip"))[1]
    with background(f"numachip serve {options}", stderr=subprocess.PIPE) as server:
        assert "serving" in server.stderr.readline()
        fails("numachip stat -- true", 1, "--connect 9747", **USER)
        assert re.search(r"^total ", shell("stat --connect", **USER).stdout, re.M)


def test_a_group_may_be_given_the_capability():
    shell("setcap")
    try:
        member = {**USER, "extra_groups": ["numachip"]}
        result = run("numachip-perfmon stat -o /dev/null -- grep ^Cap[PEA] /proc/self/status",
                     **member)
        assert "LD_LIBRARY_PATH" in result.stderr
        assert result.stdout.count("0" * 16) == 3, result.stdout
        assert "nothing found" in run("numachip-perfmon analyze -- true", **member).stdout
        fails("sh -c '/usr/local/bin/numachip-perfmon stat -- true'", 126, "denied", **USER)
        fails("numachip stat -- true", 1, "CAP_PERFMON", **member)
    finally:
        Path(PARANOID).write_text("3")


def test_everyone_may_be_allowed():
    shell("paranoid=0")
    try:
        run("numachip stat -- true", **USER)
    finally:
        Path(PARANOID).write_text("3")


def test_a_batch_job_gets_its_counts():
    """The test plays slurmd's part."""
    shell("slurm-prolog")
    hooks = dict(re.findall(r"(\w+)=(\S+)", commands("Prolog=")))
    log = Path("/var/log/numachip")

    def hook(name, job):
        run(hooks[name], env={"SLURM_JOB_ID": str(job), "SLURM_JOB_UID": str(NOBODY)})

    hook("Prolog", 7)
    with cgroup("system.slice/slurmstepd.scope/job_7", cpus="2-3") as job, \
            background(f"sh -c 'echo $$ >{job}/cgroup.procs; exec sleep 999'"):
        wait_for((log / "7.jsonl").exists)
        with true_counts(MISS) as true:
            emu("step all 900000")
        hook("Epilog", 7)
    *_, chip, _ = json_lines((log / "7.jsonl").read_text())
    assert (chip["chip"], chip["summary"]["counts"][MISS]) == (1, true[MISS][1])
    assert "remote_bandwidth" in shell("numachip report", **USER).stdout

    # This job is cancelled before it starts.
    hook("Prolog", 8)
    hook("Epilog", 8)
    assert [path.name for path in log.iterdir()] == ["7.jsonl"]
    # And this one is requeued.
    counts = (log / "7.jsonl").read_text()
    hook("Prolog", 7)
    hook("Epilog", 7)
    assert (log / "7.earlier.jsonl").read_text() == counts
    run("pgrep -f 'prolog.d|numachip stat'", 1)
