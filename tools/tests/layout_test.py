# SPDX-License-Identifier: GPL-2.0
"""Dependencies among the tools point one way."""

import graphlib
import re

from support import BUILD, TOP, run

TOOLS = TOP / "tools"
PROGRAMS = ("lib", "common", "numachip", "bindings", "compat")
COMMAND = TOOLS / "numachip"
# Each folder of the command, and those whose headers it includes.
USES = {
    "cmd": {"serve", "output", "profiler", "live", "diagnosis", "target", "data"},
    "serve": {"output", "dashboard", "live", "diagnosis", "target"},
    "output": {"dashboard", "diagnosis", "target", "data"},
    "profiler": {"live", "target", "data"},
    "live": {"target", "data"},
    "diagnosis": {"data"},
    "dashboard": set(),
    "target": set(),
    "data": set(),
}


def folder_of(path):
    """A test belongs to the folder that it tests."""
    parts = path.relative_to(TOOLS).parts
    return parts[1] if parts[0] == "tests" else parts[0]


def find_header(source, name):
    places = (source.parent / name, COMMAND / name, TOOLS / name)
    return next((path.resolve() for path in places if path.exists()), None)


def test_a_folder_of_the_command_uses_only_those_below_it():
    assert {path.name for path in COMMAND.iterdir() if path.is_dir()} == set(USES)
    assert len(list(graphlib.TopologicalSorter(USES).static_order())) == len(USES)
    found = {folder: set() for folder in USES}
    for source in COMMAND.glob("*/**/*.[ch]"):
        own = source.relative_to(COMMAND).parts[0]
        for name in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            header = find_header(source, name)
            if header and COMMAND in header.parents:
                found[own] |= {header.relative_to(COMMAND).parts[0]} - {own}
    assert found == USES


def test_only_the_chip_model_and_the_vendors_protocol_name_an_event():
    events = [event for model in (1, 2) for event in
              run(f"numachip list --model numachip{model} --names events").stdout.split()]
    naming = {str(path.relative_to(COMMAND)) for folder in USES if folder != "cmd"
              for path in (COMMAND / folder).iterdir()
              if any(event in path.read_text() for event in events)}
    naming |= {path.name for path in (COMMAND / "cmd/top").iterdir()
               if any(event in path.read_text() for event in events)}
    assert naming == {"data/model.c", "serve/vendor.c"}


def test_a_private_header_stays_in_its_folder():
    strays = []
    for source in TOOLS.rglob("*.[ch]"):
        for name in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            header = find_header(source, name)
            if header and folder_of(header) not in (folder_of(source), "common"):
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
