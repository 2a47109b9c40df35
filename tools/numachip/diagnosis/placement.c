// SPDX-License-Identifier: GPL-2.0
/* Whether data that is fetched would lie better elsewhere, and where. */
#include <math.h>

#include "thresholds.h"
#include "usage.h"

#define MAX_FUNCTIONS 8

/* Sums over the blocks' parts that were fetched. */
struct fetched_parts {
	double bytes, remote_ops, local_loads, local_misses;
};

static void add_fetched_part(struct fetched_parts *parts, const struct access_list *block,
			     double size)
{
	double low = INFINITY, high = 0, samples = 0;

	for_each_access(access, block) {
		if (!is_trip(access))
			continue;
		low = fmin(low, (double)access->offset);
		high = fmax(high, (double)access->offset);
		samples++;
	}
	/* The samples reach neither end. */
	parts->bytes += samples > 1 ? (high - low) * (samples + 1) / (samples - 1) : samples * size;
	for_each_access(access, block) {
		if (!is_in_user_space(access) || (double)access->offset < low ||
		    (double)access->offset > high)
			continue;
		if (access->home != access->chip) {
			parts->remote_ops += access->ops;
			continue;
		}
		parts->local_loads += access->flags & ACCESS_LOAD ? access->ops : 0;
		parts->local_misses += access->flags & ACCESS_MISSED ? access->ops : 0;
	}
}

/* One chip goes through all of it, after it has worked on a part that lies with itself. */
static bool is_gathered(const struct data_use *use)
{
	double own_samples = 0;
	int reader = -1;

	for_each_access(access, &use->accesses) {
		if (is_trip(access) && reader >= 0 && access->chip != reader)
			return false;
		reader = is_trip(access) ? access->chip : reader;
	}
	for_each_access(access, &use->accesses)
		if (is_in_user_space(access) && access->chip == reader && access->home == reader &&
		    access->time <= use->start)
			own_samples += access->samples;
	return own_samples >= 2;
}

/* Moving such data to its one reader would cost its other users more. */
bool is_read_once(const struct data_use *use)
{
	struct access *items = use->accesses.items;
	struct fetched_parts parts = { 0 };

	for (size_t first = 0, end; first < use->accesses.count; first = end) {
		for (end = first + 1;
		     end < use->accesses.count && items[end].block == items[first].block;)
			end++;
		add_fetched_part(&parts, &(struct access_list){ items + first, end - first },
				 (double)items[first].size);
	}
	if (use->trips * LINE_BYTES > threshold(ONE_PASS) * parts.bytes ||
	    share_of_trips(use, ACCESS_STORE) > threshold(MAX_STRAY_WRITES))
		return false;
	return parts.local_loads >= threshold(LOCAL_PASSES) * parts.remote_ops ||
	       parts.local_misses >= (threshold(LOCAL_PASSES) + 1) * use->trips || is_gathered(use);
}

struct fetchers {
	const struct run *run;
	const char *functions[MAX_FUNCTIONS];
	int count;
};

static bool has_function(const struct fetchers *fetchers, const struct access *access)
{
	for (int i = 0; i < fetchers->count; i++)
		if (fetchers->functions[i] == fetchers->run->sites[access->site].function)
			return true;
	return false;
}

/* The home's threads do not stall, so they may have done the same work long before the others. */
static bool is_same_work(const struct access *access, const void *fetchers)
{
	return is_in_user_space(access) && (access->is_concurrent || !is_store(access)) &&
	       (access->home != access->chip || has_function(fetchers, access));
}

static bool has_one_home(const struct data_use *use, int chips)
{
	double *by_home = alloc_array(chips, sizeof(*by_home)), all = 0, most = 0;

	for_each_access(access, &use->accesses) {
		if (!access->is_concurrent)
			continue;
		most = fmax(most, by_home[access->home] += access->ops);
		all += access->ops;
	}
	free(by_home);
	return most >= threshold(OVERLOADED_HOME) * all;
}

enum fix fix_of_placement(const struct data_use *use, const struct traffic *traffic)
{
	struct fetchers fetchers = { traffic->run };
	struct mixing mixing;

	if (is_temporary(use))
		return FIX_REUSE;
	for_each_access(access, &use->accesses)
		if (is_trip(access) && fetchers.count < MAX_FUNCTIONS &&
		    !has_function(&fetchers, access))
			fetchers.functions[fetchers.count++] =
				traffic->run->sites[access->site].function;
	mixing = measure_mixing(use, traffic->chips, is_same_work, &fetchers);
	/* Small parts that are dealt out in turn look mixed too, unless two samples meet in a page.
	 */
	if (!mixing.is_mixed ||
	    (mixing.page_pairs >= threshold(MIN_SAMPLES) && !mixing.page_changes))
		return FIX_FIRST_TOUCH;
	if (!is_written(use) && count_stores(use) < 2)
		return FIX_REPLICATE;
	return mixing.page_changes >= 2 && has_one_home(use, traffic->chips) ? FIX_INTERLEAVE :
									       NO_FIX;
}
