/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in which stat writes its intervals and their summary. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include "common/format.h"
#include "data/summary.h"

struct output {
	FILE *out;
	/* Whether -I, -r and --regions were given. */
	bool intervals, repeats, regions;
	/* From 1; or 0 for the daemon's counts from before a client's first interval. */
	int run;
	long intervals_written;
	/* The counts end before the run did, as the daemon gave no more. */
	bool ends_early;
	/* A sentence for a table to end with, or NULL. */
	const char *why_multiplexed;
};

/*
 * Without -I, a whole run is one interval. Any header comes before the first. The summary is NULL
 * but with the last, and says something new only with -I or -r.
 */
typedef void interval_writer(const struct output *output, const struct interval *interval,
			     const struct summary *summary);
/* All passes of a marked region, with a row and a number of passes for each chip that had any. */
typedef void region_writer(const struct output *output, const char *name,
			   const struct interval *interval, const int64_t *passes);

interval_writer write_table, write_csv, write_json;
region_writer write_region_table, write_region_csv, write_region_json;

/* values.c */

#define VALUE_TEXT_SIZE 80
/* Write "35.2%", "n/a", or with no coverage "not counted". Returns the length. */
int format_value(char text[VALUE_TEXT_SIZE], const struct column *column, long double value,
		 double coverage);
/* Write the names in a mask of causes, with commas between, and each in @quote. */
void print_causes(FILE *out, int causes, const char *quote);
/* Write a chip's number, or for NUMACHIP_TOTAL @total, in at least @width columns. */
void print_chip(FILE *out, int chip, int width, const char *total);

void write_mark_json(const struct output *output, const struct mark *mark);

#endif
