/* SPDX-License-Identifier: GPL-2.0 */
/* Making the heap's log, and the environment in which a command writes to it. */
#ifndef PROFILER_PRELOAD_H
#define PROFILER_PRELOAD_H

#include <stdbool.h>

#include "common/heap_log.h"

#define PRELOAD_VARIABLES 3

struct preload {
	struct heap_log *log;
	/* The log has it too, but a program can change that. */
	int ring_count;
	char *old_values[PRELOAD_VARIABLES];
};

/* Returns false after a warning. */
bool preload_start(struct preload *preload);
void preload_end(struct preload *preload);

#endif
