/* SPDX-License-Identifier: GPL-2.0 */
/* One or more intervals of a run, reduced to what a chart needs: their lows, highs and causes. */
#ifndef HISTORY_STEP_H
#define HISTORY_STEP_H

#include <jansson.h>

#include "choice.h"
#include "layout.h"

struct step {
	/* The run's number in the history. */
	int run;
	double start, end;
	long intervals;
	/* It is a whole run, whose totals begin at 0 unless its first row shows otherwise. */
	bool begins_run;

	/* By their numbers. */
	struct step_chip *chips;
	int chip_count;
};

void step_add_interval(struct step *step, double start, double end);
void step_add_row(struct step *step, const struct layout *layout, const struct row *row);
/* Empty it for the run's next intervals, whose counts go on from its totals. */
void step_clear(struct step *step, const struct layout *layout);
void step_free(struct step *step);

/* As numachip(1) describes it. */
json_t *step_tree(const struct step *step, const struct layout *layout,
		  const struct choice *choice);

#endif
