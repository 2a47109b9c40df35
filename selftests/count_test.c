// SPDX-License-Identifier: GPL-2.0
/* Counts equal the emulator's true counts, to the last one. */
#include <kselftest_harness.h>
#include <random.h>

#include "emulated.h"

FIXTURE(count)
{};

FIXTURE_SETUP(count)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
}

FIXTURE_TEARDOWN(count)
{
	for (int chip = 0; chip < chip_count(); chip++)
		EXPECT_EQ(0, chip_number(chip, "interference"));
}

TEST_F(count, sysfs_shows_the_true_layout)
{
	ASSERT_EQ(emu_get(EMU_CHIPS), chip_count());
	for (int chip = 0; chip < chip_count(); chip++)
		EXPECT_EQ(emu_chip_get(chip, EMU_ID), chip_number(chip, "fabric_id"));
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		run_on(cpu);
		EXPECT_TRUE(list_has(chip_text(emu_get(EMU_MY_CHIP), "cpus"), cpu));
	}
}

/* Count eight configs at once on every chip, each chip for a different time. */
static void count_eight(struct __test_metadata *_metadata, const uint64_t *configs, bool all_fire)
{
	struct watch watches[EMU_MAX_CHIPS][8];
	int chips = chip_count();

	for (int chip = 0; chip < chips; chip++)
		for (int i = 0; i < 8; i++)
			watches[chip][i] = watch_open(chip, configs[i]);
	for (int chip = 0; chip < chips; chip++)
		emu_step(chip, 100003 + 7919 * chip);

	for (int chip = 0; chip < chips; chip++) {
		for (int i = 0; i < 8; i++) {
			EXPECT_EXACT(watches[chip][i])
			TH_LOG("config %#lx on chip %d", configs[i], chip);
			if (all_fire)
				EXPECT_LT(0, watch_truth(&watches[chip][i]));
			close(watches[chip][i].fd);
		}
	}
}

TEST_F_TIMEOUT(count, every_named_event_on_every_chip, 3600)
{
	for (int first = 0; first <= SIGNALS; first += 8) {
		uint64_t configs[8];

		for (int i = 0; i < 8; i++)
			configs[i] = first + i < SIGNALS ? signal_config(first + i) : CYCLES;
		count_eight(_metadata, configs, true);
	}
}

TEST_F_TIMEOUT(count, random_filters_on_every_chip, 600)
{
	uint64_t seed = 2;

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	for (int round = 0; round < 16; round++) {
		uint64_t configs[8];

		for (int i = 0; i < 8; i++) {
			/* Sparse masks too: a dense one matches nearly every clock. */
			uint64_t mask = random_next(&seed) & (round % 2 ? random_next(&seed) : ~0);

			configs[i] = (random_next(&seed) & 0x1ff0007) | (mask & 0xff00);
			if (!(mask & 0xff00))
				configs[i] |= 0x100;
		}
		count_eight(_metadata, configs, false);
	}
}

TEST_F(count, high_and_low_add_up_to_the_clocks)
{
	struct watch high, low, cycles;

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	high = watch_open(0, signal_config(14));
	low = watch_open(0, signal_config(14) | NUMACHIP_CONFIG_INV);
	cycles = watch_open(0, CYCLES);
	emu_step(0, 1234567);
	EXPECT_EQ(1234567, event_read(cycles.fd).count);
	EXPECT_EQ(1234567, event_read(high.fd).count + event_read(low.fd).count);
}

TEST_F(count, any_cpu_opens_its_chip_and_only_the_reader_reads_it)
{
	struct perf_event_attr attr = event_attr(CYCLES);

	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		int fd = event_open(&attr, cpu, -1), chip;

		run_on(cpu);
		chip = emu_get(EMU_MY_CHIP);
		emu_step(chip, 1000 + cpu);
		/* The next CPU may share a socket with it, and not a chip. */
		run_on((cpu + 1) % cpu_count());
		EXPECT_EQ(1000 + cpu, event_read(fd).count);
		EXPECT_EQ(chip_reader(chip), emu_chip_get(chip, EMU_LAST_CPU));
		close(fd);
	}
}

TEST_F(count, enable_disable_and_reset)
{
	struct perf_event_attr attr = event_attr(CYCLES);
	int fd;

	attr.disabled = 1;
	fd = event_open(&attr, chip_reader(0), -1);
	emu_step(0, 1);
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	emu_step(0, 20);
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	emu_step(0, 300);
	EXPECT_EQ(20, event_read(fd).count);

	event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	emu_step(0, 4000);
	EXPECT_EQ(4020, event_read(fd).count);

	emu_step(0, 50000);
	event_ioctl(fd, PERF_EVENT_IOC_RESET);
	emu_step(0, 600000);
	EXPECT_EQ(600000, event_read(fd).count);
}

TEST_F(count, a_group_is_read_together)
{
	uint64_t start[8], counts[8];
	int fds[8];

	group_open(fds, 8, 20, chip_reader(0));
	for (int i = 0; i < 8; i++)
		start[i] = emu_truth(0, signal_config(20 + i));
	run_traffic(50 * MS);

	ASSERT_EQ(8, group_read(fds[0], counts).count);
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(emu_truth(0, signal_config(20 + i)) - start[i], counts[i]);
}

TEST_F(count, five_users_share_eight_counters)
{
	struct watch watches[5][8];

	for (int user = 0; user < 5; user++) {
		for (int i = 0; i < 8; i++) {
			uint64_t config = signal_config(i);

			/* The same thing, spelled another way. */
			if (user % 2 && !is_numachip2())
				config ^= NUMACHIP_CONFIG_INV | NUMACHIP_CONFIG_COMPARE;
			watches[user][i] = watch_open(0, config);
		}
		run_traffic(20 * MS);
	}

	for (int user = 0; user < 5; user++) {
		for (int i = 0; i < 8; i++) {
			struct reading reading = event_read(watches[user][i].fd);

			EXPECT_EQ(watch_truth(&watches[user][i]), reading.count);
			EXPECT_EQ(reading.enabled, reading.running);
			close(watches[user][i].fd);
		}
		run_traffic(20 * MS);
	}
}

