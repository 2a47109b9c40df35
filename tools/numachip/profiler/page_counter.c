// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "page_counter.h"

/* Counting pages walks the page tables, and may take only this share of the time. */
#define TIME_SHARE 0.005
#define MAX_GAP_NS (5 * SECOND)
/* A program that never stops forking must still have its pages counted. */
#define MAX_RECOUNTS 2

void page_counter_begin(struct page_counter *counter, struct profile *profile, bool is_attached)
{
	*counter = (struct page_counter){
		.profile = profile,
		.knows_pages = !is_attached,
		.bytes = alloc_array(profile->chips, sizeof(*counter->bytes)),
		.touched_before = alloc_array(profile->chips, sizeof(*counter->touched_before)),
		.corrections = alloc_array(profile->chips, sizeof(*counter->corrections)),
	};
}

void page_counter_count_if_due(struct page_counter *counter)
{
	struct profile *profile = counter->profile;
	int64_t cost_ns, gap_ns;

	counter->has_counted = now_ns() >= counter->next_ns;
	if (!counter->has_counted)
		return;
	profile_update(profile);
	counter->changes = profile->tasks.changes;
	memcpy(counter->touched_before, profile->touched_bytes,
	       profile->chips * sizeof(*profile->touched_bytes));
	cost_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
	profile_count_pages(profile, counter->bytes);
	cost_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);

	/* Even a huge program is looked at now and then, if that takes under a twentieth. */
	gap_ns = MIN((int64_t)((double)cost_ns / TIME_SHARE), MAX_GAP_NS);
	counter->recount_ns = now_ns() + 20 * cost_ns;
	counter->next_ns = MAX(now_ns() + gap_ns, counter->recount_ns);
}

/*
 * The count has some of the pages that were touched since it began, and nobody knows which. Within
 * those bounds, go by the last result and the touches since: that is right if nothing was freed.
 */
static void add_late_touches(struct page_counter *counter, int chip)
{
	int64_t touched = (int64_t)counter->profile->touched_bytes[chip];
	int64_t least = (int64_t)counter->bytes[chip];
	int64_t most = least + touched - (int64_t)counter->touched_before[chip];
	int64_t bytes = MAX(least, MIN(touched + counter->corrections[chip], most));

	counter->bytes[chip] = bytes;
	counter->corrections[chip] = bytes - touched;
}

const uint64_t *page_counter_result(struct page_counter *counter)
{
	if (!counter->has_counted)
		return NULL;

	/* A process that came or went during the count has changed the others' parts of pages. */
	if (counter->changes != counter->profile->tasks.changes &&
	    counter->recounts++ < MAX_RECOUNTS) {
		counter->next_ns = counter->recount_ns;
		if (counter->knows_pages)
			return NULL;
	} else {
		counter->recounts = 0;
	}
	counter->knows_pages = true;
	for (int chip = 0; chip < counter->profile->chips; chip++)
		add_late_touches(counter, chip);
	return counter->bytes;
}

void page_counter_end(struct page_counter *counter)
{
	free(counter->bytes);
	free(counter->touched_before);
	free(counter->corrections);
}
