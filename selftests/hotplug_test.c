// SPDX-License-Identifier: GPL-2.0
/* CPUs come and go while the traffic runs. */
#include <kselftest_harness.h>

#include "emulated.h"

FIXTURE(hotplug)
{
	/* A chip whose CPUs can all go: CPU 0 cannot. */
	int chip, cpus;
};

FIXTURE_SETUP(hotplug)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
	self->chip = chip_cpu(0, 0) == 0;
	while (chip_cpu(self->chip, self->cpus) >= 0)
		self->cpus++;
	ASSERT_LE(2, self->cpus);
}

FIXTURE_TEARDOWN(hotplug)
{
	for (int chip = 0; chip < chip_count(); chip++)
		EXPECT_EQ(0, chip_number(chip, "interference"));
}

static void set_chip_online(struct __test_metadata *_metadata, int chip, bool online)
{
	for (int nth = 0; chip_cpu(chip, nth) >= 0; nth++)
		ASSERT_EQ(0, cpu_set_online(chip_cpu(chip, nth), online));
}

TEST_F_TIMEOUT(hotplug, readers_leave_in_turn_and_nothing_is_lost, 600)
{
	struct watch watches[EMU_MAX_CHIPS][9];
	int chips = chip_count();

	/* Three groups of three on each chip, with one event in two of them. */
	for (int chip = 0; chip < chips; chip++) {
		for (int i = 0; i < 9; i++) {
			struct perf_event_attr attr = event_attr(i % 8 ? signal_config(i) : CYCLES);
			int leader = i % 3 ? watches[chip][i - i % 3].fd : -1;

			watches[chip][i] = watch_open_attr(chip, &attr, leader);
		}
	}

	for (int turn = 0; turn < 2 * self->cpus; turn++) {
		emu_set(EMU_RUNNING, 1);
		for (int chip = 0; chip < chips; chip++) {
			int old = chip_reader(chip), target;

			if (old == 0)
				continue;
			ASSERT_EQ(0, cpu_set_online(old, false));
			target = chip_reader(chip);
			EXPECT_NE(old, target);
			EXPECT_TRUE(list_has(chip_text(chip, "cpus"), target));
			EXPECT_TRUE(list_has(read_line("%s", pmu_path("cpumask")), target));
			EXPECT_FALSE(list_has(read_line("%s", pmu_path("cpumask")), old));
			ASSERT_EQ(0, cpu_set_online(old, true));
		}
		emu_set(EMU_RUNNING, 0);

		for (int chip = 0; chip < chips; chip++)
			for (int i = 0; i < 9; i++)
				EXPECT_EXACT(watches[chip][i]);
	}
}

TEST_F_TIMEOUT(hotplug, the_timer_follows_the_reader, 120)
{
	watch_open(self->chip, CYCLES);
	EXPECT_EQ(chip_reader(self->chip), poll_timers().cpu);
	ASSERT_EQ(0, cpu_set_online(chip_reader(self->chip), false));
	EXPECT_EQ(1, poll_timers().count);
	EXPECT_EQ(chip_reader(self->chip), poll_timers().cpu);
}

TEST_F_TIMEOUT(hotplug, other_cpus_leave_unnoticed, 120)
{
	struct watch cycles = watch_open(self->chip, CYCLES);
	int reader = chip_reader(self->chip);
	uint64_t before = all_accesses();

	ASSERT_EQ(0, cpu_set_online(chip_cpu(self->chip, 1), false));
	ASSERT_EQ(0, cpu_set_online(chip_cpu(self->chip, 1), true));
	EXPECT_EQ(before, all_accesses());
	EXPECT_EQ(reader, chip_reader(self->chip));
	run_traffic(10 * MS);
	EXPECT_EXACT(cycles);
}

