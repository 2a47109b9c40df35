// SPDX-License-Identifier: GPL-2.0
/* A home's trips to take its own lines back, which no chip counts as misses. */
#include <math.h>

#include "causes.h"
#include "thresholds.h"

/* A store has no latency to show that it waited. Where lines are shared, one that misses does. */
static bool has_got_line_back(const struct access *access)
{
	return access->home == access->chip && access->flags & ACCESS_MISSED &&
	       !(access->flags & ACCESS_OWN_NODE) &&
	       (!(access->flags & ACCESS_LOAD) ||
		access->latency >= threshold(MIN_RECALL_LATENCY) || access->flags & ACCESS_STORE);
}

/* A temporary takes the place of the last, whose lines the other chips still have. */
static bool moves_lines(const struct data_use *use, const struct access *access)
{
	return (access->cause == MISPLACED && use->fix == FIX_REUSE) ||
	       access->cause == FALSELY_SHARED || access->cause == SHARED ||
	       access->cause == MIGRATED;
}

static double trips_an_op(const struct data_use *use)
{
	double ops = 0, trips = 0;

	for_each_access(access, &use->accesses) {
		ops += access->trips > 0 && access->flags & ACCESS_STORE ? access->ops : 0;
		trips += access->flags & ACCESS_STORE ? access->trips : 0;
	}
	return fmin(fmax(trips / fmax(ops, 1), 1), MAX_TRIPS_AN_OP);
}

/* For the lines of some data that have one home. */
struct home_sums {
	uint64_t home;
	double taken, own_trips;
	/* The other chips that lost lines: none, one whose number this is plus one, or -1. */
	int partners;
};

/* The samples are few. But only the home can have taken the lines that its one partner lost. */
static void raise_to_partners_losses(const struct data_use *use)
{
	struct map homes = { 0 };

	for_each_access(access, &use->accesses) {
		struct home_sums *sums;

		if (access->trips == 0 || !moves_lines(use, access))
			continue;
		sums = map_get(&homes, access->home, sizeof(*sums));
		sums->taken += access->taken;
		if (access->home == access->chip)
			sums->own_trips += access->trips;
		else if (sums->partners != access->chip + 1)
			sums->partners = sums->partners ? -1 : access->chip + 1;
	}
	for_each_access(access, &use->accesses) {
		const struct home_sums *sums = map_find(&homes, access->home);

		if (access->home == access->chip && sums && sums->partners > 0)
			access->trips *= (float)fmax(sums->taken / fmax(sums->own_trips, 1), 1);
	}
	map_clear(&homes, free);
}

void add_uncounted_trips(const struct data_uses *uses, const struct traffic *traffic)
{
	double taken = 0, at_home = 0;

	for_each_use(use, uses) {
		double factor = trips_an_op(use);

		for_each_access(access, &use->accesses) {
			if (!moves_lines(use, access) || !has_got_line_back(access) ||
			    traffic_at(traffic, (int)access->interval, access->chip)->seconds == 0)
				continue;
			access->trips =
				(float)(access->ops * (access->flags & ACCESS_STORE ? factor : 1));
		}
		raise_to_partners_losses(use);
		taken += use->taken;
		for_each_access(access, &use->accesses)
			at_home += access->home == access->chip ? access->trips : 0;
	}
	for_each_use(use, uses)
		for_each_access(access, &use->accesses)
			if (access->home == access->chip && at_home > taken)
				access->trips *= (float)(taken / at_home);
}
