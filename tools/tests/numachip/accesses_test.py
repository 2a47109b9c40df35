# SPDX-License-Identifier: GPL-2.0
"""Made-up samples of loads and stores, whose findings follow by arithmetic."""

import itertools
import random

import pytest

from recordings import FULL, counts, kinds, report
from sampled import ARRAY, LOAD, LOCKED, MISSED, OTHER, OWN_NODE, PERIOD, SIZE, STORE, Sampled
from support import near, run


@pytest.fixture(autouse=True)
def same_addresses():
    random.seed(1)


def somewhere(first=0, end=SIZE):
    return random.randrange(first, end, 8)


FETCHING = {1: counts(misses=50000)}
BOUNCING = {chip: counts(misses=50000, taken=25000, downgraded=25000) for chip in (0, 1)}


def test_the_counts_say_how_much_and_the_samples_whose():
    made = Sampled()
    found = made.sample(10, FETCHING, lambda: [
        made.access(1, LOAD | MISSED, somewhere(), data, ns=1500)
        for data in (ARRAY, ARRAY, ARRAY, OTHER)]).finding()
    assert (found["kind"], found["method"], found["misses"]) == ("placement", "sampled", 500000)
    assert [(each["name"], round(each["share"], 3), each["samples"]) for each in found["data"]] == [
        ("grid", 0.75, 30), ("other", 0.25, 10)]
    near(found["cost"], 500000 * 1500e-9 / 2, 1e-3)


def test_an_update_that_misses_twice_is_not_charged_twice():
    made = Sampled()
    found = made.sample(10, {1: counts(misses=10 * PERIOD)}, lambda: [
        made.access(1, LOAD | STORE | MISSED, somewhere(), ns=2000) for _ in range(5)]).finding()
    near(found["stall_seconds"], 10 * 5 * PERIOD * 2000e-9, 1e-3)


def test_a_local_loads_latency_is_no_cost():
    made = Sampled()
    found = made.sample(10, FETCHING, lambda: [
        made.access(0, LOAD | MISSED | OWN_NODE, somewhere(), OTHER, ns=100),
        *(made.access(1, LOAD | MISSED, somewhere()) for _ in range(5))]).finding()
    near(found["stall_seconds"], 500000 * 900e-9, 1e-3)


@pytest.mark.parametrize("home_samples", [1, 5, 9])
def test_a_home_takes_its_line_back_as_often_as_its_one_partner_loses_it(home_samples):
    made = Sampled()
    found = made.sample(10, {1: counts(misses=5 * PERIOD, taken=5 * PERIOD)}, lambda: [
        made.access(chip, LOAD | STORE | LOCKED | MISSED, 0)
        for chip in [0] * home_samples + [1] * 5]).finding()
    near(found["stall_seconds"], 2 * 10 * 5 * PERIOD * 1000e-9, 1e-3)


PART = 1 << 21


@pytest.mark.parametrize("home_part, flags, fix", [
    ((0, PART), LOAD, "first_touch"), ((PART, 2 * PART), LOAD, "replicate"),
    ((PART, 2 * PART), LOAD | STORE, "interleave")])
def test_advice_on_placement_follows_the_pattern(home_part, flags, fix):
    made = Sampled()
    assert made.sample(20, FETCHING, lambda: [
        made.use(chip, flags, somewhere(*part))
        for chip, part in ((0, home_part), (1, (PART, 2 * PART))) for _ in range(5)
    ]).finding()["fix"] == fix


@pytest.mark.parametrize("offsets, width, flags, sharing, fix", [
    ((0, 8), 8, LOAD | STORE, "false", "pad"), ((0, 8), 16, LOAD | STORE, "true", "privatise"),
    ((0, 0), 8, LOAD | STORE | LOCKED, "true", "atomic"),
    ((0, 8), 8, LOAD | STORE | LOCKED, "false", "pad")])
def test_sharing_goes_by_the_bytes(offsets, width, flags, sharing, fix):
    made = Sampled(chips=3)
    found = made.sample(10, BOUNCING, lambda: [
        made.access(chip, flags | MISSED, offset, home=2, width=width)
        for chip, offset in enumerate(offsets) for _ in range(5)]).finding()
    assert (found["kind"], found["sharing"], found["fix"]) == ("sharing", sharing, fix)


