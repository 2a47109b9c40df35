/* SPDX-License-Identifier: GPL-2.0 */
/* When to count the program's pages, and what to make of a count during which it ran on. */
#ifndef PROFILER_PAGE_COUNTER_H
#define PROFILER_PAGE_COUNTER_H

#include "profile.h"

struct page_counter {
	struct profile *profile;
	int64_t next_ns;
	/* Whether the first touches, or a count, have told of the pages so far. */
	bool knows_pages;

	/* Of the count under way: when it may be redone, and the tasks' changes before it. */
	bool has_counted;
	int64_t recount_ns;
	uint64_t changes;
	int recounts;

	/* For each chip: the count, and its touched bytes as that began. */
	uint64_t *bytes, *touched_before;
	/* For each chip: the last result less the touched bytes until then. */
	int64_t *corrections;
};

void page_counter_begin(struct page_counter *counter, struct profile *profile, bool is_attached);
/* Call before an interval ends, or a counted page could be among the next one's touches. */
void page_counter_count_if_due(struct page_counter *counter);
/* Call once the interval's samples are in. Gives each chip's bytes as of then, or NULL. */
const uint64_t *page_counter_result(struct page_counter *counter);
void page_counter_end(struct page_counter *counter);

#endif