TEST_F_TIMEOUT(count, others_coming_and_going_cost_nothing, 120)
{
	struct watch cycles = watch_open(0, CYCLES);
	/* This one counts the driver's own accesses too. */
	struct watch link =
		watch_open(0, is_numachip2() ? (0x3330 - 0x3100) / 8 : NUMACHIP_CONFIG(7, 1, 1));

	emu_set(EMU_RUNNING, 1);
	for (int i = 0; i < 50; i++) {
		struct perf_event_attr attr = event_attr(i % 5 ? signal_config(i) : CYCLES);
		int fds[5], fd;

		attr.pinned = i % 2;
		fd = event_open(&attr, chip_reader(0), -1);
		group_open(fds, 5, i, chip_reader(0));
		close(fd);
		close_all(fds, 5);
	}
	emu_set(EMU_RUNNING, 0);

	EXPECT_EXACT(cycles);
	EXPECT_EXACT(link);
}

TEST_F(count, an_eighth_event_that_goes_first_costs_nothing)
{
	struct perf_event_attr attr = event_attr(CYCLES);
	struct watch watches[7];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	for (int i = 0; i < 7; i++)
		watches[i] = watch_open(0, signal_config(i) | NUMACHIP_CONFIG_INV);
	attr.pinned = 1;
	emu_set(EMU_RUNNING, 1);
	event_open(&attr, chip_reader(0), -1);
	emu_set(EMU_RUNNING, 0);
	for (int i = 0; i < 7; i++)
		EXPECT_EXACT(watches[i]);
}

TEST_F(count, counter_7_is_taken_last_and_given_back)
{
	struct watch watches[8];

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	reg_write(0, REG_TIMER, 0x12345679);
	for (int i = 0; i < 8; i++) {
		EXPECT_EQ(0x12345679, reg_read(0, REG_TIMER));
		watches[i] = watch_open(0, signal_config(i));
	}
	EXPECT_EQ(0, reg_read(0, REG_TIMER) & 1);
	emu_step(0, 100000);
	EXPECT_EXACT(watches[7]);

	close(watches[7].fd);
	EXPECT_EQ(0x12345679, reg_read(0, REG_TIMER));

	/* Also after it has changed hands many times. */
	for (int i = 7; i < 10; i++)
		watch_open(0, signal_config(i));
	sleep_ns(200 * MS);
	close_range(watches[0].fd, watches[0].fd + 9, 0);
	EXPECT_EQ(0x12345679, reg_read(0, REG_TIMER));
	for (int n = 0; n < 8; n++)
		EXPECT_EQ(0, reg_read(0, REG_FILTER(n)));
}

TEST_F_TIMEOUT(count, whatever_the_registers_held, 300)
{
	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	for (int round = 0; round < 4; round++) {
		uint64_t configs[8];

		ASSERT_EQ(0, driver_unload());
		emu_set(EMU_STICKY, round % 2);
		emu_set(EMU_SCRAMBLE, 1000 * round);
		ASSERT_EQ(0, driver_load());

		for (int i = 0; i < 8; i++)
			configs[i] = signal_config(7 * i + round);
		count_eight(_metadata, configs, true);

		/* And whatever a tool leaves there between two runs. */
		emu_set(EMU_SCRAMBLE, 1000 * round + 500);
		count_eight(_metadata, configs, true);
	}
}

TEST_F(count, a_stale_upper_half_is_cleared)
{
	struct watch cycles;

	if (is_numachip2())
		SKIP(return, NO_FIRST_CHIP);
	reg_write(0, REG_UPPER(0), 0x55);
	cycles = watch_open(0, CYCLES);
	/* Long enough for the driver to look at that half. */
	run_traffic(2500 * MS);
	EXPECT_EXACT(cycles);
}

TEST_F(count, refused_events_leave_nothing_behind)
{
	struct perf_event_attr attr = event_attr(CYCLES), bad = event_attr(CYCLES | 1 << 30);
	uint64_t before = all_accesses();
	int cpu = chip_reader(0);

	EXPECT_EQ(-EINVAL, try_open(&bad, -1, cpu, -1));
	EXPECT_EQ(-EINVAL, try_open(&attr, 0, -1, -1));

	/* The driver accepts this one, and then the core refuses it. */
	ASSERT_EQ(0, write_number(2, "/proc/sys/kernel/perf_event_paranoid"));
	ASSERT_EQ(0, seteuid(65534));
	EXPECT_EQ(-EACCES, try_open(&attr, -1, cpu, -1));
	ASSERT_EQ(0, seteuid(0));

	EXPECT_EQ(before, all_accesses());
	EXPECT_EQ(0, poll_timers().count);
	EXPECT_STREQ("0", read_line("/sys/module/%s/refcnt", DRIVER));
}

TEST_F(count, a_group_has_one_hardware_pmu)
{
	struct perf_event_attr ours = event_attr(CYCLES), theirs = ours;
	int cpu = chip_reader(0), leader;

	ASSERT_EQ(0, helper_module_load(""));
	theirs.type = atoi(read_line("/sys/bus/event_source/devices/numachip_helper/type"));
	leader = event_open(&theirs, cpu, -1);
	EXPECT_EQ(-EINVAL, try_open(&ours, -1, cpu, leader));
}

TEST_HARNESS_MAIN
