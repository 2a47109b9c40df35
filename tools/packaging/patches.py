#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""patches.py KSRC DIR: write the series for the kernel tree KSRC into DIR.

It is made from this repository's files. KSRC is only read. The author is git's
user, who has to add the sign-off.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "tools/perf"))
import patch as perf  # noqa: E402

DRIVER = "drivers/perf/numachip"
SELFTESTS = "tools/testing/selftests/drivers/perf/numachip"
SECTION = "NUMASCALE NUMACHIP PMU DRIVER"
APIC = "arch/x86/kernel/apic/apic_numachip.c"
CORE = "kernel/events/core.c"
METRICS = "tools/perf/util/metricgroup.c"
SECOND_DRIVERS_PART = {
    "Kconfig": r"(?s)config NUMACHIP2_PMU\n.*?(?=config NUMACHIP_PMU_KUNIT)",
    "Makefile": r"(?s)obj-\$\(CONFIG_NUMACHIP2_PMU\).*?(?=obj-\$\(CONFIG_NUMACHIP_PMU_KUNIT)",
}
CHANGED_FILES = [
    APIC, CORE, METRICS,
    "MAINTAINERS", "drivers/perf/Kconfig", "drivers/perf/Makefile",
    "Documentation/admin-guide/perf/index.rst", "tools/testing/selftests/Makefile",
    "tools/perf/pmu-events/jevents.py",
]


def output(*command: str | Path, cwd: Path = TOP, text: str | None = None) -> str:
    result = subprocess.run(command, cwd=cwd, input=text, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} {command[1]} failed\n{result.stdout}")
    return result.stdout


class Series:
    """A repository with only those of the kernel's files that the series changes."""

    def __init__(self, kernel: Path, tree: Path) -> None:
        self.kernel, self.tree = kernel, tree
        self.maintained: list[str] = []
        self.cancels_mux_timers = False
        for name in CHANGED_FILES:
            if not (kernel / name).is_file():
                sys.exit(f"{kernel} is not a kernel's source tree: it has no {name}")
            self.write(name, (kernel / name).read_text())
        if (kernel / DRIVER).exists():
            sys.exit(f"{kernel} has the driver already")
        output("git", "init", "-q", cwd=tree)
        self.commit("base")

    def write(self, name: str, text: str) -> None:
        (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
        (self.tree / name).write_text(text)

    def copy(self, pattern: str, destination: str | None = None) -> None:
        for source in TOP.glob(pattern):
            target = self.tree / (destination or source.parent.relative_to(TOP))
            target.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)

    def insert(self, name: str, pattern: str, text: str) -> None:
        """Put `text` where `pattern` first matches."""
        old = (self.tree / name).read_text()
        place = re.search(pattern, old, re.MULTILINE)
        if not place:
            sys.exit(f"{name} has changed too much: nothing matches {pattern}")
        self.write(name, old[:place.start()] + text + old[place.start():])

    def maintain(self, *paths: str) -> None:
        self.maintained += paths
        self.write("MAINTAINERS", (self.kernel / "MAINTAINERS").read_text())
        titles = re.findall(r"^(N[^\t\n]+)\n[A-Z]:\t", (self.tree / "MAINTAINERS").read_text(),
                            re.MULTILINE)
        following = next(title for title in titles if title.upper() > SECTION)
        author = output("git", "var", "GIT_AUTHOR_IDENT").rpartition(">")[0] + ">"
        files = "".join(f"F:\t{path}\n" for path in sorted(self.maintained))
        self.insert("MAINTAINERS", f"^{re.escape(following)}$",
                    f"{SECTION}\nM:\t{author}\nL:\tlinux-perf-users@vger.kernel.org\n"
                    f"S:\tMaintained\n{files}\n")

    def commit(self, message: str) -> None:
        output("git", "add", "-Af", cwd=self.tree)
        output("git", "commit", "-q", "--no-gpg-sign", "--no-verify", "-F-", cwd=self.tree,
               text=message)


def leave_out(what: str, name: str) -> None:
    print(f"Left out {what}: it does not fit this tree's {name}", file=sys.stderr)


def fix_apic(series: Series) -> None:
    message, _, diff = (TOP / "tools/packaging/linux/apic-numachip.patch").read_text().partition(
        "\n---\n")
    if subprocess.run(["git", "apply", "-q"], cwd=series.tree, input=diff, text=True).returncode:
        leave_out("the fix for booting", APIC)
    else:
        series.commit(message)


