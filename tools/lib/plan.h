/* SPDX-License-Identifier: GPL-2.0 */
/* Which events are counted together. */
#ifndef LIB_PLAN_H
#define LIB_PLAN_H

#include "metric.h"

#define MAX_SET_EVENTS 256
#define MAX_SET_GROUPS 64

struct plan {
	const struct model *model;
	/* The most events that a group of the chip's may have. */
	int counters;
	/* The groups are somebody else's, and cannot grow. */
	bool is_fixed;
	int event_count, metric_count, group_count;
	struct {
		struct event event;
		int group, member;
	} events[MAX_SET_EVENTS];
	struct {
		const struct numachip_metric *metric;
		/* Where each of the formula's inputs is. If groups take turns, all are in one. */
		unsigned char groups[MAX_GROUP_EVENTS], members[MAX_GROUP_EVENTS];
	} metrics[MAX_METRICS];
	struct event_group groups[MAX_SET_GROUPS];
};

/* A plan only grows, so its sizes are enough to go back to. */
struct plan_mark {
	int event_count, metric_count, group_count;
	unsigned char group_sizes[MAX_SET_GROUPS];
};

struct plan_mark plan_mark(const struct plan *plan);
void plan_undo(struct plan *plan, const struct plan_mark *mark);
/* The event's number, or -1. */
int plan_find_event(const struct plan *plan, uint64_t config);
/* How many of its groups have to take turns on the counters; 1 if none do. */
int plan_turns(const struct plan *plan);
int plan_add_event(struct plan *plan, const struct event *event);
int plan_add_metric(struct plan *plan, const struct numachip_metric *metric);

#endif
