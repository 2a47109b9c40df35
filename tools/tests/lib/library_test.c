// SPDX-License-Identifier: GPL-2.0
/* libnumachip's public interface, against the true counts of three emulated chips. */
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

#define THREADS 4
#define VISITS 50
#define FORKS 40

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

static void things_are_found_by_name_and_counted(void **state)
{
	int metric = numachip_catalog_find_metric(catalog, "Retry_Ratio");
	int metrics = numachip_catalog_metric_count(catalog);

	assert_int_equal(numachip_event_count(), 62);
	assert_string_equal(numachip_event_name(numachip_event_find("CHIP_cycles")), "chip_cycles");
	assert_int_equal(numachip_event_find("chip_cycle"), -ENOENT);
	assert_string_equal(numachip_metric_name(numachip_catalog_metric(catalog, metric)),
			    "retry_ratio");
	assert_true(numachip_catalog_metric(catalog, metrics - 1) &&
		    !numachip_catalog_metric(catalog, metrics));
	assert_int_equal(numachip_catalog_find_metric(catalog, "retry_rate"), -ENOENT);
	assert_non_null(strstr(numachip_error(), "'retry_ratio'"));

	assert_int_equal(numachip_set_add_metrics(set, catalog, "remote_cache_hit_ratio"), 0);
	assert_int_equal(numachip_set_event_count(set), 2);
	assert_int_equal(numachip_set_metric_count(set), 1);
	assert_int_equal(numachip_set_find_event(set, "select=1,mask=0x40,compare=0x40"), 1);
	assert_int_equal(numachip_set_find_event(set, "chip_cycles"), -ENOENT);
	assert_int_equal(numachip_set_find_metric(set, "remote_cache_hit_ratio"), 0);
	assert_int_equal(numachip_set_find_metric(set, "retry_ratio"), -ENOENT);

	assert_int_equal(numachip_set_select_chip_numbers(set, (const int[]){ 2, 0 }, 2), 0);
	assert_int_equal(numachip_set_select_chip_numbers(set, (const int[]){ 1, -1 }, 2), -ERANGE);
	assert_true(numachip_set_has_chip(set, 2) && !numachip_set_has_chip(set, 1));
}

static void a_stop_keeps_the_last_counts(void **state)
{
	start("chip_cycles");
	emu_step(1, 12);
	numachip_set_stop(set);
	emu_step(1, 100);
	numachip_sample_read_last(sample);
	assert_int_equal(count(NUMACHIP_TOTAL, 0), 12);
	assert_int_equal(numachip_meter_read(meter), 0);
	assert_int_equal(count_in(numachip_meter_interval(meter), 1, 0), 12);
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

static void a_region_left_open_is_reported(void **state)
{
	int real_stderr = dup(STDERR_FILENO);
	FILE *capture = tmpfile();
	char said[256] = "";
	int64_t ends;

	start("chip_cycles");
	for (int i = 0; i < 10; i++) {
		assert_int_equal(numachip_region_begin(set, "loop"), 0);
		emu_step(0, 50);
		if (i != 1)
			assert_int_equal(numachip_region_end(set, "loop"), 0);
	}
	dup2(fileno(capture), STDERR_FILENO);
	ends = numachip_region_read(sample, "loop");
	numachip_set_stop(set);
	dup2(real_stderr, STDERR_FILENO);

	assert_int_equal(ends, 1);
	assert_int_equal(count(0, 0), 50);
	assert_int_equal(numachip_region_depth(set, "loop"), 1);
	assert_true(pread(fileno(capture), said, sizeof(said) - 1, 0) > 0);
	assert_string_equal(said, "libnumachip: region 'loop' was left open, so its counts lack its"
				  " last 9 of 10 passes; give each begin an end\n");
	fclose(capture);
	close(real_stderr);
}

static atomic_bool done;

static void *read_until_done(void *unused)
{
	while (!done) {
		numachip_region_begin(set, "both");
		numachip_sample_read(sample);
		numachip_region_end(set, "both");
		usleep(100);
	}
	return NULL;
}

static int count_in_child(void)
{
	uint64_t before = 0, after = 0;

	alarm(60);
	numachip_region_read(sample, "both");
	numachip_sample_count(sample, 1, 0, &before);
	numachip_region_begin(set, "both");
	emu_step(1, 1);
	numachip_region_end(set, "both");
	numachip_region_read(sample, "both");
	numachip_sample_count(sample, 1, 0, &after);
	numachip_set_stop(set);
	return after - before != 1;
}

static void children_count_and_leave_their_parent_counting(void **state)
{
	pthread_t reader;
	int status = 0;

	start("chip_cycles");
	pthread_create(&reader, NULL, read_until_done, NULL);
	for (int i = 0; i < FORKS && !status; i++) {
		pid_t child = fork();

		if (!child)
			_exit(count_in_child());
		waitpid(child, &status, 0);
	}
	done = true;
	pthread_join(reader, NULL);

	assert_int_equal(status, 0);
	assert_int_equal(numachip_sample_read(sample), 0);
	assert_int_equal(count(1, 0), FORKS);
}

static sem_t opening, may_open;

static int open_when_told(void *data, int cpu, const uint64_t *configs, int count, int *fds)
{
	sem_post(&opening);
	sem_wait(&may_open);
	return numachip_group_open(cpu, configs, count, fds);
}

static void *read_meter(void *unused)
{
	numachip_meter_read(meter);
	return NULL;
}

static void *begin_region(void *unused)
{
	numachip_region_begin(set, "region");
	return NULL;
}

/* One thread's read is held up on the last chip, and another gets as far as that chip. */
static void a_slow_chip_holds_up_no_other(void **state)
{
	pthread_t threads[2];
	uint64_t before;
	bool has_read = false;

	start("chip_cycles");
	numachip_set_open_with(set, open_when_told, NULL);
	sem_init(&opening, 0, 0);
	sem_init(&may_open, 0, 0);
	set_chip_online(2, false);
	set_chip_online(2, true);

	pthread_create(&threads[0], NULL, read_meter, NULL);
	sem_wait(&opening);
	before = emu_chip_get(1, EMU_ACCESSES);
	pthread_create(&threads[1], NULL, begin_region, NULL);
	for (int i = 0; i < 300 && !has_read; i++) {
		usleep(100000);
		has_read = emu_chip_get(1, EMU_ACCESSES) > before;
	}
	sem_post(&may_open);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);

	assert_true(has_read);
	assert_int_equal(numachip_region_end(set, "region"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIBRARY_TEST(chips_are_in_order_of_id),
		LIBRARY_TEST(counts_and_metrics_are_true),
		LIBRARY_TEST(things_are_found_by_name_and_counted),
		LIBRARY_TEST(a_stop_keeps_the_last_counts),
		LIBRARY_TEST(a_failed_change_changes_nothing),
		LIBRARY_TEST(regions_nest_and_add_up),
		LIBRARY_TEST(threads_share_a_region_and_not_their_errors),
		LIBRARY_TEST(a_region_left_open_is_reported),
		LIBRARY_TEST(children_count_and_leave_their_parent_counting),
		LIBRARY_TEST(a_slow_chip_holds_up_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
