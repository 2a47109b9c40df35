// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */
#include <kselftest_harness.h>
#include <pthread.h>
#include <stdatomic.h>

#include "emulated.h"

FIXTURE(module)
{};

FIXTURE_SETUP(module)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
}

FIXTURE_TEARDOWN(module)
{
}

TEST_F(module, an_open_event_pins_the_driver)
{
	struct watch cycles = watch_open(0, CYCLES);

	EXPECT_EQ(-EWOULDBLOCK, driver_unload());
	EXPECT_EQ(0, access("/sys/bus/platform/drivers/numachip_pmu", F_OK));
	EXPECT_NE(0, access("/sys/bus/platform/drivers/numachip_pmu/unbind", F_OK));
	close(cycles.fd);
	EXPECT_EQ(0, driver_unload());
	EXPECT_FALSE(driver_left_traces());
}

TEST_F(module, loading_reads_one_register_a_cpu)
{
	uint64_t before = all_accesses();

	ASSERT_EQ(0, driver_unload());
	EXPECT_EQ(before, all_accesses());
	ASSERT_EQ(0, driver_load());
	EXPECT_EQ(before + cpu_count(), all_accesses());
}

TEST_F(module, chips_that_do_not_answer)
{
	ASSERT_EQ(0, driver_unload());
	emu_set(EMU_FAULT, EMU_NO_ID);
	EXPECT_EQ(-ENODEV, driver_load());
	EXPECT_FALSE(driver_left_traces());
	emu_set(EMU_FAULT, EMU_SOUND);
}

TEST_F(module, unloading_straight_after_multiplexing)
{
	int before = count_lines_with("/proc/timer_list", "perf_mux_hrtimer_handler");
	int fds[9];

	ASSERT_EQ(0, write_number(3000, PMU_DIR "/perf_event_mux_interval_ms"));
	for (int i = 0; i < 9; i++)
		fds[i] = watch_open(0, signal_config(i)).fd;
	close_all(fds, 9);
	ASSERT_LT(before, count_lines_with("/proc/timer_list", "perf_mux_hrtimer_handler"));

	ASSERT_EQ(0, driver_unload());
	EXPECT_EQ(before, count_lines_with("/proc/timer_list", "perf_mux_hrtimer_handler"));
}

static atomic_bool finished;
static atomic_int toggles;

static void *toggle_cpus(void *unused)
{
	for (; !finished; toggles++) {
		int cpu = 1 + toggles % (cpu_count() - 1);

		if (cpu_set_online(cpu, false) || cpu_set_online(cpu, true))
			abort();
	}
	return NULL;
}

TEST_F_TIMEOUT(module, loading_while_cpus_come_and_go, 600)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, toggle_cpus, NULL));
	for (int loads = 0; loads < 10 || toggles < cpu_count(); loads++) {
		ASSERT_EQ(0, driver_unload());
		ASSERT_EQ(0, driver_load());
	}
	finished = true;
	pthread_join(thread, NULL);

	ASSERT_EQ(emu_get(EMU_CHIPS), chip_count());
	for (int chip = 0; chip < chip_count(); chip++) {
		struct watch cycles = watch_open(chip, CYCLES);

		emu_step(chip, 100 + chip);
		EXPECT_EQ(100 + chip, event_read(cycles.fd).count);
	}
}

TEST_HARNESS_MAIN
