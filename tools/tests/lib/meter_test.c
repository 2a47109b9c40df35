// SPDX-License-Identifier: GPL-2.0
/* The rules for intervals and running totals, against the true counts. This needs virtual time. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../common/clock.h"
#include "fixture.h"

#define CLOCK_HZ 200e6
#define TOLERANCE 0.01

static const struct numachip_sample *interval, *total;

static void start_meter(const char *events)
{
	start(events);
	interval = numachip_meter_interval(meter);
	total = numachip_meter_total(meter);
}

/* Read both the meter and the plain sample, which keep their totals apart. */
static void read_after(int ms)
{
	usleep(1000 * ms);
	assert_int_equal(numachip_meter_read(meter), 0);
	numachip_sample_read_last(sample);
}

static void assert_total(int chip, uint64_t expected)
{
	assert_int_equal(count_in(total, chip, 0), expected);
	assert_int_equal(count(chip, 0), expected);
}

static void assert_near(double value, double expected)
{
	if (!(fabs(value - expected) <= TOLERANCE * expected))
		fail_msg("%f is not within 1%% of %f", value, expected);
}

static void assert_notice(const char *text)
{
	const char *notice = numachip_meter_notice(meter, NUMACHIP_ANY_CAUSE);

	if (text ? !notice || !strstr(notice, text) : notice != NULL)
		fail_msg("expected '%s', not '%s'", text ? text : "", notice ? notice : "");
}

/* Another user's 16 events, which keep ours off the counters for most of the time. */
static struct numachip_set *crowd_counters(void)
{
	struct numachip_set *crowd;

	assert_int_equal(numachip_set_new(machine, &crowd), 0);
	for (int i = 0; i < 16; i++)
		assert_int_equal(numachip_set_add_events(crowd, numachip_event_name(20 + i)), 0);
	assert_int_equal(numachip_set_start(crowd), 0);
	return crowd;
}

static void a_lost_chip_is_not_scaled_up_and_returns(const char *events)
{
	uint64_t unused;

	start_meter(events);
	emu_step(2, 7000000);
	set_chip_online(2, false);
	emu_step(2, 1000);
	read_after(500);
	assert_total(2, 7000000);
	assert_int_equal(count_in(interval, 2, numachip_set_event_count(set) - 1), 7000000);
	assert_int_equal(numachip_sample_causes(interval, 2), NUMACHIP_LOST);
	assert_int_equal(numachip_sample_causes(interval, 1), 0);
	assert_notice("chip 2 has no online CPU");

	read_after(500);
	assert_int_equal(numachip_sample_count(interval, 2, 0, &unused), -ENODATA);
	assert_true(numachip_sample_ends_lost(total, 2));
	assert_notice(NULL);

	set_chip_online(2, true);
	read_after(500);
	assert_notice("chip 2 is back");
	emu_step(2, 300000);
	read_after(500);
	assert_total(2, 7300000);
	assert_int_equal(numachip_sample_causes(interval, NUMACHIP_TOTAL), 0);
	assert_int_equal(numachip_sample_causes(total, NUMACHIP_TOTAL), NUMACHIP_LOST);
	assert_true(numachip_sample_coverage(total, 2, 0) < 0.5);
	assert_notice(NULL);
}

static void a_lost_event_is_not_scaled_up_and_returns(void **state)
{
	a_lost_chip_is_not_scaled_up_and_returns("chip_cycles");
}

/* The last event also counts every clock. */
static void a_lost_group_is_not_scaled_up_and_returns(void **state)
{
	a_lost_chip_is_not_scaled_up_and_returns(
		"chip_cycles,cave_in_probe,numachip/select=5,mask=0x12/");
}

static void a_loss_between_two_reads_is_seen(void **state)
{
	start_meter("chip_cycles");
	emu_step(1, 10);
	set_chip_online(1, false);
	set_chip_online(1, true);
	read_after(0);
	assert_notice("chip 1 had no online CPU");
	assert_notice("chip 1 is back");
	emu_step(1, 5);
	read_after(0);
	assert_total(1, 15);
}

