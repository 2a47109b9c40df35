// SPDX-License-Identifier: GPL-2.0
/* What sysfs shows and which events are refused. All of it runs on real hardware. */
#include <fcntl.h>
#include <glob.h>
#include <kselftest_harness.h>
#include <random.h>
#include <stddef.h>

#include "pmu.h"

FIXTURE(abi)
{
	struct perf_event_attr attr;
	int cpu;
};

FIXTURE_SETUP(abi)
{
	if (!pmu_present())
		SKIP(return, "no numachip PMU");
	self->attr = event_attr(CYCLES);
	self->cpu = chip_reader(0);
}

FIXTURE_TEARDOWN(abi)
{
}

TEST_F(abi, format_and_identifier)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	EXPECT_STREQ("config:0-2", read_line("%s", pmu_path("format/select")));
	EXPECT_STREQ("config:8-15", read_line("%s", pmu_path("format/mask")));
	EXPECT_STREQ("config:16-23", read_line("%s", pmu_path("format/compare")));
	EXPECT_STREQ("config:24", read_line("%s", pmu_path("format/inv")));
	EXPECT_STREQ("numachip1", read_line("%s", pmu_path("identifier")));
}

TEST_F(abi, named_events)
{
	glob_t files;

	for (int i = 0; i < SIGNALS; i++) {
		unsigned int config = signal_config(i);
		const char *shown = read_line("%s/%s", pmu_path("events"), signal_name(i));
		char expected[64];

		snprintf(expected, sizeof(expected), "select=0x%x,mask=0x%02x,compare=0x%02x",
			 config & 7, config >> 8 & 0xff, config >> 16);
		if (is_numachip2())
			snprintf(expected, sizeof(expected), "event=0x%02x", config);
		ASSERT_NE(NULL, shown);
		EXPECT_STREQ(expected, shown);
	}
	EXPECT_STREQ(is_numachip2() ? "event=0x00" : "select=0x5,mask=0x02,compare=0x00",
		     read_line("%s", pmu_path("events/chip_cycles")));

	/* Nothing else, such as .per-pkg; and in sorted order, no name starts the next. */
	ASSERT_EQ(0, glob(pmu_path("events/*"), 0, NULL, &files));
	EXPECT_EQ(SIGNALS + 1, files.gl_pathc);
	for (size_t i = 1; i < files.gl_pathc; i++)
		EXPECT_NE(files.gl_pathv[i], strstr(files.gl_pathv[i], files.gl_pathv[i - 1]));
}

TEST_F(abi, each_cpu_has_one_chip_and_each_chip_one_reader)
{
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		int owners = 0, reads = 0;

		if (!list_has(read_line("/sys/devices/system/cpu/online"), cpu))
			continue;
		for (int chip = 0; chip < chip_count(); chip++) {
			owners += list_has(chip_text(chip, "cpus"), cpu);
			reads += chip_reader(chip) == cpu;
		}
		EXPECT_EQ(1, owners);
		EXPECT_EQ(reads, list_has(read_line("%s", pmu_path("cpumask")), cpu));
	}

	for (int chip = 0; chip < chip_count(); chip++) {
		int reader = chip_reader(chip);

		EXPECT_TRUE(list_has(chip_text(chip, "cpus"), reader));
	}
}

TEST_F(abi, unknown_config_bits_are_refused)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	for (int bit = 0; bit < 64; bit++) {
		int fd;

		self->attr.config = NUMACHIP_CONFIG(0, 1, 0) | 1ULL << bit;
		fd = try_open(&self->attr, -1, self->cpu, -1);
		EXPECT_EQ(bit <= 2 || (bit >= 8 && bit <= 24) ? 0 : -EINVAL,
			  fd < 0 ? fd : close(fd));
	}
}

#define EXPECT_REFUSED(error, field, value)                              \
	do {                                                             \
		struct perf_event_attr attr = self->attr;                \
		attr.field = value;                                      \
		EXPECT_EQ(-(error), try_open(&attr, -1, self->cpu, -1)); \
	} while (0)

TEST_F(abi, what_the_chip_cannot_do_is_refused)
{
	EXPECT_REFUSED(EINVAL, config, NUMACHIP_CONFIG(1, 0, 0x40));
	EXPECT_REFUSED(EINVAL, config1, 1);
	EXPECT_REFUSED(EINVAL, config2, 1);
	EXPECT_REFUSED(EOPNOTSUPP, sample_period, 1000);
	EXPECT_REFUSED(EOPNOTSUPP, precise_ip, 1);
	EXPECT_REFUSED(EINVAL, exclude_user, 1);
	EXPECT_REFUSED(EINVAL, exclude_kernel, 1);
	EXPECT_REFUSED(EINVAL, exclude_hv, 1);
	EXPECT_REFUSED(EINVAL, exclude_idle, 1);
	EXPECT_REFUSED(EINVAL, exclude_host, 1);
	EXPECT_REFUSED(EINVAL, exclude_guest, 1);
	EXPECT_REFUSED(ENOENT, type, 0x7fff0000);
}

/* Debian 12's headers end before these. So do older kernels, which say E2BIG. */
TEST_F(abi, config3_and_config4_are_refused)
{
	for (int word = 16; word <= 17; word++) {
		union {
			struct perf_event_attr attr;
			uint64_t words[18];
		} longer = { .words = { 0 } };
		int fd;

		longer.attr = self->attr;
		longer.attr.size = sizeof(longer.words);
		longer.words[word] = 1;
		fd = try_open(&longer.attr, -1, self->cpu, -1);
		EXPECT_TRUE(fd == -EINVAL || fd == -E2BIG);
	}
}

