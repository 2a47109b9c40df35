// SPDX-License-Identifier: GPL-2.0
/* Counter 7 paces the scrubbing of a chip's memory. The emulator fails a run that takes it then. */
#include <kselftest_harness.h>

#include "emulated.h"

#define FIRMWARES_TIMER 0x12345679
#define OTHER_TOOLS_TIMER 0x0badf00d

FIXTURE(scrub)
{
	int chip;
};

FIXTURE_VARIANT(scrub)
{
	enum emu_scrubbing memory;
};

FIXTURE_VARIANT_ADD(scrub, tags)
{ EMU_SCRUBS_TAGS };
FIXTURE_VARIANT_ADD(scrub, cache)
{ EMU_SCRUBS_DATA };

FIXTURE_SETUP(scrub)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	if (!time_is_virtual() || !emulator_reset())
		SKIP(return, NO_VIRTUAL_TIME);
	self->chip = chip_count() - 1;
	reg_write(self->chip, REG_TIMER, FIRMWARES_TIMER);
	EXPECT_STREQ("8", read_line("%s", pmu_path("num_counters")));
}

FIXTURE_TEARDOWN(scrub)
{
	EXPECT_STREQ("7", read_line("%s", pmu_path("num_counters")));
	for (int chip = 0; chip < chip_count(); chip++)
		EXPECT_EQ(chip == self->chip, chip_number(chip, "scrubbing"));
	EXPECT_EQ(0, emu_get(EMU_VIOLATIONS));
}

static void watch_eight(struct watch *watches, int chip)
{
	for (int n = 0; n < 8; n++)
		watches[n] = watch_open(chip, signal_config(8 + n));
}

TEST_F(scrub, found_as_the_driver_loads)
{
	struct perf_event_attr eighth = event_attr(signal_config(7));
	int fds[7];

	emu_chip_set(self->chip, EMU_SCRUBBING, variant->memory);
	ASSERT_EQ(0, driver_unload());
	ASSERT_EQ(0, driver_load());

	group_open(fds, 7, 0, chip_reader(self->chip));
	EXPECT_EQ(-EINVAL, try_open(&eighth, -1, chip_reader(self->chip), fds[0]));
	EXPECT_EQ(FIRMWARES_TIMER, reg_read(self->chip, REG_TIMER));
}

TEST_F(scrub, found_as_num_counters_is_read)
{
	struct watch watches[8];

	watch_eight(watches, self->chip);
	emu_chip_set(self->chip, EMU_SCRUBBING, variant->memory);
	EXPECT_STREQ("7", read_line("%s", pmu_path("num_counters")));
	EXPECT_EQ(FIRMWARES_TIMER, reg_read(self->chip, REG_TIMER));
}

TEST_F(scrub, found_before_the_counter_is_borrowed)
{
	struct watch watches[8];
	uint64_t running = 0, enabled = 0;

	emu_chip_set(self->chip, EMU_SCRUBBING, variant->memory);
	watch_eight(watches, self->chip);
	sleep_ns(SECOND);
	EXPECT_EQ(FIRMWARES_TIMER, reg_read(self->chip, REG_TIMER));

	/* Eight events take turns on seven counters. */
	for (int n = 0; n < 8; n++) {
		struct reading reading = event_read(watches[n].fd);

		running += reading.running;
		enabled += reading.enabled;
	}
	EXPECT_LT(0.85 * enabled, running);
	EXPECT_GT(0.9 * enabled, running);
	EXPECT_EQ(0, chip_number(self->chip, "interference"));
}

TEST_F_TIMEOUT(scrub, the_poll_gives_a_borrowed_counter_back, 600)
{
	struct watch watches[8];

	watch_eight(watches, self->chip);
	emu_chip_set(self->chip, EMU_SCRUBBING, variant->memory);
	sleep_ns(61 * SECOND);
	EXPECT_EQ(FIRMWARES_TIMER, reg_read(self->chip, REG_TIMER));

	emu_step(self->chip, 1000000);
	for (int n = 0; n < 7; n++)
		EXPECT_EXACT(watches[n]);
	/* Each read of the event that has lost its counter says that it is wrong. */
	for (int reads = 0; reads < 3; reads++) {
		long before = chip_number(self->chip, "interference");

		event_read(watches[7].fd);
		EXPECT_LT(before, chip_number(self->chip, "interference"));
	}
}

TEST_F(scrub, a_timer_that_another_tool_has_set_is_left_to_it)
{
	struct watch watches[8];

	watch_eight(watches, self->chip);
	reg_write(self->chip, REG_TIMER, OTHER_TOOLS_TIMER);
	emu_chip_set(self->chip, EMU_SCRUBBING, variant->memory);
	for (int n = 0; n < 8; n++)
		close(watches[n].fd);
	EXPECT_EQ(OTHER_TOOLS_TIMER, reg_read(self->chip, REG_TIMER));
	EXPECT_LT(0, chip_number(self->chip, "interference"));
}

TEST_HARNESS_MAIN
