// SPDX-License-Identifier: GPL-2.0
/* What the samples of ops say of each chip. */
#include "common/format.h"
#include "analysis.h"
#include "thresholds.h"

static void append_fetch(void *data, void *fetch)
{
	struct fetches *fetches = data;

	APPEND(fetches->items, fetches->count, fetches->room) = *(struct fetch *)fetch;
}

struct fetches list_fetches(const struct traffic *traffic)
{
	struct fetches fetches = { 0 };
	struct map pairs = { 0 };

	for_each_access(access, &traffic->run->accesses) {
		struct fetch *fetch;

		if (access->misses == 0 || !is_shown(traffic, access->chip, access->process))
			continue;
		fetch = map_get(&pairs, access->chip * traffic->chips + access->home,
				sizeof(*fetch));
		fetch->chip = traffic->chip[access->chip].number;
		fetch->home = traffic->chip[access->home].number;
		fetch->misses += access->misses;
		fetch->samples += access->samples;
	}
	map_each(&pairs, append_fetch, &fetches);
	map_clear(&pairs, free);
	return fetches;
}

char *list_silent_chips(const struct traffic *traffic)
{
	struct number_list list = { 0 };

	for_each_row(row, &traffic->whole) {
		double least = threshold(MIN_PRESENCE) * traffic->seconds;

		if (traffic->has_op_samples && row->chip != NUMACHIP_TOTAL &&
		    row->cpu_seconds > least &&
		    traffic->run->chips[row->chip].unsampled_seconds > least)
			number_list_add(&list, row->chip);
	}
	return list.count ? format_chip_list(&list) : NULL;
}
