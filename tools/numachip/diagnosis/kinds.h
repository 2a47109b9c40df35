/* SPDX-License-Identifier: GPL-2.0 */
/* Putting each chip's misses, in each slice of a run, down to a kind of fault. */
#ifndef DIAGNOSIS_KINDS_H
#define DIAGNOSIS_KINDS_H

#include "recording/run.h"

#define LINE_BYTES 64

enum kind {
	PLACEMENT,
	SHARING,
	CAPACITY,
	MIGRATION,
	NEIGHBOUR,
	/* Placement or sharing, where the counts cannot tell which. */
	REMOTE,
	KINDS,
};

struct verdict {
	/* Capacity's are also among placement's. */
	float misses[KINDS];
	/* Shared lines just after a hop, until they are put down to sharing or to migration. */
	float unsettled;
	/* The program's CPU time there. */
	float cpu_seconds;
};

struct verdicts {
	const struct run *run;
	struct verdict *items;
	/* For each chip: what it evicted for the program, and the most that it could have fetched.
	 */
	double *evicted_bytes, *remote_bytes;
	/* Outside spoiled intervals. If those are few, a fault that is not found is not there. */
	double sound_cpu_seconds;
	bool is_thorough;
};

const char *kind_name(enum kind kind);
/* Whether the run has the events and the samples to look for this kind. */
bool can_judge(const struct run *run, enum kind kind);
/* Whether it has the events to show that lines are not shared. */
bool has_invalidations(const struct run *run);

void verdicts_make(struct verdicts *verdicts, const struct run *run);
void verdicts_free(struct verdicts *verdicts);

static inline struct verdict *verdict_at(const struct verdicts *verdicts, int slice, int chip)
{
	return &verdicts->items[(size_t)slice * verdicts->run->chip_count + chip];
}

/* Whether the thread was hopping between chips at that time. */
bool is_migrant(const struct run *run, uint32_t thread, const struct slice *slice);
/* The share of its time that is evidence. */
double sound_share(const struct chip_slice *counted);
bool is_in_kernel(const struct run *run, uint32_t site);

#endif
