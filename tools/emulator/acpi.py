# SPDX-License-Identifier: GPL-2.0
"""The ACPI tables by which firmware marks a NumaConnect machine."""

import itertools
import struct
from dataclasses import dataclass
from pathlib import Path

Size = tuple[int, int, int]
Oem = tuple[str, str]

NUMACONNECT = ("NUMASC", "NCONNECT")
STRANGER = ("AMD", "NCONNECT")


@dataclass(frozen=True)
class Firmware:
    """The OEM id and table id of the MADT (None: unmarked) and of each OEMN."""

    madt: Oem | None
    oemn: tuple[Oem, ...]


FIRMWARE = {
    "current": Firmware(NUMACONNECT, (NUMACONNECT,)),
    "old": Firmware(None, (("NUMASC", "N313NUMA"),)),
    "no-oemn": Firmware(NUMACONNECT, ()),
    "second-oemn": Firmware(None, (STRANGER, NUMACONNECT)),
    "numachip2": Firmware(("NUMASC", "NCONECT2"), ()),
    "other-oemn": Firmware(None, (STRANGER,)),
    "plain": Firmware(None, ()),
}


def fabric_size(chips: int) -> Size:
    """The most compact fabric that holds the chips. A y of 2 or more leaves gaps in the ids."""
    sizes = (
        (x, y, z)
        for x, y, z in itertools.product(range(1, 16), repeat=3)
        if x * y * z >= chips and y >= min(chips, 2)
    )
    return min(sizes, key=lambda s: (s[0] * s[1] * s[2], max(s), s[2], s[0]))


def distance(a: int, b: int, size: Size) -> int:
    """The SLIT's figure between the nodes of chips a and b, which grows with each ring crossed."""
    if a == b:
        return 16
    x, y, _ = size
    rings = (a % x != b % x) + (a // x % y != b // x % y) + (a // (x * y) != b // (x * y))
    return 120 + 40 * rings


def qemu_arguments(firmware: Firmware, size: Size, directory: Path) -> list[str]:
    arguments = []
    if firmware.madt:
        arguments += ["-machine", "x-oem-id={},x-oem-table-id={}".format(*firmware.madt)]

    payload = directory / "oemn"
    payload.write_bytes(struct.pack("<H14x", size[0] << 4 | size[1] << 8 | size[2] << 12))
    for oem_id, table_id in firmware.oemn:
        table = f"sig=OEMN,rev=1,oem_id={oem_id},oem_table_id={table_id},data={payload}"
        arguments += ["-acpitable", table]
    return arguments
