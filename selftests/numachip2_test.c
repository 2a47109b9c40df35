// SPDX-License-Identifier: GPL-2.0
/* What only a NumaChip2 has: 120 counters at once, torn reads, and resets by another tool. */
#include <kselftest_harness.h>

#include "emulated.h"

#define COUNTERS 120
#define CARRY 0x100000000ULL
#define FULL 0x1000000000000ULL
/* The last chip. */
#define CHIP ((int)emu_get(EMU_CHIPS) - 1)

#define NEEDS NO_VIRTUAL_TIME ", and a NumaChip2"

static bool set_up(void)
{
	return is_numachip2() && time_is_virtual() && emulator_reset();
}

static long interference(void)
{
	return chip_number(CHIP, "interference");
}

static void open_all(struct watch watches[COUNTERS])
{
	for (int i = 0; i < COUNTERS; i++)
		watches[i] = watch_open(CHIP, i < SIGNALS ? signal_config(i) : CYCLES);
}

static void reset_as_another_tool(void)
{
	reg_write(CHIP, REG2_CONTROL, 0);
	reg_write(CHIP, REG2_CONTROL, 5);
}

FIXTURE(unknowns)
{};

FIXTURE_VARIANT(unknowns)
{
	enum emu_tearing tearing;
	enum emu_upper_bits upper_bits;
	bool sticky, free_clock, counts_accesses, dirty_reset;
};

FIXTURE_VARIANT_ADD(unknowns, kind)
{ EMU_TEARS_NEVER, EMU_UPPER_BITS_ZEROS };
FIXTURE_VARIANT_ADD(unknowns, lower_first)
{ EMU_TEARS_LOWER_FIRST, EMU_UPPER_BITS_ONES, .sticky = true, .counts_accesses = true };
FIXTURE_VARIANT_ADD(unknowns, upper_first)
{ EMU_TEARS_UPPER_FIRST, EMU_UPPER_BITS_RANDOM, .free_clock = true, .dirty_reset = true };

FIXTURE_SETUP(unknowns)
{
	if (!set_up())
		SKIP(return, NEEDS);
	ASSERT_EQ(0, driver_unload());
	emu_set(EMU_STICKY, variant->sticky);
	emu_chip_set(CHIP, EMU_TEARING, variant->tearing);
	emu_chip_set(CHIP, EMU_UPPER_BITS, variant->upper_bits);
	emu_chip_set(CHIP, EMU_FREE_CLOCK, variant->free_clock);
	emu_chip_set(CHIP, EMU_COUNTS_ACCESSES, variant->counts_accesses);
	emu_chip_set(CHIP, EMU_DIRTY_RESET, variant->dirty_reset);
	emu_set(EMU_SCRAMBLE, 1);
	ASSERT_EQ(0, driver_load());
}

FIXTURE_TEARDOWN(unknowns)
{
}

TEST_F_TIMEOUT(unknowns, all_counters_are_exact_at_once_and_never_stopped, 3000)
{
	struct watch watches[COUNTERS];
	uint64_t stops = emu_chip_get(CHIP, EMU_STOPS);

	open_all(watches);
	for (int round = 0; round < 3; round++) {
		run_traffic(round ? 100 * SECOND : SECOND);
		for (int i = 0; i < COUNTERS; i++)
			EXPECT_EXACT(watches[i]);
	}
	for (int i = 0; i < COUNTERS; i++) {
		struct reading reading = event_read(watches[i].fd);

		EXPECT_EQ(reading.enabled, reading.running);
		/* So a counter that was taken for another would have shown. */
		for (int other = 0; other < i; other++)
			EXPECT_NE(watch_truth(&watches[other]), reading.count);
	}
	EXPECT_EQ(stops, emu_chip_get(CHIP, EMU_STOPS));
	EXPECT_EQ(0, interference());
}

static void step_to_just_before_a_carry(void)
{
	uint64_t ahead = CARRY - 8 - reg2_read_count(CHIP, CYCLES) % CARRY;

	emu_step(CHIP, ahead % CARRY);
}