def cancel_mux_timers(series: Series) -> None:
    core = (series.tree / CORE).read_text()
    freeing = re.search(r"^static void perf_pmu_free\(.*\n(?:[^}\n].*\n|\n)*?"
                        r"(?=\t\t\tif \(cpc->epc\.embedded\))", core, re.MULTILINE)
    if not freeing:
        leave_out("cancelling the core's timers", CORE)
        return
    series.cancels_mux_timers = True
    if "hrtimer_cancel" in freeing[0]:
        return

    series.write(CORE, core[:freeing.end()] + "\t\t\thrtimer_cancel(&cpc->hrtimer);\n"
                 + core[freeing.end():])
    series.commit("""perf/core: Cancel a PMU's multiplexing timers before freeing them

A multiplexing timer stays queued for up to an interval after the last
event has gone, and a write to perf_event_mux_interval_ms starts one on
every CPU. If the PMU is unregistered meanwhile, they are freed while
queued, and the timer code crashes.

Cancel them once the PMU's device is gone, when nothing can start them.
""")


def publish_pmus_last(series: Series) -> None:
    core = (series.tree / CORE).read_text()
    publishing = re.search(r"^\tif \(pmu_bus_running && !pmu->dev\) \{\n(?:\t\t.*\n)+\t\}\n\n"
                           r"(?=\tpmu->cpu_pmu_context = )", core, re.MULTILINE)
    if not publishing:
        leave_out("adding a PMU's device last", CORE)
        return

    series.write(CORE, core.replace(publishing[0], ""))
    series.insert(CORE, r"^\t/\*\n\t \* Now that the PMU is complete",
                  publishing[0].replace("(pmu);\n", "(pmu);\n\n"))
    series.commit("""perf/core: Show a PMU in sysfs only once it has its contexts

perf_pmu_register() adds the device before it allocates cpu_pmu_context.
A write to perf_event_mux_interval_ms in between follows a null pointer.

Add the device after the PMU is set up.
""")


def copy_driver(series: Series, has_second: bool) -> None:
    """Its files, with only the branches that this kernel takes."""
    flags = output("make", "-s", "-f", f"{DRIVER}/features.mk", "-f-", f"srctree={series.kernel}",
                   text="all:;@echo $(numachip-features)").split()
    abi = (series.kernel / "include/uapi/linux/perf_event.h").read_text()
    for name, defined in (("PERF_ATTR_SIZE_VER8", "config3" in abi),
                          ("PERF_ATTR_SIZE_VER9", "config4" in abi),
                          ("HAVE_MUX_TIMER_CANCEL", series.cancels_mux_timers)):
        flags.append(f"-{'D' if defined else 'U'}{name}")

    for name, second in SECOND_DRIVERS_PART.items():
        text = (TOP / DRIVER / name).read_text()
        series.write(f"{DRIVER}/{name}", text if has_second else re.sub(second, "", text))
    for source in sorted((TOP / DRIVER).glob("*.[ch]")):
        if source.name.startswith("numachip2") and not has_second:
            continue
        text = output("unifdef", "-x2", *flags, source)
        if source.name == "compat.h":
            # A tree that needs nothing of it gets no such file.
            if not re.search(r"^static|^#define \w+\t", text, re.MULTILINE):
                continue
            series.insert(f"{DRIVER}/Makefile", r"\Z",
                          "\nccflags-y += -include $(srctree)/$(obj)/compat.h\n")
            text = re.sub(r"(?s)/\*\n.*?\*/", "/* What this kernel lacks. */", text, count=1)
        series.write(f"{DRIVER}/{source.name}", text)


def add_driver(series: Series) -> None:
    copy_driver(series, False)
    series.copy("include/linux/numachip_events.h")
    series.insert("drivers/perf/Kconfig", r"^endmenu\s*\Z", f'source "{DRIVER}/Kconfig"\n\n')
    series.insert("drivers/perf/Makefile", r"\Z", "obj-$(CONFIG_NUMACHIP_PMU) += numachip/\n")
    series.maintain(f"{DRIVER}/", "include/linux/numachip_events.h")
    series.commit("""drivers/perf: Add a driver for the Numascale NumaChip

A NumaConnect-1 system joins many servers into one cache-coherent machine
through a NumaChip in each. A chip has eight 40-bit counters of its remote
cache, its coherence traffic and its link to the CPUs.

Offer all chips as one uncore PMU, in which an event's CPU picks its chip.
Register accesses are slow and show in the counts, so equal events share
a counter, and a read soon after the last takes one access.

This was written from public sources, and has run only on an emulated chip.
""")


