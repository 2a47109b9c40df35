#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Print a patch that teaches perf the NumaChip's events and metrics.

Apply it with "patch -p1" at the top of a Linux 6.12 tree.
"""

import json
import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include/linux"
DESTINATION = "tools/perf/pmu-events/arch/x86/numachip/sys"


def events_json(table: str, pmu: str, identifier: str) -> str:
    """A row of the table has a byte of config for each of its numbers."""
    rows = re.findall(r'^NUMACHIP2?_EVENT\((\w+), ([\w, ]+),\s*"(.*)"\)',
                      (INCLUDE / table).read_text(), re.MULTILINE)
    events = [
        {
            "EventName": name,
            # EventCode would become event=, a term that the first PMU does not have.
            "ConfigCode": hex(sum(int(number, 16) << 8 * place
                                  for place, number in enumerate(numbers.split(",")))),
            "BriefDescription": description,
            "Unit": pmu,
            "Compat": identifier,
        }
        for name, numbers, description in rows
    ]
    return json.dumps(events, indent=4) + "\n"


def new_file(path: str, text: str) -> str:
    lines = text.splitlines(keepends=True)
    header = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}" for line in lines)


def metrics_fix() -> str:
    """Lets -M work on CPUs that have no table of their own, as Opterons do not."""
    return (HERE / "system-metrics.diff").read_text()


def tables() -> str:
    files = {
        "numachip.json": events_json("numachip_events.h", "numachip", "numachip1"),
        "numachip2.json": events_json("numachip2_events.h", "numachip2", "numachip2"),
        **{name: (HERE.parent / "lib" / name).read_text()
           for name in ("metrics.json", "metrics2.json")},
    }
    return (HERE / "unit.diff").read_text() + "".join(
        new_file(f"{DESTINATION}/{name}", text) for name, text in files.items())


if __name__ == "__main__":
    print(metrics_fix() + tables(), end="")
