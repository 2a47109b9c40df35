# SPDX-License-Identifier: GPL-2.0
"""Real programs on two chips of one CPU."""

from pathlib import Path

import pytest

from guest import HIT, MISS, emu, true_counts
from programs import INVALIDATIONS, LINES_PER_MIB, invalidations, metrics, perf_stat
from recordings import kinds
from serving import daemon, get
from support import TOP, fails, near, run

pytestmark = [pytest.mark.guest, pytest.mark.usefixtures("real_programs")]

LINES = 32 * LINES_PER_MIB
SHARING_ON_CHIP_0 = "numactl --membind=0 false_sharing --work 25"


def test_a_sweep_of_remote_memory_misses_once_a_line():
    own, remote = (perf_stat(f"sweep read 32 {node} 0 1", MISS)[MISS] for node in (0, 1))
    print(f"# misses on each chip: {own} for its own memory, {remote} for the other's")
    near(remote[0] - own[0], 524288, 0.05)
    assert remote[1] < 0.05 * LINES, remote


def test_a_second_sweep_that_fits_hits():
    counts = perf_stat("sweep read 32 1 0 2", HIT, MISS)
    print(f"# {counts}")
    near(counts[MISS][0], LINES, 0.05)
    near(counts[HIT][0], LINES, 0.05)


def test_each_kind_of_access_misses_as_often_as_it_should():
    emu("set miss-ns 0")
    # An update reads a line and then asks to write it, but an atomic one asks only once.
    for how, misses in {"write": 1, "update": 2, "atomic": 1, "straddle": 1}.items():
        near(perf_stat(f"sweep {how} 32 1 0 1", MISS)[MISS][0], misses * LINES, 0.05)
    emu("set shared-write hit")
    near(perf_stat("sweep update 32 1 0 1", MISS)[MISS][0], LINES, 0.05)


def test_the_kernels_accesses_count():
    # Only the kernel touches the buffer: it clears each page, and then fills it.
    counts = perf_stat("numactl -C 0 -m 1 dd if=/dev/zero of=/dev/null bs=256M count=1", MISS)
    assert counts[MISS][0] >= (256 - 128) * LINES_PER_MIB, counts


def compare_with_fix(example, *events):
    run(f"{example} --help")
    faulty, fixed = (perf_stat(f"{example} {fix}", *events) for fix in ("", "--fixed"))
    print(f"# {example}: {faulty}\n# fixed: {fixed}")
    assert fixed["seconds"] < faulty["seconds"]
    return faulty, fixed


def test_false_sharing_and_its_fix():
    faulty, fixed = compare_with_fix("false_sharing", *INVALIDATIONS)
    assert invalidations(faulty) >= 100 * invalidations(fixed)


def test_a_hot_lock_and_its_fix():
    faulty, fixed = compare_with_fix("hot_lock", *INVALIDATIONS)
    assert invalidations(faulty) >= 10 * invalidations(fixed)


def test_a_serial_first_touch_and_its_fix():
    faulty, fixed = compare_with_fix("first_touch", MISS)
    # The second thread reads and then writes 64 MiB, which stay in its remote cache.
    near(faulty[MISS][1], 2 * 64 * LINES_PER_MIB, 0.05)
    assert sum(fixed[MISS]) < 0.1 * faulty[MISS][1]


def live_findings(options, command):
    """What the daemon finds in the time of the command's second run."""
    with daemon(f"numachip serve -l 0 {options}") as server:
        [port] = server.ports
        run(command)
        start = get(port, "/state")[0]["end"]
        run(command)
        return kinds(get(port, f"/findings?since={start}")[0])


def test_the_daemon_takes_false_sharing_for_no_placement():
    assert live_findings("", "false_sharing --work 50") == ["remote"]
    assert live_findings("-M overview,invalidation_rate", "false_sharing --work 50") == ["sharing"]


def test_the_daemon_takes_reused_pages_for_no_sharing():
    assert live_findings("-M overview,invalidation_rate -I 250", "first_touch") == ["placement"]


def test_a_fix_leaves_the_answer_alone():
    emu("set miss-ns 0")
    for example in ("first_touch", "false_sharing", "hot_lock"):
        assert run(f"{example} --work 7").stdout == run(f"{example} --work 7 --fixed").stdout != ""
        fails(f"{example} --fix-it", 2, "Usage:")
        fails(f"{example} --threads 0", 2, "from 1 to 256, not '0'")
        fails(f"{example} --work 1e3", 2, "from 1 to 10000, not '1e3'")


def test_sysbench_shares_its_block_only_in_the_global_scope():
    """
    Two threads write a block over and over. One for both bounces; one each stays in its CPU.
    The block is large because sysbench reads the clock for each, which takes a kernel lock.
    """
    run("sysbench --version")
    local, shared = (
        perf_stat(f"sysbench memory --threads=2 --time=1 --memory-total-size=0"
                  f" --memory-block-size=512K --memory-oper=write --memory-scope={scope} run",
                  *INVALIDATIONS) for scope in ("local", "global"))
    print(f"# local: {local}\n# global: {shared}")
    assert invalidations(shared) >= 10 * invalidations(local)


