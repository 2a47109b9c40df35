/* SPDX-License-Identifier: GPL-2.0 */
/* One fault that a run shows, with its evidence. It needs nothing of the run afterwards. */
#ifndef DIAGNOSIS_FAULT_H
#define DIAGNOSIS_FAULT_H

#include "kinds.h"

#define MAX_CULPRITS 10

/* What is not known is NULL. */
struct place {
	char *function, *object, *file;
	int line;
};

struct culprit {
	/* For code that is not the program's own, @caller is the nearest that is. */
	struct place at, caller;
	/* A function's share of the traffic, or the bytes that a line touched first. */
	double amount;
};

/* Largest first. */
struct culprits {
	struct culprit items[MAX_CULPRITS];
	int count;
};

struct fault {
	enum kind kind;
	/* @seconds is the time between the two, without spoiled intervals. */
	double misses, start, end, seconds;
	/* What those would cost, over the program's CPU time or else the elapsed time. */
	double cost;
	/* For each chip: whether it had the traffic, and whether it served it. */
	bool *is_affected, *is_home;
	int chip_count;
	struct culprits functions, first_touches;
	/* Sentences. The headline is @what with its times. Counts alone have no evidence. */
	char *what, *headline, *evidence, *measured, *inferred, *advice;
};

/* Fill in a fault, or NULL, for each kind. */
void diagnose(const struct verdicts *verdicts, struct fault *faults[KINDS]);
void fault_free(struct fault *fault);

#endif
