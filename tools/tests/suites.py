# SPDX-License-Identifier: GPL-2.0
"""Which test programs run where. Each is pytest, or prints KTAP."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Tier(Enum):
    """Which make target runs a suite."""

    QUICK = "check"
    REST = "check-rest"
    OWN = "a target of its own"


@dataclass(frozen=True)
class Suite:
    """Programs that share one boot of a machine, or run on the host if there is none."""

    name: str
    machine: str | None
    programs: list[str]
    tier: Tier = Tier.REST
    # The host's seconds after which it is taken to hang.
    timeout: int = 3000
    boots_its_own: bool = False


def selftests(names: str) -> list[str]:
    return [f"build/selftests/{name}_test" for name in names.split()]


def on_second_chip(programs: list[str]) -> list[str]:
    """Without the tests that would skip there."""
    def exclusions(program: str) -> str:
        source = Path(__file__).parents[2] / f"{program.removeprefix('build/')}.c"
        tests = re.findall(r"^TEST\w*\(\w+, (\w+).*\n((?:[^}\n].*\n|\n)*)",
                           source.read_text(), re.M)
        return "".join(f" -T {name}" for name, body in tests if "NO_FIRST_CHIP" in body)

    return [program + exclusions(program) for program in programs]


# These need CPUs that really run at once. The next would run in real time too, but have delays.
RACES = selftests("module stress")
BASICS = selftests("abi count context hotplug")
VIRTUAL_TIME = selftests("cost multiplex overflow interference scrub")
# The debug kernel has neither tracing nor suspend.
EXTRAS = selftests("tracepoint suspend")
PERF = "selftests/perf_test.sh"
HARDWARE = "selftests/hardware_test.sh"

CMOCKA = "env CMOCKA_MESSAGE_OUTPUT=TAP"
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 /usr/bin/python3 -m pytest -v"
ASAN = "build/asan"


def cmocka(names: str, build: str = ASAN) -> list[str]:
    return [f"{CMOCKA} {build}/tests/{name}_test" for name in names.split()]


def pytest(files: str, options: str = "", build: str = "build") -> str:
    paths = " ".join(f"tools/tests/{name}_test.py" for name in files.split())
    return f"env NUMACHIP_BUILD={build} {PYTEST} {options} {paths}"


def sanitized(files: str, options: str = "") -> str:
    return pytest(files, options, ASAN)


# What a suite's machine is unless it says otherwise. Following programs would slow down Python's
# start, so the tests that want it switch it on.
MACHINE = "--virtual-time --traffic profiles"
# The tools' tests start many processes. This spares each the zeroing of the kernel's memory, string
# instructions, which QEMU is slow at, and a clock that takes a system call to read.
LEAN_KERNEL = "--append 'init_on_alloc=0 clearcpuid=rep_good tsc=reliable'"
TWO_CHIPS = "--chips 2 --cpus-per-chip 1"
SIX_CHIPS = "--chips 6 --cpus-per-chip 1"
SECOND = "--model numachip2"
ISOLATED = "--chips 2 --cpus-per-chip 3 --append 'isolcpus=3 nohz_full=3'"


def on_kernel(kernel: str, shape: str, tier: Tier, *last: str) -> list[Suite]:
    machine = f"--kernel {kernel} {shape}"
    # The selftests switch the programs' traffic off by themselves.
    start = "numachip-emu set programs 1; " if "--traffic programs" in shape else ""
    return [
        Suite(kernel, machine, [PERF, *(start + test for test in BASICS), *EXTRAS, *last], tier),
        Suite(f"{kernel}-races", f"{machine} --real-time", [start + test for test in RACES], tier),
        Suite(f"{kernel}-virtual", f"--kernel {kernel} {TWO_CHIPS}", VIRTUAL_TIME, tier),
    ]


def second_on_kernel(kernel: str, tier: Tier) -> list[Suite]:
    machine = f"--kernel {kernel} {SECOND} --chips 3 --nodes-per-chip 0 --interleave"
    # These sleep for days, which takes hours under a kernel that keeps its tick while idle.
    days = " -T the_clock_wraps -T a_clock_that_sticks_is_told_and_restarted"
    own = selftests("numachip2")[0] + (days if kernel == "6.1-rt" else "")
    return [
        Suite(f"second-{kernel}", machine, [PERF, *on_second_chip(BASICS + EXTRAS)], tier),
        Suite(f"second-{kernel}-races", f"{machine} --real-time", on_second_chip(RACES), tier),
        Suite(f"second-{kernel}-virtual", f"--kernel {kernel} {SECOND} {TWO_CHIPS}",
              [*on_second_chip(selftests("cost")), own], tier),
    ]


def on_other_kernel(kernel: str) -> list[Suite]:
    """One of those that "make check-kernels" adds."""
    return [
        *on_kernel(kernel, "--chips 3", Tier.OWN),
        *second_on_kernel(kernel, Tier.OWN),
        Suite(f"{kernel}-isolation", f"--kernel {kernel} --chips 2 --cpus-per-chip 3"
              " --append isolcpus=3",
              ["build/selftests/isolation_test -t it_reads_only_while_its_chip_has_no_other_cpu"],
              tier=Tier.OWN),
    ]


def ibs(kernel: str, tier: Tier) -> Suite:
    """The second server's memory lies on both sides of the PCI hole."""
    return Suite(f"{kernel}-ibs", f"--kernel {kernel} --chips 3 --cpus-per-chip 1 --memory 3840"
                 " --no-ibs-on 2", [pytest("emulator/ibs", "-rP")], tier)


