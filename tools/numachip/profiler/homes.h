/* SPDX-License-Identifier: GPL-2.0 */
/* Which chip's server has the memory at a physical address. */
#ifndef PROFILER_HOMES_H
#define PROFILER_HOMES_H

#include <numachip.h>
#include <stddef.h>
#include <stdint.h>

#define NO_HOME (-1)

/* Each server has one range of addresses. They are in order, and do not overlap. */
struct homes {
	struct home {
		uint64_t start, end;
		int chip;
	} * ranges;
	int count;
};

void homes_read(struct homes *homes, const struct numachip_machine *machine);
int home_of(const struct homes *homes, uint64_t address);

#endif
