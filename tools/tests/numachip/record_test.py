# SPDX-License-Identifier: GPL-2.0
"""What numachip record puts in its file, on three chips of two CPUs."""

import functools
import json
import os
import signal
import subprocess
import zlib
from collections import Counter
from pathlib import Path

import pytest

from guest import MISS, chip_offline, emu, scrubbing, setting, true_counts
from recordings import EVENTS, LOST, report
from support import TOP, background, fails, json_lines, near, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]

MIB = 1 << 20
SOURCE = TOP / "tools/tests/numachip/touches.cpp"


def lines(kind, path="numachip.data"):
    """The whole lines so far, even of a file that is still being written."""
    data = Path(path).read_bytes() if Path(path).exists() else b""
    text = zlib.decompressobj(31).decompress(data).decode().rpartition("\n")[0]
    return [line for line in json_lines(text) if line["record"] == kind]


def amounts(key, label):
    sites, sums = lines("site"), Counter()
    for interval in lines("interval"):
        for chip, site, amount, *_ in interval.get(key, []):
            sums[label(chip, sites[site])] += amount
    return sums


def recording_on(cpu):
    """The recorder comes first on the program's own CPU, so that it loses no sample."""
    return f"taskset -c {cpu} chrt -f 1 numachip record -- chrt -o 0"


@functools.cache
def fetch_libraries():
    """While the recorder waits for a file from the host, the program would run ahead."""
    run("numachip record -o /dev/null -- chrt -o 0 numactl -m 0 touches")


def record_touches(cpu, node, program="touches"):
    fetch_libraries()
    assert run(f"{recording_on(cpu)} numactl -m {node} {program}").stderr == ""


def by_function(chip, site):
    return site["function"]


def test_the_intervals_add_up_to_the_true_counts():
    emu("profile all contended")
    with true_counts(*EVENTS) as true:
        run("numachip record -I 20 -- sh -c 'for i in 1 2; do numachip-emu step all 900000; done'")
    [header], [baseline] = lines("run"), lines("baseline")
    assert header["events"] == EVENTS and header["command"][:2] == ["sh", "-c"]
    assert [chip["cpus"] for chip in header["chips"]] == ["0-1", "2-3", "4-5"]
    assert min(true[MISS]) > 0
    for chip in range(3):
        assert baseline["chips"][chip][1:] == [0, 100] + [0] * 8
        assert [sum(line["chips"][chip][3 + i] for line in lines("interval"))
                for i in range(8)] == [true[event][chip] for event in EVENTS]


def test_it_leaves_the_scrub_timer_alone():
    with scrubbing(2, "tags"):
        run("numachip record -- true")
    assert lines("run")[0]["events"] == EVENTS[:7]
    assert lines("interval")[0]["chips"][0][1:3] == [0, 100]


def test_first_touches_are_charged_to_the_programs_own_lines():
    record_touches(cpu=0, node=0)
    found = amounts("touches", lambda chip, site: (site["function"], site.get("line")))
    numbers = {text.partition(" // ")[2]: number
               for number, text in enumerate(SOURCE.read_text().splitlines(), 1)}
    for marker, mib in {"by_libc": 2, "by_the_kernel": 2, "in_huge_pages": 32, "in_a_child": 2,
                        "in_parallel": 2, "mesh::Grid<double>::load": 1}.items():
        name = marker + " (OpenMP region)" * (marker == "in_parallel")
        assert (name, numbers[marker]) in found, found
        near(found[name, numbers[marker]], mib * MIB, 0.02)


def test_pages_and_time_are_where_they_were():
    record_touches(cpu=2, node=2, program="touches 3")
    # The child's two may be gone before they can be looked for.
    assert amounts("touches", lambda chip, site: chip)[2] > 38 * MIB
    time = amounts("samples", lambda chip, site: (chip, site["function"]))
    assert time.most_common(1)[0][0] == (1, "spin")
    chips = report()["series"][0]["chips"]
    assert 39 * MIB < chips[2]["page_bytes"] < 45 * MIB and chips[1]["page_bytes"] < 4 * MIB


def next_page_count():
    """The interval that is under way may have counted too early."""
    later = len(lines("interval")) + 1
    return wait_for(lambda: [line["pages"] for line in lines("interval")[later:]
                             if "pages" in line])[0]


@pytest.fixture
def no_numa_balancing():
    with setting("/proc/sys/kernel/numa_balancing", "0"):
        yield


