/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CONTENTION_CONTENTION_H
#define CONTENTION_CONTENTION_H

#include "data/statistics.h"
#include "live/session.h"

#define MAX_CO_RUNNERS 8

/* What is compared between runs. For TIME, the extra is a share of the time alone. */
enum quantity {
	TIME,
	MISSES,
	CONFLICTS,
	RETRIES,
	PROBES,
	QUANTITIES,
};

struct effect {
	/* One value for each round. */
	struct statistic extra[QUANTITIES];
	/* All that was counted in the run together, which sets the floor for an effect. */
	struct statistic gross[QUANTITIES];
};

struct results {
	int rounds, count;
	char **co_runners;
	struct statistic alone[QUANTITIES];
	struct effect each[MAX_CO_RUNNERS];
	/* With several co-runners: all at once, and how far that is from the sum of each. */
	struct effect all, combined;
	/* The chips have no counter for these. */
	bool is_absent[QUANTITIES];
	double least_coverage;
	char *why_multiplexed;
};

void print_results(FILE *out, const struct results *results);
void print_results_json(FILE *out, const struct results *results);

#endif
