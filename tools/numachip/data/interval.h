/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one form for counts over time. The meter and the reader make plain intervals, whose cells
 * are as they were measured. Any intervals of a run merge into one of the same form.
 */
#ifndef DATA_INTERVAL_H
#define DATA_INTERVAL_H

#include "histogram.h"
#include "run.h"

/* A ratio is idle if all of its events together have fewer counts a second than this. */
#define IDLE_RATE 10000
/* With less coverage than this, an interval is not usable for a diagnosis. */
#define MIN_USABLE_COVERAGE 0.25

/* Each bit of enum numachip_cause. */
#define for_each_cause(cause) for (int(cause) = 1; (cause) <= NUMACHIP_ANY_CAUSE; (cause) <<= 1)

/* One column of one chip. What is not known is NaN. */
struct cell {
	/* A count or a metric's value, and in a plain interval, the count since the run began. */
	long double value, total;
	/* With 0 it was not counted. Otherwise a value of NaN is n/a. */
	double coverage;
	/* What the running total gained, which also makes up for earlier time off the counters. */
	double gain;

	/* The rest are set by merging, and leave out the intervals that had interference. */

	/* An event's counts, and the time that they cover. */
	double sum, seconds;
	/* Of a metric's values or an event's rates. A ratio's worst leaves out idle ones. */
	double low, high, last, worst;
};

/* One chip, or NUMACHIP_TOTAL. */
struct row {
	int chip, causes;
	double seconds;
	struct cell *cells;
	/* The recorded program's CPU time there, and the most bytes that it had there. */
	double cpu_seconds, pages;

	/* These are set by merging. The roles' counts are those of the usable intervals. */
	double intervals, unusable_intervals, usable_seconds;
	double roles[DIAGNOSIS_ROLES];
};

enum histogram_type {
	SAMPLES,
	TOUCHES,
	/* The microseconds in each marked region, whose place in the run stands for the site. */
	REGION_TIMES,
	HISTOGRAMS,
};

/* It starts as zeros. */
struct interval {
	const struct run *run;
	double start, end;
	/* Its end by the calendar, or NaN. */
	double timestamp;
	/* How many it was merged from, or 0 if it is plain. */
	long merged;
	/* By ascending chip. */
	struct row *rows;
	int row_count;
	/* Only its counts matter, so it has no lows, highs or recorded values of metrics. */
	bool is_lean;
	struct histogram histograms[HISTOGRAMS];
	/* The second is the size of the pages that the program's faults have brought in. */
	double dropped_samples, faulted_bytes;

	/* The rows' cells are kept for the next use, as long as they are wide enough. */
	struct cell **cell_arrays;
	int array_count, array_width;
};

#define for_each_row(row, interval)                 \
	for (struct row * (row) = (interval)->rows; \
	     (row) && (row) < (interval)->rows + (interval)->row_count; (row)++)

/* Make it an empty, plain interval of @run. */
void interval_reset(struct interval *interval, const struct run *run);
/* A row that has to be added has nothing counted. That moves the others. */
struct row *interval_row(struct interval *interval, int chip);
/* Make @into a copy of @from's chips that pass @is_wanted, or of all, without the profile. */
void interval_copy(struct interval *into, const struct interval *from,
		   bool (*is_wanted)(const void *data, int chip), const void *data);
void interval_free(struct interval *interval);

/*
 * Add @from to @into, in any order. Each then counts as merged, from one interval if it was
 * plain, and has no row for the total.
 */
void interval_merge(struct interval *into, struct interval *from);
/* Make it count as merged, and work out each metric's value over its whole span. */
void interval_evaluate(struct interval *interval);
/* After that, add a row for the total. Each count is less its rate in @baseline, if given. */
void interval_add_total(struct interval *interval, const struct interval *baseline);

/* Another tool wrote the chip's registers, so only the row's plain counts stay. */
void row_mark_interference(struct row *row, const struct schema *schema);
/* A formula's value for a plain row, whose counts are the sums of @sources chips. */
double row_evaluate(const struct row *row, const struct formula *formula, int sources);
/* Whether the column is a ratio of next to no traffic in a plain row. */
bool row_is_idle(const struct row *row, const struct column *column);
/* An event's count a second over a merged row. */
double cell_rate(const struct cell *cell);

#endif
