# SPDX-License-Identifier: GPL-2.0
"""What numachip record puts in its file, on three chips of two CPUs."""

import json
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from guest import MISS, chip_offline, emu, scrubbing, setting, true_counts
from profiling import lines
from recordings import EVENTS, LOST, report
from support import TOP, background, fails, near, run, wait_for

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("stopped_chips")]

MIB = 1 << 20
# One sampled page stands for this much of a program of this size.
STRIDE = 64 << 10
SOURCE = TOP / "tools/tests/numachip/touches.cpp"


@pytest.fixture(autouse=True)
def no_spinning(monkeypatch):
    """OpenMP's second thread would spin for as long as the first does."""
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def amounts(key, label):
    sites, sums = lines("site"), Counter()
    for interval in lines("interval"):
        for chip, site, amount, *_ in interval.get(key, []):
            sums[label(chip, sites[site])] += amount
    return sums


def record_touches(cpu, node, program="touches"):
    """The program stays for a second, as its pages are looked for only now and then."""
    assert run(f"taskset -c {cpu} numachip record -- numactl -m {node} {program} 1").stderr == ""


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
    for marker, mib in {"by_libc": 2, "by_the_kernel": 2, "in_huge_pages": 32,
                        "in_parallel": 2, "mesh::Grid<double>::load": 1}.items():
        name = marker + " (OpenMP region)" * (marker == "in_parallel")
        assert (name, numbers[marker]) in found, found
        assert abs(found[name, numbers[marker]] - mib * MIB) <= 2 * STRIDE, found


def test_pages_and_time_are_where_they_were():
    record_touches(cpu=2, node=2)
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
@pytest.mark.parametrize("how, copied", [("fork", 3 * 4), ("shmem", 0)])
def test_a_page_counts_once_however_many_processes_map_it(how, copied):
    with background(f"numachip record -- taskset -c 4 sharers {how}",
                    stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        started = next_page_count()
        recorder.terminate()
        recorder.wait(60)
    os.remove("numachip.data")
    with background(f"taskset -c 4 sharers {how}", stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        with background(f"numachip record -p {program.pid}"):
            attached = next_page_count()
    # Code, stacks and heaps take under half a MiB, and each of four stacks can be two strides off.
    for count in started, attached:
        assert count == pytest.approx([0, copied * MIB, 32 * MIB], abs=MIB / 2 + 8 * STRIDE)


def test_workers_on_shared_memory_do_not_add_to_its_size():
    with background("numachip record -- taskset -c 4 sharers shmem",
                    stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        next_page_count()
        recorder.terminate()
        recorder.wait(60)
    assert amounts("touches", by_function)["child"] < MIB
    assert 31 * MIB < report()["series"][0]["chips"][2]["page_bytes"] < 33 * MIB


def test_a_running_program_is_counted_at_once_though_it_keeps_forking():
    """There are no first touches to tell of its pages."""
    with background("sh -c 'while :; do (:); done'") as program:
        for _ in range(5):
            run(f"numachip record -p {program.pid} -- sleep 0.3")
            assert sum(lines("interval")[0].get("pages", [])) > 0


def test_stripped_code_has_its_object_and_offset():
    [start] = [int(line.split()[0], 16) for line in
               run(f"nm -C {TOP}/build/tests/touches").stdout.splitlines() if " by_libc" in line]
    run(f"strip -o bare {TOP}/build/tests/touches")
    record_touches(cpu=0, node=0, program="./bare")
    near(amounts("touches", by_function)[f"bare+{start:#x}"], 2 * MIB, 2 * STRIDE / (2 * MIB))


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
    """The recorder stands still for 3 s of samples, of which its buffer holds a tenth."""
    fails("numachip record -- taskset -c 0 sh -c 'kill -STOP $PPID; touches 3;"
          " kill -CONT $PPID; touches 1'", 0, "dropped")
    near(report()["series"][0]["lost_samples"], 2.7 * 200, 0.15)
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
    assert [(line["status"], line["interrupted"]) for line in lines("end")] == [(0, True)]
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
