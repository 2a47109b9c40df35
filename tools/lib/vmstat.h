/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's NUMA counters, as events beside a chip's. */
#ifndef LIB_VMSTAT_H
#define LIB_VMSTAT_H

#include <numachip.h>

#include "../common/driver.h"
#include "model.h"

/* No PMU's config has this bit. */
#define VMSTAT_CONFIG (1ULL << 32)
#define VMSTAT_PREFIX "vmstat_"
/* The kernel keeps the first of them for each node. */
#define VMSTAT_EVENTS 11
#define VMSTAT_OF_NODES 6

/* events.c */
extern const struct named_event vmstat_events[VMSTAT_EVENTS];

struct vmstat_source {
	const struct numachip_machine *machine;
	int chip;
	/* The counters that the kernel keeps only for the whole machine show on this chip. */
	bool stands_for_machine;
	uint64_t configs[MAX_GROUP_EVENTS];
};

/* The first @count of its counters, since boot. Returns 0 or a negative errno. */
int vmstat_read(const struct vmstat_source *source, int count, uint64_t *counts);

#endif
