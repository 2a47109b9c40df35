/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_EVENTS_H
#define LIB_EVENTS_H

#include <linux/numachip_pmu.h>
#include <stdbool.h>

#include "error.h"

#define NAME_SIZE 64

struct event {
	char name[NAME_SIZE];
	uint64_t config;
};

int event_parse(const char *text, struct event *event);
/* Like numachip_event_find(), but quick to fail: it sets no message. */
bool event_is_named(const char *name);
void suggest_events(struct suggestion *suggestion);

/* As many different events as one chip counts at once. */
struct event_group {
	int size;
	struct event events[NUMACHIP_COUNTERS];
};

/* These return the event's index, or -1 if it is absent or there is no room. */
int event_group_find(const struct event_group *group, uint64_t config);
int event_group_add(struct event_group *group, const struct event *event);

#endif
