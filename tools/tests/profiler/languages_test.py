# SPDX-License-Identifier: GPL-2.0
"""Programs from toolchains that are too large for every run of the tests. On two chips."""

from pathlib import Path

import pytest

from guest import MISS, true_counts
from profiling import (PROGRAMS, commonest_stack, line_of, lines, place, placement,
                       record_placement)
from recordings import report
from support import run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

MPIRUN = "mpirun.mpich -bind-to user:0,1 -n 2"
SCRIPT = """
function sumCells(cells, from, to) {
  let sum = 0;
  for (let i = from; i < to; i += 8) sum += cells[i];
  return sum;
}
const moveTo = (cpu) => require("child_process").execSync(`taskset -apc ${cpu} ${process.pid}`);
const cells = new Float64Array(16 << 20).fill(1);
for (let i = 0; i < 20000; i++) sumCells(cells, 0, 256);
moveTo(1);
for (let i = 0; i < cells.length; i += 4096) sumCells(cells, i, i + 4096);
"""


@pytest.mark.parametrize("program, source, reader, toucher, main", [
    ("far-rust", "far.rs", "<far::Ledger as far::Balance>::balance", "far::open_accounts",
     "far::main"),
    ("far-go", "far.go", "main.(*ledger).balance", "main.(*ledger).open", "main.main")])
def test_names_are_whole_and_have_their_lines(program, source, reader, toucher, main):
    finding = record_placement(f"taskset -c 0 {PROGRAMS / program}")
    top = finding["functions"][0]["caller"] or finding["functions"][0]
    assert place(top)[:2] == (reader, source)
    assert abs(top["line"] - line_of(source, "reader")) <= 1
    assert place(finding["first_touch"][0]) == (toucher, source, line_of(source, "first touch"))
    assert main in commonest_stack(reader)


def test_node_names_what_it_compiles():
    Path("sum.js").write_text(SCRIPT)
    finding = record_placement("taskset -c 0 node --perf-basic-prof --no-turbo-inlining sum.js")
    assert "sumCells" in finding["functions"][0]["name"], finding


def test_an_mpi_job_is_one_recording():
    finding = record_placement(f"{MPIRUN} {PROGRAMS}/ranks")
    assert finding["ranks"] == "1" and finding["processes"][0]["rank"] == 1
    assert finding["functions"][0]["name"] == "sweep_part"
    assert finding["first_touch"][0]["function"] == "fill_part"
    assert {line.get("rank") for line in lines("process") if line["name"] == "ranks"} == {0, 1}


def test_traffic_through_mpi_is_no_fault_of_the_programs_data():
    with true_counts(MISS) as counts:
        run(f"numachip record -- {MPIRUN} {PROGRAMS}/ranks fixed")
    assert sum(counts[MISS]) > 300_000, "the barriers should be enough for a finding"
    assert report()["findings"] == [], run("numachip report").stdout
    assert "Communication: " in " ".join(report()["series"][0]["notes"])


def test_a_recorder_for_each_rank():
    run(f"{MPIRUN} numachip record --pattern rank%p.data -- {PROGRAMS}/ranks")
    paths = {next(line["rank"] for line in lines("process", path) if "rank" in line): path
             for path in Path().glob("rank*.data")}
    finding = placement(paths[1])
    assert finding["functions"][0]["name"] == "sweep_part"
    # The rank that filled the window is not this recorder's to look into.
    assert finding["first_touch"][0]["mapping"].startswith("/dev/shm/")
    [neighbour] = report(paths[0])["findings"]
    assert neighbour["kind"] == "neighbour"
    assert neighbour["processes"][0]["pid"] == finding["processes"][0]["pid"]
