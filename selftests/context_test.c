// SPDX-License-Identifier: GPL-2.0
/* Reads from hard interrupts and from NMIs. */
#include <kselftest_harness.h>

#include "emulated.h"

#define RING_PAGES 64
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define TIME_PERCENT "/proc/sys/kernel/perf_cpu_time_max_percent"

FIXTURE(context)
{
	int cpu;
};

FIXTURE_SETUP(context)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
	self->cpu = chip_reader(0);
	run_on(self->cpu);
}

FIXTURE_TEARDOWN(context)
{
	write_number(100000, SAMPLE_RATE);
	write_number(0, TIME_PERCENT);
	helper_module_unload();
	EXPECT_EQ(0, chip_number(0, "interference"));
}

struct series {
	int samples, throttles, samples_after_throttle;
};

/* Sample the chip's clock from cpu-clock's interrupt, while reading it too. */
static struct series sample_cycles(struct __test_metadata *_metadata, int cpu)
{
	struct perf_event_attr clock = software_attr(PERF_COUNT_SW_CPU_CLOCK);
	struct perf_event_attr attr = event_attr(CYCLES);
	struct perf_event_mmap_page *ring;
	struct series series = { 0 };
	struct watch cycles;
	uint64_t last = 0;
	int leader;

	clock.sample_period = 2 * MS;
	clock.sample_type = PERF_SAMPLE_READ;
	clock.read_format = PERF_FORMAT_GROUP;
	leader = event_open(&clock, cpu, -1);
	cycles = watch_open_attr(0, &attr, leader);
	ring = mmap(NULL, (1 + RING_PAGES) * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, leader, 0);
	ASSERT_NE(MAP_FAILED, ring);

	emu_set(EMU_RUNNING, 1);
	for (uint64_t end = now_ns() + SECOND; now_ns() < end;)
		event_read(cycles.fd);
	emu_set(EMU_RUNNING, 0);
	event_ioctl(leader, PERF_EVENT_IOC_DISABLE);
	EXPECT_EXACT(cycles);

	for (uint64_t offset = 0; offset < ring->data_head;) {
		const struct {
			struct perf_event_header header;
			uint64_t members, clock, cycles;
		} *record = (void *)((char *)ring + ring->data_offset + offset);

		offset += record->header.size;
		series.throttles += record->header.type == PERF_RECORD_THROTTLE;
		if (record->header.type != PERF_RECORD_SAMPLE)
			continue;
		EXPECT_LE(last, record->cycles);
		last = record->cycles;
		series.samples++;
		series.samples_after_throttle += series.throttles > 0;
	}
	EXPECT_LT(watch_truth(&cycles) / 4, last);
	EXPECT_GE(watch_truth(&cycles), last);
	return series;
}

TEST_F(context, reads_from_a_hard_interrupt)
{
	struct series series = sample_cycles(_metadata, self->cpu);

	EXPECT_LT(20, series.samples);
}

TEST_F(context, a_throttled_leader_goes_on)
{
	struct series series;

	/* The emulated machine boots with 0 here, and the rate then cannot be set. */
	ASSERT_EQ(0, write_number(25, TIME_PERCENT));
	ASSERT_EQ(0, write_number(250, SAMPLE_RATE));
	series = sample_cycles(_metadata, self->cpu);
	EXPECT_LT(1, series.throttles);
	EXPECT_LT(10, series.samples_after_throttle);
}

static void watch_from_nmis(struct __test_metadata *_metadata, int cpu)
{
	char parameters[96];

	snprintf(parameters, sizeof(parameters), "type=%u cpu=%d config=%d", event_attr(0).type,
		 cpu, CYCLES);
	ASSERT_EQ(0, helper_module_load(parameters));
	emu_chip_set(0, EMU_TRAP_NMI, 1);
}

TEST_F(context, an_nmi_reads_the_exact_count)
{
	watch_from_nmis(_metadata, self->cpu);
	emu_step(0, 4321);

	/* This access is not the driver's, so the NMI finds the driver idle. */
	emu_chip_set(0, EMU_TRAP_AFTER, 1);
	reg_read(0, is_numachip2() ? REG2_PCI_IDS : REG_IDS);
	EXPECT_STREQ("1", read_line(HELPER "nmis"));
	EXPECT_STREQ("4321", read_line(HELPER "count"));
}

TEST_F_TIMEOUT(context, an_nmi_after_each_of_the_drivers_accesses, 120)
{
	struct watch cycles = watch_open(0, CYCLES);
	uint64_t last = 0;
	int access;

	watch_from_nmis(_metadata, self->cpu);
	emu_chip_set(0, EMU_TRAP_STEP, 1000);

	for (access = 1;; access++) {
		uint64_t seen;

		emu_chip_set(0, EMU_TRAP_AFTER, access);
		event_read(cycles.fd);
		close(watch_open(0, signal_config(0)).fd);
		if (emu_chip_get(0, EMU_TRAP_AFTER))
			break;

		ASSERT_EQ(access, atoi(read_line(HELPER "nmis")));
		seen = strtoull(read_line(HELPER "count"), NULL, 10);
		EXPECT_LE(last, seen);
		EXPECT_GE(1000 * access, seen);
		EXPECT_EQ(1000 * access, event_read(cycles.fd).count);
		last = seen;
	}
	emu_chip_set(0, EMU_TRAP_AFTER, 0);
	EXPECT_LT(is_numachip2() ? 6 : 8, access);
}

TEST_HARNESS_MAIN