def add_second_driver(series: Series) -> None:
    copy_driver(series, True)
    series.copy("include/linux/numachip2_events.h")
    series.insert("drivers/perf/Makefile", r"\Z", "obj-$(CONFIG_NUMACHIP2_PMU) += numachip/\n")
    series.maintain("include/linux/numachip2_events.h")
    series.commit("""drivers/perf: Add a driver for the Numascale NumaChip2

The chip of the later NumaConnect systems has 120 48-bit counters, each
with one meaning, which all run at once. Offer them as a second PMU, with
the first driver's readers, hotplug, timer and sysfs.

The counters are never stopped for a read, as that would lose counts for
every user. A reset by another tool shows as a clock that has gone back.

This was written from public sources, and has run only on an emulated chip.
""")


def add_documentation(series: Series) -> None:
    series.copy("Documentation/admin-guide/perf/*")
    series.copy("Documentation/ABI/testing/*")
    series.insert("Documentation/admin-guide/perf/index.rst", r"\Z", "   numachip\n")
    series.maintain("Documentation/ABI/testing/sysfs-bus-event_source-devices-numachip",
                    "Documentation/admin-guide/perf/numachip.rst")
    series.commit("""Documentation: perf: Describe the NumaChip PMU

Say how to name events and chips, and describe the limits and sysfs.
""")


def add_selftests(series: Series) -> None:
    for pattern in ("*.[ch]", "ktap.sh", "perf_test.sh"):
        series.copy(f"selftests/{pattern}", SELFTESTS)
    series.copy("selftests/test_modules/*", f"{SELFTESTS}/test_modules")
    series.copy("tools/emulator/guest/emu.c", f"{SELFTESTS}/guest")
    series.copy("tools/emulator/include/*.h", f"{SELFTESTS}/include")
    series.write(f"{SELFTESTS}/Makefile", (TOP / "tools/packaging/kselftest.mk").read_text())
    series.write(f"{SELFTESTS}/config", "CONFIG_NUMACHIP_PMU=m\nCONFIG_NUMACHIP2_PMU=m\n")
    series.write(f"{SELFTESTS}/.gitignore", "# SPDX-License-Identifier: GPL-2.0\n*_test\n")
    series.insert("tools/testing/selftests/Makefile", r"^TARGETS \+= drivers/platform/",
                  "TARGETS += drivers/perf/numachip\n")
    series.maintain(f"{SELFTESTS}/")
    series.commit("""selftests: Test the NumaChip PMU

abi_test and perf_test.sh run on any NumaConnect machine. The others
compare counts with those of an emulated chip, and skip without one.
""")


def add_perf(series: Series) -> None:
    # A perf with this function looks at system PMUs' metrics already.
    if "int metricgroup__for_each_metric(" not in (series.tree / METRICS).read_text():
        output("git", "apply", cwd=series.tree, text=perf.metrics_fix())
        series.commit("""perf metricgroup: Allow system metrics on CPUs with no table

"perf stat -M" gives up if the CPU has no table of metrics, as Opterons do
not, although a system PMU may have metrics of its own. Look at those too.
""")
    output("git", "apply", cwd=series.tree, text=perf.tables())
    series.maintain("tools/perf/pmu-events/arch/x86/numachip/")
    series.commit("""perf vendor events: Add the NumaChip's events and metrics

They are matched by the PMU's identifier, numachip1 or numachip2.
""")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    kernel, destination = (Path(argument).resolve() for argument in sys.argv[1:])
    name, email = re.split(" <|>", output("git", "var", "GIT_AUTHOR_IDENT"))[:2]
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": email})

    with tempfile.TemporaryDirectory() as tree:
        series = Series(kernel, Path(tree))
        for step in (fix_apic, cancel_mux_timers, publish_pmus_last, add_driver,
                     add_second_driver, add_documentation, add_selftests, add_perf):
            step(series)
        for old in destination.glob("*.patch"):
            old.unlink()
        base = output("git", "rev-list", "--max-parents=0", "HEAD", cwd=series.tree).strip()
        print(output("git", "format-patch", "--no-signoff", "-o", destination, base,
                     cwd=series.tree), end="")


if __name__ == "__main__":
    main()
