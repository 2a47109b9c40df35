/* SPDX-License-Identifier: GPL-2.0 */
/* Intervals within a budget of memory, and the cursor that every reader of them uses. */
#ifndef DATA_STORE_H
#define DATA_STORE_H

#include "interval.h"
#include "common/map.h"

/* No store of a file's takes much more than this, whatever its budget. */
#define MAX_STORE_MIB 64
/* Times are printed in microseconds, and a client asks with what it has read. */
#define TIME_SLACK 0.6e-6

struct store {
	size_t max_bytes;
	/* A daemon's drops what is older than this, or over budget. A file's has 0, and merges. */
	double max_seconds;
	/* It keeps what a diagnosis needs: the profile, but no lows and highs. */
	bool is_lean;

	/* The intervals have the numbers from @first up to @end. Only merging changes those. */
	struct packed **ring;
	int64_t first, end, capacity;
	size_t bytes;
	/* How many were added, and how often earlier ones have had to be marked since. */
	int64_t added, revision;
	/* Their runs, which have to outlive the store. */
	const struct run **runs;
	int run_count;

	/* The length into which intervals have been merged, and the threads that are told apart. */
	double step;
	struct map migrating_threads;
	/* All that was dropped; and store_total()'s latest result, with what it was made of. */
	struct interval dropped, total;
	int64_t total_end, total_revision;
};

/* The run has to be that of the next intervals. */
void store_add_run(struct store *store, const struct run *run);
/*
 * Add a plain interval, @offset seconds later than it says. If a chip had interference, those of
 * its intervals that the driver had not checked are marked too. False if the store cannot be kept
 * within MAX_STORE_MIB.
 */
bool store_add(struct store *store, struct interval *interval, double offset);
/* Free the intervals before that number, for a reader that is done with them. */
void store_release(struct store *store, int64_t number);
void store_free(struct store *store);

/* The number of the first interval that ends at @time or later, or else the store's @end. */
int64_t store_find(const struct store *store, double time);
struct span store_span(const struct store *store, int64_t number);
/* A daemon's intervals since its start, merged. It takes time only for those that are new. */
struct interval *store_total(struct store *store);

struct cursor {
	const struct store *store;
	/* The numbers of the intervals that are still to come. */
	int64_t next, end;
	/*
	 * A run's intervals are merged if they end in the same multiple of @step, or until they
	 * last @min_seconds. With neither, they come as they are stored.
	 */
	double step, min_seconds;
	struct interval result, part;
	bool is_merging;
};

/* Take in one stored interval. Returns the result, if that completes one, or else NULL. */
struct interval *cursor_advance(struct cursor *cursor);
/* The next result, which is the caller's to change until the call after; NULL at the end. */
struct interval *cursor_next(struct cursor *cursor);
void cursor_free(struct cursor *cursor);

#endif
