/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic on one chip's counts. Every tool's intervals and totals come from here. */
#ifndef LIB_TALLY_H
#define LIB_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../common/driver.h"

struct group_tally {
	/* The group's time on the counters, and the time that multiplexing kept it off them. */
	uint64_t running_ns, waiting_ns;
	uint64_t counted[MAX_GROUP_EVENTS];
	/* The running totals, which also have an estimate for the waiting. */
	uint64_t totals[MAX_GROUP_EVENTS];
};

/* What one chip counted over some time. */
struct tally {
	/* The time in which the chip could count, and in which it could not. */
	uint64_t online_ns, lost_ns;
	/* The time before it was added to a set that had started. */
	uint64_t unchosen_ns;
	uint64_t reads, interference, moves;
	/* The errno that kept it from counting as this time ended, or 0. */
	int error;
	/* The chip was unknown when the set started, and has counted nothing yet. */
	bool is_newcomer;
	/* Otherwise it is a running total. */
	bool is_interval;
	struct group_tally groups[];
};

/* What a running total has to remember of one group, to estimate what it misses. */
struct estimator {
	struct window {
		uint64_t running_ns, waiting_ns;
		uint64_t counted[MAX_GROUP_EVENTS];
	} open, latest;
	/* The estimates for the waiting in all windows that have closed. */
	uint64_t missed[MAX_GROUP_EVENTS];
};

static inline size_t tally_size(int groups)
{
	return sizeof(struct tally) + groups * sizeof(struct group_tally);
}

/* The interval between two running totals. @interval may be either of them. */
void tally_subtract(struct tally *interval, const struct tally *later, const struct tally *earlier,
		    int groups);
/* Add an interval to a running total, which has an estimator for each group. */
void tally_add(struct tally *total, struct estimator *estimators, const struct tally *interval,
	       int groups);
/* The group must have run. */
uint64_t tally_count(const struct tally *tally, int group, int member);
int tally_causes(const struct tally *tally, int groups);

#endif
