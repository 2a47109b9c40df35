#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What numachip record costs a program and a machine. Fails if a requirement is missed."""

import json
import re
import sys

from recording import boot, missed, require

GUEST = "bash tools/tests/bench/recorder.sh"
PROGRAM = "build/bench/recorded"
NS_PER_INSTRUCTION = 2
INTERVAL_SECONDS = 0.1
LINES_PER_MIB = 16384
# The same clock and stacks. It has no budget for faults, so it gets our period in a long burst.
PERF = ("perf record -q -a -o /tmp/perf.data -m 1M -d -e cpu-clock/period=5030000,call-graph=dwarf,"
        "stack-size=16384/I -e minor-faults/period=32,call-graph=dwarf,stack-size=2048/")
RECORD = "numachip record -o /tmp/numachip.data"
# This period gives as many samples as ours, which are 2,300 a second over ten seconds.
PERF_IBS = "perf record -q -o /tmp/perf.data -e ibs_op/cnt_ctl=1/ -c 217392 -d -W"
# The CPUs run side by side, so each one's CPU time is its own instructions.
SIDE_BY_SIDE = "--traffic programs --miss-ns 0"


def measure(machine: str, *calls: str) -> dict[str, list[float]]:
    script = " && ".join(f"PERF='{PERF}' {GUEST} {call}" for call in calls)
    return {line.split()[0]: [float(word) for word in re.findall(r" ([\d.]+)", line)]
            for line in boot(machine, script).splitlines()}


def added_instructions(machine: str, program: str, *commands: str) -> list[float]:
    """
    The share that each command adds to the program in its braces. On one CPU in virtual time,
    the CPU time of a command and its children is instructions.
    """
    # The first use of each file takes it from the host.
    warming = "; ".join(command.format("true") for command in commands)
    timed = "; ".join(f"time sh -ec '{each.format(program)}'" for each in ("{}", *commands))
    output = boot(f"--chips 2 --append nohz=off {machine}",
                  f'taskset -c 0 bash -ec "{warming}; cat {PROGRAM} >/dev/null;'
                  f" TIMEFORMAT='CPU %3U %3S'; {timed}\" 2>&1 &&"
                  " numachip report --json /tmp/numachip.data")
    require(not json.loads(output.splitlines()[-1])["series"][0]["lost_samples"], "no sample lost")
    alone, *others = (float(user) + float(system)
                      for user, system in re.findall(r"^CPU (\S+) (\S+)", output, re.M))
    return [seconds / alone - 1 for seconds in others]


def measure_program() -> None:
    clock, perf, script = added_instructions(
        "", PROGRAM, f"{RECORD} -F 0 {{}}", f"{PERF} {{}}",
        f"{PERF} {{}}; perf script -i /tmp/perf.data >/dev/null")
    print(f"record -F 0: adds {clock:.1%} to the instructions of a ten-second program;"
          f" perf record -a adds {perf:.1%}, and {script:.1%} with perf script")
    require(clock < 0.02, "under 2% more instructions without samples of ops")


def measure_sampling() -> None:
    for what, program in ("computes", PROGRAM), ("reads", f"numactl -m 1 {PROGRAM} loads"):
        ours, perf, reported = added_instructions(
            SIDE_BY_SIDE, program, f"{RECORD} {{}}", f"{PERF_IBS} {{}}",
            f"{PERF_IBS} {{}}; perf report -q --stdio -i /tmp/perf.data >/dev/null")
        print(f"record: adds {ours:.1%} to a program that {what}; perf record -e ibs_op adds"
              f" {perf:.1%}, and {reported:.1%} with perf report")
        require(ours < 0.05, "under 5% more instructions")


def report_threads(cpus: int, found: dict[str, list[float]]) -> None:
    (alone, idle), ours, perfs = found["alone"], found["ours"], found["perf"]
    print(f"starting a thread, {cpus} CPUs: {alone:.0f} instructions; record adds"
          f" {ours[0] / alone - 1:.1%}, perf record -a {perfs[0] / alone - 1:.1%}")
    print(f"an idle CPU there: {idle:.0f} instructions a second; {ours[1]:.0f} under record,"
          f" {perfs[1]:.0f} under perf")
    require(ours[0] < 1.1 * alone, "under 10% more for a thread")


def report_cost(what: str, numbers: list[float]) -> tuple[float, float]:
    ns, start, end, own_kb, buffer_kb = numbers
    instructions = ns / NS_PER_INSTRUCTION / ((end - start) / INTERVAL_SECONDS)
    print(f"the recorder, {what}: {instructions:.0f} instructions an interval,"
          f" {own_kb / 1000:.1f} MB of its own and {buffer_kb / 1000:.1f} MB of buffers")
    return instructions, own_kb + buffer_kb


def measure_cpus() -> None:
    """With NUMA nodes, the machine's APIC ids allow 248 CPUs and not 250."""
    report_threads(4, measure(f"--chips 2 --cpus-per-chip 2 {SIDE_BY_SIDE}", "threads 2"))
    shape = f"--cpus-per-chip 8 --memory 4096 {SIDE_BY_SIDE}"
    small = measure(f"--chips 3 {shape}", "scale cost 1 25 64")
    large = measure(f"--chips 31 {shape}", "threads 8", "scale cost 10 25 64")
    report_threads(248, large)
    few = report_cost("24 CPUs, of which 1 busy", small["cost"])
    many = report_cost("248 CPUs, of which 10 busy", large["cost"])
    require(many[0] <= 10 * few[0] and many[1] <= 248 / 24 * few[1], "no faster growth than CPUs")


def measure_memory() -> None:
    found = measure("--chips 2 --memory 6144", "scale small 1 1 64", "scale large 1 1 4096")
    small, large = (report_cost(f"a program of {size}", found[name])
                    for name, size in (("small", "64 MiB"), ("large", "4 GiB")))
    # Either can be a quarter above the other, with how far the writer lags at the start.
    require(large[0] <= 1.5 * small[0] and large[1] <= 1.5 * small[1], "no growth with memory")


def measure_traffic() -> None:
    found = measure("--chips 4 --cpus-per-chip 2 --traffic programs", "own_traffic")
    streaming = 64 * LINES_PER_MIB / found["streaming"][0]
    for state, ours, alone in ("busy", "ours", "alone"), ("idle", "idle_ours", "idle"):
        short, long = (found[f"{ours}{n}"][0] - found[f"{alone}{n}"][0] for n in (1, 5))
        rate = (long - short) / (5 - 1)
        print(f"the recorder's own misses, on 4 {state} chips: {rate / 4:.0f} a second on each,"
              f" which is {rate / 4 / streaming:.2%} of one streaming thread's;"
              f" and {short - rate:.0f} in all to start and end")
        require(rate / 4 < 0.01 * streaming, "under 1% of a streaming program's misses")


def main() -> int:
    print("==> Measuring numachip record", file=sys.stderr)
    measure_program()
    measure_sampling()
    measure_cpus()
    measure_memory()
    measure_traffic()
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
