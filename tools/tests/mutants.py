#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Plant faults in a copy of the driver, one at a time, and see that a test fails for each."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from run import LOGS, TOP, Outcome, run_suite
from suites import ISOLATED, RACES, SECOND, TWO_CHIPS, VIRTUAL_TIME, Suite


class Mutant(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    # A selftest program, and the test in it that is there to catch this.
    test: str
    # Whether the fault shows as a machine that never answers again.
    hangs: bool = False

    @property
    def is_second(self) -> bool:
        return self.name.startswith("2-")


FIRST, SECOND_FILE = "numachip1_counters.c", "numachip2_counters.c"

MUTANTS = [
    Mutant("no-byte-swap", FIRST, "return ioread32be(", "return ioread32(",
           "count enable_disable_and_reset"),
    Mutant("no-retry-on-carry", FIRST, "if (lower < before)", "if (false)",
           "overflow a_carry_inside_a_read"),
    Mutant("no-timer", "counters.c", "else if (!hrtimer_is_queued(&chip->poll))",
           "else if (false)", "overflow hours_without_a_read"),
    Mutant("timer-pushed-back", "counters.c", "!hrtimer_is_queued(&chip->poll)", "true",
           "multiplex rotation_does_not_put_off_the_poll"),
    Mutant("timer-left-running", "counters.c", "hrtimer_try_to_cancel(&chip->poll);\n\telse",
           "return; else",
           "cost of_idling"),
    Mutant("32-bit-mask", "numachip1_regs.h", "GENMASK_ULL(39, 0)", "GENMASK_ULL(31, 0)",
           "overflow reads_at_any_pace"),
    Mutant("lower-half-trusted-too-long", "slot.h", "(2 * NSEC_PER_SEC)", "(5 * NSEC_PER_SEC)",
           "overflow reads_at_any_pace"),
    Mutant("counter-allowed-to-fill", FIRST, "BIT_ULL(39)", "BIT_ULL(40)",
           "overflow hours_without_a_read"),
    Mutant("rewind-loses-counts", FIRST, "slot->total += (u32)(raw - slot->raw);", "",
           "overflow a_carry_inside_a_poll"),
    Mutant("clobbered-select", FIRST, "to_numachip1(chip)->select & ~NUMACHIP_SELECT_FIELD(n)", "0",
           "count a_group_is_read_together"),
    Mutant("select-ored-in", FIRST, "to_numachip1(chip)->select & ~NUMACHIP_SELECT_FIELD(n)",
           "to_numachip1(chip)->select", "count every_named_event_on_every_chip"),
    Mutant("stale-select-trusted", FIRST, "!select_is_known || ", "",
           "count whatever_the_registers_held"),
    Mutant("stale-upper-half", FIRST,
           "NUMACHIP_COUNT_LOWER(n), 0);\n\tnumachip_write(chip, NUMACHIP_COUNT_UPPER(n), 0);",
           "NUMACHIP_COUNT_LOWER(n), 0);", "count a_stale_upper_half_is_cleared"),
    Mutant("timer-register-not-restored", FIRST,
           "to_numachip1(chip)->saved_timer);\n}",
           "1); }", "count counter_7_is_taken_last_and_given_back"),
    Mutant("counts-lost-in-reschedule", "counters.c", "chip->slots[n].settled = true;", "",
           "count others_coming_and_going_cost_nothing"),
    Mutant("spikes-believed", "slot.h", "if (delta > elapsed", "if (false && delta > elapsed",
           "interference a_cleared_count_is_no_spike"),
    Mutant("poll-does-not-audit", FIRST,
           "\n\tnumachip_audit(chip, NUMACHIP_ALL_COUNTERS);", "",
           "interference the_poll_repairs_a_filter"),
    Mutant("spoiled-read-does-not-audit", FIRST,
           "\t\tnumachip_audit(chip, NUMACHIP_ALL_COUNTERS);", "",
           "interference a_spoiled_count_gets_every_counter_repaired_at_once"),
    Mutant("inv-ignored", "numachip1_slot.h", "compare = ~compare;", "compare |= 0;",
           "count high_and_low_add_up_to_the_clocks"),
    Mutant("no-sharing", "numachip1_slot.h", "if (slots[n].config == config)",
           "if (slots[n].config == config && !slots[n].users)",
           "count five_users_share_eight_counters"),
    Mutant("migration-to-another-chip", "hotplug.c",
           " && per_cpu(numachip_cpu_chip, cpu) == chip &&", " &&",
           "hotplug readers_leave_in_turn_and_nothing_is_lost"),
    Mutant("counts-lost-in-migration", "migration.c", "chip->slots[event->hw.idx].held = true;", "",
           "hotplug readers_leave_in_turn_and_nothing_is_lost"),
    Mutant("timer-left-on-old-reader", "migration.c", "hrtimer_cancel(&chip->poll);", "",
           "hotplug the_timer_follows_the_reader"),
    Mutant("disabled-siblings-skipped", "numachip1.c", "&numachip_pmu &&\n\t\t    !numachip_group",
           "&numachip_pmu && sibling->state >= 0 && !numachip_group",
           "abi a_group_has_eight_counters"),
    Mutant("unknown-bits-masked", "numachip1.c", "config & ~(u64)NUMACHIP_CONFIG_VALID", "false",
           "abi unknown_config_bits_are_refused"),
    Mutant("module-not-pinned", "pmu.c", "= THIS_MODULE,", "= NULL,",
           "module an_open_event_pins_the_driver", hangs=True),
    Mutant("mux-timer-not-cancelled", "compat.h",
           "hrtimer_cancel(numachip_mux_timer(pmu, cpu));", "continue;",
           "module unloading_straight_after_multiplexing"),
    Mutant("lock-taken-twice", "counters.c", "if (this_cpu_read(numachip_in_driver))",
           "if (false)", "tracepoint reads_inside_the_driver", hangs=True),
    Mutant("sharer-misses-interference", "counters.c", "slot->users < slot->committed_users",
           "!slot->users && slot->committed_users", "interference a_sharer_notices_as_it_ends"),
    Mutant("mux-interval-left-writable", "compat.h",
           "sysfs_remove_file(&pmu->dev->kobj, &interval);", "(void)interval;",
           "module one_write_of_the_mux_interval_during_an_unload"),
    Mutant("timer-started-under-the-lock", "counters.c",
           "hrtimer_start(&chip->poll, period, HRTIMER_MODE_REL_PINNED_HARD);",
           "{ numachip_lock(chip); hrtimer_start(&chip->poll, period,"
           " HRTIMER_MODE_REL_PINNED_HARD); numachip_unlock(chip); }",
           "tracepoint reads_as_the_poll_timer_starts"),
    Mutant("multiplexed-events-never-start", "pmu.c", "if (flags & PERF_EF_START)",
           "if (flags & PERF_EF_START && !chip->multiplexing)",
           "stress random_operations_match_the_truth"),
    Mutant("estimates-count-through-migration", "migration.c", "chip->multiplexing &&", "false &&",
           "migration multiplexed_events_count_only_while_their_time_runs"),
    Mutant("isolated-cpu-reads", "hotplug.c", "!numachip_is_housekeeping(other)", "false",
           "isolation counting_does_not_interrupt_it"),
    Mutant("scrub-timer-taken", FIRST, "chip->slots, READ_ONCE(numachip_num_counters),",
           "chip->slots, NUMACHIP_COUNTERS,", "module counter_7_can_be_kept_for_scrubbing"),
    Mutant("borrowed-while-scrubbing", FIRST, "\t\t numachip_check_scrubbing(chip));",
           "false);", "scrub found_before_the_counter_is_borrowed"),
    Mutant("poll-keeps-the-scrub-timer", FIRST,
           "numachip_yield_timer(chip);\n\tnumachip_audit", "numachip_audit",
           "scrub the_poll_gives_a_borrowed_counter_back"),
    Mutant("not-restored-on-resume", FIRST,
           "numachip_restore(chip, NUMACHIP_ALL_COUNTERS);", "",
           "suspend a_reset_by_suspend_is_no_interference"),

    Mutant("2-upper-bits-kept", SECOND_FILE, ": value) & NUMACHIP2_COUNT_MAX", ": value)",
           "numachip2 all_counters_are_exact_at_once_and_never_stopped"),
    Mutant("2-all-ones-believed", SECOND_FILE, "value == U64_MAX", "false",
           "numachip2 a_read_that_times_out_is_no_count"),
    Mutant("2-wrong-counter", "numachip2.h", "8 * (n))", "8 * ((n) == 1 ? 2 : (n)))",
           "numachip2 all_counters_are_exact_at_once_and_never_stopped"),
    Mutant("2-torn-upper-half-believed", SECOND_FILE, " || second < first", "",
           "numachip2 a_carry_inside_a_read"),
    Mutant("2-torn-lower-half-believed", SECOND_FILE,
           "upper_32_bits(second) != upper_32_bits(first) || ", "",
           "numachip2 a_carry_inside_a_read"),
    Mutant("2-one-read-trusted-late", SECOND_FILE, "numachip_slot_is_recent(slot, now) &&", "",
           "cost of_late_read"),
    Mutant("2-reset-not-told", SECOND_FILE, "numachip_note_interference(chip);", "",
           "numachip2 a_reset_is_no_count"),
    Mutant("2-old-baselines-kept", SECOND_FILE, "numachip2_take_baseline(&chip->slots[n], n);",
           "continue;", "numachip2 a_reset_is_no_count"),
    Mutant("2-polls-too-seldom", SECOND_FILE, "clamp_t(u64, ns,", "clamp_t(u64, ns + U32_MAX,",
           "numachip2 a_reset_soon_after_another_is_noticed_too"),
    Mutant("2-poll-not-brought-forward", "counters.c", "(ktime_t)READ_ONCE(chip->poll_ns)",
           "KTIME_MAX", "numachip2 a_read_that_finds_a_reset_brings_the_poll_forward"),
    Mutant("2-no-check-at-the-end", "counters.c", "some_left && !chip->suspended", "false",
           "numachip2 a_reset_is_noticed_as_an_event_ends"),
    Mutant("2-stop-not-noticed", SECOND_FILE, "> NUMACHIP2_STOPPED_NS", "< 0",
           "numachip2 a_stop_is_noticed_within_a_minute"),
    Mutant("2-allowed-to-fill", SECOND_FILE, "> NUMACHIP2_COUNT_MAX / 2", "> NUMACHIP2_COUNT_MAX",
           "numachip2 counters_that_were_left_stopped_or_nearly_full_are_started"),
    Mutant("2-dead-chip-accepted", SECOND_FILE, "!= before;", "!= before || true;",
           "numachip2 chips_whose_counts_do_not_move_are_refused"),
    Mutant("2-gaps-offered", "numachip2.c", "->id == config", "->id >= config",
           "numachip2 only_the_120_counters_can_be_opened"),
    Mutant("2-first-driver-loads", "numachip1.c", '(ACPI_SIG_MADT, "NCONNECT")',
           '(ACPI_SIG_MADT, "NCONECT2")', "module the_other_models_driver_touches_nothing"),
    Mutant("2-not-restored-on-resume", "numachip2.c", "= numachip2_start,", "= numachip2_audit,",
           "suspend a_reset_by_suspend_is_no_interference"),
]


def build(mutant: Mutant, headers: str) -> str:
    """Build the faulty driver, and return the module's path."""
    directory = TOP / "build/mutants" / mutant.name
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(TOP / "drivers/perf/numachip", directory)
    (directory / "test_modules").symlink_to(TOP / "build/modules/6.12/test_modules")

    source = (directory / mutant.file).read_text()
    if source.count(mutant.old) != 1:
        sys.exit(f"{mutant.name}: {mutant.file} must have {mutant.old!r} exactly once")
    (directory / mutant.file).write_text(source.replace(mutant.old, mutant.new))

    made = subprocess.run(
        ["make", "-s", "-C", headers, f"M={directory}", f"NUMACHIP_INCLUDE={TOP}/include"],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if made.returncode:
        sys.exit(f"{mutant.name} does not build:\n{made.stdout}")
    return str(directory / ("numachip2_pmu.ko" if mutant.is_second else "numachip_pmu.ko"))


def run_test(mutant: Mutant, headers: str) -> Outcome:
    program, test = mutant.test.split()
    path = f"build/selftests/{program}_test"
    machine = TWO_CHIPS if path in VIRTUAL_TIME or program == "numachip2" else "--chips 2"
    if path in RACES:
        machine += " --real-time"
    if program in ("isolation", "migration"):
        machine = ISOLATED
    if mutant.is_second:
        machine += f" {SECOND}"
    suite = Suite(mutant.name, machine, [f"{path} -t {test}"], timeout=60 if mutant.hangs else 600)
    return run_suite(suite, LOGS / f"mutant-{mutant.name}.log",
                     f"--module {build(mutant, headers)}")


def verdict(mutant: Mutant, outcome: Outcome) -> str | None:
    """How the fault showed. A machine that never reached the test proves nothing."""
    test = mutant.test.split()[1]
    if any(line.startswith("not ok") and test in line for line in outcome.log.splitlines()):
        return f"fails {test}"
    # A slow test times out with or without the fault, so only a lock-up may end that way.
    if "machine: timed out" in outcome.log and not mutant.hangs:
        return None
    if test in outcome.log and "machine: " in outcome.log:
        return f"brings the machine down in {test}"
    return None


def main() -> int:
    headers, *names = sys.argv[1:]
    mutants = [mutant for mutant in MUTANTS if not names or mutant.name in names]
    survivors = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for mutant, outcome in zip(mutants, pool.map(lambda m: run_test(m, headers), mutants)):
            how = verdict(mutant, outcome)
            survivors += how is None
            print(f"{mutant.name:30} {how or 'SURVIVED'}", flush=True)
    print(f"{len(mutants) - survivors} caught, {survivors} survived")
    return 1 if survivors or not mutants else 0


if __name__ == "__main__":
    sys.exit(main())