static void a_lost_chip_does_not_raise_the_machines_rate(void **state)
{
	assert_int_equal(numachip_set_add_metrics(set, catalog, "remote_miss_rate"), 0);
	start_meter("chip_cycles");
	set_chip_online(2, false);
	emu_step(0, 1000000);
	read_after(2000);
	assert_near(numachip_sample_metric(interval, NUMACHIP_TOTAL, 0),
		    numachip_sample_metric(interval, 0, 0));
}

static void an_exact_count_is_never_rescaled(void **state)
{
	struct numachip_set *crowd;

	start_meter("chip_cycles");
	emu_step(0, 7000000);
	read_after(100);

	crowd = crowd_counters();
	for (int i = 0; i < 60; i++) {
		read_after(1 + i % 7);
		assert_total(0, 7000000);
	}
	assert_notice("multiplexed on chips 0-2");
	numachip_set_free(crowd);

	read_after(100);
	emu_step(0, 5);
	read_after(100);
	assert_total(0, 7000005);
	assert_int_equal(numachip_sample_causes(interval, 0), 0);
	assert_int_equal(numachip_sample_causes(total, 0), NUMACHIP_MULTIPLEXED);
}

static void another_read_keeps_a_long_interval_from_being_rescaled(void **state)
{
	struct numachip_set *crowd;

	start_meter("chip_cycles");
	assert_int_equal(numachip_region_begin(set, "all"), 0);
	emu_step(0, 7000000);
	assert_int_equal(numachip_sample_read(sample), 0);
	crowd = crowd_counters();
	read_after(500);
	assert_int_equal(numachip_region_end(set, "all"), 0);
	numachip_set_free(crowd);

	assert_total(0, 7000000);
	assert_int_equal(numachip_region_read(sample, "all"), 1);
	assert_int_equal(count(0, 0), 7000000);
}

static void totals_of_62_events_never_fall_and_are_within_1_per_cent(void **state)
{
	uint64_t before[64], previous[64] = { 0 }, configs[64], value;
	int events = numachip_event_count(), gaps = 0;

	for (int i = 1; i < events; i++)
		assert_int_equal(numachip_set_add_events(set, numachip_event_name(i)), 0);
	assert_int_equal(numachip_set_select_chip_numbers(set, (const int[]){ 1 }, 1), 0);
	emu_chip_set(1, EMU_PROFILE, EMU_CONTENDED);
	emu_set(EMU_RUNNING, 1);
	start_meter(numachip_event_name(0));

	for (int i = 0; i < events; i++)
		assert_int_equal(numachip_event_parse(numachip_set_event(set, i), &configs[i]), 0);
	assert_int_equal(numachip_meter_reset(meter), 0);
	for (int i = 0; i < events; i++)
		before[i] = emu_truth(1, configs[i]);

	for (int pass = 0; pass < 300; pass++) {
		read_after(10);
		for (int i = 0; i < events; i++) {
			gaps += numachip_sample_count(interval, 1, i, &value) == -ENODATA;
			value = 0;
			numachip_sample_count(total, 1, i, &value);
			assert_true(value >= previous[i]);
			previous[i] = value;
		}
	}
	emu_set(EMU_RUNNING, 0);

	assert_true(gaps > 100 * events);
	for (int i = 0; i < events; i++)
		assert_near((double)previous[i], (double)(emu_truth(1, configs[i]) - before[i]));
}

static void a_count_over_its_seconds_is_the_rate(void **state)
{
	emu_set(EMU_RUNNING, 1);
	start_meter("chip_cycles");
	for (int pass = 0; pass < 20; pass++) {
		/* The perf core leaves a migration out of the events' times. */
		if (pass == 10)
			set_cpu_online(2, false);
		read_after(10);
		assert_int_equal(numachip_sample_causes(interval, NUMACHIP_TOTAL), 0);
		for (int chip = 0; chip < CHIPS; chip++)
			assert_near((double)count_in(interval, chip, 0) /
					    numachip_sample_chip_seconds(interval, chip),
				    CLOCK_HZ);
	}
	set_chip_online(1, false);
}

