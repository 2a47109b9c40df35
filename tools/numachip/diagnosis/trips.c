// SPDX-License-Identifier: GPL-2.0
/* Sharing out each chip's counts among the samples that went through it. */
#include <math.h>

#include "causes.h"
#include "thresholds.h"

/* Intervals are taken together until they have this many samples. */
#define MIN_WINDOW_SAMPLES 3
#define STANDARD_ERRORS 3

/* What a chip counted in some intervals, and what the samples of that time stand for. */
struct window {
	double misses, hits, taken;
	double samples, ops, stores;
	/* Once it is closed. */
	double trips;
};

static bool went_through_chip(const struct access *access)
{
	return access->home != access->chip && access->flags & ACCESS_MISSED &&
	       !(access->flags & ACCESS_OWN_NODE) &&
	       (!(access->flags & ACCESS_LOAD) || access->latency >= threshold(MIN_CHIP_LATENCY));
}

static void add_window(struct window *sum, const struct window *added)
{
	sum->misses += added->misses;
	sum->hits += added->hits;
	sum->taken += added->taken;
	sum->samples += added->samples;
	sum->ops += added->ops;
	sum->stores += added->stores;
}

/* Clearing a reused page also takes lines, but only a read downgrades one. */
static struct window counts_of(const struct traffic *traffic, int interval, int chip)
{
	const float *counts = traffic_at(traffic, interval, chip)->counts;

	return (struct window){ counts[ROLE_MISSES], counts[ROLE_HITS],
				fmax(counts[ROLE_INVALIDATIONS] -
					     touched_around(traffic, interval) / LINE_BYTES,
				     counts[ROLE_DOWNGRADES]) };
}

/* The hits include the lines that are written back, which are about as many as the stores. */
static void close_window(struct window *window, struct traffic *traffic, int chip)
{
	const struct run_chip *sampled = &traffic->run->chips[chip];
	double period = sampled->ops / fmax(sampled->op_samples, 1), trips, explained;
	double most = MAX_TRIPS_AN_OP *
		      (window->ops + STANDARD_ERRORS * (sqrt(window->samples) + 1) * period);

	if (!traffic->has[ROLE_HITS])
		trips = window->ops;
	else if (!window->samples)
		trips = window->misses + window->hits / 2;
	else
		trips = (window->misses + window->hits) * window->ops /
			fmax(window->ops + window->stores, 1);
	trips = fmax(trips, window->misses);
	/* The counts also have what the CPUs without samples did. */
	if (traffic->chip[chip].is_partly_sampled || !window->samples)
		most = window->ops;
	window->trips = fmin(trips, most);
	explained = window->trips / fmax(trips, 1);
	traffic->chip[chip].unexplained_stall +=
		(1 - explained) * (window->misses * threshold(MISS_SECONDS) +
				   (trips - window->misses) * threshold(HIT_SECONDS));
	window->misses *= explained;
	window->taken *= explained;
}

static void give_share(struct access *access, const struct window *window)
{
	double share = access->trips / fmax(window->ops, 1);

	access->trips = (float)(share * window->trips);
	access->misses = (float)(share * window->misses);
	access->taken = (float)(share * fmin(window->taken, window->trips));
}

/* @accesses are the chip's, by interval. Until they get their share, their trips are their weight.
 */
static void share_out_chip(struct traffic *traffic, int chip, const struct access_list *accesses)
{
	struct window window = { 0 };
	size_t first = 0, next = 0;
	double samples_left = 0;

	for_each_access(access, accesses)
		samples_left += went_through_chip(access) ? access->samples : 0;
	for (int i = 0; i < traffic->count; i++) {
		struct window counted = counts_of(traffic, i, chip);

		add_window(&window, &counted);

		for (; next < accesses->count && accesses->items[next].interval == (uint32_t)i;
		     next++) {
			struct access *access = &accesses->items[next];

			if (!went_through_chip(access))
				continue;
			/* A stray sample with a long period must not outweigh a busy time's. */
			access->trips = (float)fmin(
				access->ops, MIN_WINDOW_SAMPLES * (counted.misses + counted.hits));
			add_window(&window,
				   &(struct window){ .samples = access->samples,
						     access->trips,
						     access->flags & ACCESS_STORE ? access->trips :
										    0 });
			samples_left -= access->samples;
		}
		if (i + 1 < traffic->count &&
		    fmin(window.samples, samples_left) < MIN_WINDOW_SAMPLES)
			continue;
		close_window(&window, traffic, chip);
		for (; first < next; first++)
			give_share(&accesses->items[first], &window);
		window = (struct window){ 0 };
	}
}

static int by_chip_and_time(const void *first, const void *second)
{
	const struct access *a = first, *b = second;

	return COMPARE(a->chip, b->chip) ?: COMPARE(a->interval, b->interval);
}

static void find_partly_sampled(struct traffic *traffic)
{
	double *seconds = alloc_array(traffic->chips, sizeof(*seconds));

	for (int i = 0; i < traffic->count; i++)
		for_each_count(sample, &traffic->intervals[i].samples)
			seconds[sample->chip] +=
				(double)sample->amount * traffic->run->sample_period;
	for (int chip = 0; chip < traffic->chips; chip++)
		traffic->chip[chip].is_partly_sampled =
			traffic->run->chips[chip].unsampled_seconds >
			threshold(MIN_PRESENCE) * fmax(seconds[chip], traffic->seconds);
	free(seconds);
}

static double local_latency(const struct access_list *accesses)
{
	double seconds = 0, loads = 0;

	for_each_access(access, accesses) {
		if (access->home != access->chip || !(access->flags & ACCESS_OWN_NODE) ||
		    access->latency >= threshold(MIN_RECALL_LATENCY))
			continue;
		seconds += (double)access->latency * access->samples;
		loads += access->samples;
	}
	return seconds / fmax(loads, 1);
}

void share_out_counts(struct traffic *traffic)
{
	const struct access_list *all = &traffic->run->accesses;
	struct access_list rest = *all;
	int interval = 0;

	if (!traffic->run->op_rate || !traffic->has[ROLE_MISSES] || !traffic->count)
		return;
	for_each_access(access, all) {
		while (interval + 1 < traffic->count &&
		       traffic->intervals[interval].end < access->time)
			interval++;
		access->interval = interval;
	}
	if (all->count)
		qsort(all->items, all->count, sizeof(*all->items), by_chip_and_time);
	find_partly_sampled(traffic);
	traffic->local_latency = local_latency(all);

	for (int chip = 0; chip < traffic->chips; chip++) {
		struct traffic_chip *own = &traffic->chip[chip];
		struct access_list accesses = { rest.items };

		for (; rest.count && rest.items->chip == chip; rest.count--, rest.items++)
			accesses.count++;
		share_out_chip(traffic, chip, &accesses);
		own->is_sampled = traffic->run->chips[chip].op_samples > 0;
		traffic->has_op_samples |= own->is_sampled;
	}
}