def test_blame_names_the_function_that_missed():
    [(start, size)] = [[int(word, 16) for word in line.split()[:2]]
                       for line in run(f"nm -S {TOP}/build/tests/sweep").stdout.splitlines()
                       if line.endswith(" read_lines")]
    emu("blame clear")
    run("sweep read 32 1 0 1")
    address, misses, taken = emu("blame").splitlines()[1].split()
    assert start <= int(address, 16) < start + size
    near(int(misses), LINES, 0.001)
    assert int(taken) == 0


def test_a_profile_adds_to_the_programs_traffic():
    assert emu("status").count("silent") == 2
    with true_counts("loc_sreq_config_request", MISS) as silent:
        run("sweep read 32 1 0 1")
    emu("profile 1 contended")
    with true_counts("loc_sreq_config_request", MISS) as both:
        run("sweep read 32 1 0 1")
    assert silent["loc_sreq_config_request"] == [0, 0] and both["loc_sreq_config_request"][1] > 0
    near(both[MISS][0], LINES, 0.1)


def test_programs_can_be_switched_off_and_on():
    emu("set programs 0")
    assert perf_stat("sweep read 32 1 0 1", MISS)[MISS] == [0, 0]
    emu("set programs 1")
    near(perf_stat("sweep read 32 1 0 1", MISS)[MISS][0], LINES, 0.05)
    fails("numachip-emu set unshared perhaps", 2, "no unshared 'perhaps'")


def test_shared_probe_ratio_tells_sharing_whatever_unshared_means():
    for meaning in ("range", "line"):
        emu(f"set unshared {meaning}")
        # Its first pass may have to take reused pages back from the other server.
        assert metrics("sweep read 8 0 0 40", "shared_probe_ratio")[0]["shared_probe_ratio"] < 0.05
        assert metrics(SHARING_ON_CHIP_0, "shared_probe_ratio")[0]["shared_probe_ratio"] > 0.3


def test_rereading_remote_memory_makes_probes_with_no_sharing():
    reader = metrics("sweep read 8 1 0 100",
                     "probes_out_rate,requests_in_rate,invalidation_rate")[0]
    lines = 100 * 8 * LINES_PER_MIB
    near(reader["total"]["requests_in_rate"], lines, 0.05)
    near(reader["total"]["probes_out_rate"], lines, 0.05)
    assert reader["total"]["invalidation_rate"] < 0.02 * lines, reader


def test_false_sharing_shows_away_from_the_home_and_looks_like_misses():
    home, other = metrics(f"{SHARING_ON_CHIP_0} --work 400",
                          "invalidation_rate,remote_cache_hit_ratio,probe_conflict_ratio")
    assert other["invalidation_rate"] > 50 * home["invalidation_rate"], (home, other)
    assert other["remote_cache_hit_ratio"] < 0.05, other
    assert other["probe_conflict_ratio"] > 0.1, other
    alone = metrics("sweep update 32 1 0 1", "probe_conflict_ratio")[0]
    assert alone["probe_conflict_ratio"] < 0.01, alone


def test_false_sharing_makes_the_home_retry():
    """The share of its requests depends on the threads' rhythm, and is a tenth to a half."""
    faulty, fixed = compare_with_fix(f"{SHARING_ON_CHIP_0} --work 100", "loc_hprb_scc_retry")
    assert faulty["loc_hprb_scc_retry"][0] >= 100 * max(fixed["loc_hprb_scc_retry"][0], 100)


def test_a_reader_at_the_home_shows_as_downgrades_and_not_as_invalidations():
    writer = metrics("sweep publish 1 1 0 1",
                     "remote_miss_rate,downgrade_rate,invalidation_rate")[0]
    assert writer["downgrade_rate"] > 0.8 * writer["remote_miss_rate"], writer
    assert writer["invalidation_rate"] < 0.1 * writer["remote_miss_rate"], writer


def test_the_tag_cache_hits_only_on_neighbouring_lines():
    ordered, scattered = (metrics(f"sweep {how} 32 1 0 1", "tag_cache_hit_ratio")[0]
                          for how in ("read", "scatter"))
    near(ordered["tag_cache_hit_ratio"], 7 / 8, 0.05)
    assert scattered["tag_cache_hit_ratio"] < 0.1, scattered


def test_only_split_locks_leave_a_lock_pending():
    # 256 locks a pass, each of which lasts a microsecond, or 200 clocks.
    with true_counts("rem_hreq_broadcast", "loc_hprb_lock_pending") as true:
        split = metrics("sweep split-lock 1 0 0 400", "lock_pending_ratio")[0]
    assert true["rem_hreq_broadcast"] == [256 * 400, 0], true
    near(true["loc_hprb_lock_pending"][0], 256 * 400 * 200, 0.01)
    assert split["lock_pending_ratio"] > 0
    for chip in metrics("hot_lock --work 10", "lock_pending_ratio"):
        assert chip["lock_pending_ratio"] == 0


def test_distances_are_the_firmwares():
    assert Path("/sys/devices/system/node/node0/distance").read_text().split() == ["10", "160"]
