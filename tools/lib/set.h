/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_SET_H
#define LIB_SET_H

#include <pthread.h>

#include "metric.h"

#define MAX_SET_EVENTS 256
#define MAX_SET_GROUPS 64

/* What one group counted on one chip. */
struct tally {
	uint64_t enabled, running;
	uint64_t counts[NUMACHIP_COUNTERS];
};

/* One group, open on one chip. */
struct open_group {
	int size;
	int fds[NUMACHIP_COUNTERS];
	/* The latest good read, and the sample time at which it was made. */
	struct tally latest;
	uint64_t latest_ns;
};

/* Which events are counted together. */
struct plan {
	int event_count, metric_count, group_count;
	struct {
		struct event event;
		int group, member;
	} events[MAX_SET_EVENTS];
	struct {
		const struct numachip_metric *metric;
		int group;
		/* Where in the group each of the formula's inputs is. */
		unsigned char members[NUMACHIP_COUNTERS];
	} metrics[MAX_METRICS];
	struct event_group groups[MAX_SET_GROUPS];
};

struct numachip_set {
	const struct numachip_machine *machine;
	int chip_count;
	bool *has_chip;
	struct plan plan;

	/* Guards what follows, once the set has started. It is recursive. */
	pthread_mutex_t lock;
	/* By chip and then group, as are a sample's tallies. NULL until the start. */
	struct open_group *open;
	bool stopped;
	uint64_t start_ns;
	struct region *regions;
};

struct numachip_sample {
	struct numachip_set *set;
	uint64_t ns;
	struct tally tallies[];
};

static inline int set_tallies(const struct numachip_set *set)
{
	return set->chip_count * set->plan.group_count;
}

/* A plan only grows, so its sizes are enough to go back to. */
struct plan_mark {
	int event_count, metric_count, group_count;
	unsigned char group_sizes[MAX_SET_GROUPS];
};

/* plan.c */
struct plan_mark plan_mark(const struct plan *plan);
void plan_undo(struct plan *plan, const struct plan_mark *mark);
int plan_add_event(struct plan *plan, const struct event *event);
int plan_add_metric(struct plan *plan, const struct numachip_metric *metric);

/* sample.c: @result = @a + @sign * @b */
void sample_combine(struct numachip_sample *result, const struct numachip_sample *a, int sign,
		    const struct numachip_sample *b);

/* region.c */
void regions_free(struct numachip_set *set);

#endif
