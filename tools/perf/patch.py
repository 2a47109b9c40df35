#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Print a patch that teaches perf the NumaChip's events and metrics.

Apply it with "patch -p1" at the top of a Linux 6.12 tree.
"""

import json
import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLE = HERE.parents[1] / "include/linux/numachip_events.h"
DESTINATION = "tools/perf/pmu-events/arch/x86/numachip/sys"


def events_json() -> str:
    rows = re.findall(r'^NUMACHIP_EVENT\((\w+), (\w+), (\w+), (\w+),\s*"(.*)"\)',
                      TABLE.read_text(), re.MULTILINE)
    events = [
        {
            "EventName": name,
            # EventCode would become event=, a term that the PMU does not have.
            "ConfigCode": hex(int(select, 16) | int(mask, 16) << 8 | int(compare, 16) << 16),
            "BriefDescription": description,
            "Unit": "numachip",
            "Compat": "numachip1",
        }
        for name, select, mask, compare, description in rows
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
    return (
        (HERE / "unit.diff").read_text()
        + new_file(f"{DESTINATION}/numachip.json", events_json())
        + new_file(f"{DESTINATION}/metrics.json", (HERE.parent / "lib/metrics.json").read_text())
    )


if __name__ == "__main__":
    print(metrics_fix() + tables(), end="")
