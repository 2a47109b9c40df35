/* SPDX-License-Identifier: GPL-2.0 */
/* The intervals that the dashboard can show: the daemon's latest, or all of a file's. */
#ifndef HISTORY_H
#define HISTORY_H

#include "recording/marks.h"
#include "step.h"

/* A file's runs follow each other on one axis of time. A daemon has one run. */
struct kept_run {
	struct layout layout;
	/* Where on that axis its own times count from, and the calendar's time there or NaN. */
	double zero, clock;
	/* Where on it the times in the run's findings count from. */
	double origin;
	/* All of its intervals, even those that have been dropped. */
	struct step whole;
	/* By their numbers; NULL where they are not known. */
	char **cpus;
	int cpus_count;
	/* The rest is from "numachip record". */
	char *command;
	struct marks marks;
};

struct kept_interval {
	int run;
	double start, end, timestamp;
	size_t size;
	uint8_t rows[];
};

struct history {
	const struct numachip_catalog *catalog;
	/* The oldest intervals are dropped to stay within these, unless they are 0. */
	double max_seconds;
	size_t max_bytes, bytes;

	struct kept_run *runs;
	int run_count;
	/* The intervals have numbers from @first up to @end, which never change. */
	struct kept_interval **ring;
	int64_t first, end, capacity;
	/* The rows of the interval that is being added. */
	uint8_t *pending;
	size_t pending_size, pending_capacity;
};

/* Add to the last run, and then to its last interval, which ends at @time by the run's count. */
struct kept_run *history_begin_run(struct history *history, struct layout layout);
void history_add_row(struct history *history, const struct row *row);
void history_end_interval(struct history *history, double time, double seconds, double timestamp);
void history_name_cpus(struct kept_run *run, int chip, const char *cpus);
void history_free(struct history *history);

static inline struct kept_run *last_run(const struct history *history)
{
	return &history->runs[history->run_count - 1];
}

static inline const struct kept_interval *history_at(const struct history *history, int64_t number)
{
	return history->ring[number % history->capacity];
}

/* The number of the first interval that ends at @time or later, or else @end. */
int64_t history_find(const struct history *history, double time);
/* The same for one that ends after @time. */
int64_t history_find_after(const struct history *history, double time);

typedef void row_visitor(void *data, const struct kept_run *run, const struct row *row);
void history_visit(const struct history *history, int64_t number, row_visitor *visit, void *data);

#endif
