# SPDX-License-Identifier: GPL-2.0
"""The emulated IBS under stock perf: it samples fairly, and tells no more than an Opteron would."""

import math
from collections import Counter
from pathlib import Path

import pytest

from guest import emu
from ibs_samples import ADDRESSES, LOAD, LOCKED, MISALIGNED, MISS, STORE, record
from support import near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs", "usual_ibs")]

# Linux does not throttle this one.
PERIOD = 4000
LOCAL_MISS_CYCLES = 80
OWN_MEMORY, OTHER_NODES_MEMORY = 3, 3 | 1 << 4
ARRAY_LINES = (2 << 20) // 64
KINDS = "load store update locked exchange misaligned source target copy count branch".split()
KERNEL = 1 << 63


def assert_about(count, expected):
    """Within 4.5 standard deviations, which chance exceeds once in 150,000 times."""
    print(f"{count} samples, and {expected:.0f} expected")
    assert expected > 25, "too few samples to tell"
    assert abs(count - expected) < 4.5 * math.sqrt(expected), f"{count} is not about {expected}"


def assert_even(counts):
    for count in counts:
        assert_about(count, sum(counts) / len(counts))


def at(samples, address):
    found = [sample for sample in samples if sample.ip == address]
    assert found
    return found


@pytest.fixture(scope="module")
def kinds():
    # The first run leaves its code translated, for other addresses than the second has.
    samples, names = record("tagged kinds 1000 >/dev/null; tagged kinds 1000000", PERIOD,
                            options="-d -W --phys-data")
    return samples, names, Path("perf.data").read_bytes()


def test_every_instruction_has_the_same_chance(kinds):
    samples, names, _ = kinds
    counts = Counter(sample.ip for sample in samples)
    assert_even([counts[names[name]] for name in KINDS])
    assert {ip for ip in counts if names["load"] <= ip <= names["branch"]} == {
        names[name] for name in KINDS}


def test_a_period_is_counted_in_instructions():
    period = 100_000
    samples, names = record("tagged straight 200000", period)
    # A period's first few hundred ops go to its random start and to the end of the NMI.
    near(sum(0 <= sample.ip - names["first_nop"] < 310 for sample in samples),
         302 * 200_000 / period, 0.02)


