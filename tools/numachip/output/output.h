/* SPDX-License-Identifier: GPL-2.0 */
/* Writing intervals and their summary, as a table, as CSV or as JSON. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "cell.h"

/* The version of the JSON lines. It changes only if a field's meaning does. */
#define JSON_VERSION 1

/* Without -I, a whole run is one interval. */
struct interval {
	int run;
	/* Seconds to its end: from the start of the first run, and by the calendar. */
	double time, timestamp;
	/* What it counted, and the run's total so far. */
	const struct numachip_sample *sample, *total;
	/* It is the last, though the run went on, as its daemon gave no more. */
	bool ends_early;
};

/* Over all runs. What does not apply is NaN. */
struct summary_cell {
	/* The mean of the runs. */
	struct cell whole;
	/* Of the intervals. A metric's mean is its value over the whole run. */
	long double mean, peak;
	/* The runs' standard deviation over their mean. */
	double spread;
};

struct summary {
	int runs;
	double seconds;
	/* For each row. */
	double *row_seconds;
	int *row_causes;
	/* A row at a time. */
	struct summary_cell *cells;
};

struct output {
	const struct session *session;
	FILE *out;
	/* For errors. */
	const char *name;
	bool intervals, repeats, regions;
	long intervals_written;
	/* A sentence for a table to end with, or NULL. */
	const char *why_multiplexed;
};

/* Each writes an interval. With the last one comes the summary; before that it is NULL. */
typedef void output_format(const struct output *output, const struct interval *interval,
			   const struct summary *summary);
output_format output_table, output_csv, output_json;

/* All passes of a marked region. The session's rows are the chips that they ran on. */
struct region_result {
	const char *name;
	const struct session *session;
	const struct numachip_sample *sample;
	int64_t *passes;
};

typedef void region_format(const struct output *output, const struct region_result *region);
region_format output_region_table, output_region_csv, output_region_json;

/* One line for each row. @summary may be NULL. */
void print_json_lines(FILE *out, const struct session *session, const struct interval *interval,
		      const struct summary *summary);
/* One of those for a row that was kept, which needs none of the interval's samples. */
void print_json_line(FILE *out, const struct session *session, const struct interval *interval,
		     const struct row *row);

#endif
