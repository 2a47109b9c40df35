// SPDX-License-Identifier: GPL-2.0
/* The host's files do not survive a real suspend, so the helper calls the driver as that would. */
#include <kselftest_harness.h>

#include "emulated.h"

FIXTURE(suspend)
{};

FIXTURE_SETUP(suspend)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
	if (access("/sys/power/state", F_OK))
		SKIP(return, "needs CONFIG_PM_SLEEP");
	ASSERT_EQ(0, helper_module_load(""));
	run_on(0);
}

FIXTURE_TEARDOWN(suspend)
{
	for (int chip = 0; chip < chip_count(); chip++)
		EXPECT_EQ(0, chip_number(chip, "interference"));
}

TEST_F(suspend, a_reset_by_suspend_is_no_interference)
{
	struct watch watches[8];
	uint64_t asleep[8];

	for (int i = 0; i < 8; i++)
		watches[i] = watch_open(0, signal_config(i));
	emu_step(0, 100000);

	ASSERT_EQ(0, write_number(1, HELPER "suspended"));
	for (int i = 0; i < 8; i++)
		asleep[i] = watch_truth(&watches[i]);
	emu_set(EMU_SCRAMBLE, 5);
	emu_step(0, 100000);
	close(watch_open(0, signal_config(0)).fd);
	for (int i = 0; i < 8; i++) {
		EXPECT_EQ(asleep[i], event_read(watches[i].fd).count);
		watches[i].start += watch_truth(&watches[i]) - asleep[i];
	}
	ASSERT_EQ(0, write_number(0, HELPER "suspended"));

	emu_step(0, 100000);
	for (int i = 0; i < 8; i++) {
		EXPECT_EXACT(watches[i]);
		close(watches[i].fd);
	}
}

/* A suspend to RAM takes all CPUs but the first offline. Here one chip's stay so until later. */
TEST_F_TIMEOUT(suspend, cpus_go_and_return_meanwhile, 300)
{
	int first = emu_get(EMU_MY_CHIP), other = !first;
	struct watch kept = watch_open(first, CYCLES), ended = watch_open(other, CYCLES), fresh;

	emu_step(first, 100);
	emu_step(other, 200);
	ASSERT_EQ(0, write_number(1, HELPER "suspended"));
	for (int cpu = 1; cpu < cpu_count(); cpu++)
		ASSERT_EQ(0, cpu_set_online(cpu, false));
	emu_set(EMU_SCRAMBLE, 6);
	for (int cpu = 1; cpu < cpu_count(); cpu++)
		if (!list_has(chip_text(other, "cpus"), cpu))
			ASSERT_EQ(0, cpu_set_online(cpu, true));
	ASSERT_EQ(0, write_number(0, HELPER "suspended"));

	ASSERT_EQ(0, cpu_set_online(chip_cpu(other, 0), true));
	fresh = watch_open(other, CYCLES);
	emu_step(first, 10);
	emu_step(other, 20);
	EXPECT_EQ(110, event_read(kept.fd).count);
	EXPECT_EQ(200, event_read(ended.fd).count);
	EXPECT_EQ(20, event_read(fresh.fd).count);
}

TEST_HARNESS_MAIN