static int64_t clock_frozen_until;

/* The library's reads come here. Without a stable TSC, perf's clock waits for a late tick. */
ssize_t read(int fd, void *buffer, size_t size)
{
	static uint64_t times[1024][2];
	ssize_t length = syscall(SYS_read, fd, buffer, size);
	uint64_t *words = buffer;

	if (size != sizeof(uint64_t[3 + 8]) || fd >= 1024)
		return length;
	if (now_ns() < clock_frozen_until)
		memcpy(words + 1, times[fd], sizeof(*times));
	memcpy(times[fd], words + 1, sizeof(*times));
	return length;
}

static void a_clock_that_stands_still_for_a_tick_is_no_loss(void **state)
{
	start_meter("chip_cycles");
	read_after(10);
	emu_step(0, 1000);
	clock_frozen_until = now_ns() + 15 * MS;
	read_after(5);
	assert_int_equal(numachip_sample_causes(interval, NUMACHIP_TOTAL), 0);
	assert_int_equal(count_in(interval, 0, 0), 1000);
}

static void interference_marks_its_interval_alone(void **state)
{
	start_meter("chip_cycles,cave_in_probe,cave_out_probe");
	read_after(100);
	emu_set(EMU_SCRAMBLE, 7);
	read_after(100);
	assert_int_equal(numachip_sample_causes(interval, 0), NUMACHIP_INTERFERENCE);
	assert_notice("another tool wrote to chip 0's");

	emu_step(0, 1000);
	read_after(100);
	assert_int_equal(numachip_sample_causes(interval, NUMACHIP_TOTAL), 0);
	assert_int_equal(count_in(interval, 0, 0), 1000);
	assert_int_equal(numachip_sample_causes(total, 0), NUMACHIP_INTERFERENCE);
}

static void a_pause_is_left_out(void **state)
{
	start_meter("chip_cycles");
	emu_step(1, 1);
	usleep(1000000);
	assert_int_equal(numachip_set_pause(set), 0);
	assert_int_equal(numachip_set_pause(set), -EINVAL);

	/* A migration would enable events that were only disabled. */
	set_cpu_online(2, false);
	emu_step(1, 10);
	read_after(1000);
	assert_total(1, 1);

	assert_int_equal(numachip_set_resume(set), 0);
	assert_int_equal(numachip_set_resume(set), -EINVAL);
	emu_step(1, 100);
	read_after(1000);
	assert_total(1, 101);
	assert_near(numachip_sample_seconds(total), 2);
	assert_near(numachip_sample_chip_seconds(total, 1), 2);
	assert_int_equal(numachip_sample_causes(total, NUMACHIP_TOTAL), 0);
	set_chip_online(1, false);
}

static void a_read_costs_one_access_an_event(void **state)
{
	uint64_t before;

	start("chip_cycles,cave_in_probe,cave_out_probe");
	numachip_sample_read(sample);
	before = emu_chip_get(1, EMU_ACCESSES);
	numachip_sample_read(sample);
	assert_int_equal(emu_chip_get(1, EMU_ACCESSES) - before, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIBRARY_TEST(a_lost_event_is_not_scaled_up_and_returns),
		LIBRARY_TEST(a_lost_group_is_not_scaled_up_and_returns),
		LIBRARY_TEST(a_loss_between_two_reads_is_seen),
		LIBRARY_TEST(a_lost_chip_does_not_raise_the_machines_rate),
		LIBRARY_TEST(an_exact_count_is_never_rescaled),
		LIBRARY_TEST(another_read_keeps_a_long_interval_from_being_rescaled),
		LIBRARY_TEST(totals_of_62_events_never_fall_and_are_within_1_per_cent),
		LIBRARY_TEST(a_count_over_its_seconds_is_the_rate),
		LIBRARY_TEST(a_clock_that_stands_still_for_a_tick_is_no_loss),
		LIBRARY_TEST(interference_marks_its_interval_alone),
		LIBRARY_TEST(a_pause_is_left_out),
		LIBRARY_TEST(a_read_costs_one_access_an_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
