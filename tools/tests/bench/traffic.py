#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What it costs the emulator to follow programs. Fails if a requirement is missed."""

import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
ROUNDS = 3

# The arguments of sweep. The last is the worst case, which no limit is set for.
STREAMS = {
    "summing local memory": "sum 32 0 0 20",
    "summing remote memory": "sum 32 1 0 20",
    "nothing but loads": "words 32 0 0 20",
}
LIMITS = {"boot": 1.2, "summing local memory": 4.0, "summing remote memory": 4.0}


def boot(traffic: str, *arguments: str) -> str:
    return subprocess.check_output(
        [TOP / "tools/emulator/boot.py", "--real-time", "--traffic", traffic, *arguments], cwd=TOP,
        text=True)


def measure_turns() -> None:
    """The host's time between the lines that the guest prints."""
    commands = [f"false_sharing {how} --threads {threads}"
                for how in ("--fixed --work 500", "--work 100") for threads in (2, 8)]
    script = "set -e; false_sharing --fixed; " + "; ".join(commands)
    for turn in (400, 60_000):
        with subprocess.Popen([TOP / "tools/emulator/boot.py", "--chips", "8", "--cpus-per-chip",
                               "1", "--turn", str(turn), script],
                              cwd=TOP, stdout=subprocess.PIPE) as guest:
            ends = [time.monotonic() for _ in guest.stdout or ()]
        if guest.returncode:
            sys.exit(guest.returncode)
        for command, start, end in zip(commands, ends, ends[1:]):
            print(f"{command}: {end - start:.1f} s of the host's, in turns of {turn}")


def main() -> int:
    print("==> Measuring --traffic programs against profiles", file=sys.stderr)
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    script = "set -e; " + "; ".join(f"build/tests/sweep {how}" for how in STREAMS.values())

    # The two alternate, and the least time counts, since the host only ever adds to it.
    for traffic in ("profiles", "programs") * ROUNDS:
        start = time.monotonic()
        boot(traffic, "true")
        seconds["boot", traffic].append(time.monotonic() - start)
        for name, line in zip(STREAMS, boot(traffic, "--miss-ns", "0", script).split()):
            seconds[name, traffic].append(float(line))

    missed = False
    for name in ("boot", *STREAMS):
        profiles, programs = min(seconds[name, "profiles"]), min(seconds[name, "programs"])
        print(f"{name}: {programs:.2f} s under programs, {profiles:.2f} s under profiles;"
              f" ratio {programs / profiles:.2f}")
        if name in LIMITS and programs / profiles > LIMITS[name]:
            print(f"MISSED: a ratio of at most {LIMITS[name]}")
            missed = True
    measure_turns()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