TEST_F_TIMEOUT(hotplug, multiplexed_events_migrate_too, 120)
{
	struct watch watches[12];
	uint64_t before[12];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	for (int i = 0; i < 12; i++)
		watches[i] = watch_open(self->chip, signal_config(i));
	emu_set(EMU_RUNNING, 1);
	ASSERT_EQ(0, cpu_set_online(chip_reader(self->chip), false));
	for (int i = 0; i < 12; i++)
		before[i] = event_read(watches[i].fd).count;
	run_traffic(SECOND);

	for (int i = 0; i < 12; i++) {
		uint64_t count = event_read(watches[i].fd).count;

		EXPECT_LT(before[i], count);
		EXPECT_LT(count, watch_truth(&watches[i]));
		close(watches[i].fd);
	}
	for (int n = 0; n < 8; n++)
		EXPECT_EQ(0, reg_read(self->chip, REG_FILTER(n)));
}

TEST_F_TIMEOUT(hotplug, a_chip_loses_its_last_cpu_and_gets_one_back, 120)
{
	struct perf_event_attr attr = event_attr(CYCLES);
	struct watch old = watch_open(self->chip, CYCLES), fresh;
	int cpu = chip_cpu(self->chip, 0);

	emu_step(self->chip, 1000);
	set_chip_online(_metadata, self->chip, false);
	EXPECT_EQ(-1, chip_reader(self->chip));
	EXPECT_EQ(-ENODEV, try_open(&attr, -1, cpu, -1));
	EXPECT_EQ(0, poll_timers().count);
	if (!is_numachip2())
		EXPECT_EQ(0, reg_read(self->chip, REG_FILTER(0)));

	ASSERT_EQ(0, cpu_set_online(cpu, true));
	EXPECT_EQ(cpu, chip_reader(self->chip));
	fresh = watch_open(self->chip, CYCLES);
	emu_step(self->chip, 234);
	EXPECT_EQ(1000, event_read(old.fd).count);
	close(old.fd);
	EXPECT_EQ(234, event_read(fresh.fd).count);
}

TEST_F_TIMEOUT(hotplug, a_chip_appears_after_the_driver, 120)
{
	int cpu = chip_cpu(self->chip, 1);
	struct watch cycles;

	set_chip_online(_metadata, self->chip, false);
	ASSERT_EQ(0, driver_unload());
	ASSERT_EQ(0, driver_load());
	EXPECT_EQ(NULL, read_line("/sys/devices/platform/%s/chip-%03lx/reader", DRIVER,
				  emu_chip_get(self->chip, EMU_ID)));

	/* A NumaChip2 has to be seen counting. */
	emu_set(EMU_RUNNING, 1);
	ASSERT_EQ(0, cpu_set_online(cpu, true));
	emu_set(EMU_RUNNING, 0);
	EXPECT_EQ(cpu, chip_reader(self->chip));
	cycles = watch_open(self->chip, CYCLES);
	emu_step(self->chip, 777);
	EXPECT_EQ(777, event_read(cycles.fd).count);
}

static int hotplug_state(const char *name)
{
	FILE *file = fopen("/sys/devices/system/cpu/hotplug/states", "re");
	char line[256];
	int state = -1;

	while (file && fgets(line, sizeof(line), file))
		if (strstr(line, name))
			state = atoi(line);
	if (file)
		fclose(file);
	return state;
}

TEST_F_TIMEOUT(hotplug, the_last_cpu_fails_to_leave, 120)
{
	struct watch cycles = watch_open(self->chip, CYCLES);
	int reader = chip_reader(self->chip);

	for (int nth = 1; nth < self->cpus; nth++)
		ASSERT_EQ(0, cpu_set_online(chip_cpu(self->chip, nth), false));

	/* The core's own step comes after the driver's on the way down. */
	ASSERT_EQ(0, write_number(hotplug_state(": perf:online"),
				  "/sys/devices/system/cpu/cpu%d/hotplug/fail", reader));
	emu_set(EMU_RUNNING, 1);
	ASSERT_NE(0, cpu_set_online(reader, false));
	emu_set(EMU_RUNNING, 0);

	EXPECT_EQ(reader, chip_reader(self->chip));
	EXPECT_EQ(reader, poll_timers().cpu);
	EXPECT_EXACT(cycles);
}

TEST_HARNESS_MAIN
