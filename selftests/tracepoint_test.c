// SPDX-License-Identifier: GPL-2.0
/* Samples that read an event from inside the driver's own callbacks. */
#include <fcntl.h>
#include <kselftest_harness.h>

#include "emulated.h"

/* Sample @tracepoint with the chip's clock, while other events come and go. */
static void read_at_tracepoint(struct __test_metadata *_metadata, const char *tracepoint, int cpu)
{
	const char *id = read_line("/sys/kernel/debug/tracing/events/%s/id", tracepoint);
	struct perf_event_attr trace = software_attr(0), attr;
	struct perf_event_mmap_page *ring;
	struct watch cycles;
	int leader;

	ASSERT_NE(NULL, id);
	trace.type = PERF_TYPE_TRACEPOINT;
	trace.config = atoi(id);
	trace.sample_period = 1;
	trace.sample_type = PERF_SAMPLE_READ;
	trace.read_format = PERF_FORMAT_GROUP;
	trace.disabled = 1;
	leader = event_open(&trace, cpu, -1);
	attr = event_attr(CYCLES);
	cycles = watch_open_attr(0, &attr, leader);
	ring = mmap(NULL, 2 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, leader, 0);
	ASSERT_NE(MAP_FAILED, ring);

	event_ioctl(leader, PERF_EVENT_IOC_ENABLE);
	emu_step(0, 5000);
	close(watch_open(0, signal_config(0)).fd);
	EXPECT_EXACT(cycles);
	event_ioctl(leader, PERF_EVENT_IOC_DISABLE);
	EXPECT_LT(0, ring->data_head) TH_LOG("%s gave no sample", tracepoint);
}

FIXTURE(tracepoint)
{};

FIXTURE_SETUP(tracepoint)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
}

FIXTURE_TEARDOWN(tracepoint)
{
}

TEST_F(tracepoint, reads_inside_the_driver)
{
	int probes = open("/sys/kernel/debug/tracing/kprobe_events", O_WRONLY | O_APPEND);

	if (probes < 0)
		SKIP(return, "needs kprobe events");
	/* This one fires with the chip locked. */
	ASSERT_LT(0, dprintf(probes, "p:numachip_test/read numachip_pmu:numachip_counter_read\n"));
	close(probes);

	read_at_tracepoint(_metadata, "timer/hrtimer_start", chip_reader(0));
	read_at_tracepoint(_metadata, "numachip_test/read", chip_reader(0));
}

TEST_HARNESS_MAIN
