// SPDX-License-Identifier: GPL-2.0
/* How long the accesses of one cause have stalled for. */
#include <math.h>

#include "finding.h"
#include "thresholds.h"

#define STANDARD_ERRORS 1.96

struct thread_stall {
	uint64_t thread;
	double seconds, samples;
};

static bool is_plain_update(const struct access *access)
{
	return (access->flags & (ACCESS_LOAD | ACCESS_STORE | ACCESS_LOCKED)) ==
	       (ACCESS_LOAD | ACCESS_STORE);
}

/* An op that reads a line and then asks to write it makes two trips, and its latency has both. */
static double trips_an_update(const struct traffic *traffic, enum cause cause)
{
	double trips = 0, ops = 0;

	for_each_access(access, &traffic->run->accesses) {
		if (access->cause != cause || access->trips == 0 || !is_plain_update(access))
			continue;
		trips += access->trips;
		ops += access->ops;
	}
	return fmin(fmax(trips / fmax(ops, 1), 1), MAX_TRIPS_AN_OP);
}

static double latency_of(const struct measurement *measured, const struct access *access)
{
	return access->latency / (is_plain_update(access) ? measured->trips_an_update : 1);
}

/* The counts are exact. What varies is the latency, and this cause's share of the samples. */
static double uncertainty_of(const struct measurement *measured, const struct traffic *traffic)
{
	double spread = 0, at_home = 0, all = 0;

	for_each_access(access, &traffic->run->accesses) {
		double trips = access->trips * weight_in(measured, access);

		if (trips > 0 && access->flags & ACCESS_LOAD)
			spread += trips *
				  pow(latency_of(measured, access) / measured->latency - 1, 2);
		at_home += access->home == access->chip ? trips : 0;
		all += access->home != access->chip ? access->trips : 0;
	}
	return STANDARD_ERRORS *
	       sqrt(spread / measured->trips / fmax(measured->loads, 1) +
		    (fmax(1 - (measured->trips - at_home) / all, 0) + at_home / measured->trips) /
			    measured->samples);
}

/* A load stalls by what it takes over a local one, and a store as long as the loads beside it. */
struct measurement measure(const struct traffic *traffic, enum cause cause,
			   const double *chip_shares)
{
	struct measurement measured = { cause, chip_shares, trips_an_update(traffic, cause) };
	double load_trips = 0, load_seconds = 0, hits = 0;
	struct map threads = { 0 };

	for_each_access(access, &traffic->run->accesses) {
		double weight = weight_in(&measured, access), trips = weight * access->trips;

		measured.concurrent_samples +=
			weight > 0 && access->is_concurrent ? access->samples : 0;
		if (trips == 0)
			continue;
		measured.trips += trips;
		measured.misses += weight * access->misses;
		measured.samples += access->samples;
		hits += access->home != access->chip ? trips - weight * access->misses : 0;
		if (access->flags & ACCESS_LOAD && access->latency >= threshold(MIN_CHIP_LATENCY)) {
			measured.loads += access->samples;
			load_trips += trips;
			load_seconds += trips * latency_of(&measured, access);
		}
	}
	if (measured.trips == 0)
		return measured;
	/* A stray load says little of many stores. */
	if (measured.loads <
	    fmin(threshold(MIN_SAMPLES), measured.samples / threshold(MIN_SAMPLES)))
		measured.loads = 0;
	measured.latency = measured.loads > 0 ?
				   load_seconds / load_trips :
				   (hits * threshold(HIT_SECONDS) +
				    (measured.trips - hits) * threshold(MISS_SECONDS)) /
					   measured.trips;

	for_each_access(access, &traffic->run->accesses) {
		double weight = weight_in(&measured, access);
		struct thread_stall *thread;

		if (weight * access->trips == 0)
			continue;
		access->stall =
			(float)(access->trips * (access->latency >= threshold(MIN_CHIP_LATENCY) ?
							 latency_of(&measured, access) :
							 measured.latency));
		if (measured.loads > 0)
			access->stall = fmaxf(
				access->stall - access->trips * (float)traffic->local_latency, 0);
		thread = map_get(&threads, access->thread, sizeof(*thread));
		thread->seconds += weight * access->stall;
		thread->samples += access->samples;
		if (thread->seconds > measured.longest_stall) {
			measured.longest_stall = thread->seconds;
			measured.samples_of_longest = thread->samples;
		}
		measured.stall += weight * access->stall;
	}
	map_clear(&threads, free);
	measured.uncertainty = uncertainty_of(&measured, traffic);
	return measured;
}
