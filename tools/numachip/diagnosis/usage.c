// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "thresholds.h"
#include "usage.h"

#define PAGE 4096
/* Smaller blocks lie in pages that were placed long before. */
#define MIN_TEMPORARY_BYTES 16384
/* Blocks from this first part of the time when data is fetched may be those of a set-up. */
#define SETUP_SHARE 0.25

/*
 * Whether the chips' accesses lie all through each other. If each chip has a part to itself, only
 * a few neighbours in the order of addresses are of different chips.
 */
struct mixing measure_mixing(const struct data_use *use, int chips, access_filter *counts,
			     const void *data)
{
	struct mixing mixing = { 0 };
	double *by_chip = alloc_array(chips, sizeof(*by_chip)), all = 0, changes = 0, alike = 0;
	const struct access *before = NULL;
	int users = 0;

	for_each_access(access, &use->accesses) {
		bool is_change;

		if (!counts(access, data))
			continue;
		is_change =
			before && before->chip != access->chip && before->thread != access->thread;
		changes += is_change;
		if (before && before->physical / PAGE == access->physical / PAGE) {
			mixing.page_pairs++;
			mixing.page_changes += is_change;
		}
		users += by_chip[access->chip]++ == 0;
		before = access;
		all++;
	}
	for (int chip = 0; all > 0 && chip < chips; chip++)
		alike += by_chip[chip] * by_chip[chip] / all;
	free(by_chip);
	mixing.is_mixed =
		changes >= users && users > 1 && changes >= threshold(MIN_MIXING) * (all - alike);
	return mixing;
}

double count_stores(const struct data_use *use)
{
	double stores = 0;

	for_each_access(access, &use->accesses)
		stores += access->is_concurrent && is_store(access) ? access->samples : 0;
	return stores;
}

/* Threads that spin on a line load it far more often than they store, so only misses count. */
bool is_written(const struct data_use *use)
{
	double misses = 0;

	for_each_access(access, &use->accesses)
		misses += access->is_concurrent && access->flags & ACCESS_MISSED ? access->samples :
										   0;
	return count_stores(use) > threshold(MAX_STRAY_WRITES) * misses;
}

bool is_temporary(const struct data_use *use)
{
	double since = use->start + SETUP_SHARE * (use->end - use->start), trips = 0;
	const struct access *other = NULL;
	int blocks = 0;

	for_each_access(access, &use->accesses) {
		if (!is_trip(access) || access->born <= since || access->size < MIN_TEMPORARY_BYTES)
			continue;
		trips += access->trips;
		blocks += !other || other->block != access->block;
		other = access;
	}
	return blocks > 1 && trips > (1 - SETUP_SHARE) * use->trips / 2;
}

double share_of_trips(const struct data_use *use, enum access_flag flag)
{
	double trips = 0;

	for_each_access(access, &use->accesses)
		trips += is_trip(access) && access->flags & flag ? access->trips : 0;
	return trips / use->trips;
}