def test_samples_that_never_meet_in_a_line_cannot_tell_which_sharing_it_is():
    made = Sampled(chips=3)
    found = made.sample(10, BOUNCING, lambda: [
        made.access(chip, LOAD | STORE | MISSED, somewhere(), home=2)
        for chip in (0, 1) for _ in range(5)]).finding()
    assert (found["kind"], found["sharing"], found["fix"]) == ("sharing", None, None)
    assert "cannot tell" in found["advice"]


@pytest.mark.parametrize("function", ["GOMP_barrier", "pthread_barrier_wait"])
def test_a_barriers_lines_are_no_finding(function):
    made = Sampled(chips=3)
    result = report(made.sample(10, BOUNCING, lambda: [
        made.access(chip, LOAD | STORE | MISSED, 8 * chip, home=2, function=function)
        for chip in (0, 1) for _ in range(5)]).save())
    assert kinds(result) == [] and "Waiting: " in " ".join(result["series"][0]["notes"])


def in_mpis_segment():
    made = Sampled("/dev/shm/mpich_shar_tmpA1", chips=3)
    made.lines[-2]["type"] = "file"
    return made


@pytest.mark.parametrize("function", ["__memmove_sse2_unaligned", "MPIDI_POSIX_eager_send"])
def test_a_segment_of_mpis_is_communication(function):
    made = in_mpis_segment()
    result = report(made.sample(10, BOUNCING, lambda: [
        made.access(chip, LOAD | STORE | MISSED, 8 * chip, home=2, function=function)
        for chip in (0, 1) for _ in range(5)]).save())
    assert kinds(result) == [] and "Communication: " in " ".join(result["series"][0]["notes"])


def test_a_window_that_the_programs_own_code_uses_is_its_data():
    made = in_mpis_segment()
    assert made.sample(10, FETCHING, lambda: [
        made.access(1, LOAD | MISSED, somewhere(), function="mpi_sweep")
        for _ in range(5)]).finding()["fix"] == "first_touch"


def test_a_program_that_only_computes_beside_a_hog_has_a_neighbour():
    made = Sampled().process(20, "hog", outside=True)
    found = made.sample(10, FETCHING, lambda: [[5, 5 * PERIOD, 5000, 1, 0, 1, LOAD | MISSED]],
                        others=[(1, 20, FULL)]).finding()
    assert (found["kind"], found["candidates"], found["data"]) == ("neighbour", False, [])
    assert [(each["command"], each["share"]) for each in found["processes"]] == [("hog", 1)]


@pytest.mark.parametrize("function, library", [("price_barrier_option", "solver"),
                                               ("work", "pmca_solver"), ("work", "libmpir.so")])
def test_a_name_that_only_looks_like_a_runtimes_excuses_nothing(function, library):
    made = Sampled(chips=3)
    made.site(function)
    made.lines[-1]["object"] = f"/opt/{library}"
    assert made.sample(10, BOUNCING, lambda: [
        made.access(chip, LOAD | STORE | MISSED, 8 * chip, home=2, function=function)
        for chip in (0, 1) for _ in range(5)]).finding()["fix"] == "pad"


