# SPDX-License-Identifier: GPL-2.0
"""IBS samples as stock perf records them, read with no help from this project's own decoder."""

import struct
from pathlib import Path
from typing import NamedTuple

from guest import emu
from support import run

RECORD_SAMPLE = 9
SAMPLE_RAW = 1 << 10
# Identifier, IP, thread, time, address, id, stream, CPU and period: a word each, before RAW.
WORDS_BEFORE_RAW = 1 << 16 | 0b11_1100_1111

LOAD, STORE, MISS, MISALIGNED, LOCKED = 1, 1 << 1, 1 << 7, 1 << 8, 1 << 15
ADDRESSES = 1 << 17 | 1 << 18


class Sample(NamedTuple):
    capabilities: int
    control: int
    ip: int
    data: int
    data2: int
    data3: int
    linear: int
    physical: int

    @property
    def flags(self):
        """All of Data3 but the latency."""
        return self.data3 & ~(0xffff << 32)

    @property
    def latency(self):
        return self.data3 >> 32 & 0xffff


def read_samples(path="perf.data"):
    file = Path(path).read_bytes()
    attributes, _, offset, size = struct.unpack_from("4Q", file, 24)
    [sample_type] = struct.unpack_from("Q", file, attributes + 24)
    assert sample_type & SAMPLE_RAW
    raw = 8 + 8 * (sample_type & WORDS_BEFORE_RAW).bit_count()

    samples, end = [], offset + size
    while offset < end:
        kind, length = struct.unpack_from("I2xH", file, offset)
        if kind == RECORD_SAMPLE:
            samples.append(Sample._make(struct.unpack_from("4xI7Q", file, offset + raw)))
        offset += length
    return samples


def record(command, period, count_ops=True, cpu=0, options=""):
    """The samples of one CPU, and the addresses that the command printed. Only it is followed."""
    script = (f"numachip-emu set programs 1; numachip-emu blame clear; {command};"
              " numachip-emu set programs 0")
    emu("set programs 0")
    output = run(f"perf record -C {cpu} -e ibs_op/cnt_ctl={count_ops:d}/ -c {period} -R {options}"
                 " -o perf.data --no-buildid --no-bpf-event --synth=no"
                 f" -- sh -ec '{script}'").stdout
    return read_samples(), {name: int(address, 0)
                            for name, address in map(str.split, output.splitlines())}
