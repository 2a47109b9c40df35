# SPDX-License-Identifier: GPL-2.0
"""Which functions the emulator knows to have caused the traffic. binutils finds their names."""

import re
import shutil
from collections import Counter

from guest import emu
from support import run

# With this in front, a program is always at the same address.
FIXED_ADDRESSES = "setarch -R"
PROGRAM_BASE = 0x555555554000


def true_blame(program):
    """
    The misses and the invalidations by function, since "numachip-emu blame clear". The emulator
    knows no callers, so only the program's own instructions count.
    """
    rows = [(int(address, 16) - PROGRAM_BASE, int(missed), int(taken))
            for address, missed, taken in map(str.split, emu("blame").splitlines()[1:])]
    rows = [row for row in rows if 0 <= row[0] < 1 << 20]
    offsets = " ".join(hex(row[0]) for row in rows)
    names = run(f"addr2line -Cf -e {shutil.which(program)} 0 {offsets}").stdout.splitlines()[2::2]

    misses, invalidations = Counter(), Counter()
    for (_, missed, taken), name in zip(rows, names, strict=True):
        misses[plain(name)] += missed
        invalidations[plain(name)] += taken
    return misses, invalidations


def plain(name):
    """Without what differs between tools: endings, parameters and the mark of an OpenMP region."""
    return re.split(r"[.(]| \(", name)[0]
