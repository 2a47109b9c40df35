// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of running totals, on made-up intervals of one event. No chip is needed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "../../lib/tally.h"

#include <cmocka.h>

#define US 1000ULL

struct gain {
	uint64_t running_us, waiting_us, counted;
	/* What the total should be afterwards. */
	uint64_t total;
};

static void add_up(const struct gain *gains, size_t count)
{
	struct tally *total = calloc(1, tally_size(1)), *interval = calloc(1, tally_size(1));
	struct estimator estimator = { 0 };

	for (size_t i = 0; i < count; i++) {
		interval->groups[0] = (struct group_tally){ gains[i].running_us * US,
							    gains[i].waiting_us * US,
							    { gains[i].counted } };
		interval->reads = 1;
		tally_add(total, &estimator, interval, 1);
		assert_int_equal(tally_count(total, 0, 0), gains[i].total);
	}
	free(total);
	free(interval);
}

#define ADD_UP(...)                                            \
	do {                                                   \
		const struct gain gains[] = { __VA_ARGS__ };   \
		add_up(gains, sizeof(gains) / sizeof(*gains)); \
	} while (0)

static void a_gap_is_estimated_from_the_next_time_on_the_counters(void **state)
{
	ADD_UP({ 0, 10000, 0, 0 }, { 4000, 6000, 400, 2000 });
}

static void an_exact_burst_is_not_carried_into_a_gap(void **state)
{
	ADD_UP({ 4000, 4000, 10, 20 }, { 10000, 0, 7000, 7020 }, { 0, 10000, 0, 7020 },
	       { 4000, 6000, 0, 7020 });
}

static void an_exact_burst_is_not_scaled_for_the_gap_before_it(void **state)
{
	ADD_UP({ 4000, 6000, 0, 0 }, { 0, 10000, 0, 0 }, { 0, 10000, 0, 0 },
	       { 10000, 0, 7000, 7000 });
}

static void reads_may_be_more_frequent_than_the_multiplexing(void **state)
{
	ADD_UP({ 0, 1000, 0, 0 }, { 0, 1000, 0, 0 }, { 1000, 0, 10, 10 }, { 1000, 0, 10, 40 },
	       { 1000, 0, 10, 50 }, { 0, 1000, 0, 50 }, { 1000, 0, 10, 60 }, { 1000, 0, 10, 80 });
}

static void a_moment_is_no_basis_for_a_second(void **state)
{
	ADD_UP({ 10000, 0, 5, 5 }, { 0, 1000000, 0, 5 }, { 10, 10, 100, 105 });
}

static void a_group_that_never_runs_again_stops_gaining(void **state)
{
	ADD_UP({ 4000, 4000, 400, 800 }, { 0, 2000, 0, 1000 }, { 0, 9000000, 0, 1200 },
	       { 0, 9000000, 0, 1200 });
}

static void too_high_an_estimate_is_waited_out(void **state)
{
	/* The second window turns out to have had nothing, and the third 600. */
	ADD_UP({ 4000, 4000, 400, 800 }, { 0, 4000, 0, 1200 }, { 4000, 1000, 0, 1200 },
	       { 4000, 4000, 300, 1400 });
}

static void one_count_in_a_moment_does_not_fill_a_gap(void **state)
{
	/* On its own, the second interval would stand for 1000. */
	ADD_UP({ 3990, 10000, 0, 0 }, { 10, 9990, 1, 3 }, { 3990, 2010, 0, 4 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gap_is_estimated_from_the_next_time_on_the_counters),
		cmocka_unit_test(an_exact_burst_is_not_carried_into_a_gap),
		cmocka_unit_test(an_exact_burst_is_not_scaled_for_the_gap_before_it),
		cmocka_unit_test(reads_may_be_more_frequent_than_the_multiplexing),
		cmocka_unit_test(a_moment_is_no_basis_for_a_second),
		cmocka_unit_test(a_group_that_never_runs_again_stops_gaining),
		cmocka_unit_test(too_high_an_estimate_is_waited_out),
		cmocka_unit_test(one_count_in_a_moment_does_not_fill_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