def test_each_part_of_a_long_block_has_the_same_chance():
    samples, names = record("tagged straight 40000", PERIOD)
    tenths = Counter((sample.ip - names["first_nop"]) // 30 for sample in samples)
    assert_even([tenths[tenth] for tenth in range(10)])


def test_instructions_that_a_page_fault_puts_off_are_counted_once():
    samples, names = record("tagged faulting 6000", PERIOD)
    assert_even([sum(0 <= sample.ip - names[name] < 200 for sample in samples)
                 for name in ("before_fault", "after_fault")])
    assert sum(sample.ip >= KERNEL for sample in samples) > len(samples) / 2


def test_a_sample_says_what_its_instruction_did(kinds):
    samples, names, _ = kinds
    expected = {
        "load": {(LOAD, 0)},
        "store": {(STORE, 8)},
        "update": {(LOAD | STORE, 16)},
        "locked": {(LOAD | STORE | LOCKED, 24)},
        "exchange": {(LOAD | STORE | LOCKED, 32)},
        "misaligned": {(LOAD | MISALIGNED, 44)},
        "copy": {(LOAD, 64), (STORE, 128)},
    }
    # The suite's machine has this server's memory on both sides of the PCI hole.
    assert names["physical"] >= 1 << 32
    for name in KINDS:
        found = at(samples, names[name])
        if name not in expected:
            assert {(sample.data2, sample.data3) for sample in found} == {(0, 0)}
            continue
        assert {(sample.flags & ~MISS ^ ADDRESSES, sample.linear - names["data"])
                for sample in found} == expected[name]
        assert {sample.physical - sample.linear for sample in found} == {
            names["physical"] - names["data"]}
        # The kernel evicts a line now and then.
        hits = [sample for sample in found if not sample.flags & MISS]
        assert len(hits) > 0.98 * len(found)
        assert {(sample.latency, sample.data2) for sample in hits} == {(0, 0)}


def test_the_bits_that_an_opteron_lacks_stay_clear(kinds):
    samples, _, _ = kinds
    assert {sample.capabilities for sample in samples} == {0x1f}
    assert not any(sample.data3 & 0xffff_0000_fff0_0000 for sample in samples)


def test_the_count_starts_again_from_seven_random_bits(kinds):
    samples, _, _ = kinds
    assert {sample.control >> 32 for sample in samples} == set(range(128))


def test_perf_shows_the_same_addresses(kinds):
    samples, names, file = kinds
    Path("perf.data").write_bytes(file)
    emu("set programs 0")
    rows = [[int(word, 16) for word in line.split()]
            for line in run("perf script -i perf.data -F addr,ip,phys_addr").stdout.splitlines()]
    assert ([row for row in rows if row[1] == names["store"]]
            == [[names["data"] + 8, names["store"], names["physical"] + 8]]
            * len(at(samples, names["store"])))


def test_the_nmi_comes_late():
    _, names = record("tagged kinds 100000", PERIOD, options="--intr-regs=ip -g")
    # A call chain starts where the NMI came, and the registers have the tagged op's address.
    chains = run("perf script -i perf.data -F ip,iregs --max-stack 1").stdout.split("\n\n")
    pairs = [(int(chain.split()[0], 16), int(chain.rpartition("IP:")[2], 16))
             for chain in chains if "IP:" in chain]
    in_loop = [(nmi, tagged) for nmi, tagged in pairs
               if names["load"] <= tagged <= names["branch"]]
    assert len(in_loop) > 100
    assert sum(nmi == tagged for nmi, tagged in in_loop) < len(in_loop) / 4


def test_only_a_load_that_misses_has_a_latency_and_a_source():
    emu("set miss-ns 2000 hit-ns 500")
    samples, names = record("tagged arrays 12", PERIOD // 4)

    def described(name):
        return Counter((sample.flags ^ ADDRESSES, sample.data2, sample.latency)
                       for sample in at(samples, names[name]))

    assert set(described("near_load")) == {(LOAD | MISS, OWN_MEMORY, LOCAL_MISS_CYCLES)}
    assert set(described("far_store")) == {(STORE | MISS, 0, 0)}
    miss, hit = ((LOAD | MISS, OTHER_NODES_MEMORY, LOCAL_MISS_CYCLES + ns) for ns in (2000, 500))
    far = described("far_load")
    assert set(far) == {miss, hit}
    assert_about(far[miss], far.total() / 12)


def test_counting_cycles_does_not_favour_the_op_that_stalls():
    period = 50_000
    samples, names = record("tagged arrays 4", period, count_ops=False)
    in_loop = Counter(sample.ip for sample in samples
                      if names["near_load"] <= sample.ip <= names["last"])
    assert len(in_loop) == 5
    assert_even(list(in_loop.values()))
    # A line takes five instructions of two cycles, and two stalls. The count stands still from the
    # limit to the NMI: for half of the 72 ops in flight and two blocks, which is nine lines.
    cycles = [10 + 2 * stall for stall in (1000, 300, 300, 300)]
    assert_about(in_loop.total(), sum(ARRAY_LINES * each / (period + 9 * each) for each in cycles))


def test_sampled_stalls_match_the_truth_by_instruction_and_line():
    rounds = 1_000_000
    samples, names = record(f"tagged contended {rounds}", PERIOD)
    tagged = {names[name]: len(at(samples, names[name])) for name in ("reader", "adder")}
    expected = Counter()
    for row in emu("blame data").splitlines()[1:]:
        instruction, line, _, _, stall_ns = (int(word, 0) for word in row.split())
        if instruction in tagged:
            expected[instruction, line] = tagged[instruction] * stall_ns / 1000 / rounds
    # Each stall is one trip, by which the CPU's own memory comes back from the other server.
    sampled = Counter((sample.ip, sample.linear) for sample in samples
                      if sample.ip in tagged and sample.data2 == OTHER_NODES_MEMORY)

    assert {line - names["shared"] for _, line in expected} == {0, 64, 128, 192}
    assert set(sampled) <= set(expected)
    assert_about(sampled.total(), expected.total())
    for key, count in expected.most_common(4):
        assert_about(sampled[key], count)


def test_a_chip_that_is_switched_off_gives_no_samples():
    """The suite's machine has --no-ibs-on 2."""
    samples, _ = record("taskset -c 2 true", PERIOD, cpu=2)
    assert not samples
    assert record("taskset -c 1 true", PERIOD, cpu=1)[0]
    assert [line[-2:] for line in run("dmesg").stdout.splitlines()
            if "IBS APIC setup failed" in line] == ["#2"]


def test_sampling_leaves_the_kernels_rate_alone(kinds):
    assert Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text() == "100000\n"
    assert "took too long" not in run("dmesg").stdout