@pytest.mark.usefixtures("no_numa_balancing")
@pytest.mark.parametrize("how, copied", [("fork", 3 * 4), ("shmem", 0), ("vm", 0)])
def test_a_page_counts_once_however_many_processes_map_it(how, copied):
    fetch_libraries()
    with background(f"{recording_on(4)} sharers {how}", stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        started = next_page_count()
        recorder.terminate()
        recorder.wait(60)
    os.remove("numachip.data")
    with background(f"taskset -c 4 sharers {how}", stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        with background(f"numachip record -p {program.pid}"):
            attached = next_page_count()
    # Code, stacks and heaps take under half a MiB.
    for count in started, attached:
        assert [round(size / MIB) for size in count] == [0, copied, 32], count


@pytest.mark.parametrize("is_attached", [False, True])
def test_only_the_first_to_touch_a_shared_page_is_charged(is_attached):
    if is_attached:
        with background("revisits", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
            program.stdout.readline()
            with background(f"numachip record -p {program.pid}") as recorder:
                wait_for(lambda: lines("interval"))
                program.stdin.close()
                assert program.wait(60) == 0 and recorder.wait(60) == 0
    else:
        run("numachip record -- revisits", input="")
    found = amounts("touches", by_function)
    expected_kib = {"first_half": 512, "in_a_child": 0, "at_another_address": 512,
                    "private_in_its_place": 256, "shared_in_its_place": 256,
                    "what_is_left_of_it": 0, "mapped_there_again": 0, "moved_to_its_place": 512,
                    "in_a_segment": 256, "in_the_segment_again": 0, "in_a_private_copy": 256,
                    "only_read": 0, "by_two_threads": 256}
    # A step may also be the first to touch its own code.
    assert {step: found[step] // 1024 for step, kib in expected_kib.items()
            if abs(found[step] // 1024 - kib) > 8} == {}


def test_files_that_are_no_longer_mapped_are_not_remembered_for_ever():
    fetch_libraries()
    assert run(f"{recording_on(0)} revisits many", input="").stderr == ""
    found = amounts("touches", by_function)
    assert [found[f"after_{files}_files"] // 1024 for files in (16000, 17000)] == pytest.approx(
        [0, 512], abs=8)


def test_workers_on_shared_memory_do_not_add_to_its_size():
    # The first round fetches the files, while the program runs ahead.
    for _ in range(2):
        with background(f"{recording_on(4)} sharers shmem", stdout=subprocess.PIPE) as recorder:
            recorder.stdout.readline()
            recorder.terminate()
            recorder.wait(60)
    assert amounts("touches", by_function)["child"] < MIB
    assert 31 * MIB < report()["series"][0]["chips"][2]["page_bytes"] < 33 * MIB


def test_orphans_with_one_address_space_count_once():
    fetch_libraries()
    with background(f"{recording_on(4)} sh -c 'sharers orphans; echo ended; sleep 600'",
                    stdout=subprocess.PIPE, start_new_session=True) as recorder:
        try:
            assert [recorder.stdout.readline() for _ in range(2)] == ["shared\n", "ended\n"]
            assert round(sum(next_page_count()) / MIB) in (32, 33)
        finally:
            os.killpg(recorder.pid, signal.SIGKILL)


def test_a_running_program_is_counted_at_once_though_it_keeps_forking():
    """There are no first touches to tell of its pages."""
    with background("sh -c 'while :; do (:); done'") as program:
        for _ in range(5):
            run(f"numachip record -p {program.pid} -- sleep 0.3")
            assert sum(lines("interval")[0].get("pages", [])) > 0


def counts_less_touches():
    """At each count, while the program outruns the recorder. Lost touches would spoil that."""
    run("taskset -c 0 numachip record -I 200 -- nice -n -10 dd if=/dev/zero of=/dev/null"
        " bs=400M count=1")
    intervals = lines("interval")
    touched = [sum(size for _, _, size in line.get("touches", [])) for line in intervals]
    counts = {i: sum(line["pages"]) - sum(touched[:i + 1]) for i, line in enumerate(intervals)
              if "pages" in line}
    # While there are huge pages to come, it has not begun to free them.
    growing = [counts[i] for i in counts if sum(touched[i + 1:]) > 2 * MIB]
    if not growing or any("lost" in line for line in intervals):
        return None
    return min(growing), max(counts.values())


def test_a_count_has_the_pages_whose_touches_have_been_told():
    """
    A report adds later touches to it. One huge page may be on its way, and the libraries and the
    programs before the exec have touches too.
    """
    for _ in range(6):
        least, most = wait_for(counts_less_touches)
        assert least > -3 * MIB and most < 3 * MIB


def test_stripped_code_has_its_object_and_offset():
    [start] = [int(line.split()[0], 16) for line in
               run(f"nm -C {TOP}/build/tests/touches").stdout.splitlines() if " by_libc" in line]
    run(f"strip -o bare {TOP}/build/tests/touches")
    record_touches(cpu=0, node=0, program="./bare")
    near(amounts("touches", by_function)[f"bare+{start:#x}"], 2 * MIB, 0.02)


def test_it_follows_a_running_process():
    with background("touches 600", stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        text = run(f"numachip analyze -o numachip.data -p {program.pid} -- sleep 1").stderr
        assert program.poll() is None
        with background(f"numachip record -o second -p {program.pid}") as recorder:
            wait_for(lambda: lines("interval", "second"))
            program.kill()
            assert recorder.wait(60) == 0
    assert "earlier first touches are unknown" in " ".join(text.split())
    assert amounts("samples", by_function).most_common(1)[0][0] == "spin"
    assert not lines("baseline") and "by_libc" not in amounts("touches", by_function)
    assert sum(chip["page_bytes"] for chip in report()["series"][0]["chips"][:3]) > 39 * MIB
    fails(f"numachip record -p {program.pid}", 1, "there is no process")


def test_a_killed_recorder_leaves_what_it_had():
    with background("numachip record -- sleep 600", start_new_session=True) as recorder:
        wait_for(lambda: len(lines("interval")) >= 5)
        os.killpg(recorder.pid, signal.SIGKILL)
    assert "cut off" in report()["problem"] and report()["series"][0]["seconds"] > 0.4


def test_dropped_samples_are_counted_and_shown():
    """The recorder stands still while far more pages are touched than its buffers can tell of."""
    with setting("/sys/kernel/mm/transparent_hugepage/enabled", "never"):
        fails("numachip record -- taskset -c 0 sh -c 'kill -STOP $PPID; dd if=/dev/zero"
              " of=/dev/null bs=16M count=1; kill -CONT $PPID; sleep 1; touches'",
              0, "dropped")
    assert report()["series"][0]["lost_samples"] > 2000
    assert "The kernel dropped" in run("numachip report").stdout


def test_a_lost_chip_is_marked():
    with background("numachip record -- sleep 600", stderr=subprocess.PIPE) as recorder:
        wait_for(lambda: lines("interval"))
        with chip_offline(1):
            wait_for(lambda: lines("interval")[-1]["chips"][1][1] & LOST)
        wait_for(lambda: lines("interval")[-1]["chips"][1][1] == 0)
        recorder.terminate()
        assert recorder.wait(60) == 128 + signal.SIGTERM
    assert [row["causes"] for row in report()["series"][0]["chips"]] == [[], ["lost"], [], ["lost"]]


def test_runs_statuses_and_the_old_file():
    run("numachip record -r 3 -- true")
    assert [line["run"] for line in lines("run")] == [1, 2, 3]
    kept = Path("numachip.data").read_bytes()
    fails("numachip record -- no-such-program", 127, "no-such-program")
    assert Path("numachip.data").read_bytes() == kept
    os.symlink("numachip.data", "link")
    fails("numachip record -o link -r 3 -- sh -c 'exit 7'", 7, "run 1 ended with status 7")
    fails("numachip record -o link -- no-such-program", 127, "no-such-program")
    assert sorted(os.listdir()) == ["link", "numachip.data", "numachip.data.old"]
    assert Path("numachip.data.old").read_bytes() == kept
    assert [line["status"] for line in lines("end")] == [7]
    fails("numachip record -o /dev/full -- true", 1, "No space left")


def test_a_signal_before_the_command_keeps_it_from_starting():
    def be_interrupted():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        os.kill(os.getpid(), signal.SIGINT)

    run("numachip record -- touch started", 128 + signal.SIGINT, preexec_fn=be_interrupted)
    assert os.listdir() == []


def test_a_run_that_ends_well_after_a_signal_is_not_whole():
    run("""numachip record -r 2 -- sh -c 'trap "exit 0" TERM; kill $PPID; while :; do :; done'""")
    assert lines("end") == [{"record": "end", "status": 0, "interrupted": True}]
    assert "stops before the end" in report()["series"][0]["notes"][0]


def test_analyze_leaves_no_file_and_keeps_its_json_clean():
    result = run("numachip analyze --json -- sh -c 'echo hello; exit 3'", 3)
    assert json.loads(result.stdout)["findings"] == [] and "hello" in result.stderr
    assert os.listdir() == []


@pytest.mark.parametrize("options", ["", "-I 20", "-r 2", "-I 20 -r 2", "-c 1 -e chip_cycles"])
def test_report_shows_the_tables_of_any_stat_file(options):
    emu("profile all streaming")
    Path("own.json").write_text('[{"MetricName": "own", "MetricExpr": "7 + 0 * chip_cycles"}]')
    with true_counts(MISS) as true:
        run(f"numachip stat --json -o counts --metric-file own.json -M own,remote_bandwidth"
            f" {options} -- sh -c 'sleep 0.1; numachip-emu step all 900000'")
    [series] = report("counts")["series"]
    assert len(series["runs"]) == 1 + ("-r" in options)
    for row in series["chips"][:-1]:
        assert row["counts"][MISS] * len(series["runs"]) == true[MISS][row["chip"]]
        assert row["metrics"]["own"] == 7
