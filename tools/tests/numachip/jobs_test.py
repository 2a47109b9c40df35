# SPDX-License-Identifier: GPL-2.0
"""Every command that runs or follows a program treats it, and its data, alike."""

import contextlib
import fcntl
import gzip
import json
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from guest import HIT, MISS, cgroup, emu, true_counts
from recordings import report
from serving import daemon, wait_until_read
from support import background, fails, json_lines, run, wait_for
from terminal import screen_has, top

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]

# Each with a text that its results have.
RUNNERS = {
    "stat": "remote_bandwidth",
    "record": '"record":"end"',
    "analyze": '"record":"end"',
    "contention -r 2 --warm-up 0 -w 'sleep 99'": "Slowdown",
}
every_runner = pytest.mark.parametrize("runner", RUNNERS, ids=lambda text: text.split()[0])


def text_of(data):
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()


@contextlib.contextmanager
def logging_signals(options, **more):
    with background(f"numachip {options} -- signal_log", start_new_session=True, **more) as tool:
        try:
            wait_for(Path("signals").exists)
            yield tool
        finally:
            Path("go").touch()


def signals(count):
    """Those so far, once there are that many and any doubles have had time to come."""
    wait_for(lambda: Path("signals").read_text().count("\n") >= count, 30)
    time.sleep(0.3)
    return [tuple(map(int, line.split())) for line in Path("signals").read_text().splitlines()]


def finish(tool):
    Path("go").touch()
    return tool.wait(120)


@every_runner
def test_the_command_gets_each_signal_once_and_counting_goes_on(runner):
    with logging_signals(f"{runner} -o out") as tool:
        expected = []
        for number in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU,
                       signal.SIGURG, signal.SIGABRT, signal.SIGRTMIN + 1):
            for send, sender in ((os.killpg, os.getpid()), (os.kill, tool.pid)):
                send(tool.pid, number)
                expected.append((number, sender))
                assert signals(len(expected)) == expected
        assert finish(tool) == 0
    assert RUNNERS[runner] in text_of(Path("out").read_bytes())


@every_runner
def test_a_command_that_is_told_to_stop_is_told_once_and_may_take_its_time(runner):
    with logging_signals(f"{runner} -o out") as tool:
        os.killpg(tool.pid, signal.SIGTERM)
        assert signals(1) == [(signal.SIGTERM, os.getpid())]
        time.sleep(1)
        os.kill(tool.pid, signal.SIGUSR1)
        assert signals(2)[1:] == [(signal.SIGUSR1, tool.pid)]
        assert finish(tool) == (128 + signal.SIGTERM if "contention" in runner else 0)


def test_a_signal_by_name_reaches_the_command():
    with logging_signals("stat -o by-name") as tool:
        run("pkill -USR1 -f '^numachip stat -o by-name'")
        assert signals(1) == [(signal.SIGUSR1, tool.pid)]


@pytest.mark.parametrize("options", ["stat -I 50 -o /dev/full", "stat -I 50 -o out",
                                     "record", "analyze -o out"])
def test_a_failed_write_ends_the_counting_and_not_the_command(options):
    with logging_signals(options, stderr=subprocess.PIPE) as tool:
        resource.prlimit(tool.pid, resource.RLIMIT_FSIZE, (1, 1))
        assert any("cannot write to" in line for line in tool.stderr)
        tool.terminate()
        assert signals(1) == [(signal.SIGTERM, tool.pid)]
        assert finish(tool) == 1


def wait_until_stalled(tool):
    wait_for(lambda: any("pipe_write" in path.read_text()
                         for path in Path(f"/proc/{tool.pid}/task").glob("*/wchan")))


@pytest.mark.parametrize("options", ["stat -I 10 --log-fd 1", "record -I 10 -o /dev/stdout"])
def test_signals_are_passed_on_while_nobody_reads_the_output(options):
    with logging_signals(options, stdout=subprocess.PIPE, pipesize=4096) as tool:
        wait_until_stalled(tool)
        tool.send_signal(signal.SIGINT)
        assert signals(1) == [(signal.SIGINT, tool.pid)]
        time.sleep(1)
        tool.send_signal(signal.SIGINT)
        assert tool.wait(30) == 128 + signal.SIGINT


