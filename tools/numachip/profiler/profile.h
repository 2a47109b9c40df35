/* SPDX-License-Identifier: GPL-2.0 */
/* What the program did in one interval: where it ran, and where it put its pages. */
#ifndef PROFILER_PROFILE_H
#define PROFILER_PROFILE_H

#include "data/histogram.h"
#include "target/job.h"
#include "tasks.h"

/* A place in the code, and for one that is not the program's own, how it was reached. */
struct site {
	const struct location *location;
	/* The number of the program's own site that called it, or -1. */
	int caller;
};

struct profile {
	const struct numachip_machine *machine;
	int chips;
	struct sampling sampling;
	struct tasks tasks;
	/* NULL for a program that we have not started. */
	struct numachip_markers *markers;
	struct map chips_of_cpus, chips_of_nodes;

	/* Numbered from 0 in each run. */
	struct site *sites;
	int site_count;
	struct map site_numbers;

	/* These are for whoever writes the interval to empty. */
	struct histogram samples, touches;
	uint64_t lost;

	/* For each chip, the sum of the run's touches. */
	uint64_t *touched_bytes;
	/* First touches whose pages have yet to be looked for. */
	struct touch *new_touches;
	int new_touch_count;
};

/* Sample what the job follows, or else the next command that we start. */
void profile_begin(struct profile *profile, const struct numachip_machine *machine,
		   const struct job *job);
/* Also sample the processes that have come into a cgroup from outside. */
void profile_attach_cgroup(struct profile *profile, const char *directory);
/* Take in the samples that have arrived. */
void profile_update(struct profile *profile);
/* These give -1 for one that is on no chip. */
int profile_chip_of_cpu(const struct profile *profile, int cpu);
int profile_chip_of_node(const struct profile *profile, int node);
/* pages.c. Fill in the bytes that the program has on each chip now. */
void profile_count_pages(const struct profile *profile, uint64_t *bytes);
/* What is known of objects is kept for the next run, until profile_free(). */
void profile_end(struct profile *profile);
void profile_free(struct profile *profile);

#endif
