// SPDX-License-Identifier: GPL-2.0
/* Carries and long runs at 1 GHz, under each answer to what is unknown of the chip. */
#include <kselftest_harness.h>

#include "emulated.h"

#define CARRY 0x100000000ULL
#define FULL 0x10000000000ULL

FIXTURE(overflow)
{
	int chip;
};

FIXTURE_VARIANT(overflow)
{
	bool sticky;
	enum emu_latch latch;
};

FIXTURE_VARIANT_ADD(overflow, wraps)
{
	.sticky = false,
	.latch = EMU_LATCH_NONE,
};

FIXTURE_VARIANT_ADD(overflow, sticks)
{
	.sticky = true,
	.latch = EMU_LATCH_NONE,
};

FIXTURE_VARIANT_ADD(overflow, upper_latches)
{
	.sticky = true,
	.latch = EMU_UPPER_LATCHES_LOWER,
};

FIXTURE_VARIANT_ADD(overflow, lower_latches)
{
	.sticky = false,
	.latch = EMU_LOWER_LATCHES_UPPER,
};

FIXTURE_SETUP(overflow)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	if (!time_is_virtual() || !emulator_reset())
		SKIP(return, NO_VIRTUAL_TIME);
	emu_set(EMU_CLOCK_HZ, EMU_MAX_HZ);
	emu_set(EMU_STICKY, variant->sticky);
	emu_set(EMU_LATCH, variant->latch);
	self->chip = chip_count() - 1;
}

FIXTURE_TEARDOWN(overflow)
{
	EXPECT_EQ(0, chip_number(self->chip, "interference"));
}

TEST_F_TIMEOUT(overflow, hours_without_a_read, 30000)
{
	/* Six hours, or for the latches enough to fill a counter twice. */
	uint64_t seconds = variant->latch == EMU_LATCH_NONE ? 6 * 3600 : 2400;
	struct watch watches[8];

	watches[0] = watch_open(self->chip, CYCLES);
	for (int i = 1; i < 8; i++)
		watches[i] = watch_open(self->chip, signal_config(i) | NUMACHIP_CONFIG_INV);
	/* Closing one event must leave the timer to the others. */
	close(watch_open(self->chip, CYCLES).fd);
	close(watches[1].fd);
	watches[1] = watch_open(self->chip, signal_config(1));

	/* The guest's clock and the chip's differ by parts in a million. */
	run_traffic((seconds + 1) * SECOND);
	EXPECT_LE(seconds * SECOND, watch_truth(&watches[0]));
	for (int i = 0; i < 8; i++)
		EXPECT_EXACT(watches[i]);
}

TEST_F_TIMEOUT(overflow, reads_at_any_pace, 3000)
{
	struct watch cycles = watch_open(self->chip, CYCLES);
	static const int gaps_ms[] = { 1, 999, 1900, 2100, 4290, 4300, 4400, 8600, 59000, 61000 };

	/* Reads fall on both sides of polls, and of the lower half going round. */
	while (watch_truth(&cycles) < FULL + CARRY) {
		for (size_t i = 0; i < ARRAY_SIZE(gaps_ms); i++) {
			run_traffic(gaps_ms[i] * MS);
			ASSERT_EQ(watch_truth(&cycles), event_read(cycles.fd).count);
		}
	}
}

static void carry_after(int chip, int access)
{
	emu_chip_set(chip, EMU_TRAP_STEP, 16);
	emu_chip_set(chip, EMU_TRAP_AFTER, access);
}

TEST_F_TIMEOUT(overflow, a_carry_inside_a_read, 3000)
{
	for (int recent = 0; recent <= 1; recent++) {
		for (int access = 1; access <= (recent ? 1 : 3); access++) {
			struct watch cycles = watch_open(self->chip, CYCLES);
			uint64_t count;

			emu_step(self->chip, CARRY - 8);
			if (recent)
				event_read(cycles.fd);
			carry_after(self->chip, access);

			count = event_read(cycles.fd).count;
			ASSERT_EQ(0, emu_chip_get(self->chip, EMU_TRAP_AFTER));
			EXPECT_TRUE(count == CARRY - 8 || count == CARRY + 8)
			TH_LOG("%#lx with a carry after access %d", count, access);
			EXPECT_EQ(CARRY + 8, event_read(cycles.fd).count);
			close(cycles.fd);
		}
	}
}

TEST_F_TIMEOUT(overflow, a_carry_inside_a_poll, 30000)
{
	/* This poll finds the counter over half full, and takes nine accesses. */
	for (int access = 1; access <= 9; access++) {
		struct watch cycles = watch_open(self->chip, CYCLES);
		const uint64_t target = FULL / 2 + CARRY - 8;
		uint64_t start = now_ns();

		for (int minute = 0; minute < 9; minute++) {
			sleep_ns(start + (60 * minute + 59) * SECOND - now_ns());
			emu_chip_set(self->chip, EMU_STEP, 58 * SECOND);
		}
		sleep_ns(start + 599 * SECOND - now_ns());
		emu_chip_set(self->chip, EMU_STEP, target - watch_truth(&cycles));
		carry_after(self->chip, access);
		sleep_ns(5 * SECOND);

		ASSERT_EQ(0, emu_chip_get(self->chip, EMU_TRAP_AFTER));
		EXPECT_EQ(target + 16, event_read(cycles.fd).count);
		EXPECT_GE(1, reg_read(self->chip, REG_UPPER(0)));
		close(cycles.fd);
	}
}

TEST_HARNESS_MAIN
