/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_INTERNAL_H
#define LIB_INTERNAL_H

#include <errno.h>
#include <linux/numachip_pmu.h>
#include <stdbool.h>
#include <stddef.h>

#include "include/numachip.h"
#include "suggest.h"
#include "text.h"

#define NAME_SIZE 64

/* error.c: set what numachip_error() says, and return -@error. */
void set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fail(error, ...) (set_error(__VA_ARGS__), -(error))
#define out_of_memory() fail(ENOMEM, "out of memory")
int fail_unknown(const char *kind, const struct suggestion *suggestion);

/* events.c */
struct event {
	char name[NAME_SIZE];
	uint64_t config;
};

int event_parse(const char *text, struct event *event);
void suggest_events(struct suggestion *suggestion);

/* As many different events as one chip counts at once. */
struct event_group {
	int size;
	struct event events[NUMACHIP_COUNTERS];
};

/* These return the event's index, or -1 if it is absent or there is no room. */
int event_group_find(const struct event_group *group, uint64_t config);
int event_group_add(struct event_group *group, const struct event *event);

/* machine.c */
unsigned int machine_pmu_type(const struct numachip_machine *machine);

#endif
