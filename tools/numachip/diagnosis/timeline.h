/* SPDX-License-Identifier: GPL-2.0 */
/* A run's course, small enough to print. */
#ifndef DIAGNOSIS_TIMELINE_H
#define DIAGNOSIS_TIMELINE_H

#include "kinds.h"

#define TIMELINE_STEPS 60

struct timeline {
	double seconds;
	/* What the chips' rows show: misses, or failing that, lost lines. */
	enum traffic_type type;
	/* Rates, which are NaN where there is no evidence. With none to show, there are no chips.
	 */
	double (*chips)[TIMELINE_STEPS];
	int chip_count;
	double kinds[KINDS][TIMELINE_STEPS];
	struct marks marks;
};

void timeline_make(struct timeline *timeline, const struct verdicts *verdicts);
void timeline_free(struct timeline *timeline);

#endif
