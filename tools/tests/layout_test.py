# SPDX-License-Identifier: GPL-2.0
"""Dependencies among the tools point one way."""

import graphlib
import re

from support import BUILD, TOP, run

TOOLS = TOP / "tools"
PROGRAMS = ("lib", "common", "numachip", "bindings", "compat")


def folder_of(path):
    """A test belongs to the folder that it tests."""
    parts = path.relative_to(TOOLS).parts
    return parts[1] if parts[0] == "tests" else parts[0]


def test_a_private_header_stays_in_its_folder():
    strays = []
    for source in TOOLS.rglob("*.[ch]"):
        for name in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            header = (source.parent / name).resolve()
            if header.exists() and folder_of(header) not in (folder_of(source), "common"):
                strays.append(f"{source}: {name}")
    assert strays == []


def test_no_files_call_each_other_in_a_circle():
    objects = [BUILD / "obj" / source.relative_to(TOP).with_suffix(".o") for folder in PROGRAMS
               for source in (TOOLS / folder).rglob("*.c") if source.name != "example.c"]
    symbols = re.findall(r"^(.*): (\w+) (\w)",
                         run(f"nm -gAP {' '.join(map(str, objects))}").stdout, re.M)
    homes = {name: path for path, name, kind in symbols if kind not in "Uw"}
    uses = graphlib.TopologicalSorter()
    for path, name, kind in symbols:
        if kind == "U" and name in homes:
            uses.add(path, homes[name])
    assert len(list(uses.static_order())) > len(objects) / 2
