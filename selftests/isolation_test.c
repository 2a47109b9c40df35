// SPDX-License-Identifier: GPL-2.0
/* Counting leaves isolated CPUs alone. Isolate the first of a chip's three CPUs to run this. */
#include <kselftest_harness.h>

#include "emulated.h"

FIXTURE(isolation)
{
	int chip, isolated, others[2];
};

FIXTURE_SETUP(isolation)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);

	self->chip = chip_count() - 1;
	self->isolated = chip_cpu(self->chip, 0);
	self->others[0] = chip_cpu(self->chip, 1);
	self->others[1] = chip_cpu(self->chip, 2);
	if (self->others[1] < 0 ||
	    (!list_has(read_line("/sys/devices/system/cpu/isolated"), self->isolated) &&
	     !list_has(read_line("/sys/devices/system/cpu/nohz_full") ?: "", self->isolated)))
		SKIP(return, "needs isolcpus= or nohz_full=");
	run_on(0);
}

FIXTURE_TEARDOWN(isolation)
{
}

/* All that @cpu has taken, while every CPU is online and so has its column. */
static long interrupts_of(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char line[4096];
	long sum = 0;

	while (file && fgets(line, sizeof(line), file)) {
		char *column = strchr(line, ':');
		long count = 0;

		/* A line that has too few columns gives 0. */
		for (int i = 0; column && i <= cpu; i++)
			count = strtol(column + !i, &column, 10);
		sum += count;
	}
	if (file)
		fclose(file);
	return sum;
}

/* Nine events are multiplexed, and each read interrupts their reader. */
TEST_F_TIMEOUT(isolation, counting_does_not_interrupt_it, 120)
{
	struct perf_event_attr attr = event_attr(0);
	long before, at_reader = interrupts_of(self->others[0]);
	int fds[9];

	EXPECT_EQ(self->others[0], chip_reader(self->chip));
	/* Let what loading the driver set off die down. */
	sleep_ns(3 * SECOND);
	before = interrupts_of(self->isolated);

	for (int i = 0; i < 9; i++) {
		attr.config = signal_config(i);
		fds[i] = event_open(&attr, self->isolated, -1);
	}
	for (int i = 0; i < 300; i++) {
		sleep_ns(10 * MS);
		event_read(fds[i % 9]);
	}
	close_all(fds, 9);

	EXPECT_EQ(before, interrupts_of(self->isolated));
	EXPECT_LT(at_reader + 200, interrupts_of(self->others[0]));
}

TEST_F_TIMEOUT(isolation, it_reads_only_while_its_chip_has_no_other_cpu, 120)
{
	struct watch cycles = watch_open(self->chip, CYCLES);

	emu_set(EMU_RUNNING, 1);
	ASSERT_EQ(0, cpu_set_online(self->others[0], false));
	EXPECT_EQ(self->others[1], chip_reader(self->chip));
	ASSERT_EQ(0, cpu_set_online(self->others[1], false));
	EXPECT_EQ(self->isolated, chip_reader(self->chip));
	ASSERT_EQ(0, cpu_set_online(self->others[0], true));
	EXPECT_EQ(self->others[0], chip_reader(self->chip));
	emu_set(EMU_RUNNING, 0);

	EXPECT_EXACT(cycles);
	EXPECT_EQ(1, poll_timers().count);
}

TEST_HARNESS_MAIN