def test_a_stencils_halo_is_not_misplaced():
    made = Sampled()
    found = made.sample(10, {1: counts(misses=50000, taken=50000)}, lambda: [
        *(made.access(0, STORE | MISSED, somewhere(0, SIZE // 2)) for _ in range(5)),
        *(made.access(1, LOAD | MISSED, somewhere(SIZE // 2 - 65536, SIZE // 2)) for _ in range(5))
    ]).finding()
    assert (found["kind"], found["fix"]) == ("sharing", "producer_consumer")


@pytest.mark.parametrize("pages, fix", [(256, "first_touch"), (1 << 14, None)])
def test_pages_that_are_dealt_out_in_turn_are_not_to_be_interleaved(pages, fix):
    made = Sampled()
    assert made.sample(10, FETCHING, lambda: [
        made.use(chip, LOAD | STORE, random.randrange(chip, pages, 2) * 4096 + somewhere(0, 4096))
        for chip in (0, 1) for _ in range(5)]).finding()["fix"] == fix


def test_a_table_with_a_few_writes_is_not_to_be_replicated():
    made = Sampled()
    assert made.sample(10, FETCHING, lambda: [made.access(1, STORE, somewhere(0, PART)), *(
        made.use(chip, LOAD, somewhere(0, PART))
        for chip in (0, 1) for _ in range(50))]).finding()["fix"] != "replicate"


def test_padding_parts_an_arrays_elements_as_well_as_its_neighbour():
    made = Sampled(chips=3)

    def accesses():
        step = made.access(0, LOAD | MISSED, 32, OTHER, home=2)
        step[15] = 32
        return [step] * 11 + [
            made.access(chip, STORE | MISSED, 8 * chip, home=2, member=f"[{chip}]")
            for chip in (0, 1) for _ in range(5)]

    assert made.sample(10, BOUNCING, accesses).finding()["advice"] == (
        "Pad and align each element of grid to a 64-byte line of its own."
        " Put grid and other on separate 64-byte lines.")


def test_a_line_whose_page_has_moved_keeps_all_its_users():
    made = Sampled(chips=3)
    before_the_move = made.access(1, LOAD | STORE | MISSED, 16, member=".c")
    before_the_move[15] += 4096
    made.sample(1, BOUNCING, lambda: [before_the_move])
    made.sample(10, BOUNCING, lambda: [
        made.access(chip, LOAD | STORE | MISSED, 8 * chip, home=2, member=(".a", ".b")[chip])
        for chip in (0, 1) for _ in range(5)])
    assert made.finding()["advice"] == "Put .a and .b on separate 64-byte lines."


@pytest.mark.parametrize("stays", [[(10, "ab"), (9, "ab"), (3, "c")], [(10, "ab"), (8, "cd")]])
def test_its_users_at_every_address_are_listed_and_drawn(stays):
    def accesses(page, members):
        for member in 5 * members:
            place = "abcd".index(member)
            access = made.access(place % 2, LOAD | STORE | MISSED, 8 * place, home=2,
                                 member=f".{member}")
            access[15] += 4096 * page
            yield access

    made = Sampled(chips=3)
    for page, (intervals, members) in enumerate(stays):
        made.sample(intervals, BOUNCING, lambda: list(accesses(page, members)))
    finding = made.finding()
    expected = sorted({f".{member}" for _, members in stays for member in members})
    assert [user["member"] for user in finding["data"][0]["users"]] == expected
    assert sorted(user["member"] for user in finding["cache_line"]) == expected


def test_hits_that_no_sample_explains_are_not_nothing():
    [series] = report(Sampled().sample(30, {1: counts(hits=250000)}, list).save())["series"]
    assert "too few samples" in series["why_not_judged"]["placement"]


def test_one_threads_stall_with_few_samples_is_not_nothing():
    made = Sampled(chips=8).sample(20, {}, list)
    made.sample(4, {1: counts(misses=50000)},
                lambda: [[1, 50000, *made.use(1, LOAD, somewhere())[2:]]])
    [series] = report(made.save())["series"]
    assert "too few samples" in " ".join(series["notes"])


def test_names_stay_text():
    made = Sampled("a\x1b[2Jb", chips=3)
    made.sample(10, BOUNCING, lambda: [
        made.access(chip, LOAD | STORE | MISSED, 8 * chip, home=2, member=f".\x07{chip}")
        for chip in (0, 1) for _ in range(5)]).save()
    text = run("numachip report").stdout
    assert "a?[2Jb  (static" in text and "Put .?0 and .?1 on separate" in " ".join(text.split())


@pytest.mark.parametrize("place, value", itertools.product((0, 1, 3, 4, 5, 8, 9, 14), (1e30, None)))
def test_a_damaged_access_is_told_and_the_rest_are_read(place, value):
    made = Sampled()
    made.sample(10, FETCHING, lambda: [made.use(1, LOAD, somewhere()) for _ in range(5)])
    made.lines[-1]["accesses"][0][place] = value
    result = report(made.save())
    assert "damaged lines" in result["problem"] and result["findings"][0]["samples"] == 49
