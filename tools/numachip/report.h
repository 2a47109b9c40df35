/* SPDX-License-Identifier: GPL-2.0 */
/* The output of "numachip stat". */
#ifndef REPORT_H
#define REPORT_H

#include "session.h"

/* The version of the JSON lines. It changes only if a field's meaning does. */
#define JSON_VERSION 1

/* One stretch of counting: an interval, or a whole run if there is no -I. */
struct stretch {
	int run;
	/* Seconds from the start of the first run to its end, and its length. */
	double time, seconds;
	const struct cell *cells;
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
	const struct summary_cell *cells;
};

struct report {
	const struct session *session;
	FILE *out;
	bool intervals, repeats;
	long stretches;
};

/* Each prints a stretch. With the last one comes the summary; before that it is NULL. */
typedef void report_format(const struct report *report, const struct stretch *stretch,
			   const struct summary *summary);
report_format report_table, report_csv, report_json;

/* A number for programs, or @missing for a NaN. */
void print_number(FILE *out, long double value, const char *missing);
/* One line for each row. @summary may be NULL. */
void print_json_lines(FILE *out, const struct session *session, const struct stretch *stretch,
		      const struct summary *summary);

#endif
