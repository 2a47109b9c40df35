#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Boot an emulated NumaConnect machine and run a command, or a shell, in it.

The guest sees the host's files, and what it writes to them is thrown away. The
exit status is the command's, or 125 if the machine failed: a kernel warning, an
access that real hardware might not survive, a crash or a time-out.
"""

import argparse
import dataclasses
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import acpi
from machine import CACHE, MODELS, TOP, Machine

MACHINE_FAILED = 125
CAVEATS = {
    "programs": "Your programs drive the chips, through a model that no hardware has confirmed.",
    "profiles": "The traffic is synthetic: the counts describe no real program.",
}
TIMES = {
    "virtual": "an instruction takes 2 ns, and idle time is skipped (default for a command)",
    "paced": "the same, but idle time is real (default for a shell and with --forward)",
    "real": "CPUs run on the host's cores, at its speed (always the default for --traffic"
    " profiles)",
}
KERNEL_WARNING = re.compile(
    r"WARNING:|BUG:|Oops|UBSAN:|ODEBUG:|Call Trace:|Kernel panic|INFO: (task|rcu|trying)"
    r"|rcu: INFO|kmemleak: \d+ new|NMI received for unknown reason"
)


def default_time(machine: Machine, command: str | None) -> str:
    """In real time, a line bounces only between CPUs that the host happens to run together."""
    if machine.traffic == "profiles":
        return "real"
    return "paced" if command is None or machine.forward else "virtual"


def chip_list(text: str) -> list[int]:
    return [int(chip) for chip in text.split(",")]


def parse_arguments() -> tuple[argparse.Namespace, Machine]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("command", nargs="?", help="a shell command (default: an interactive shell)")
    add("--kernel", default="6.12",
        help="5.10, 6.1, 6.1-rt, 6.12 (default), debug, numaconnect, newest, or a directory")
    add("--model", choices=MODELS, default="numachip1", help="of the chips (default: numachip1)")
    add("--chips", type=int, default=4, help="default: 4")
    add("--cpus-per-chip", type=int, default=2, help="default: 2")
    add("--nodes-per-chip", type=int, default=1, help="default: 1; 0 is one socket and no NUMA")
    add("--interleave", action="store_true", help="deal CPUs out in turn, last chip first")
    add("--clock-hz", type=int, default=200_000_000, help="default: 200 MHz")
    add("--traffic", choices=("programs", "profiles"),
        help="what drives the chips: the guest's own loads and stores, through a model that no"
        " hardware has confirmed, or made-up rates (default: programs, if there are NUMA nodes)")
    add("--miss-ns", type=int, default=1000, metavar="NS",
        help="how long a CPU waits for another server (default: 1000; 0 turns stalls off)")
    add("--hit-ns", type=int, default=300, metavar="NS",
        help="how long it waits for its remote cache (default: 300, and at most --miss-ns)")
    add("--memory", type=int, metavar="MIB", help="of all servers together (default: 2048)")
    add("--remote-cache-mb", type=int, metavar="MIB",
        help="each chip's cache (default: an eighth of a server's memory)")
    add("--no-ibs", dest="ibs", action="store_false",
        help="CPUs without Instruction-Based Sampling")
    add("--no-ibs-on", type=chip_list, default=[], metavar="CHIP[,CHIP...]",
        help="these chips' CPUs accept an IBS event, but give no samples")
    add("--firmware", choices=acpi.FIRMWARE, help="which ACPI tables (default: the model's)")
    for time, text in TIMES.items():
        add(f"--{time}-time", dest="time", action="store_const", const=time, help=text)
    add("--turn", type=int, metavar="INSTRUCTIONS",
        help="how long busy CPUs run in turn, unless time is real (default: 400, and only while"
        " programs drive the chips)")
    add("--module", type=Path, help="the driver (default: the one built for the kernel)")
    add("--no-load", action="store_true", help="do not load the driver")
    add("--root", type=Path, default=Path("/"), help="the guest's root (default: the host's)")
    add("--systemd", action="store_true", help="boot the root's systemd before the command")
    add("--forward", type=int, action="append", default=[], metavar="PORT",
        help="pass this port of the host's loopback on to the guest")
    add("--append", action="append", default=[], metavar="PARAMETERS",
        help="more kernel parameters; may be given several times")
    add("--timeout", type=float, metavar="SECONDS", help="give up after this long")
    options = parser.parse_args()
    model = MODELS[options.model]
    options.firmware = options.firmware or model.firmware
    options.traffic = options.traffic or ("programs" if options.nodes_per_chip else "profiles")

    kernel = Path(options.kernel) if "/" in options.kernel else CACHE / "kernels" / options.kernel
    fields = {name: getattr(options, name) for name in Machine.__dataclass_fields__}
    machine = Machine(**{**fields, "kernel": kernel.absolute()})
    if not machine.time:
        machine = dataclasses.replace(machine, time=default_time(machine, options.command))
    options.module = options.module or TOP / "build/modules" / kernel.name / model.module

    needed = [CACHE / "qemu/qemu", kernel / "initramfs"]
    for path in needed + ([] if options.no_load else [options.module]):
        if not path.exists():
            parser.error(f"{path} is missing; run 'make machine KERNEL={options.kernel}'")
    if problem := machine.problem():
        parser.error(problem)
    if options.command is None and not sys.stdin.isatty():
        parser.error("a shell needs a terminal; give a command to run")
    return options, machine


def write_settings(options: argparse.Namespace, machine: Machine, exchange: Path) -> None:
    columns, rows = shutil.get_terminal_size()
    shell = (
        f"stty rows {rows} cols {columns}; echo '{CAVEATS[machine.traffic]}'; echo 'See"
        " numachip-emu --help. Leave with exit.'; PS1='numaconnect:\\W# ' exec bash --norc"
    )
    settings = {
        "command": shell if options.command is None else options.command,
        "interactive": "yes" if options.command is None else "",
        "load_module": "" if options.no_load else "yes",
        "follow_programs": "yes" if machine.traffic == "programs" else "",
        "systemd": "yes" if options.systemd else "",
        "network": machine.kernel / "root" if machine.forward else "",
        "export NUMACHIP_MODULE": options.module.absolute(),
        "export NUMACHIP_WORKDIR": Path.cwd() if machine.root == Path("/") else "/",
        "export NUMACHIP_VIRTUAL_TIME": "yes" if machine.time == "virtual" else "",
        "export NUMACHIP_CACHE": CACHE,
        "export NUMACHIP_EMULATED_MODEL": machine.model,
        "export TERM": os.environ.get("TERM", "dumb"),
        "export PATH": f"{TOP}/build/bin:{TOP}/build/examples:/usr/sbin:/usr/bin:/sbin:/bin",
    }
    lines = (f"{name}={shlex.quote(str(value))}\n" for name, value in settings.items())
    (exchange / "settings").write_text("".join(lines))
    shutil.copy(TOP / "tools/emulator/guest/init", exchange)


def run_qemu(command: list[str], interactive: bool, timeout: float | None, log: Path) -> int:
    """Returns QEMU's exit status, or minus the signal that killed it."""
    pumps: list[subprocess.Popen[bytes]] = []
    ports: list[int] = []
    if interactive:
        command += ["-chardev", "stdio,id=tty,signal=off", "-device", "virtconsole,chardev=tty"]
    else:
        # QEMU opens its outputs by name, which works for a pipe but not for a socket.
        for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
            source, sink = os.pipe()
            pumps.append(subprocess.Popen(["cat"], stdin=source, stdout=stream))
            os.close(source)
            ports.append(sink)
            command += ["-chardev", f"file,id={name},path=/dev/fd/{sink}"]
            command += ["-device", f"virtserialport,chardev={name},name={name}"]

    try:
        with log.open("w") as errors:
            return subprocess.call(command, stdin=None if interactive else subprocess.DEVNULL,
                                   stderr=errors, pass_fds=ports, timeout=timeout)
    finally:
        for sink in ports:
            os.close(sink)
        for pump in pumps:
            pump.wait()


