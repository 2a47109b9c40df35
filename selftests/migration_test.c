// SPDX-License-Identifier: GPL-2.0
/* Estimates across a migration. In virtual time, a count can be held to its running time. */
#include <kselftest_harness.h>

#include "emulated.h"

#define EVENTS 12
#define NS_PER_CLOCK (SECOND / EMU_DEFAULT_HZ)

TEST(multiplexed_events_count_only_while_their_time_runs)
{
	struct reading start[EVENTS];
	int fds[EVENTS], chip = 1;

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	if (!time_is_virtual() || !emulator_reset() || chip_count() < 2 || chip_cpu(chip, 1) < 0)
		SKIP(return, NO_VIRTUAL_TIME ", and two chips of two CPUs");

	/* Different filters that all match every clock: signal 5.1 is always low. */
	emu_set(EMU_RUNNING, 1);
	for (int i = 0; i < EVENTS; i++)
		fds[i] = watch_open(chip, NUMACHIP_CONFIG(5, 0x02 | i << 4, 0)).fd;
	sleep_ns(100 * MS);
	for (int i = 0; i < EVENTS; i++)
		start[i] = event_read(fds[i]);

	for (int turn = 0; turn < 10; turn++) {
		int reader = chip_reader(chip);

		ASSERT_EQ(0, cpu_set_online(reader, false));
		ASSERT_EQ(0, cpu_set_online(reader, true));
	}

	for (int i = 0; i < EVENTS; i++) {
		struct reading end = event_read(fds[i]);
		uint64_t counted = (end.count - start[i].count) * NS_PER_CLOCK;
		uint64_t running = end.running - start[i].running;

		EXPECT_LT(counted, running + running / 100);
		EXPECT_GT(counted, running - running / 100);
	}
}

TEST_HARNESS_MAIN
