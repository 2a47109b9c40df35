# SPDX-License-Identifier: GPL-2.0
"""What has been released keeps working. The other files here are from the releases."""

import gzip
import re
from pathlib import Path

import pytest

from guest import emu
from recordings import kinds, report
from serving import daemon, scrape
from support import BUILD, TOP, json_lines, run, wait_for

HERE = Path(__file__).parent
COUNTING = "-e --events -M --metrics -c --chips --metric-file"
FLAGS = {
    "numachip list": "--metric-file --names",
    "numachip stat": f"{COUNTING} -I --interval -r --repeat -o --output --csv --json",
    "numachip top": f"{COUNTING} -I --interval",
    "numachip contention": "-w --with -r --repeat -c --chips --warm-up --json",
    "numachip serve": f"{COUNTING} -l --listen --vendor --replay -I --interval --max-clients"
                      " --user",
    "numachip doctor": "--hardware",
    "nc_stat_d": "-I --interval --max-clients --user",
}
SWITCHES = ("--names", "--csv", "--json", "--hardware")
FAMILIES = ("chip_info", "interference_total", "events_total", "coverage_ratio",
            "remote_cache_hit_ratio")


def test_symbols_keep_their_versions():
    now = {f"{library} {line.split()[-1]}" for library in ("libnumachip", "libnumachip_user")
           for line in run(f"nm -D --defined-only {BUILD}/lib/{library}.so.1").stdout.splitlines()}
    assert set((HERE / "symbols.txt").read_text().splitlines()) - now == set()


def test_prototypes_agree():
    # The compiler refuses two declarations that differ.
    Path("both.c").write_text(f"""
        #include "{HERE}/include/numachip.h"
        #undef NUMACHIP_H
        #include "{TOP}/tools/lib/include/numachip.h"
    """)
    run("cc -Werror -fsyntax-only both.c")


@pytest.mark.parametrize("command", FLAGS)
def test_flags_are_taken(command):
    for flag in FLAGS[command].split():
        value = "" if flag in SWITCHES else "100"
        assert "Usage:" in run(f"{command} {flag} {value} --help").stdout


def test_a_metric_file_opens_and_the_built_in_metrics_stay():
    names = run(f"numachip list --metric-file {HERE}/metrics.json --names metrics groups").stdout
    released = (HERE / "metric-names.txt").read_text().split()
    assert {*released, "misses_per_kiloclock", "busy", "mine"} <= set(names.split())


def test_a_recording_of_the_second_release_opens_whole():
    text = (HERE / "record-v1.jsonl").read_text()
    Path("numachip.data").write_bytes(gzip.compress(text.encode()))
    lines, result = json_lines(text), report()
    assert result["problem"] is None and kinds(result) == ["placement"]
    assert result["findings"][0]["first_touch"][0]["file"].endswith("first_touch.c")
    for chip, row in enumerate(result["series"][0]["chips"][:-1]):
        counts = [line["chips"][chip][3:] for line in lines if line["record"] == "interval"]
        assert row["counts"] == dict(zip(lines[0]["events"], map(sum, zip(*counts))))


def test_so_do_two_runs_of_its_stat():
    path = HERE / "stat-v1-second.jsonl"
    [series] = report(path)["series"]
    assert len(series["runs"]) == 2
    for row, line in zip(series["chips"], json_lines(path.read_text())[-4:], strict=True):
        assert row["counts"] == pytest.approx(line["summary"]["counts"])
        assert row["metrics"] == pytest.approx(line["summary"]["metrics"], rel=1e-4)


def fields(value):
    if not isinstance(value, dict):
        return {()}
    return {(key, *rest) for key, inner in value.items() for rest in fields(inner)}


@pytest.mark.guest
def test_output_keeps_its_fields():
    emu("run")
    released = json_lines((HERE / "stat-v1.jsonl").read_text())
    now = json_lines(run("numachip stat --json -I 500 -- sleep 1").stdout)
    assert fields(released[0]) <= fields(now[0]) and fields(released[-1]) <= fields(now[-1])
    assert now[0]["version"] == 1
    assert run("numachip stat --csv -- true").stdout.startswith(
        "run,time,seconds,chip,name,value,coverage,mean,peak,spread\n")
    with daemon("numachip serve -l 0 -I 100") as server:
        wait_for(lambda: {f"numachip_{family}" for family in FAMILIES}
                 <= {name.split("{")[0] for name in scrape(server.ports[0])})


@pytest.mark.guest
def test_the_example_runs_as_built_on_the_released_header():
    emu("run")
    output = run("example").stdout
    assert re.fullmatch(r"set-up: [\d.]+ s, hit ratio 0\.\d+\nsolve: .* 0\.\d+\n", output), output
