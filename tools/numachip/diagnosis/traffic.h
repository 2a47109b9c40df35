/* SPDX-License-Identifier: GPL-2.0 */
/* A run's intervals as the diagnosis works on them: each chip's roles, and whose they are. */
#ifndef DIAGNOSIS_TRAFFIC_H
#define DIAGNOSIS_TRAFFIC_H

#include "data/store.h"

#define LINE_BYTES 64

enum kind {
	PLACEMENT,
	SHARING,
	CAPACITY,
	MIGRATION,
	NEIGHBOUR,
	/* Placement or sharing, where the counts cannot tell which. */
	REMOTE,
	KINDS,
};

struct chip_traffic {
	/* The counts and @seconds are of usable intervals. Invalidations include downgrades. */
	float seconds, unusable_seconds, counts[DIAGNOSIS_ROLES];
	/* The program's CPU time there, and the most bytes that it had there. */
	float cpu_seconds, pages;
	/* Its misses by kind. Capacity's are also among placement's. */
	float misses[KINDS];
	/* Those of shared lines just after a thread's migration, which may be of either kind. */
	float undecided;
};

/* Its times are from the start of the run. */
struct traffic_interval {
	double start, end, touched_bytes;
	struct chip_traffic *chips;
	/* The samples are sorted by chip. */
	struct histogram samples, touches;
	bool has_dropped_samples;
};

struct traffic {
	const struct run *run;
	/* The run's chips. Throughout the diagnosis, a chip is its place in this list. */
	struct traffic_chip {
		int number;
		/* The idle machine's rates, or 0. */
		double baseline[DIAGNOSIS_ROLES];
		/* What it evicted for the program, and the most that it could have fetched. */
		double evicted_bytes, remote_bytes;
	} * chip;
	int chips;
	bool has[DIAGNOSIS_ROLES], has_profile, has_baseline;
	/* It has the events to show that lines are not shared. */
	bool has_all_invalidations;

	struct traffic_interval *intervals;
	int count;
	/* All of them merged, without their profiles. */
	struct interval whole;
	double origin, seconds;
	struct map migrating_threads;

	/* If few intervals are unusable, a kind that is not found is not there. */
	double usable_cpu_seconds;
	bool is_mostly_usable;
};

/* Set @cursor up to give at most @max_intervals of its range, whose times count from @origin. */
void traffic_begin(struct traffic *traffic, const struct run *run, double origin,
		   struct cursor *cursor, int max_intervals);
void traffic_add(struct traffic *traffic, struct interval *interval);
void traffic_free(struct traffic *traffic);

static inline struct chip_traffic *traffic_at(const struct traffic *traffic, int interval, int chip)
{
	return &traffic->intervals[interval].chips[chip];
}

/* A role's count, less what the idle machine would have counted. */
double above_baseline(const struct traffic *traffic, int interval, int chip, enum role role);
/* The share of a chip's time in an interval that is usable. */
double usable_share(const struct chip_traffic *counted);
/* Whether the thread kept changing chips at that time. */
bool is_migrating(const struct traffic *traffic, uint32_t thread,
		  const struct traffic_interval *interval);
bool is_in_kernel(const struct traffic *traffic, uint32_t site);

/* kinds.c */
const char *kind_name(enum kind kind);
/* Whether the run has the roles and the samples to look for this kind. */
bool can_judge(const struct traffic *traffic, enum kind kind);
/* Put each chip's misses in each interval down to kinds, once all intervals are there. */
void classify_misses(struct traffic *traffic);

#endif
