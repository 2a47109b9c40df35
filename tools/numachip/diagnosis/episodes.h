/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Findings in counts as they come. An episode is a time in which some chips had one kind of
 * traffic. It is listed within three intervals of its start, ends within three of its end, and then
 * stays as it is.
 */
#ifndef DIAGNOSIS_EPISODES_H
#define DIAGNOSIS_EPISODES_H

#include "finding.h"

#define MAX_PAST_EPISODES 100

struct episode {
	enum kind kind;
	double start;
	/* NULL while it is too small. */
	struct finding *finding;
	/* For each chip; or NULL once it is over. */
	struct episode_chip {
		struct chip_traffic sums;
		/* When it last had that traffic, or 0 if it takes no part. */
		double end;
		/* The length of the intervals that had it, and their number. */
		double busy_seconds;
		int busy_intervals;
		/* For each path, while it was the worst: its stalled seconds, and all of them. */
		float stalled[MAX_PATHS], path_seconds[MAX_PATHS];
		bool is_counted;
	} * chips;
};

/* It starts as zeros. */
struct episodes {
	/* The latest few intervals, and those that are still too short to be one. */
	struct traffic window;
	struct interval pending, latest;
	/* In the order of their starts. */
	struct episode *items;
	size_t count, room;
	/* By the chips' numbers. */
	struct chip_findings {
		bool has_now[KINDS];
		long episodes[KINDS];
	} * chips;
	int chip_count;
};

#define for_each_episode(each, episodes)                  \
	for (struct episode * (each) = (episodes)->items; \
	     (each) && (each) < (episodes)->items + (episodes)->count; (each)++)

/* @interval is a plain one, and follows the last. */
void episodes_add(struct episodes *episodes, const struct interval *interval);
/* Whether the counts have the events to show that kind. */
bool episodes_can_show(const struct episodes *episodes, enum kind kind);
/* A line that says what is wrong now, to be freed. */
char *episodes_describe(const struct episodes *episodes);
void episodes_free(struct episodes *episodes);

#endif
