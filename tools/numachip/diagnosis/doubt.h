/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a run with nothing but counts leaves open. When Linux clears a page for its next owner, the
 * lines that its last one left in remote caches are invalidated, which looks like sharing. And a
 * line that its home keeps reading is only downgraded, which can look like placement. Either takes
 * a server that uses its own memory, and its probes show how much it does.
 */
#ifndef DIAGNOSIS_DOUBT_H
#define DIAGNOSIS_DOUBT_H

#include "traffic.h"

struct doubts {
	const struct traffic *traffic;
	/* For each interval, over all chips that are busy: their probes, and their requests. */
	double *probes, *requests;
};

/* A run with a profile has none. */
struct doubts doubts_new(const struct traffic *traffic);
void doubts_free(struct doubts *doubts);

/* How many of the lines invalidated in @interval may have gone with a reused page. */
double reused_lines(const struct doubts *doubts, int interval, int chip);
/* How many of its @fetched misses, which are not known to be shared, may be so all the same. */
double doubtful_misses(const struct doubts *doubts, int interval, int chip, double fetched);

#endif
