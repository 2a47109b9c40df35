// SPDX-License-Identifier: GPL-2.0
/* Packing events into groups that fit the counters, so that each metric's are counted together. */
#include <string.h>

#include "plan.h"

static int missing_from(const struct event_group *group, const struct event_group *wanted)
{
	int missing = 0;

	for (int i = 0; i < wanted->size; i++)
		missing += event_group_find(group, wanted->events[i].config) < 0;
	return missing;
}

static int refuse_to_grow(const struct plan *plan, const struct event_group *wanted)
{
	for (int i = 0; i < wanted->size; i++) {
		bool is_counted = false;

		for (int group = 0; group < plan->group_count; group++)
			is_counted |= event_group_find(&plan->groups[group],
						       wanted->events[i].config) >= 0;
		if (!is_counted)
			return fail(ENODATA, "%s is not counted", wanted->events[i].name);
	}
	return fail(ENODATA, "%s is not counted together with the rest of its metric's events",
		    wanted->events[0].name);
}

/* The group that has room for @wanted and most of it already; a new one if need be. */
static int choose_group(struct plan *plan, const struct event_group *wanted)
{
	bool is_kernels = is_vmstat(wanted->events);
	int best = -1, fewest = MAX_GROUP_EVENTS + 1,
	    room = is_kernels ? MAX_GROUP_EVENTS : plan->counters;

	for (int i = 0; i < plan->group_count; i++) {
		int missing = missing_from(&plan->groups[i], wanted);

		if (plan->groups[i].size && is_vmstat(plan->groups[i].events) != is_kernels)
			continue;
		if (plan->groups[i].size + missing <= room && missing < fewest) {
			best = i;
			fewest = missing;
		}
	}
	if (plan->is_fixed && fewest)
		return refuse_to_grow(plan, wanted);
	if (best >= 0)
		return best;
	if (plan->group_count == MAX_SET_GROUPS)
		return fail(E2BIG, "that needs more than %d groups of events", MAX_SET_GROUPS);
	return plan->group_count++;
}

int plan_turns(const struct plan *plan)
{
	int turns = 0;

	for (int i = 0; !plan->model->has_fixed_counters && i < plan->group_count; i++)
		turns += !is_vmstat(plan->groups[i].events);
	return turns ? turns : plan->group_count > 0;
}

int plan_find_event(const struct plan *plan, uint64_t config)
{
	for (int i = 0; i < plan->event_count; i++)
		if (plan->events[i].event.config == config)
			return i;
	return -1;
}

/* Returns the group, with each event's place in it in @members. */
static int place(struct plan *plan, const struct event_group *wanted, unsigned char *members)
{
	int group = choose_group(plan, wanted);

	for (int i = 0; group >= 0 && i < wanted->size; i++) {
		const struct event *event = &wanted->events[i];

		members[i] = event_group_add(&plan->groups[group], event);
		if (plan_find_event(plan, event->config) >= 0)
			continue;
		if (plan->event_count == MAX_SET_EVENTS)
			return fail(E2BIG, "that is more than %d events", MAX_SET_EVENTS);
		plan->events[plan->event_count].event = *event;
		plan->events[plan->event_count].group = group;
		plan->events[plan->event_count++].member = members[i];
	}
	return group;
}

static int place_alone(struct plan *plan, const struct event *event, unsigned char *member)
{
	return place(plan, &(struct event_group){ 1, { *event } }, member);
}

int plan_add_event(struct plan *plan, const struct event *event)
{
	unsigned char member;
	int group = place_alone(plan, event, &member);

	return group < 0 ? group : 0;
}

int plan_add_metric(struct plan *plan, const struct numachip_metric *metric)
{
	const struct event_group *wanted = &metric->formula.events;
	/* Counters that all run at once need not be in one of somebody else's groups. */
	bool may_split = plan->is_fixed && plan->model->has_fixed_counters && wanted->size;
	unsigned char *groups, *members;
	int group = 0;

	for (int i = 0; i < plan->metric_count; i++)
		if (plan->metrics[i].metric == metric)
			return 0;
	if (plan->metric_count == MAX_METRICS)
		return fail(E2BIG, "that is more than %d metrics", MAX_METRICS);
	if (wanted->size > plan->counters)
		return fail(E2BIG, "%s needs %d counters, and the ECC scrub timer leaves %d",
			    metric->name, wanted->size, plan->counters);

	groups = plan->metrics[plan->metric_count].groups;
	members = plan->metrics[plan->metric_count].members;
	if (may_split) {
		for (int i = 0; group >= 0 && i < wanted->size; i++)
			groups[i] = group = place_alone(plan, &wanted->events[i], &members[i]);
	} else {
		group = place(plan, wanted, members);
		memset(groups, group, MAX_GROUP_EVENTS);
	}
	if (group < 0)
		return group;
	plan->metrics[plan->metric_count++].metric = metric;
	return 0;
}

struct plan_mark plan_mark(const struct plan *plan)
{
	struct plan_mark mark = { plan->event_count, plan->metric_count, plan->group_count };

	for (int i = 0; i < plan->group_count; i++)
		mark.group_sizes[i] = plan->groups[i].size;
	return mark;
}

void plan_undo(struct plan *plan, const struct plan_mark *mark)
{
	for (int i = 0; i < plan->group_count; i++)
		plan->groups[i].size = mark->group_sizes[i];
	plan->event_count = mark->event_count;
	plan->metric_count = mark->metric_count;
	plan->group_count = mark->group_count;
}
