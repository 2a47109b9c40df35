// SPDX-License-Identifier: GPL-2.0
/* Samples that read an event from inside the driver's own callbacks. */
#include <fcntl.h>
#include <kselftest_harness.h>
#include <sys/ioctl.h>

#include "emulated.h"

struct group_sample {
	struct perf_event_header header;
	uint64_t members, hits, cycles;
};

/*
 * Sample @tracepoint with the chip's clock, while other events come and go. Returns the
 * clocks that the first sample read.
 */
static uint64_t read_at_tracepoint(struct __test_metadata *_metadata, const char *tracepoint,
				   const char *filter)
{
	const char *id = read_line("/sys/kernel/tracing/events/%s/id", tracepoint);
	struct perf_event_attr trace = software_attr(0), attr;
	struct perf_event_mmap_page *ring;
	const struct group_sample *sample;
	struct watch cycles;
	uint64_t clocks;
	int leader;

	ASSERT_NE(NULL, id);
	trace.type = PERF_TYPE_TRACEPOINT;
	trace.config = atoi(id);
	trace.sample_period = 1;
	trace.sample_type = PERF_SAMPLE_READ;
	trace.read_format = PERF_FORMAT_GROUP;
	trace.disabled = 1;
	leader = event_open(&trace, chip_reader(0), -1);
	if (filter)
		ASSERT_EQ(0, ioctl(leader, PERF_EVENT_IOC_SET_FILTER, filter));
	attr = event_attr(CYCLES);
	cycles = watch_open_attr(0, &attr, leader);
	ring = mmap(NULL, 2 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, leader, 0);
	ASSERT_NE(MAP_FAILED, ring);

	/* The counter is set up by this access, and gains before the timer is started. */
	emu_chip_set(0, EMU_TRAP_STEP, 77);
	emu_chip_set(0, EMU_TRAP_AFTER, is_numachip2() ? 5 : 4);
	event_ioctl(leader, PERF_EVENT_IOC_ENABLE);
	emu_step(0, 5000);
	close(watch_open(0, signal_config(0)).fd);
	EXPECT_EXACT(cycles);
	event_ioctl(leader, PERF_EVENT_IOC_DISABLE);

	sample = (void *)((char *)ring + ring->data_offset);
	ASSERT_LT(0, ring->data_head) TH_LOG("%s gave no sample", tracepoint);
	ASSERT_EQ(PERF_RECORD_SAMPLE, sample->header.type);
	clocks = sample->cycles;
	munmap(ring, 2 * 4096);
	close(cycles.fd);
	close(leader);
	return clocks;
}

static uint64_t address_of(const char *symbol)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t address = 0;
	char line[512];

	while (file && !address && fgets(line, sizeof(line), file))
		if (strstr(line, symbol))
			address = strtoull(line, NULL, 16);
	if (file)
		fclose(file);
	return address;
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
	int probes = open("/sys/kernel/tracing/kprobe_events", O_WRONLY | O_APPEND);

	if (probes < 0)
		SKIP(return, "needs kprobe events");
	/*
	 * This one fires with the chip locked. Linux 6.1 drops samples while the PMU of the
	 * leader's context is disabled, which ours is in add() and del(), so probe the read.
	 */
	ASSERT_LT(0, dprintf(probes, "p:numachip_test/read %s:numachip_counter_read\n", DRIVER));
	close(probes);

	read_at_tracepoint(_metadata, "numachip_test/read", NULL);
}

/* A read is sent away with the old count if the chip is locked, as it must not be here. */
TEST_F(tracepoint, reads_as_the_poll_timer_starts)
{
	char filter[64];

	if (access("/sys/kernel/tracing/events/timer", F_OK))
		SKIP(return, "needs tracepoints");
	snprintf(filter, sizeof(filter), "function == %#lx", address_of(" numachip_poll_timer\t"));
	EXPECT_EQ(77, read_at_tracepoint(_metadata, "timer/hrtimer_start", filter));
}

TEST_HARNESS_MAIN
