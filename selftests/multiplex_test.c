// SPDX-License-Identifier: GPL-2.0
/* More events than counters. Virtual time keeps a busy host out of the estimates. */
#include <kselftest_harness.h>

#include "emulated.h"

FIXTURE(multiplex)
{
	uint64_t interval;
};

FIXTURE_SETUP(multiplex)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	if (!time_is_virtual() || !emulator_reset())
		SKIP(return, NO_VIRTUAL_TIME);

	/* An event's time runs during its set-up, which lockdep makes ten times slower. */
	if (!access("/proc/lockdep", F_OK))
		ASSERT_EQ(0, write_number(40, "%s", pmu_path("perf_event_mux_interval_ms")));
	self->interval = atoi(read_line("%s", pmu_path("perf_event_mux_interval_ms"))) * MS;
}

FIXTURE_TEARDOWN(multiplex)
{
	EXPECT_EQ(0, chip_number(0, "interference"));
}

/* How far @value is from @expected, in hundredths of a percent. */
static uint64_t error_of(double value, double expected)
{
	return 10000 * (value > expected ? value - expected : expected - value) / expected;
}

static double scaled(uint64_t count, struct reading times)
{
	return (double)count * times.enabled / times.running;
}

/* Times and true counts must start together, so start both after the opens. */
static struct reading since(struct reading now, struct reading start)
{
	return (struct reading){ now.count - start.count, now.enabled - start.enabled,
				 now.running - start.running };
}

TEST_F_TIMEOUT(multiplex, all_signals_at_once, 600)
{
	struct reading start[SIGNALS], end[SIGNALS];
	struct watch watches[SIGNALS];
	uint64_t worst = 0;

	for (int i = 0; i < SIGNALS; i++)
		watches[i] = watch_open(0, signal_config(i));
	for (int i = 0; i < SIGNALS; i++)
		start[i] = event_read(watches[i].fd);
	run_traffic(5000 * self->interval);
	for (int i = 0; i < SIGNALS; i++)
		end[i] = event_read(watches[i].fd);

	for (int i = 0; i < SIGNALS; i++) {
		struct reading run = since(end[i], start[i]);
		uint64_t error = error_of(scaled(run.count, run), watch_truth(&watches[i]));

		EXPECT_GT(100, error) TH_LOG("%s", signal_name(i));
		EXPECT_GT(200, error_of(run.running, run.enabled * 8.0 / SIGNALS));
		worst = error > worst ? error : worst;
	}
	TH_LOG("the worst estimate is off by under %.2f%%", (worst + 1) / 100.0);
}

TEST_F_TIMEOUT(multiplex, groups_are_multiplexed_whole, 600)
{
	uint64_t start[3][5], counts[5];
	struct reading before[3];
	int fds[3][5];

	for (int group = 0; group < 3; group++) {
		group_open(fds[group], 5, 5 * group, chip_reader(0));
		for (int i = 0; i < 5; i++)
			start[group][i] = emu_truth(0, signal_config(5 * group + i));
	}
	for (int group = 0; group < 3; group++)
		before[group] = group_read(fds[group][0], counts);
	run_traffic(1500 * self->interval);

	for (int group = 0; group < 3; group++) {
		struct reading run = since(group_read(fds[group][0], counts), before[group]);

		/* Two groups of five never fit together. */
		EXPECT_GT(100, error_of(run.running, run.enabled / 3.0));
		for (int i = 0; i < 5; i++) {
			uint64_t truth = emu_truth(0, signal_config(5 * group + i));

			EXPECT_GT(100, error_of(scaled(counts[i], run), truth - start[group][i]));
		}
	}
}

TEST_F_TIMEOUT(multiplex, groups_of_five_leave_counter_7_alone, 600)
{
	uint64_t before;
	int fds[5];

	group_open(fds, 5, 0, chip_reader(0));
	group_open(fds, 5, 5, chip_reader(0));
	before = accesses(0);
	sleep_ns(100 * self->interval);
	/* At most ten accesses for each event that changes place. */
	EXPECT_GE(101 * 5 * 10, accesses(0) - before);
	/* To use counter 7, the driver would have to clear it. */
	reg_write(0, REG_LOWER(7), 12345);
	sleep_ns(100 * self->interval);
	EXPECT_EQ(12345, reg_read(0, REG_LOWER(7)));
}

TEST_F_TIMEOUT(multiplex, a_pinned_event_stays_exact, 600)
{
	struct perf_event_attr attr = event_attr(CYCLES);
	struct watch pinned;

	for (int i = 0; i < 12; i++)
		watch_open(0, signal_config(i));
	attr.pinned = 1;
	pinned = watch_open_attr(0, &attr, -1);
	run_traffic(SECOND);
	EXPECT_EXACT(pinned);
}

TEST_F_TIMEOUT(multiplex, rotation_does_not_put_off_the_poll, 3600)
{
	struct perf_event_attr attr = event_attr(CYCLES);
	struct watch pinned;

	emu_set(EMU_CLOCK_HZ, EMU_MAX_HZ);
	emu_set(EMU_STICKY, 1);
	ASSERT_EQ(0, write_number(1000, "%s", pmu_path("perf_event_mux_interval_ms")));
	attr.pinned = 1;
	pinned = watch_open_attr(0, &attr, -1);
	for (int i = 0; i < 9; i++)
		watch_open(0, signal_config(i));

	/* Rotation never reads the pinned counter, which would fill in 1100 s. */
	run_traffic(1200 * SECOND);
	EXPECT_EXACT(pinned);
}

TEST_HARNESS_MAIN