TEST_F_TIMEOUT(unknowns, a_carry_inside_a_read, 3000)
{
	for (int recent = 0; recent <= 1; recent++) {
		for (int access = 1; access <= 2 - recent; access++) {
			struct watch cycles = watch_open(CHIP, CYCLES);
			uint64_t before, count, made;

			step_to_just_before_a_carry();
			if (recent)
				event_read(cycles.fd);
			else
				sleep_ns(3 * SECOND);
			before = watch_truth(&cycles);
			emu_chip_set(CHIP, EMU_TRAP_STEP, 16);
			emu_chip_set(CHIP, EMU_TRAP_AFTER, access);

			made = accesses(CHIP);
			count = event_read(cycles.fd).count;
			EXPECT_GE(4, accesses(CHIP) - made);
			ASSERT_EQ(0, emu_chip_get(CHIP, EMU_TRAP_AFTER));
			EXPECT_TRUE(count == before || count == before + 16)
			TH_LOG("%#lx after %#lx, with a carry in access %d", count, before, access);
			EXPECT_EQ(before + 16, event_read(cycles.fd).count);
			close(cycles.fd);
		}
	}
	EXPECT_EQ(0, interference());
}

TEST_F_TIMEOUT(unknowns, a_reset_is_no_count, 3000)
{
	struct watch watches[COUNTERS];
	uint64_t counts[COUNTERS];

	open_all(watches);
	run_traffic(SECOND);
	for (int i = 0; i < COUNTERS; i++)
		counts[i] = event_read(watches[i].fd).count;
	reset_as_another_tool();

	for (int i = 0; i < COUNTERS; i++) {
		EXPECT_EQ(counts[i], event_read(watches[i].fd).count);
		EXPECT_EQ(1, interference());
	}
	run_traffic(SECOND);
	for (int i = 0; i < COUNTERS; i++)
		EXPECT_EXACT(watches[i]);
	EXPECT_EQ(1, interference());
}

TEST_F_TIMEOUT(unknowns, counters_that_were_left_stopped_or_nearly_full_are_started, 3000)
{
	for (int control = 0; control <= 2; control++) {
		struct watch cycles;

		if (control < 2)
			reg_write(CHIP, REG2_CONTROL, control);
		else
			emu_chip_set(CHIP, EMU_STEP, FULL - SECOND);
		cycles = watch_open(CHIP, CYCLES);
		run_traffic(10 * SECOND);
		EXPECT_EXACT(cycles);
		close(cycles.fd);
	}
	EXPECT_EQ(0, interference());
}

FIXTURE(second)
{};

FIXTURE_SETUP(second)
{
	if (!set_up())
		SKIP(return, NEEDS);
}

FIXTURE_TEARDOWN(second)
{
}

TEST_F(second, only_the_120_counters_can_be_opened)
{
	struct perf_event_attr attr = event_attr(0);
	bool exists[256] = { true };

	EXPECT_STREQ("config:0-7", read_line("%s", pmu_path("format/event")));
	EXPECT_STREQ("numachip2", read_line("%s", pmu_path("identifier")));
	EXPECT_STREQ("120", read_line("%s", pmu_path("num_counters")));
	for (int i = 0; i < SIGNALS; i++)
		exists[signal_config(i)] = true;
	for (int i = 0; i < 256 + 56; i++) {
		int fd;

		attr.config = i < 256 ? i : 1ULL << (i - 248);
		fd = try_open(&attr, -1, chip_reader(CHIP), -1);
		EXPECT_EQ(i < 256 && exists[i] ? 0 : -EINVAL, fd < 0 ? fd : close(fd));
	}
}

TEST_F_TIMEOUT(second, a_group_of_all_takes_one_access_each, 300)
{
	uint64_t values[3 + COUNTERS], before;
	int fds[COUNTERS];

	group_open(fds, SIGNALS, 0, chip_reader(CHIP));
	run_traffic(SECOND);
	before = accesses(CHIP);
	ASSERT_LT(0, read(fds[0], values, sizeof(values)));
	EXPECT_EQ(SIGNALS, values[0]);
	EXPECT_EQ(SIGNALS, accesses(CHIP) - before);
}

TEST_F_TIMEOUT(second, every_counter_wraps, 3000)
{
	struct watch watches[COUNTERS];

	emu_set(EMU_SCRAMBLE, 2);
	open_all(watches);
	run_traffic(SECOND);
	for (int i = 0; i < COUNTERS; i++)
		EXPECT_EXACT(watches[i]);
	for (int i = 0; i < SIGNALS; i++)
		EXPECT_GT(CARRY, reg2_read_count(CHIP, signal_config(i)));
	EXPECT_EQ(0, interference());
}

/* The driver starts afresh from half full, so that is the least that has to pass. */
static struct watch fill_the_clock(void)
{
	struct watch cycles;

	emu_set(EMU_CLOCK_HZ, EMU_MAX_HZ);
	emu_chip_set(CHIP, EMU_STEP, FULL / 2 - 1 - reg2_read_count(CHIP, CYCLES));
	cycles = watch_open(CHIP, CYCLES);
	run_traffic(FULL / 2 + 100 * SECOND);
	return cycles;
}

