// SPDX-License-Identifier: GPL-2.0
/* Another tool writes the registers through /dev/mem. */
#include <kselftest_harness.h>
#include <sys/klog.h>

#include "emulated.h"

#define KLOG_READ_ALL 3
#define KLOG_CLEAR 5

FIXTURE(interference)
{
	struct watch watches[8];
};

FIXTURE_SETUP(interference)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	if (!time_is_virtual() || !emulator_reset())
		SKIP(return, NO_VIRTUAL_TIME);
	for (int n = 0; n < 8; n++)
		self->watches[n] = watch_open(0, n ? signal_config(8 + n) : CYCLES);
	emu_step(0, 1000000);
	for (int n = 0; n < 8; n++)
		EXPECT_EXACT(self->watches[n]);
	klogctl(KLOG_CLEAR, NULL, 0);
}

FIXTURE_TEARDOWN(interference)
{
	for (int chip = 1; chip < chip_count(); chip++)
		EXPECT_EQ(0, chip_number(chip, "interference"));
}

static int warnings_logged(void)
{
	static char log[1 << 16];
	int count = 0;

	sleep_ns(100 * MS);
	log[klogctl(KLOG_READ_ALL, log, sizeof(log) - 1)] = '\0';
	for (char *at = log; (at = strstr(at, "chip 000: something else wrote")); at++)
		count++;
	return count;
}

/*
 * After damage to the counters in @damaged, and @wait for the driver to see it:
 * they lose what they counted meanwhile, the rest nothing, and all go on exactly.
 */
static void expect_recovery(struct __test_metadata *_metadata, struct watch *watches,
			    unsigned int damaged, uint64_t wait)
{
	for (int n = 0; n < 8; n++)
		if (damaged >> n & 1)
			watches[n].start -= emu_truth(0, watches[n].config);
	emu_step(0, 500000);
	for (int n = 0; n < 8; n++)
		if (damaged >> n & 1)
			watches[n].start += emu_truth(0, watches[n].config);

	sleep_ns(wait);
	for (int n = 0; n < 8; n++)
		EXPECT_EXACT(watches[n]);
	EXPECT_EQ(1, chip_number(0, "interference"));
	EXPECT_EQ(1, warnings_logged());

	run_traffic(130 * SECOND);
	for (int n = 0; n < 8; n++)
		EXPECT_EXACT(watches[n]);
	EXPECT_EQ(1, chip_number(0, "interference"));
}

TEST_F_TIMEOUT(interference, a_cleared_count_is_no_spike, 600)
{
	reg_write(0, REG_UPPER(0), 0);
	reg_write(0, REG_LOWER(0), 0);
	expect_recovery(_metadata, self->watches, 0x01, 0);
}

TEST_F_TIMEOUT(interference, a_count_that_leaps_is_no_spike, 600)
{
	reg_write(0, REG_LOWER(2), 0x40000000);
	expect_recovery(_metadata, self->watches, 0x04, 0);
}

TEST_F_TIMEOUT(interference, the_poll_sees_a_changed_upper_half, 600)
{
	emu_set(EMU_STICKY, 1);
	reg_write(0, REG_UPPER(0), 0xff);
	expect_recovery(_metadata, self->watches, 0x01, 61 * SECOND);
}

TEST_F_TIMEOUT(interference, the_poll_repairs_selects, 600)
{
	/* The vendor's "stop counter 3" sets all the other selects to 7. */
	reg_write(0, REG_SELECT, 0x77770777);
	reg_write(0, REG_FILTER(3), 0);
	expect_recovery(_metadata, self->watches, 0xff, 61 * SECOND);
}

TEST_F_TIMEOUT(interference, the_poll_repairs_a_filter, 600)
{
	reg_write(0, REG_FILTER(5), 0x00ff);
	expect_recovery(_metadata, self->watches, 0x20, 61 * SECOND);
}

TEST_F_TIMEOUT(interference, the_poll_takes_counter_7_back, 600)
{
	reg_write(0, REG_TIMER, 1);
	expect_recovery(_metadata, self->watches, 0x80, 61 * SECOND);
}

TEST_F(interference, a_spoiled_count_gets_every_counter_repaired_at_once)
{
	struct watch *other = &self->watches[5];

	reg_write(0, REG_FILTER(5), 0);
	reg_write(0, REG_LOWER(0), 0x80000000);
	EXPECT_EXACT(self->watches[0]);
	emu_step(0, 500000);
	EXPECT_EXACT(*other);
}

TEST_F(interference, a_short_run_notices_as_it_ends)
{
	reg_write(0, REG_FILTER(4), 0x0101);
	event_ioctl(self->watches[4].fd, PERF_EVENT_IOC_DISABLE);
	EXPECT_EQ(1, chip_number(0, "interference"));
}

TEST_F(interference, a_sharer_notices_as_it_ends)
{
	struct watch sharer = watch_open(0, self->watches[4].config);

	reg_write(0, REG_FILTER(4), 0x0101);
	close(sharer.fd);
	EXPECT_EQ(1, chip_number(0, "interference"));
}

TEST_F(interference, reading_is_harmless)
{
	/* The route that the vendor's tools take: every register, by global address. */
	EXPECT_EQ(emu_chip_get(0, EMU_ID), reg_read(0, REG_IDS) >> 16);
	EXPECT_EQ(0x11111115, reg_read(0, REG_SELECT));
	EXPECT_EQ(0x0002, reg_read(0, REG_FILTER(0)));
	EXPECT_EQ(0, reg_read(0, REG_UPPER(0)));
	EXPECT_EQ(1000000, reg_read(0, REG_LOWER(0)));
	close(self->watches[0].fd);
	EXPECT_EQ(0, chip_number(0, "interference"));
}

TEST_F(interference, every_case_is_counted_and_few_are_logged)
{
	for (int i = 0; i < 30; i++) {
		reg_write(0, REG_LOWER(0), 0x80000000);
		EXPECT_EQ(1000000, event_read(self->watches[0].fd).count);
		sleep_ns(10 * MS);
	}
	EXPECT_EQ(30, chip_number(0, "interference"));
	EXPECT_EQ(10, warnings_logged());
}

TEST_HARNESS_MAIN
