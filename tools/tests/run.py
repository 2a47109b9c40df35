#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run suites of tests, a few at a time, and add up their results."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from suites import LEAN_KERNEL, MACHINE, PYTEST, SUITES, Suite, Tier

TOP = Path(__file__).resolve().parents[2]
LOGS = TOP / "build/test-logs"
# A strict expected failure that passes is FAILED to pytest, and not XPASS.
PASSES = ("PASSED", "XPASS")
END = "#### ended with status"


@dataclass
class Outcome:
    passed: int = 0
    # Tests that are marked as known to fail, and did.
    expected_failures: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    seconds: float = 0
    log: str = ""


def ktap_results(output: str) -> tuple[list[tuple[str, str]], int]:
    """Each test's name and its verdict in pytest's words, and how many were planned."""
    results = re.findall(r"^(ok|not ok) \d+ (?:- )?(.*)", output, re.MULTILINE)
    plan = re.search(r"^1\.\.(\d+)", output, re.MULTILINE)
    return ([(name, "PASSED" if verdict == "ok" and "# SKIP" not in name else "FAILED")
             for verdict, name in results],
            int(plan[1]) if plan else 0)


def pytest_results(output: str) -> tuple[list[tuple[str, str]], int]:
    results = re.findall(r"^(\S+\.py::.*?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b.*%\]$",
                         output, re.MULTILINE)
    plan = re.search(r"collected (\d+) items?(?:.* (\d+) selected)?", output)
    return results, int(plan[2] or plan[1]) if plan else 0


def judge_program(program: str, output: str, status: int, outcome: Outcome) -> None:
    """A skip, a broken plan and a failure outside any test all count against it."""
    results, planned = (pytest_results if PYTEST in program else ktap_results)(output)
    bad = [name for name, verdict in results if verdict not in (*PASSES, "XFAIL")]

    outcome.passed += sum(verdict in PASSES for _, verdict in results)
    outcome.expected_failures += [name for name, verdict in results if verdict == "XFAIL"]
    outcome.failures += [name if PYTEST in program else f"{program}: {name}" for name in bad]
    if not results or planned != len(results):
        outcome.failures.append(f"{program}: did not run the tests that it planned")
    elif status and not bad:
        outcome.failures.append(f"{program}: exited with status {status}")


def compile_tests(suite: Suite) -> None:
    """The guest would take many times as long, and cannot keep the result."""
    for program in suite.programs:
        if PYTEST in program:
            subprocess.run(f"{program} --collect-only", shell=True, cwd=TOP, capture_output=True)


def run_suite(suite: Suite, log: Path, boot_options: str = "") -> Outcome:
    script = "".join(f"{program} 2>&1; echo \"{END} $?\"\n" for program in suite.programs)
    if suite.machine is None:
        command = ["timeout", str(suite.timeout), "bash", "-c", script]
    else:
        compile_tests(suite)
        options = shlex.split(f"--timeout {suite.timeout} {MACHINE} {suite.machine} {boot_options}"
                              f" {LEAN_KERNEL if PYTEST in script else ''}")
        command = ["tools/emulator/boot.py", *options, script]

    start = time.monotonic()
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    with log.open("a") as file:
        status = subprocess.call(command, cwd=TOP, stdin=subprocess.DEVNULL, stdout=file,
                                 stderr=file)

    outcome = Outcome(seconds=time.monotonic() - start, log=log.read_text(errors="replace"))
    parts = re.split(rf"{END} (\d+)\n", outcome.log)
    for program, output, code in zip(suite.programs, parts[::2], parts[1::2]):
        judge_program(program, output, int(code), outcome)
    if status or len(parts) // 2 != len(suite.programs):
        outcome.failures.append(f"the run itself failed, with status {status}")
    return outcome


def run_suites(suites: list[Suite], jobs: int) -> Iterator[tuple[str, Outcome]]:
    """
    Yields each suite's name and outcome as it ends. Those with no machine take turns beside the
    rest, and so use the cores that the browser's and Prometheus's waiting leaves idle.
    """
    with ThreadPoolExecutor(max(jobs, 1)) as machines, ThreadPoolExecutor(1) as host:
        running = {(machines if suite.machine or suite.boots_its_own else host)
                   .submit(run_suite, suite, LOGS / f"{suite.name}.log"): suite.name
                   for suite in suites}
        for future in as_completed(running):
            yield running[future], future.result()


def main() -> int:
    by_name = {suite.name: suite for suite in SUITES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(by_name))
    parser.add_argument("--rest", action="store_true",
                        help="with no SUITE, run those of make check-rest")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)),
                        help="how many machines may run at once (default: one for each core)")
    parser.add_argument("-v", "--verbose", action="store_true", help="show passing output too")
    options = parser.parse_args()
    if unknown := [name for name in options.suites if name not in by_name]:
        parser.error(f"no suite {unknown[0]!r}; there are {', '.join(by_name)}")
    tier = Tier.REST if options.rest else Tier.QUICK
    suites = [by_name[name] for name in options.suites] or [s for s in SUITES if s.tier == tier]

    passed, failures = 0, []
    print(f"Suites to run: {len(suites)}. Their output goes to {LOGS.relative_to(TOP)}/",
          flush=True)
    for name, outcome in run_suites(suites, options.jobs):
        if outcome.failures or options.verbose:
            print(outcome.log)
        print(f"{'FAIL' if outcome.failures else 'ok':4} {name:16} {outcome.passed:3} of"
              f" {outcome.passed + len(outcome.failures):3} in {outcome.seconds:.0f} s",
              flush=True)
        for test in outcome.expected_failures:
            print(f"     and one that fails as expected: {test}")
        passed += outcome.passed
        failures += [f"{name}: {failure}" for failure in outcome.failures]

    for failure in failures:
        print(f"failed: {failure}")
    print(f"{passed} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