@pytest.mark.parametrize("options, stream", [
    ("stat -I 10", "stderr"), ("stat -I 10 --json", "stdout"),
    ("record -I 10 -o /dev/stdout", "stdout")])
def test_one_term_ends_the_wait_for_a_reader_that_has_stalled(options, stream):
    with logging_signals(options, **{stream: subprocess.PIPE}, pipesize=4096) as tool:
        wait_until_stalled(tool)
        tool.terminate()
        assert signals(1) == [(signal.SIGTERM, tool.pid)]
        assert tool.wait(60) == 128 + signal.SIGTERM


def test_a_reader_that_is_only_slow_gets_everything():
    with logging_signals("stat -M all -I 10 --json", stdout=subprocess.PIPE, pipesize=4096) as tool:
        wait_until_stalled(tool)
        tool.terminate()
        Path("go").touch()
        # The guest's clock times both sides. The last lines take longer than a stall may.
        text = subprocess.check_output(
            ["perl", "-e", "while (sysread STDIN, $_, 4096) { print; select $a, $a, $a, 0.3 }"],
            stdin=tool.stdout, text=True)
        assert tool.wait(60) == 0
    assert len(text) > 12 * 4096 and "summary" in json_lines(text)[-1]


def is_counting(process):
    with contextlib.suppress(FileNotFoundError):
        return any("perf_event" in os.readlink(fd)
                   for fd in Path(f"/proc/{process.pid}/fd").iterdir())


@pytest.mark.parametrize("runner", [name for name in RUNNERS if name != "analyze"])
def test_a_fifo_is_waited_for_until_it_has_a_reader_or_a_signal_comes(runner):
    os.mkfifo("fifo")
    with background(f"numachip {runner} -o fifo -- touch ran") as tool:
        wait_for(lambda: is_counting(tool))
        tool.terminate()
        assert tool.wait(60) == 128 + signal.SIGTERM and not Path("ran").exists()
    with background(f"numachip {runner} -o fifo -- true") as tool:
        wait_for(lambda: is_counting(tool))
        assert RUNNERS[runner] in text_of(Path("fifo").read_bytes()) and tool.wait(60) == 0


def test_one_term_ends_the_wait_for_a_metric_file():
    os.mkfifo("fifo")
    with background("numachip stat --metric-file fifo -- true") as tool, open("fifo", "w"):
        tool.terminate()
        assert tool.wait(60) == 128 + signal.SIGTERM


@pytest.mark.parametrize("runner", [name for name in RUNNERS if name != "analyze"])
@pytest.mark.parametrize("name", ["/dev/stdout", "/proc/self/fd/1"])
def test_a_log_is_appended_to(runner, name):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log, background(f"numachip {runner} -o {name} -- true",
                                             stdout=log) as tool:
        assert tool.wait(120) == 0
    earlier, results = Path("log").read_bytes().split(b"\n", 1)
    assert earlier == b"earlier" and RUNNERS[runner] in text_of(results)
    assert os.listdir() == ["log"]


@every_runner
def test_a_crash_is_named(runner):
    fails(f"numachip {runner} -- sh -c 'kill -SEGV $$'", 139, "sh: Segmentation fault")


@every_runner
def test_a_second_rank_is_refused_the_same_file(runner):
    Path("same").write_text("old\n")
    with logging_signals(f"{runner} -o same") as first:
        fails(f"numachip {runner} -o ./same -- touch ran", 1, "--pattern './same.%h.%p'")
        with background(f"numachip {runner} --pattern same.%h.%p.%% -- true") as second:
            assert second.wait(120) == 0
        assert finish(first) == 0
    assert not Path("ran").exists()
    for name in ("same", f"same.numaconnect.{second.pid}.%"):
        assert RUNNERS[runner] in text_of(Path(name).read_bytes())


def test_ranks_that_share_a_log_write_whole_lines():
    rank = "numachip stat -M all -I 20 --json -- sleep 1"
    run(f"sh -c 'for rank in 1 2 3; do {rank} & done >>log; wait'")
    assert sum("summary" in line for line in json_lines(Path("log").read_text())) == 3 * 4


