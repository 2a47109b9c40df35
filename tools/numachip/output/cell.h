/* SPDX-License-Identifier: GPL-2.0 */
/* One value of a sample, and the ways to write it. */
#ifndef OUTPUT_CELL_H
#define OUTPUT_CELL_H

#include "live/session.h"

/* With a coverage of 0 it was not counted. Otherwise a NaN is n/a. */
struct cell {
	/* Wide enough for any 64-bit count. */
	long double value;
	double coverage;
};

struct cell cell_of(const struct session *session, const struct numachip_sample *sample, int row,
		    int column);

/* One chip, or NUMACHIP_TOTAL, in one interval. */
struct row {
	int chip, causes;
	double seconds;
	/* By column. An event's total is since the start of the run, and NaN if it is not known. */
	struct cell *cells;
	long double *totals;
};

struct row row_new(int columns);
/* Fill it in for one of the session's rows. */
void row_fill(struct row *row, const struct session *session, int index,
	      const struct numachip_sample *interval, const struct numachip_sample *total);
void row_free(struct row *row);

/* Write @cell for people: "35.2%", "n/a", "not counted". Returns the length. */
#define CELL_TEXT_SIZE 80
int format_cell(char text[CELL_TEXT_SIZE], const struct column *column, struct cell cell);
/* A number for programs, or @missing for a NaN. */
void print_number(FILE *out, long double value, const char *missing);

/* Each bit of enum numachip_cause. */
#define for_each_cause(cause) for (int(cause) = 1; (cause) <= NUMACHIP_ANY_CAUSE; (cause) <<= 1)

/* Write the names in a mask of causes, with commas between, and each in @quote. */
void print_causes(FILE *out, int causes, const char *quote);
/* The chips whose entry in @row_causes has @cause, as text to free; NULL if there are none. */
char *format_chips(const struct session *session, const int *row_causes, int cause);

#endif
