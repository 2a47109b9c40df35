/* SPDX-License-Identifier: GPL-2.0 */
/* The mean and spread of whole runs, and the mean and peak of their intervals. */
#ifndef DATA_SUMMARY_H
#define DATA_SUMMARY_H

#include "interval.h"
#include "statistics.h"

struct summary_row {
	int chip, causes;
	const char *cpus;
	struct statistic seconds, cpu_seconds, pages;
	/* By column. The last two are NULL unless intervals have been added. */
	struct statistic *values, *coverages, *intervals, *short_intervals;
};

/* It starts as zeros, but for the schema. */
struct summary {
	const struct schema *schema;
	struct statistic seconds;
	/* By ascending chip, with the total last. */
	struct summary_row *rows;
	int row_count;
};

/* What does not apply is NaN. */
struct summary_cell {
	/* The mean of the runs, and their standard deviation over that. */
	long double value;
	double coverage, spread;
	/* Of the intervals. A metric's mean is its value over the whole run. */
	long double mean, peak;
};

/* A row that has to be added has no runs, and so shows as not counted. */
struct summary_row *summary_row(struct summary *summary, int chip);
/* @whole has the values of a run that took @seconds. */
void summary_add_run(struct summary *summary, const struct interval *whole, double seconds);
void summary_add_interval(struct summary *summary, const struct interval *interval,
			  double planned_seconds);
struct summary_cell summary_cell(const struct summary *summary, int row, int column);
void summary_free(struct summary *summary);

#endif