@every_runner
def test_the_results_can_be_kept_apart_from_the_commands_output(runner):
    with open("log", "w") as log:
        result = run(f"numachip {runner} --log-fd {log.fileno()} -- echo data",
                     pass_fds=[log.fileno()])
    assert set(result.stdout.splitlines()) == {"data"}
    wanted = "nothing found" if runner == "analyze" else RUNNERS[runner]
    assert wanted in text_of(Path("log").read_bytes())


def shell(command):
    result = subprocess.run(command, shell=True, capture_output=True, timeout=900)
    assert result.returncode == 0, result.stderr
    return result


@every_runner
def test_the_commands_output_is_left_alone(runner):
    Path("data").write_text("precious\n")
    result = shell(f"numachip {runner} -- gzip <data")
    assert set(gzip.decompress(result.stdout).splitlines()) == {b"precious"}
    wanted = {"analyze": "nothing found", "record": ""}.get(runner, RUNNERS[runner])
    assert wanted.encode() in result.stderr


@pytest.mark.parametrize("runner", [
    "stat --json", "stat --csv", "analyze --json", "record -o /dev/stdout", "record --log-fd 1",
    "contention -r 2 --warm-up 0 -w 'sleep 99' --json"])
def test_results_for_programs_have_standard_output_to_themselves(runner):
    result = shell(f"numachip {runner} -- printf %s%s no ise")
    results = text_of(result.stdout)
    assert b"noise" in result.stderr and "noise" not in results
    assert results.startswith("run,") if "--csv" in runner else json_lines(results)


def test_with_no_command_a_table_goes_to_standard_output():
    assert "remote_bandwidth" in run("numachip stat --duration 0.1").stdout


@every_runner
def test_the_input_is_not_overwritten(runner):
    Path("data").write_text("precious\n")
    with open("data") as data:
        fails(f"numachip {runner} -o data -- cat", 1, "the standard input too", stdin=data)
    assert Path("data").read_text() == "precious\n"


@pytest.mark.parametrize("runner", [name.replace("stat", "stat --regions") for name in RUNNERS],
                         ids=lambda text: text.split()[0])
def test_a_command_line_or_a_profile_is_private(runner):
    def modes():
        run(f"numachip {runner} -o out -- true --password x", umask=0)
        return {path.stat().st_mode & 0o777 for path in Path().glob("out*")}

    assert modes() == {0o600}
    assert modes() == {0o600}
    Path("out").chmod(0o644)
    assert modes() == {0o600}


def test_counts_alone_follow_the_umask():
    run("numachip stat -o out -- true", umask=0o022)
    assert Path("out").stat().st_mode & 0o777 == 0o644