TEST_F_TIMEOUT(second, the_clock_wraps, 300000)
{
	struct watch cycles = fill_the_clock();

	EXPECT_LT(FULL / 2, watch_truth(&cycles));
	EXPECT_EXACT(cycles);
	EXPECT_EQ(0, interference());
}

TEST_F_TIMEOUT(second, a_clock_that_sticks_is_told_and_restarted, 300000)
{
	struct watch cycles;
	int64_t error;

	emu_set(EMU_STICKY, 1);
	cycles = fill_the_clock();
	EXPECT_EQ(1, interference());
	error = watch_error(&cycles);
	EXPECT_GT(0, error);
	EXPECT_LT(-60 * (int64_t)SECOND, error);
	run_traffic(SECOND);
	EXPECT_EQ(error, watch_error(&cycles));
}

/* Each time, the counts have passed their old values when they are next read. */
TEST_F_TIMEOUT(second, a_reset_soon_after_another_is_noticed_too, 3000)
{
	struct watch cycles;

	reset_as_another_tool();
	emu_set(EMU_RUNNING, 1);
	cycles = watch_open(CHIP, CYCLES);
	for (int resets = 1; resets <= 3; resets++) {
		sleep_ns(100 * MS);
		reset_as_another_tool();
		sleep_ns(SECOND);
		EXPECT_GE(watch_truth(&cycles), event_read(cycles.fd).count);
		EXPECT_EQ(resets, interference());
	}
}

TEST_F_TIMEOUT(second, a_read_that_finds_a_reset_brings_the_poll_forward, 3000)
{
	struct watch cycles = watch_open(CHIP, CYCLES);

	emu_set(EMU_RUNNING, 1);
	reset_as_another_tool();
	event_read(cycles.fd);
	sleep_ns(100 * MS);
	reset_as_another_tool();
	sleep_ns(SECOND);
	EXPECT_EQ(2, interference());
}

/* Its own counter stays at zero, so only the clock can show it. */
TEST_F_TIMEOUT(second, a_reset_is_noticed_as_an_event_ends, 3000)
{
	struct watch watch;

	emu_chip_set(CHIP, EMU_PROFILE, EMU_SILENT);
	reset_as_another_tool();
	emu_chip_set(CHIP, EMU_STEP, 60ULL * EMU_DEFAULT_HZ);
	watch = watch_open(CHIP, signal_config(0));
	reset_as_another_tool();
	EXPECT_EQ(0, event_read(watch.fd).count);
	close(watch.fd);
	EXPECT_EQ(1, interference());
}

TEST_F_TIMEOUT(second, a_stop_is_noticed_within_a_minute, 3000)
{
	struct watch cycles = watch_open(CHIP, CYCLES);
	int64_t error;

	run_traffic(SECOND);
	reg_write(CHIP, REG2_CONTROL, 1);
	run_traffic(60 * SECOND);
	EXPECT_EQ(1, interference());
	error = watch_error(&cycles);
	run_traffic(SECOND);
	EXPECT_EQ(error, watch_error(&cycles));
}

TEST_F_TIMEOUT(second, a_read_that_times_out_is_no_count, 3000)
{
	for (int mode = EMU_COUNTERS_ABSENT; mode <= EMU_COUNTERS_TIME_OUT; mode++) {
		struct watch cycles = watch_open(CHIP, CYCLES);
		long before = interference();

		emu_chip_set(CHIP, EMU_COUNTERS, mode);
		EXPECT_EQ(0, event_read(cycles.fd).count);
		emu_chip_set(CHIP, EMU_COUNTERS, EMU_COUNTERS_LIVE);
		EXPECT_EQ(0, event_read(cycles.fd).count);
		EXPECT_LT(before, interference());
		close(cycles.fd);
	}
}

TEST_F_TIMEOUT(second, chips_whose_counts_do_not_move_are_refused, 3000)
{
	int chips = chip_count();

	for (int mode = EMU_COUNTERS_LATCHED; mode < EMU_COUNTERS_MODES; mode++) {
		ASSERT_EQ(0, driver_unload());
		for (int chip = 0; chip < chips; chip++)
			emu_chip_set(chip, EMU_COUNTERS, mode);
		EXPECT_EQ(-ENODEV, driver_load());
		EXPECT_FALSE(driver_left_traces());

		emu_chip_set(0, EMU_COUNTERS, EMU_COUNTERS_LIVE);
		ASSERT_EQ(0, driver_load());
		EXPECT_STREQ("0", read_line("%s", pmu_path("cpumask")));
	}
}

TEST_HARNESS_MAIN
