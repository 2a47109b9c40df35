/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_EVENTS_H
#define LIB_EVENTS_H

#include <stdbool.h>

#include "../common/driver.h"
#include "error.h"
#include "vmstat.h"

#define NAME_SIZE 64

struct event {
	char name[NAME_SIZE];
	uint64_t config;
};

static inline bool is_vmstat(const struct event *event)
{
	return event->config & VMSTAT_CONFIG;
}

/* An empty one if there is no such event. */
const struct named_event *named_event(const struct model *model, int event);
/* One of the model's events, or of the kernel's counters. */
int event_parse(const struct model *model, const char *text, struct event *event);
/* Like numachip_event_find(), but quick to fail: it sets no message. */
bool event_is_named(const struct model *model, const char *name);
void suggest_events(const struct model *model, struct suggestion *suggestion);

/* Different events that are read together. */
struct event_group {
	int size;
	struct event events[MAX_GROUP_EVENTS];
};

/* These return the event's index, or -1 if it is absent or there is no room. */
int event_group_find(const struct event_group *group, uint64_t config);
int event_group_add(struct event_group *group, const struct event *event);

#endif
