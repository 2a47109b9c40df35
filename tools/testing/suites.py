# SPDX-License-Identifier: GPL-2.0
"""Which test programs run where. Each prints KTAP."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    """Programs that share one boot of a machine, or run on the host if there is none."""

    name: str
    machine: str | None
    programs: list[str]
    # Whether "make check" runs it.
    routine: bool = True
    timeout: int = 1500


def selftests(names: str) -> list[str]:
    return [f"build/selftests/{name}_test" for name in names.split()]


REAL_TIME = selftests("abi count context hotplug module stress")
VIRTUAL_TIME = selftests("cost multiplex overflow interference")
# The debug kernel has no tracing.
TRACING = selftests("tracepoint")
PERF = "selftests/perf_test.sh"
HARDWARE = "selftests/hardware_test.sh"

CMOCKA = "env CMOCKA_MESSAGE_OUTPUT=TAP"


def tool_tests(build: str) -> list[str]:
    return [f"{CMOCKA} {build}/tests/library_test", f"tools/tests/guest_test.py {build}"]


TWO_CHIPS = "--virtual-time --chips 2 --cpus-per-chip 1"

# The slowest come first. The shapes differ so that a chip is never taken for a
# socket or a node, nor CPU order for chip order.
SUITES = [
    Suite("debug", "--kernel debug --chips 2 --append kunit.enable=1",
          [*REAL_TIME, "selftests/kunit_test.sh"]),
    Suite("debug-faults", "--kernel debug --chips 1 --cpus-per-chip 1"
          " --append 'kmemleak=on rcupdate.rcu_expedited=1'",
          selftests("probe_fault")),
    Suite("tools-asan", "--chips 3", tool_tests("build/asan")),
    Suite("tools", "--chips 3 --nodes-per-chip 2", tool_tests("build")),
    Suite("browser", None, ["tools/tests/browser_test.py"]),
    Suite("vendor-2", "--chips 2 --cpus-per-chip 1",
          ["tools/tests/guest_test.py build the_old_protocol_is_exact"]),
    # Without ticks, virtual time leaps while the guest waits for the host's files.
    Suite("contention", "--virtual-time --chips 3 --cpus-per-chip 1 --append nohz=off",
          ["tools/tests/contention_test.py"]),
    Suite("doctor", "--chips 2", ["tools/tests/hardware_test.py"]),
    Suite("debug-virtual", f"--kernel debug {TWO_CHIPS}", VIRTUAL_TIME),
    Suite("6.12", "--kernel 6.12 --chips 3 --nodes-per-chip 0 --interleave",
          [PERF, *REAL_TIME, *TRACING, HARDWARE]),
    Suite("6.1", "--kernel 6.1 --chips 3 --nodes-per-chip 2",
          [PERF, *REAL_TIME, *TRACING]),
    Suite("6.12-virtual", f"--kernel 6.12 {TWO_CHIPS}", VIRTUAL_TIME),
    Suite("6.1-virtual", "--kernel 6.1 --virtual-time --chips 1 --cpus-per-chip 1", VIRTUAL_TIME),
    Suite("boot", None, ["tools/emulator/tests/boot_test.sh"]),
    Suite("model", None, [f"{CMOCKA} build/tests/model_test"]),
    Suite("host", None, [f"{CMOCKA} build/tests/catalog_test",
                         f"{CMOCKA} build/asan/tests/catalog_test", "tools/tests/host_test.sh"]),
    Suite("tools-108", "--chips 108 --cpus-per-chip 1 --nodes-per-chip 0 --virtual-time",
          ["tools/tests/guest_test.py build the_old_protocol_is_exact top_fits_every_chip"],
          routine=False, timeout=3600),
    Suite("packages", None, ["tools/packaging/packages_test.sh"], routine=False, timeout=3600),
    Suite("patches", None, ["tools/packaging/patches_test.sh"], routine=False, timeout=3600),
    Suite("soak", "--kernel 6.12 --chips 2 --virtual-time",
          ["env NUMACHIP_OPERATIONS=1000000 build/selftests/stress_test"],
          routine=False, timeout=7200),
]