def diagnosis(suffix: str, rounds: int, tier: Tier, model: str = "") -> list[Suite]:
    def suite(name: str, machine: str, tests: str) -> Suite:
        program = pytest("examples/diagnosis", f"-rP -k '{tests}'")
        return Suite(f"diagnosis-{name}{suffix}", f"{machine} {model}",
                     [f"NUMACHIP_ROUNDS={rounds} {program}"], tier, timeout=3000 * rounds)

    return [suite("roomy", "--chips 4", "roomy"),
            *(suite(f"cramped{n}", f"--chips {n} --cpus-per-chip 1 --remote-cache-mb 8",
                    f"cramped and {n}_threads") for n in (8, 2))]


def measured(name: str, machine: str, tests: str, tier: Tier, rounds: int = 1) -> Suite:
    program = pytest("examples/measured examples/sampling", f"-rP -k '{tests}'")
    return Suite(name, f"--chips 4 {machine}", [f"NUMACHIP_ROUNDS={rounds} {program}"], tier,
                 timeout=3000 * rounds)


SIX_PROGRAMS = ("(alternating-2 or heap_structs-8 or histogram-8 or temporaries-2 or serial_pass-2"
                " or blind_particle_push-2)")

# Those that mostly wait come first, so that the host's suites use the idle core, and short ones
# last. The shapes differ so that a chip is never taken for a socket or a node, nor CPU order for
# chip order.
SUITES = [
    Suite("tools", "--chips 3 --nodes-per-chip 2",
          [*cmocka("library"),
           sanitized("numachip/stat numachip/doctor numachip/top numachip/serve compat/nc_perf"
                     " bindings/papi released/released")], Tier.QUICK),
    # Another CPU's long turn, between a count and its time, would be 1% of a short interval.
    Suite("totals", "--chips 3 --turn 2000",
          [*cmocka("meter"), sanitized("outputs numachip/estimates")], Tier.QUICK),
    *on_kernel("6.12", "--chips 3 --nodes-per-chip 0 --interleave", Tier.QUICK, HARDWARE),
    *second_on_kernel("6.12", Tier.QUICK),
    Suite("contention", "--chips 3 --cpus-per-chip 1", [sanitized("numachip/contention")],
          Tier.QUICK),
    Suite("isolation", ISOLATED, selftests("isolation migration"), Tier.QUICK),
    Suite("host", None,
          [*cmocka("catalog tally interval heap"),
           sanitized("numachip/command numachip/report numachip/reader numachip/http"
                     " numachip/counts numachip/processes numachip/accesses numachip/history"
                     " numachip/exports numachip/gate numachip/episodes numachip/second"
                     " numachip/marks bindings/papi released/released"),
           pytest("layout lib/interface packaging/install")], Tier.QUICK),
    Suite("model", None, cmocka("model chip2 scenario trace", "build"), Tier.QUICK),

    Suite("dashboard", None, [pytest("numachip/dashboard")], boots_its_own=True),
    Suite("alerts", None, [pytest("monitoring/prometheus")], boots_its_own=True),
    Suite("limits", None, [pytest("numachip/limits")]),
    Suite("statics", None, cmocka("statics")),
    Suite("fuzz", None, [pytest("fuzz")]),
    Suite("page", None, [pytest("numachip/page numachip/pictures")]),
    *diagnosis("", 1, Tier.REST),
    measured("measured", "", f"test_blame and {SIX_PROGRAMS} or sampling_test and not silent",
             Tier.REST),
    measured("inferred", "--no-ibs", f"without_ibs and {SIX_PROGRAMS}", Tier.REST),
    measured("silent", "--no-ibs-on 2", "silent", Tier.REST),
    Suite("jobs", "--chips 3",
          [sanitized("numachip/jobs numachip/connect bindings/markers", "-k 'not python'")]),
    Suite("second-tools", f"{SECOND} --chips 3",
          [pytest("numachip/second numachip/marks numachip/vmstat")]),
    Suite("names", TWO_CHIPS, [pytest("profiler/names")]),
    Suite("owners", SIX_CHIPS, [pytest("profiler/owners")]),
    Suite("turns", "--chips 8", [pytest("emulator/turns", "-rP")]),
    Suite("record", "--chips 3", [sanitized("numachip/record numachip/marks numachip/vmstat")]),
    Suite("boot", None, ["tools/tests/emulator/boot_test.sh"], boots_its_own=True),
    Suite("programs", TWO_CHIPS, [pytest("emulator/stall examples/programs examples/live",
                                         "-k 'not healthy_hour'")]),
    ibs("6.12", Tier.REST),
    ibs("6.1", Tier.REST),
    Suite("capacity", "--chips 2 --remote-cache-mb 8", [pytest("examples/capacity")]),
    Suite("large", "--chips 1", [pytest("numachip/large")]),
    Suite("doctor", "--chips 2",
          [sanitized("numachip/serve numachip/hardware", "-k 'old_protocol or hardware_test'")]),
    # Python cannot load a library that has the sanitizers.
    Suite("installed", "--chips 3",
          [pytest("bindings/markers perf/agreement monitoring/administration",
                  "-k 'python or not markers_test'")]),
    Suite("demo", None, ["tools/tests/emulator/demo_test.sh"], boots_its_own=True),
    *on_kernel("6.1", "--chips 3 --nodes-per-chip 2 --traffic programs", Tier.REST),

    Suite("debug", "--real-time --kernel debug --chips 2 --append kunit.enable=1",
          [*BASICS, *RACES, "selftests/kunit_test.sh"], Tier.OWN),
    Suite("debug-second", f"--real-time --kernel debug --chips 2 {SECOND}",
          on_second_chip(BASICS + RACES), Tier.OWN),
    Suite("debug-second-faults", "--real-time --kernel debug --chips 1 --cpus-per-chip 1"
          f" {SECOND} --append 'kmemleak=on rcupdate.rcu_expedited=1'",
          selftests("probe_fault"), Tier.OWN),
    Suite("debug-second-virtual", f"--kernel debug {SECOND} {TWO_CHIPS}",
          on_second_chip(selftests("cost numachip2")), Tier.OWN),
    Suite("debug-faults", "--real-time --kernel debug --chips 1 --cpus-per-chip 1"
          " --append 'kmemleak=on rcupdate.rcu_expedited=1'",
          selftests("probe_fault"), Tier.OWN),
    Suite("debug-virtual", f"--kernel debug {TWO_CHIPS}", VIRTUAL_TIME, Tier.OWN),
    *diagnosis("-5", 5, Tier.OWN),
    *diagnosis("-second", 1, Tier.OWN, SECOND),
    measured("measured-second", SECOND, "test_blame", Tier.OWN),
    Suite("demo-second", None, ["tools/tests/emulator/demo_test.sh numachip2"], Tier.OWN,
          boots_its_own=True),
    *second_on_kernel("6.1", Tier.OWN),
    *(measured(f"measured{n}-5", "", f"test_blame and {n}_threads", Tier.OWN, 5) for n in (8, 2)),
    measured("costs", "", "cost_and_advice", Tier.OWN),
    measured("inferred-all", "--no-ibs", "without_ibs", Tier.OWN),
    Suite("owners-5", SIX_CHIPS, ["NUMACHIP_ROUNDS=5 " + pytest("profiler/owners", "-k three")],
          Tier.OWN),
    Suite("languages", TWO_CHIPS, [pytest("profiler/languages")], Tier.OWN),
    Suite("diff", TWO_CHIPS, [pytest("examples/diagnosis", "-k diff")], Tier.OWN),
    Suite("gate", "--chips 4", [pytest("examples/gated")], Tier.OWN),
    Suite("healthy-hour", TWO_CHIPS, [pytest("examples/live", "-k healthy_hour")], Tier.OWN),
    # So many nodes take the memory past the PCI hole.
    Suite("high-memory", "--chips 48 --cpus-per-chip 1 --traffic programs",
          ["tools/tests/emulator/high_memory_test.sh"], Tier.OWN),
    Suite("tools-108", "--chips 108 --cpus-per-chip 1 --nodes-per-chip 0",
          [pytest("numachip/serve numachip/top", "-k 'old_protocol or fits_every_chip'")],
          Tier.OWN, timeout=3600),
    *on_other_kernel("5.10"),
    *on_other_kernel("6.1-rt"),
    # The kernels that we build ourselves have no huge pages and no NUMA balancing.
    *(Suite(f"{kernel}-names", f"--kernel {kernel} {TWO_CHIPS}", [pytest("profiler/names")],
            Tier.OWN) for kernel in ("5.10", "6.1-rt")),
    *on_other_kernel("numaconnect"),
    *on_other_kernel("newest"),
    Suite("numaconnect-boot", "--real-time --kernel numaconnect --traffic programs",
          ["tools/tests/emulator/numaconnect_test.sh"], Tier.OWN),
    Suite("numaconnect-second-boot", f"--real-time --kernel numaconnect {SECOND}",
          ["tools/tests/emulator/numaconnect2_test.sh"], Tier.OWN),
    ibs("numaconnect", Tier.OWN),
    Suite("slurm", "--chips 3 --real-time", [pytest("monitoring/slurm")], Tier.OWN),
    Suite("packages", None, ["tools/tests/packaging/packages_test.sh"], Tier.OWN, timeout=3600),
    Suite("patches", None, ["tools/tests/packaging/patches_test.sh"], Tier.OWN, timeout=3600),
    Suite("soak", "--real-time --kernel 6.12 --chips 2",
          ["env NUMACHIP_OPERATIONS=1000000 build/selftests/stress_test"],
          tier=Tier.OWN, timeout=7200),
    Suite("soak-second", f"--real-time --kernel 6.12 --chips 2 {SECOND}",
          ["env NUMACHIP_OPERATIONS=1000000 build/selftests/stress_test"],
          tier=Tier.OWN, timeout=7200),
]
