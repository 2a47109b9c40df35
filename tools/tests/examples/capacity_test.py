# SPDX-License-Identifier: GPL-2.0
"""Real programs that overfill an 8 MiB remote cache, on two chips of two CPUs."""

import json

import pytest

from guest import MISS, emu
from programs import LINES_PER_MIB, metrics, perf_stat
from support import near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

MIB = 128
LINES = MIB * LINES_PER_MIB
VICTIMS = "loc_sreq_victim_request"


def far_less_near(command):
    """What it adds to have its memory on chip 1 and not on chip 0, where it runs."""
    emu("set miss-ns 0")
    close, far = (perf_stat(command.format(node=node), MISS, VICTIMS) for node in (0, 1))
    print(f"# near: {close}\n# far: {far}")
    assert close[MISS][0] < 0.05 * LINES
    return far[MISS][0] - close[MISS][0], far[VICTIMS][1] - close[VICTIMS][1]


def test_mbw_near_and_far():
    """It fills two arrays, and copies one to the other twice. Neither fits the cache."""
    misses, victims = far_less_near(f"numactl -N 0 --membind={{node}} mbw -q -n 2 -t 0 {MIB}")
    near(misses, (2 + 2 * 2) * LINES, 0.05)
    near(victims, (2 + 2) * LINES, 0.05)


def test_perf_bench_numa_near_and_far():
    """It fills its memory, and then reads and writes each word: one miss for each of the three."""
    command = f"perf bench numa mem -q -p 1 -t 1 -P {MIB} -l 1 -C 0 -M {{node}}"
    misses, victims = far_less_near(command)
    near(misses, 3 * LINES, 0.05)
    near(victims, 2 * LINES, 0.05)


def test_a_writer_with_no_reuse_hits_half_of_the_time():
    """Each line misses, and later hits as its CPU writes it back to the remote cache."""
    emu("set miss-ns 0")
    writer, home = metrics(f"sweep write {MIB} 1 0 2",
                           "remote_cache_hit_ratio,remote_bandwidth,writeback_rate,eviction_rate")
    near(writer["remote_cache_hit_ratio"], 0.5, 0.05)
    near(writer["total"]["remote_bandwidth"], 2 * MIB << 20, 0.05)
    near(home["total"]["writeback_rate"], 2 * LINES, 0.05)
    # All but the last cacheful have to make room.
    near(writer["total"]["eviction_rate"], 2 * LINES - 8 * LINES_PER_MIB, 0.05)


def test_what_a_reader_costs_the_home():
    emu("set miss-ns 0")
    # This writes back whatever an earlier test has left in the remote cache.
    run("sweep read 16 1 0 1")
    reader, home = metrics(f"sweep read {MIB} 1 0 2", "remote_miss_rate,requests_out_rate,"
                           "probes_in_rate,fabric_request_rate,writeback_rate")
    near(reader["total"]["remote_miss_rate"], 2 * LINES, 0.05)
    near(home["total"]["requests_out_rate"], 2 * LINES, 0.05)
    # Its own CPU fills the memory once, and its chip reads it twice for the other.
    assert home["total"]["probes_in_rate"] >= 3 * LINES, home
    # It hears of each line when it is fetched, and again when it is evicted.
    near(home["total"]["fabric_request_rate"], 2 * 2 * LINES, 0.05)
    assert home["total"]["writeback_rate"] < 0.05 * LINES, home


def test_the_data_port_stalls_only_under_several_cpus():
    """The two readers differ in pace. Equal ones keep their distance, and may never meet."""
    names = "data_read_stall_ratio,data_write_stall_ratio"
    first = "sweep read 3 1 0 100; sweep write 16 1 0 2"
    second = "sweep words 3 1 {cpu} 100; sweep write 16 1 {cpu} 2"
    one = metrics(f"sh -c '{first}; {second.format(cpu=0)}'", names)[0]
    two = metrics(f"sh -c '({first}) & ({second.format(cpu=1)}); wait'", names)[0]
    print(f"# one: {one}\n# two: {two}")
    for name in names.split(","):
        assert two[name] > 10 * one[name] and one[name] < 0.005


def test_requests_collide_when_a_servers_cpus_want_the_same_remote_lines():
    name = "request_conflict_ratio"
    together = metrics("numactl -C 0,1 -m 1 sysbench memory --threads=2 --time=1"
                       " --memory-total-size=0 --memory-block-size=16M --memory-oper=read run",
                       name)
    apart = metrics("sh -c 'sweep read 16 1 0 4 & sweep read 16 1 1 4; wait'", name)
    print(f"# together: {together[0]}\n# apart: {apart[0]}")
    assert together[0][name] > 0.01 > apart[0][name]


def test_contention_blames_the_co_runner_that_evicts():
    """
    The program rereads 4 MiB of chip 1's memory from CPU 0. Both co-runners stream on CPU 1,
    beside it, but only one through the remote cache. That one evicts all of the program's lines
    for each 4 MiB that it reads. Its own rate is taken off the result.
    """
    lines = 4 * LINES_PER_MIB
    found = json.loads(run(
        "numachip contention --json -r 3 -c 0 --warm-up 300 -w 'sweep read 32 1 1 100000'"
        " -- sweep read 4 1 0 25").stdout)["co_runners"][0]
    innocent = json.loads(run(
        "numachip contention --json -r 2 -c 0 --warm-up 300 -w 'sweep read 32 0 1 100000'"
        " -- sweep read 4 1 0 25").stdout)["co_runners"][0]
    print(f"# evicts: {found}\n# does not: {innocent}")
    assert found["misses"]["clear"] and found["misses"]["mean"] > 5 * lines
    assert found["slowdown"]["mean"] > 0.5
    # Less than one refetch of them. Where the program happens to start is worth 10,000 misses.
    assert abs(innocent["misses"]["mean"]) < lines
