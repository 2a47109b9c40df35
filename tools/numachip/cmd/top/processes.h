/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes keep each chip's CPUs busy, from /proc. */
#ifndef TOP_PROCESSES_H
#define TOP_PROCESSES_H

#include <sys/types.h>

#include "common/alloc.h"
#include "common/map.h"

/* A process on one chip. */
struct busy_process {
	pid_t pid;
	int chip;
	/* How many CPUs' worth of time its threads had there. */
	double cpus;
	char name[256];
};

struct processes {
	const struct numachip_machine *machine;
	/* The busiest first. */
	struct busy_process *items;
	int count;

	/* Each thread's CPU time at the latest look, and when that was. */
	struct map threads;
	int64_t looked_ns;
	/* Counting pages walks the page tables, so the results are kept for a while. */
	struct map shares;
	int64_t shares_ns;
};

/* Find what has run since the last call. */
void processes_update(struct processes *processes);
/* The share of its pages that is on other servers, or NaN if that is not ours to see. */
double processes_remote_share(struct processes *processes, const struct busy_process *process);
void processes_free(struct processes *processes);

#endif
