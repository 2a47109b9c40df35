// SPDX-License-Identifier: GPL-2.0
/* libnumachip's public interface, against the true counts of three emulated chips. */
#include <errno.h>
#include <math.h>
#include <numachip.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "../emulator/guest/emu.h"

#define HIT 0x202001
#define MISS 0x404001
#define THREADS 4
#define VISITS 50

static struct numachip_machine *machine;
static struct numachip_catalog *catalog;
static struct numachip_set *set;
static struct numachip_sample *sample;

static int setup(void **state)
{
	if (!emu_open())
		return -1;
	emu_set(EMU_RUNNING, 0);
	sample = NULL;
	return numachip_machine_open(&machine) || numachip_catalog_new(&catalog) ||
	       numachip_set_new(machine, &set);
}

static int teardown(void **state)
{
	numachip_sample_free(sample);
	numachip_set_free(set);
	numachip_catalog_free(catalog);
	numachip_machine_close(machine);
	emu_set(EMU_RUNNING, 1);
	return 0;
}

static void start(const char *events)
{
	assert_int_equal(numachip_set_add_events(set, events), 0);
	assert_int_equal(numachip_set_start(set), 0);
	assert_int_equal(numachip_sample_new(set, &sample), 0);
}

static uint64_t count(int chip, int event)
{
	uint64_t value = 0;

	assert_int_equal(numachip_sample_count(sample, chip, event, &value), 0);
	return value;
}

static void chips_are_in_order_of_id(void **state)
{
	assert_int_equal(numachip_machine_chips(machine), 3);
	for (int chip = 0; chip < 3; chip++) {
		assert_int_equal(numachip_chip_id(machine, chip), emu_chip_get(chip, EMU_ID));
		assert_int_equal(numachip_chip_reader(machine, chip), 2 * chip);
	}
	assert_string_equal(numachip_chip_cpus(machine, 1), "2-3");
	assert_int_equal(numachip_chip_id(machine, 3), -ERANGE);
}

static void counts_and_metrics_are_true(void **state)
{
	uint64_t hits = -emu_truth(2, HIT), misses = -emu_truth(2, MISS), unused;

	assert_int_equal(numachip_set_add_metrics(set, catalog, "remote_cache_hit_ratio"), 0);
	assert_int_equal(numachip_set_select_chips(set, "0, 2"), 0);
	start("chip_cycles,rem_hreq_ctag_miss");
	assert_null(numachip_set_event(set, 3));

	emu_step(2, 1000000);
	hits += emu_truth(2, HIT);
	misses += emu_truth(2, MISS);
	assert_int_equal(numachip_sample_read(sample), 0);

	assert_int_equal(count(2, 0), hits);
	assert_int_equal(count(2, 1), misses);
	assert_int_equal(count(NUMACHIP_TOTAL, 2), 1000000);
	assert_true(numachip_sample_metric(sample, 2, 0) == (double)hits / (double)(hits + misses));
	assert_true(numachip_sample_coverage(sample, 2, 0) == 1);

	/* Chip 0 had no traffic, and chip 1 was not chosen. */
	assert_true(isnan(numachip_sample_metric(sample, 0, 0)));
	assert_true(numachip_sample_metric_coverage(sample, 0, 0) == 1);
	assert_int_equal(numachip_sample_count(sample, 1, 0, &unused), -ENODATA);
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

static void a_failed_change_changes_nothing(void **state)
{
	assert_int_equal(numachip_set_start(set), -EINVAL);
	assert_int_equal(numachip_set_add_events(set, "chip_cycles,nonsense"), -ENOENT);
	assert_int_equal(numachip_set_add_metrics(set, catalog, "cache,nonsense"), -ENOENT);
	assert_null(numachip_set_event(set, 0));
	assert_int_equal(numachip_set_select_chips(set, "1,3"), -ERANGE);
	assert_true(numachip_set_has_chip(set, 0));

	start("chip_cycles");
	assert_int_equal(numachip_set_add_events(set, "cave_in_probe"), -EBUSY);
	numachip_set_stop(set);
	assert_int_equal(numachip_sample_read(sample), -EINVAL);
}

static void regions_nest_and_add_up(void **state)
{
	start("chip_cycles");
	for (int i = 0; i < 2; i++) {
		emu_step(0, 1);
		assert_int_equal(numachip_region_begin(set, "outer"), 0);
		emu_step(0, 10);
		assert_int_equal(numachip_region_begin(set, "inner"), 0);
		emu_step(1, 100);
		assert_int_equal(numachip_region_end(set, "inner"), 0);
		assert_int_equal(numachip_region_end(set, "outer"), 0);
	}
	assert_int_equal(numachip_region_end(set, "outer"), -EINVAL);

	assert_int_equal(numachip_region_read(sample, "outer"), 2);
	assert_int_equal(count(NUMACHIP_TOTAL, 0), 220);
	assert_int_equal(numachip_region_read(sample, "inner"), 2);
	assert_int_equal(count(NUMACHIP_TOTAL, 0), 200);
	assert_string_equal(numachip_region_name(set, 1), "inner");
	assert_null(numachip_region_name(set, 2));
	assert_int_equal(numachip_region_read(sample, "other"), -ENOENT);
}

static void *visit(void *name)
{
	for (int i = 0; i < VISITS; i++) {
		if (numachip_region_begin(set, "shared"))
			return name;
		emu_step(i % 3, 1000);
		if (numachip_region_end(set, "shared") || !numachip_region_end(set, name) ||
		    !strstr(numachip_error(), name))
			return name;
	}
	return NULL;
}

static void threads_share_a_region_and_not_their_errors(void **state)
{
	static char names[THREADS][8] = { "north", "south", "east", "west" };
	pthread_t threads[THREADS];

	start("chip_cycles");
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, visit, names[i]);
	for (int i = 0; i < THREADS; i++) {
		void *failure;

		pthread_join(threads[i], &failure);
		assert_null(failure);
	}
	assert_int_equal(numachip_region_read(sample, "shared"), THREADS * VISITS);
	assert_int_equal(count(NUMACHIP_TOTAL, 0), THREADS * VISITS * 1000);
}

#define LIBRARY_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIBRARY_TEST(chips_are_in_order_of_id),
		LIBRARY_TEST(counts_and_metrics_are_true),
		LIBRARY_TEST(a_read_costs_one_access_an_event),
		LIBRARY_TEST(a_failed_change_changes_nothing),
		LIBRARY_TEST(regions_nest_and_add_up),
		LIBRARY_TEST(threads_share_a_region_and_not_their_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