def test_a_lock_of_the_users_own_is_no_obstacle():
    with open("out", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        run("numachip stat -o out -- true")


def follow_with_stat(options, end):
    """The chips that it counted, after checking their counts."""
    with background(f"numachip stat --json -I 200 -e {MISS} {options}",
                    stdout=subprocess.PIPE) as tool:
        tool.stdout.readline()
        with true_counts(MISS) as true:
            emu("step all 900000")
        assert tool.poll() is None
        end()
        lines = json_lines(tool.stdout.read())
        assert tool.wait() == 0
    counts = {line["chip"]: line["summary"]["counts"][MISS] for line in lines if "summary" in line}
    assert counts.pop("total") > 0
    assert counts == {chip: true[MISS][chip] for chip in counts}
    return list(counts)


def test_a_process_is_followed_on_its_own_and_its_childrens_chips():
    script = "taskset -c 5 sh -c ': >started; exec sleep 99' & wait"
    for more, chips in (("", [1, 2]), ("-c 0", [0])):
        with background(f'taskset -c 2 sh -c "{script}"', start_new_session=True) as job:
            wait_for(Path("started").exists)
            Path("started").unlink()
            assert follow_with_stat(f"-p {job.pid} {more}",
                                    lambda: os.killpg(job.pid, signal.SIGKILL)) == chips


def test_a_cgroup_is_followed_from_before_its_first_process():
    with cgroup("job", cpus="2-4") as job:
        (job / "step").mkdir()

        def come_and_go():
            run(f"sh -c 'echo $$ >{job}/step/cgroup.procs; sleep 1'")

        assert follow_with_stat("--cgroup /job/step", come_and_go) == [1, 2]
    fails("numachip stat --cgroup job", 1, "there is no cgroup 'job'")


@contextlib.contextmanager
def moving_job(choice):
    """Yields a prefix and options that follow a job on chip 1, and what moves it to chip 2."""
    with cgroup("job", cpus="2-3") as group:
        enter = f"sh -c 'echo $$ >{group}/cgroup.procs; exec \"$@\"' -"
        with background(f"{enter} sleep 999") as job:
            wait_for(lambda: os.sched_getaffinity(job.pid) == {2, 3})
            prefix, options = {"pid": ("", f"-p {job.pid}"), "cgroup": ("", f"--cgroup {group}"),
                               "own": (enter, "-c own")}[choice]
            yield prefix, options, lambda: (group / "cpuset.cpus").write_text("4")


@pytest.mark.parametrize("choice", ["pid", "cgroup", "own"])
@pytest.mark.parametrize("through_daemon", [False, True])
def test_a_job_that_is_moved_is_counted_on_its_new_chip(choice, through_daemon):
    with contextlib.ExitStack() as stack:
        prefix, options, move = stack.enter_context(moving_job(choice))
        if through_daemon:
            server = stack.enter_context(daemon(f"numachip serve -l 0 -I 200 -e {MISS}"))
            options += f" --connect {server.ports[0]}"
        emu("step all 700000")
        if through_daemon:
            wait_until_read(server.ports[0])
        tool = stack.enter_context(background(
            f"{prefix} numachip stat --json -I 200 -e {MISS} {options} -o out",
            stderr=stack.enter_context(open("said", "w"))))
        wait_for(lambda: Path("out").exists() and Path("out").read_text())
        move()
        wait_for(lambda: "on chip 2, which is counted from" in Path("said").read_text(), 60)
        with true_counts(MISS) as true:
            emu("step all 900000")
        tool.terminate()
        assert tool.wait(120) == 0

    lines = json_lines(Path("out").read_text())
    summaries = {line["chip"]: line["summary"] for line in lines if "summary" in line}
    assert {chip: (each["counts"][MISS], each["causes"]) for chip, each in summaries.items()} == {
        1: (true[MISS][1], []), 2: (true[MISS][2], ["moved"]),
        "total": (true[MISS][1] + true[MISS][2], ["moved"])}
    # The total's rates are over the whole run, of which the new chip has seen only a part.
    assert summaries[2]["seconds"] < summaries[1]["seconds"] and summaries[2]["coverage"][MISS] < 1
    assert summaries["total"]["seconds"] > (summaries[1]["seconds"] + summaries[2]["seconds"]) / 2
    assert [line["chip"] for line in lines if line["causes"]] == [2, "total"]
    assert [chip["causes"] for chip in report("out")["series"][0]["chips"]] == \
        [[], ["moved"], ["moved"]]


@pytest.mark.parametrize("choice", ["pid", "cgroup"])
def test_top_adds_the_chip_too(choice):
    with moving_job(choice) as (_, options, move), top(f"-I 200 -e {MISS} {options}"):
        screen_has(r"^  1\. +0$")
        move()
        screen_has(r"^  1\. +0 +2\. +0$")
        screen_has("may now run on chip 2")


def test_contention_stops_if_its_own_chips_change():
    move = "sh -c 'taskset -pc 4 $PPID; sleep 1'"
    fails(f"taskset -c 0 numachip contention -c own -w 'sleep 99' -- {move}", 1,
          "runs cannot be compared")


def test_a_cgroup_that_is_removed_adds_no_chip():
    with contextlib.ExitStack() as stack:
        job = stack.enter_context(cgroup("job", cpus="2"))
        assert follow_with_stat(f"--cgroup {job}", stack.close) == [1]


def test_record_follows_what_comes_into_a_cgroup():
    with cgroup("job") as job, background(f"numachip record --cgroup {job}") as recorder:
        wait_for(Path("numachip.data").exists)
        run(f"sh -c 'echo $$ >{job}/cgroup.procs; exec taskset -c 2 touches 3'")
        assert recorder.wait(60) == 0
    [series] = report()["series"]
    assert series["command"] == str(job) and series["chips"][1]["cpu_seconds"] > 0.5


def test_top_ends_with_its_process():
    with background("taskset -c 2 sleep 99") as job:
        wait_for(lambda: os.sched_getaffinity(job.pid) == {2})
        with top(f"-I 200 -p {job.pid}"):
            screen_has(r"^  1[-.:=+*#@] +[\d.]+ MB/s$")
            job.kill()
            wait_for(Path("status").exists)


def test_own_chips_are_those_of_the_callers_cpus():
    lines = json_lines(run("taskset -c 1,4 numachip stat --json -c own -- true").stdout)
    assert [line["chip"] for line in lines] == [0, 2, "total"]


def test_a_duration_needs_no_command():
    assert json_lines(run("numachip stat --json --duration 0.5").stdout)[-1]["time"] >= 0.5


@pytest.mark.parametrize("runner", ["stat", "record", "analyze"])
def test_a_duration_ends_the_counting_and_not_the_command(runner):
    with logging_signals(f"{runner} --duration 0.3 -o out", stderr=subprocess.PIPE) as tool:
        assert any("waiting for 'signal_log'" in line for line in tool.stderr)
        assert finish(tool) == 0
    assert Path("signals").read_text() == ""
    assert RUNNERS[runner] in text_of(Path("out").read_bytes())


def test_the_daemon_is_named_as_a_rival_and_pinned_events_come_first():
    taken = "rem_sprb_invalidate"
    with daemon("numachip serve -l 0") as server:
        reason = f"such as numachip serve (process {server.pid}), hold counters; with --pinned"
        assert reason in run("numachip stat -M coherence -- sleep 1").stderr
        for runner in ("stat --json -M coherence", "record"):
            assert reason in run(f"numachip {runner} -- sleep 1").stderr

        with true_counts(taken) as true:
            result = run("numachip stat --json --pinned -M coherence --"
                         " sh -c 'sleep 1; numachip-emu step all 900000'")
        *chips, total = json_lines(result.stdout)
        assert [line["counts"][taken] for line in chips] == true[taken] and any(true[taken])
        assert (total["causes"], result.stderr) == ([], "")
        run("numachip record --pinned -- sleep 1")
        assert report()["series"][0]["chips"][-1]["causes"] == []


def test_what_cannot_be_pinned_is_refused():
    fails("numachip stat --pinned -M all -- true", 1, "must fit the 8 counters at once")
    fails("numachip stat --pinned -- numachip stat --pinned -M coherence -- true", 1,
          "other programs have pinned too many of chip")
    table = run("numachip stat -M all -- sleep 1").stderr
    assert re.search(r"These \d+ events do not fit a chip's 8 counters", table), table


def test_all_metrics_globs_and_no_counts():
    def names(options, key):
        return list(json.loads(run(f"numachip stat --json {options} -- true")
                               .stdout.splitlines()[0])[key])

    assert names("-M all", "metrics") == run("numachip list --names metrics").stdout.split()
    assert names("-e 'REM_HREQ_CTAG_[hm]*'", "counts") == [HIT, MISS]
    assert names("-e 'numachip/cave_*_probe/'", "counts") == ["cave_in_probe", "cave_out_probe"]
    Path("my.json").write_text('[{"MetricName": "all", "MetricExpr": "chip_cycles"}]')
    assert names("-M all --metric-file my.json", "metrics") == ["all"]
    fails("numachip stat -e 'x*' -- true", 1, "no event matches 'x*'")

    for form in ("", "--csv"):
        text = run(f"numachip stat --no-counts {form} --log-fd 1 -- true").stdout
        assert "remote_bandwidth" in text and MISS not in text


def test_contention_tells_of_its_progress():
    said = run("numachip contention -r 2 --warm-up 0 -w 'sleep 99' -- true").stderr
    assert re.search(r"round 1 of 2\n.*round 2 of 2; about \d+ s to go", said), said