TEST_F(abi, tasks_are_refused)
{
	EXPECT_EQ(-EINVAL, try_open(&self->attr, 0, -1, -1));
	EXPECT_EQ(-EINVAL, try_open(&self->attr, 0, self->cpu, -1));
	EXPECT_EQ(-EINVAL, try_open(&self->attr, -1, -1, -1));
}

TEST_F(abi, a_group_has_eight_counters)
{
	struct perf_event_attr clock = software_attr(PERF_COUNT_SW_CPU_CLOCK);
	int fds[8];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	group_open(fds, 8, 0, self->cpu);
	/* A disabled member may be enabled again, so it keeps its place. */
	event_ioctl(fds[3], PERF_EVENT_IOC_DISABLE);
	EXPECT_EQ(-EINVAL, try_open(&self->attr, -1, self->cpu, fds[0]));

	/* Neither software events nor repeats need a counter. */
	EXPECT_LE(0, try_open(&clock, -1, self->cpu, fds[0]));
	for (int i = 0; i < 40; i++) {
		struct perf_event_attr repeat = event_attr(signal_config(i % 8));

		EXPECT_LE(0, try_open(&repeat, -1, self->cpu, fds[0]));
	}
	EXPECT_EQ(-EINVAL, try_open(&self->attr, -1, self->cpu, fds[0]));
}

TEST_F(abi, a_software_leader_has_eight_counters_too)
{
	struct perf_event_attr dummy = software_attr(PERF_COUNT_SW_DUMMY);
	int leader = event_open(&dummy, self->cpu, -1);

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	for (int i = 0; i < 8; i++) {
		struct perf_event_attr attr = event_attr(signal_config(i));

		EXPECT_LE(0, try_open(&attr, -1, self->cpu, leader));
	}
	EXPECT_EQ(-EINVAL, try_open(&self->attr, -1, self->cpu, leader));
}

TEST_F(abi, a_group_has_one_chip)
{
	int leader = event_open(&self->attr, self->cpu, -1);

	if (chip_count() < 2 || chip_cpu(0, 1) < 0)
		SKIP(return, "needs two chips of two CPUs");
	EXPECT_EQ(-EINVAL, try_open(&self->attr, -1, chip_reader(1), leader));
	EXPECT_LE(0, try_open(&self->attr, -1, chip_cpu(0, 1), leader));
}

TEST_F(abi, eight_counters_tick)
{
	int fds[8];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	/* Eight different filters that all match every clock: signal 5.1 is always low. */
	for (int i = 0; i < 8; i++) {
		self->attr.config = NUMACHIP_CONFIG(5, 0x02 | i << 4, 0);
		fds[i] = event_open(&self->attr, self->cpu, -1);
	}
	sleep_ns(200 * MS);

	for (int i = 0; i < 8; i++) {
		struct reading reading = event_read(fds[i]);

		EXPECT_EQ(reading.enabled, reading.running);
		/* From 10 MHz to a little over 1 GHz. */
		EXPECT_GT(reading.count, reading.running / 100);
		EXPECT_LT(reading.count, reading.running * 2);
	}
}

static void flip_random_bits(struct perf_event_attr *attr, uint64_t *seed)
{
	/* The type and size stay, so that the event reaches this driver. */
	size_t first = offsetof(struct perf_event_attr, config) * 8;
	size_t bits = sizeof(*attr) * 8 - first;

	attr->config = random_next(seed) & (is_numachip2() ? 0xff : 0x1ffff07);
	for (uint64_t flips = random_next(seed) % 5; flips; flips--) {
		/* Half of them land in the config, the sample fields and the flags. */
		size_t bit = first + random_next(seed) % (random_next(seed) % 2 ? bits : 300);

		((unsigned char *)attr)[bit / 8] ^= 1 << bit % 8;
	}
}

TEST_F_TIMEOUT(abi, random_attributes_work_or_fail_cleanly, 300)
{
	uint64_t seed = 1;
	int opened = 0, refused = 0;

	for (int i = 0; i < 3000; i++) {
		struct perf_event_attr attr = self->attr;
		uint64_t data[8];
		int fd;

		flip_random_bits(&attr, &seed);
		fd = try_open(&attr, -1, chip_reader(i % chip_count()), -1);
		if (fd < 0) {
			/* For a field that it lacks, a kernel says E2BIG and gives its size. */
			ASSERT_TRUE(fd == -EINVAL || fd == -EOPNOTSUPP || fd == -EOVERFLOW ||
				    (fd == -E2BIG && attr.size < sizeof(attr)))
			TH_LOG("attempt %d: %s", i, strerror(-fd));
			refused++;
			continue;
		}

		ASSERT_EQ(0, attr.config & ~(is_numachip2() ? 0xffULL : 0x1ffff07ULL));
		ASSERT_EQ(0, attr.sample_period | attr.config1 | attr.config2);
		event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
		ASSERT_LE(8, read(fd, data, sizeof(data)));
		if (attr.read_format == self->attr.read_format) {
			/* It is scheduled. The core's clock can stand still for a tick. */
			while (!event_read(fd).running)
				sleep_ns(MS);
		}
		close(fd);
		opened++;
	}
	/* Of a NumaChip2's 256 numbers, 120 have a counter. */
	EXPECT_LT(is_numachip2() ? 500 * 120 / 256 : 500, opened);
	EXPECT_LT(500, refused);
}

TEST_HARNESS_MAIN
