// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */
#include <fcntl.h>
#include <kselftest_harness.h>
#include <pthread.h>
#include <stdatomic.h>

#include "emulated.h"

#define MUX_INTERVAL pmu_path("perf_event_mux_interval_ms")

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

TEST_F_TIMEOUT(module, an_open_event_pins_the_driver, 300)
{
	struct watch cycles = watch_open(0, CYCLES);

	EXPECT_EQ(-EWOULDBLOCK, driver_unload());
	EXPECT_TRUE(path_exists("/sys/bus/platform/drivers/numachip*_pmu"));
	EXPECT_FALSE(path_exists("/sys/bus/platform/drivers/numachip*_pmu/unbind"));
	close(cycles.fd);
	EXPECT_EQ(0, driver_unload());
	EXPECT_FALSE(driver_left_traces());
}

TEST_F_TIMEOUT(module, loading_reads_one_register_a_cpu_and_two_a_chip, 300)
{
	uint64_t before = all_accesses();

	ASSERT_EQ(0, driver_unload());
	EXPECT_EQ(before, all_accesses());
	ASSERT_EQ(0, driver_load());
	/* A NumaChip2 takes twice as many: it is recognised first, and it is reset. */
	EXPECT_EQ(before + (cpu_count() + 2 * (uint64_t)chip_count()) * (1 + is_numachip2()),
		  all_accesses());
}

TEST_F_TIMEOUT(module, chips_that_do_not_answer, 300)
{
	ASSERT_EQ(0, driver_unload());
	emu_set(EMU_FAULT, EMU_NO_ID);
	EXPECT_EQ(-ENODEV, driver_load());
	EXPECT_FALSE(driver_left_traces());
	emu_set(EMU_FAULT, EMU_SOUND);
}

TEST_F_TIMEOUT(module, the_other_models_driver_touches_nothing, 300)
{
	uint64_t before;

	ASSERT_EQ(0, driver_unload());
	before = all_accesses();
	EXPECT_EQ(-ENODEV, other_driver_load());
	EXPECT_EQ(before, all_accesses());
	EXPECT_FALSE(driver_left_traces());
}

static int mux_timers(void)
{
	return queued_timers("perf_mux_hrtimer_handler").count;
}

TEST_F_TIMEOUT(module, unloading_straight_after_multiplexing, 300)
{
	int before = mux_timers();
	int fds[9];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	ASSERT_EQ(0, write_number(3000, "%s", MUX_INTERVAL));
	for (int i = 0; i < 9; i++)
		fds[i] = watch_open(0, signal_config(i)).fd;
	close_all(fds, 9);
	ASSERT_LT(before, mux_timers());

	ASSERT_EQ(0, driver_unload());
	EXPECT_EQ(before, mux_timers());
}

static void *unload(void *result)
{
	*(int *)result = driver_unload();
	return NULL;
}

/* A write starts the core's timers. With more than one, an early write would hide a late one. */
TEST_F_TIMEOUT(module, one_write_of_the_mux_interval_during_an_unload, 300)
{
	int before = mux_timers();

	for (uint64_t delay = MS / 4; delay <= 32 * MS; delay *= 2) {
		int fd = open(MUX_INTERVAL, O_WRONLY), result;
		pthread_t thread;

		ASSERT_LE(0, fd);
		ASSERT_EQ(0, pthread_create(&thread, NULL, unload, &result));
		sleep_ns(delay);
		if (write(fd, "4000", 4) < 0)
			EXPECT_EQ(ENODEV, errno);
		pthread_join(thread, NULL);
		close(fd);

		ASSERT_EQ(0, result);
		ASSERT_EQ(before, mux_timers());
		ASSERT_EQ(0, driver_load());
	}
}

static atomic_bool finished;
static atomic_int toggles, writes;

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

	/* A chip may be found by a CPU's return, and a NumaChip2 has to be seen counting. */
	emu_set(EMU_RUNNING, 1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, toggle_cpus, NULL));
	for (int loads = 0; loads < 10 || toggles < cpu_count(); loads++) {
		ASSERT_EQ(0, driver_unload());
		ASSERT_EQ(0, driver_load());
	}
	finished = true;
	pthread_join(thread, NULL);
	emu_set(EMU_RUNNING, 0);

	ASSERT_EQ(emu_get(EMU_CHIPS), chip_count());
	for (int chip = 0; chip < chip_count(); chip++) {
		struct watch cycles = watch_open(chip, CYCLES);

		emu_step(chip, 100 + chip);
		EXPECT_EQ(100 + chip, event_read(cycles.fd).count);
	}
}

static void *write_until_removed(void *fd)
{
	for (; pwrite(*(int *)fd, writes % 2 ? "4000" : "4001", 4, 0) > 0; writes++)
		sched_yield();
	return NULL;
}

/* The writer waits for hotplug, and the unload for the writer. Nothing may close that circle. */
TEST_F_TIMEOUT(module, unloading_while_cpus_come_and_go_and_sysfs_is_written, 600)
{
	pthread_t toggler, writer;

	ASSERT_EQ(0, pthread_create(&toggler, NULL, toggle_cpus, NULL));
	for (int loads = 0; loads < 15 || !toggles; loads++) {
		int fd = open(MUX_INTERVAL, O_WRONLY), earlier = writes;

		ASSERT_LE(0, fd);
		ASSERT_EQ(0, pthread_create(&writer, NULL, write_until_removed, &fd));
		while (writes == earlier)
			sleep_ns(MS);
		ASSERT_EQ(0, driver_unload());
		pthread_join(writer, NULL);
		close(fd);
		ASSERT_EQ(0, driver_load());
	}
	finished = true;
	pthread_join(toggler, NULL);
}

TEST_F_TIMEOUT(module, counter_7_can_be_kept_for_scrubbing, 300)
{
	struct perf_event_attr eighth = event_attr(signal_config(7));
	struct watch watches[12];
	int fds[7];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	EXPECT_STREQ("8", read_line("%s", pmu_path("num_counters")));
	ASSERT_EQ(0, driver_unload());
	ASSERT_EQ(0, driver_load_with("keep_scrub_timer=1"));
	EXPECT_STREQ("7", read_line("%s", pmu_path("num_counters")));
	reg_write(0, REG_TIMER, 0x12345679);
	reg_write(0, REG_LOWER(7), 4321);

	group_open(fds, 7, 0, chip_reader(0));
	EXPECT_EQ(-EINVAL, try_open(&eighth, -1, chip_reader(0), fds[0]));
	/* This displaces the group, which leaves counter 7 as the only one that is stopped. */
	eighth.pinned = 1;
	close(event_open(&eighth, chip_reader(0), -1));
	close_all(fds, 7);

	for (int i = 0; i < 12; i++)
		watches[i] = watch_open(0, signal_config(i));
	for (int i = 0; i < 12; i++)
		while (!event_read(watches[i].fd).running)
			sleep_ns(MS);
	/* To use counter 7, the driver would have to clear both. */
	EXPECT_EQ(0x12345679, reg_read(0, REG_TIMER));
	EXPECT_EQ(4321, reg_read(0, REG_LOWER(7)));
}

TEST_HARNESS_MAIN
