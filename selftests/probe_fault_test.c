// SPDX-License-Identifier: GPL-2.0
/* Fail each allocation that loading the driver makes, in turn. */
#include <fcntl.h>
#include <kselftest_harness.h>

#include "emulated.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define KMEMLEAK "/sys/kernel/debug/kmemleak"

/* Returns what loading did, and whether it got as far as the @nth allocation. */
static int load_with_fault(int nth, bool *injected)
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR), result;
	char text[16];

	snprintf(text, sizeof(text), "%d", nth);
	if (write(fd, text, strlen(text)) < 0)
		abort();
	result = driver_load();
	if (pread(fd, text, sizeof(text), 0) < 0 || write(fd, "0", 1) < 0)
		abort();
	close(fd);

	*injected = text[0] == '0';
	return result;
}

static void scan_for_leaks(void)
{
	int fd = open(KMEMLEAK, O_WRONLY);

	if (write(fd, "scan", 4) < 0)
		abort();
	close(fd);
}

FIXTURE(probe){};

FIXTURE_SETUP(probe)
{
	if (access(FAILSLAB, F_OK) || access(KMEMLEAK, F_OK))
		SKIP(return, "needs failslab and kmemleak");
	NEED_EMULATOR();
}

FIXTURE_TEARDOWN(probe)
{
}

TEST_F_TIMEOUT(probe, failures_leak_nothing, 3600)
{
	int nth = 0, failed_in_probe = 0;
	struct watch cycles;
	bool injected;

	ASSERT_EQ(0, write_number(0, FAILSLAB "verbose"));
	ASSERT_EQ(0, write_number(0, FAILSLAB "ignore-gfp-wait"));
	ASSERT_EQ(0, driver_unload());

	do {
		uint64_t before = all_accesses();

		if (load_with_fault(++nth, &injected))
			failed_in_probe += all_accesses() != before;
		else
			ASSERT_EQ(0, driver_unload());
		ASSERT_FALSE(driver_left_traces()) TH_LOG("after failing allocation %d", nth);
	} while (injected);

	TH_LOG("%d allocations, of which %d failed the probe midway", nth - 1, failed_in_probe);
	/* At least one for each event's file. */
	EXPECT_LT(62, failed_in_probe);

	/* Kmemleak reports what is five seconds old and has not changed between scans. */
	sleep_ns(6 * SECOND);
	scan_for_leaks();
	scan_for_leaks();
	EXPECT_EQ(0, count_lines_with(KMEMLEAK, "unreferenced object"));

	ASSERT_EQ(0, driver_load());
	cycles = watch_open(0, CYCLES);
	emu_step(0, 99);
	EXPECT_EQ(99, event_read(cycles.fd).count);
}

TEST_HARNESS_MAIN
