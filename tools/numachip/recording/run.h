/* SPDX-License-Identifier: GPL-2.0 */
/* One run from a recording: each chip's totals, and what a diagnosis needs of its course. */
#ifndef RECORDING_RUN_H
#define RECORDING_RUN_H

#include "output/cell.h"
#include "marks.h"
#include "slices.h"

#define MAX_CHIPS 4096
#define MAX_COLUMNS 2048
#define MAX_SITES 1000000

/* What a run is of. Runs are averaged only if this is the same. */
struct subject {
	/* NULL for a file of "numachip stat", which has nothing but counts. */
	char *command;
	/* The metrics, and then the events. */
	struct column *column;
	int columns, metrics;
};

/* One column of one chip. */
struct total {
	/* Over the intervals that were counted; @covered is their time on the counters. */
	double sum, seconds, covered;
	/* The idle machine's rate, or 0. */
	double baseline;
	/* The whole run's value, if the file states it. */
	bool is_stated;
	struct cell stated;
};

struct chip_run {
	/* NULL if the run does not have this chip. */
	struct total *totals;
	char *cpus;
	double seconds, cpu_seconds;
	int causes;
	/* The program's bytes there: now, and when it had the most in all. */
	double pages, peak_pages;
	double baseline[TRAFFIC_TYPES];
	bool has_baseline;
};

struct code_site {
	char *function, *object, *file;
	int line, caller;
};

struct run {
	struct subject subject;
	char *start, *host;
	bool is_attached, has_numa_balancing, lacks_page_sizes, has_ended, is_interrupted;
	int status;
	double seconds, sample_period, lost_samples;
	/* Of the chips' intervals. */
	long intervals, spoiled_intervals;

	/* By their numbers. @all holds only what the file states of all together. */
	struct chip_run *chips, all;
	int chip_count;

	/* For each column, a bit for each type of traffic that it is part of. */
	int *traffic_of;
	bool has_traffic[TRAFFIC_TYPES];
	struct slices slices;
	struct marks marks;

	struct code_site *sites;
	int site_count;
	double peak_pages;
};

/* Takes over @name. Metrics come first. False if it is no name that we would write. */
bool run_add_column(struct run *run, char *name, bool is_event);
/* Its column, or -1. */
int run_find_event(const struct run *run, const char *name);
/* Add a chip, once all columns are there; NUMACHIP_TOTAL is allowed. */
struct chip_run *run_chip(struct run *run, int chip);

/* What follows belongs to an interval that ends @time seconds into the run. */
void run_begin_interval(struct run *run, double time);
/* @cells has each event's count and coverage, by column. */
void run_add_counts(struct run *run, int chip, double seconds, int causes,
		    const struct cell *cells);
void run_set_baseline(struct run *run, int chip, double seconds, int causes,
		      const struct cell *cells);
void run_add_sample(struct run *run, struct sample_count stay);
void run_add_touch(struct run *run, struct sample_count stay);
/* @bytes has a count for each chip, or is NULL if the pages were not counted in this interval. */
void run_note_pages(struct run *run, const double *bytes);

/* One type of a chip's traffic in a slice, less the baseline. */
double excess(const struct run *run, int slice, int chip, enum traffic_type type);

void subject_free(struct subject *subject);
void run_free(struct run *run);

#endif
