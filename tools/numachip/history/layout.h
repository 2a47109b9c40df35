/* SPDX-License-Identifier: GPL-2.0 */
/* The columns of a kept run, and how its metrics follow from its counts. */
#ifndef HISTORY_LAYOUT_H
#define HISTORY_LAYOUT_H

#include <linux/numachip_pmu.h>

#include "output/cell.h"

struct kept_column {
	char *name, *unit;
	double scale;
	bool is_event;
	/* The catalog's metric of that name, or NULL. */
	const struct numachip_metric *metric;
	/* The columns of its events. There are none unless the run has them all. */
	int inputs[NUMACHIP_COUNTERS], input_count;
	bool is_ratio;
};

struct layout {
	/* The metrics, then the events, and from @columns on, what only the dashboard draws. */
	struct kept_column *column;
	int metrics, columns, drawn;
	/* How many chips the machine has, for the formulas that ask. */
	int chips;
};

struct layout layout_new(const struct column *column, int metrics, int columns, int chips,
			 const struct numachip_catalog *catalog);
void layout_free(struct layout *layout);

/* A metric's value for a chip's counts, by column. NaN if its formula is not known. */
double layout_evaluate(const struct layout *layout, int column, const struct cell *cells,
		       double seconds, int chip);
/* What is drawn of a row: a metric's value, or an event's rate. */
double layout_value(const struct layout *layout, int column, const struct row *row);
/* Whether the column is a ratio of next to no traffic in that row. */
bool layout_is_idle(const struct layout *layout, int column, const struct row *row);
/* The time that a row's counts cover, if a metric shows it, and otherwise the row's seconds. */
double layout_true_seconds(const struct layout *layout, const struct row *row);

#endif
