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
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from suites import SUITES, Suite

TOP = Path(__file__).resolve().parents[2]
LOGS = TOP / "build/test-logs"
END = "#### ended with status"


@dataclass
class Outcome:
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    seconds: float = 0
    log: str = ""


def judge_program(program: str, output: str, status: int, outcome: Outcome) -> None:
    """A skip, a broken plan and a failure outside any test all count against it."""
    results = re.findall(r"^(ok|not ok) \d+ (?:- )?(.*)", output, re.MULTILINE)
    bad = [name for verdict, name in results if verdict != "ok" or "# SKIP" in name]
    plan = re.search(r"^1\.\.(\d+)", output, re.MULTILINE)

    outcome.passed += len(results) - len(bad)
    outcome.failures += [f"{program}: {name}" for name in bad]
    if not results or not plan or int(plan[1]) != len(results):
        outcome.failures.append(f"{program}: did not run the tests that it planned")
    elif status and not bad:
        outcome.failures.append(f"{program}: exited with status {status}")


def run_suite(suite: Suite, log: Path, boot_options: str = "") -> Outcome:
    script = "".join(f"{program} 2>&1; echo \"{END} $?\"\n" for program in suite.programs)
    if suite.machine is None:
        command = ["timeout", str(suite.timeout), "bash", "-c", script]
    else:
        options = shlex.split(f"--timeout {suite.timeout} {suite.machine} {boot_options}")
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


def main() -> int:
    by_name = {suite.name: suite for suite in SUITES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(by_name))
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("-v", "--verbose", action="store_true", help="show passing output too")
    options = parser.parse_args()
    if unknown := [name for name in options.suites if name not in by_name]:
        parser.error(f"no suite {unknown[0]!r}; there are {', '.join(by_name)}")
    suites = [by_name[name] for name in options.suites] or [s for s in SUITES if s.routine]

    passed, failures = 0, []
    print(f"Suites to run: {len(suites)}. Their output goes to {LOGS.relative_to(TOP)}/",
          flush=True)
    with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
        running = {pool.submit(run_suite, s, LOGS / f"{s.name}.log"): s for s in suites}
        for future in as_completed(running):
            name, outcome = running[future].name, future.result()
            if outcome.failures or options.verbose:
                print(outcome.log)
            print(f"{'FAIL' if outcome.failures else 'ok':4} {name:16} {outcome.passed:3} of"
                  f" {outcome.passed + len(outcome.failures):3} in {outcome.seconds:.0f} s",
                  flush=True)
            passed += outcome.passed
            failures += [f"{name}: {failure}" for failure in outcome.failures]

    for failure in failures:
        print(f"failed: {failure}")
    print(f"{passed} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
