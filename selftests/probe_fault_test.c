// SPDX-License-Identifier: GPL-2.0
/* Fail each allocation that loading the driver makes, in turn. */
#include <fcntl.h>
#include <kselftest_harness.h>

#include "emulated.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define KMEMLEAK "/sys/kernel/debug/kmemleak"

/* Registering the platform device and driver, before any access, takes fewer than this. */
#define EARLY_ALLOCATIONS 70

/* Load with the @nth allocation failing. @unspent is what is left of @nth afterwards. */
static int load_with_fault(int nth, int *unspent)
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

	*unspent = atoi(text);
	return result;
}

static void scan_for_leaks(void)
{
	int fd = open(KMEMLEAK, O_WRONLY);

	if (write(fd, "scan", 4) < 0)
		abort();
	close(fd);
}

FIXTURE(probe)
{};

FIXTURE_SETUP(probe)
{
	if (access(FAILSLAB, F_OK) || access(KMEMLEAK, F_OK))
		SKIP(return, "needs failslab and kmemleak");
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
}

FIXTURE_TEARDOWN(probe)
{
}

TEST_F_TIMEOUT(probe, failures_leak_nothing, 3600)
{
	int total, nth, unspent, failed_in_probe = 0, early = 0;
	struct watch cycles;

	/* A failure in the file system that the host shares would break it for good. */
	ASSERT_EQ(0, system("cp \"$NUMACHIP_MODULE\" /dev/shm"));
	setenv("NUMACHIP_MODULE", "/dev/shm/", 1);

	ASSERT_EQ(0, write_number(0, FAILSLAB "verbose"));
	ASSERT_EQ(0, write_number(0, FAILSLAB "ignore-gfp-wait"));
	ASSERT_EQ(0, driver_unload());
	ASSERT_EQ(0, load_with_fault(100000, &unspent));
	ASSERT_EQ(0, driver_unload());
	total = 100000 - unspent;

	/* From the last one back, stopping short of the module loader's own, which warn. */
	for (nth = total; nth > 0 && early < EARLY_ALLOCATIONS; nth--) {
		uint64_t before = all_accesses();
		int result = load_with_fault(nth, &unspent);

		ASSERT_EQ(0, result ? 0 : driver_unload());
		if (result && all_accesses() != before)
			failed_in_probe++;
		else if (result && !early)
			early = 1;
		early += early > 0;
		ASSERT_FALSE(driver_left_traces()) TH_LOG("after failing allocation %d", nth);
	}

	TH_LOG("failed %d allocations of %d; %d stopped the probe midway", total - nth, total,
	       failed_in_probe);
	/* At least one for each event's file. */
	EXPECT_LT(SIGNALS + 1, failed_in_probe);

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