def describe_death(status: int) -> str:
    if status > 0:
        return f"QEMU exited with status {status}"
    names = {int(number): number.name for number in signal.Signals}
    name = names.get(-status, f"signal {-status}")
    return f"QEMU was killed by {name} ({signal.strsignal(-status)})"


def read_log(path: Path) -> list[str]:
    return path.read_text(errors="replace").splitlines() if path.exists() else []


def machine_faults(exchange: Path) -> list[str]:
    """What went wrong with the machine itself, as lines to show."""
    kernel_log = read_log(exchange / "kernel.log")
    qemu_log = read_log(exchange / "qemu.log")

    faults = [line for line in qemu_log if "numachip violation" in line][:20]
    for number, line in enumerate(kernel_log):
        if KERNEL_WARNING.search(line):
            return faults + ["the kernel warned:"] + kernel_log[max(number - 5, 0):number + 120]
    if not (exchange / "status").exists():
        faults += ["the machine stopped before the command ended"] + qemu_log + kernel_log[-30:]
    return faults


def main() -> int:
    options, machine = parse_arguments()
    # QEMU ends on SIGINT even where we were started with that ignored, which is no failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)

    with tempfile.TemporaryDirectory(prefix="numachip-") as directory:
        exchange = Path(directory)
        write_settings(options, machine, exchange)
        faults = []
        try:
            status = run_qemu(machine.command_line(exchange), options.command is None,
                              options.timeout, exchange / "qemu.log")
            if status:
                faults.append(describe_death(status))
        except subprocess.TimeoutExpired:
            faults.append(f"timed out after {options.timeout:g} s")
        except KeyboardInterrupt:
            return 128 + signal.SIGINT

        faults += machine_faults(exchange)
        for line in faults:
            print(f"machine: {line}", file=sys.stderr)
        return MACHINE_FAILED if faults else int((exchange / "status").read_text())


if __name__ == "__main__":
    sys.exit(main())
