// SPDX-License-Identifier: GPL-2.0
/* Random intervals merge into the same one, in whatever order and grouping. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "data/packing.h"

#define SEEDS 300
#define INTERVALS 12
#define CHIPS 4

enum {
	RATIO,
	HITS,
	MISSES
};

/* What was measured on one chip in one interval. All are whole numbers, so that sums are exact. */
static struct measurement {
	bool is_there;
	int causes;
	double seconds, counts[3];
} measured[INTERVALS][CHIPS];

static struct schema schema = { &numachip1 };
static struct run run = { &schema };

static int below(int limit)
{
	return (int)(lrand48() % limit);
}

static void measure(struct interval *interval, int index)
{
	interval_reset(interval, &run);
	interval->start = index;
	interval->end = index + 1;
	for (int chip = 0; chip < CHIPS; chip++) {
		struct measurement *own = &measured[index][chip];
		struct row *row;

		*own = (struct measurement){ !chip || below(4), below(3) ? 0 : 1 << below(4),
					     1 + below(3) };
		if (!own->is_there)
			continue;
		row = interval_row(interval, chip);
		row->causes = own->causes;
		row->seconds = own->seconds;
		for (int i = HITS; i <= MISSES; i++) {
			own->counts[i] = below(8) ? 1.0 + below(1000000) : NAN;
			row->cells[i].value = row->cells[i].gain = own->counts[i];
			row->cells[i].coverage = !isnan(own->counts[i]);
		}
		own->counts[RATIO] = own->counts[HITS] / (own->counts[HITS] + own->counts[MISSES]);
		row->cells[RATIO].value = own->counts[RATIO];
		row->cells[RATIO].coverage = !isnan(own->counts[RATIO]);
	}
}

/* A store packs what it has merged, so that has to lose nothing either. */
static void merge_at_random(struct interval *intervals)
{
	for (int left = INTERVALS - 1; left > 0; left--) {
		int chosen = below(left + 1);
		struct interval from = intervals[chosen], *into = &intervals[below(left)];

		intervals[chosen] = intervals[left];
		interval_merge(into, &from);
		interval_free(&from);
		if (below(2)) {
			struct packed *packed = pack_interval(into, false);

			unpack_interval(packed, into, false);
			free(packed);
		}
	}
}

static void assert_same(double value, double expected)
{
	if (isnan(expected) ? !isnan(value) : !(fabs(value - expected) <= 1e-14 * expected))
		fail_msg("%.17g is not %.17g", value, expected);
}

/* Returns the event's rate. */
static double check_column(const struct row *row, int column)
{
	double count = NAN, good_count = 0, seconds = 0, low = NAN, high = NAN;

	for (int i = 0; i < INTERVALS; i++) {
		const struct measurement *own = &measured[i][row->chip];
		double value = own->counts[column] / (column == RATIO ? 1 : own->seconds);

		if (!own->is_there || isnan(value))
			continue;
		count = fmax(count, 0) + own->counts[column];
		if (own->causes & NUMACHIP_INTERFERENCE)
			continue;
		good_count += own->counts[column];
		seconds += own->seconds;
		low = fmin(low, value);
		high = fmax(high, value);
	}
	assert_same(row->cells[column].low, low);
	assert_same(row->cells[column].high, high);
	if (column != RATIO)
		assert_same((double)row->cells[column].value, count);
	return good_count / seconds;
}

static void check_row(const struct row *row)
{
	double hits = check_column(row, HITS), misses = check_column(row, MISSES);
	int causes = 0;

	check_column(row, RATIO);
	assert_same((double)row->cells[RATIO].value, hits / (hits + misses));
	for (int i = 0; i < INTERVALS; i++)
		causes |= measured[i][row->chip].is_there ? measured[i][row->chip].causes : 0;
	assert_int_equal(row->causes, causes);
}

static void any_order_gives_the_same(void **state)
{
	struct numachip_catalog *catalog;

	assert_int_equal(numachip_catalog_new(&catalog), 0);
	schema_add_metric(&schema, find_metric(catalog, "remote_cache_hit_ratio"));
	schema_add(&schema, "rem_hreq_ctag_hit", true);
	schema_add(&schema, "rem_hreq_ctag_miss", true);
	schema_finish(&schema, catalog, CHIPS);

	for (int seed = 0; seed < SEEDS; seed++) {
		struct interval intervals[INTERVALS] = { 0 };

		srand48(seed);
		for (int i = 0; i < INTERVALS; i++)
			measure(&intervals[i], i);
		merge_at_random(intervals);
		interval_evaluate(intervals);
		assert_true(intervals->start == 0 && intervals->end == INTERVALS);
		assert_int_equal(intervals->merged, INTERVALS);
		assert_int_equal(intervals->row_count, CHIPS);
		for_each_row(row, intervals)
			check_row(row);
		interval_free(intervals);
	}
	schema_free(&schema);
	numachip_catalog_free(catalog);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(any_order_gives_the_same) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
