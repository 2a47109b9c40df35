/* SPDX-License-Identifier: GPL-2.0 */
/* A part of a history as steps, made a little at a time, as a client takes them. */
#ifndef HISTORY_REDUCTION_H
#define HISTORY_REDUCTION_H

#include "history.h"

struct reduction {
	/* The numbers of the intervals that are still to do. */
	int64_t next, end;
	/* Those of a run that end in the same multiple of this make one step. 0 joins none. */
	double step_seconds;
	struct choice choice;
	struct step step;
};

/* Take in one more interval, and print a line if that ends a step. False if none was left. */
bool reduction_advance(struct reduction *reduction, const struct history *history, FILE *out);
void reduction_free(struct reduction *reduction);

#endif
