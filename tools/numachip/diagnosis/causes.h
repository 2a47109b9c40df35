/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why the sampled accesses had to wait. The counters say how many went through each chip, and the
 * samples share those out. In struct access:
 *
 * trips	how many accesses through a chip it stands for
 * misses	how many of those missed the remote cache
 * taken	its share of the lines that other servers took from that cache meanwhile
 * stall	the seconds that its trips took
 * is_concurrent	it came while its data was being fetched, and so is no set-up or final check
 */
#ifndef DIAGNOSIS_CAUSES_H
#define DIAGNOSIS_CAUSES_H

#include "traffic.h"

/* An op that loads and stores can make two trips. */
#define MAX_TRIPS_AN_OP 2

enum cause {
	/* It did not go through a chip, or is nobody's. */
	NO_CAUSE,
	MISPLACED,
	FALSELY_SHARED,
	/* Truly, or in a way that the samples cannot tell. */
	SHARED,
	MIGRATED,
	OUTSIDER,
	/* These three are no fault of the program's data. */
	WAITING,
	COMMUNICATION,
	READ_ONCE,
	CAUSES,
};

enum sharing {
	SHARING_UNKNOWN,
	SHARING_FALSE,
	SHARING_TRUE,
};

enum fix {
	NO_FIX,
	FIX_PAD,
	FIX_LOCK,
	FIX_ATOMIC,
	FIX_HANDOVER,
	FIX_PRIVATISE,
	FIX_FIRST_TOUCH,
	FIX_REUSE,
	FIX_REPLICATE,
	FIX_INTERLEAVE,
	FIXES,
};

/* What the accesses to the same lines from different chips say of their bytes. */
struct overlap {
	/* Samples whose bytes another chip uses too, with a write; and those that both write. */
	double found, written_twice;
	/* How many there would be if the sharing were true; minus the log of the chance of none. */
	double expected, surprise;
};

/* One program's use of one data. */
struct data_use {
	/* By block and offset. */
	struct access_list accesses;
	const struct run_data *data;

	enum sharing sharing;
	enum fix fix;
	/* The sums over those that went through a chip, and the times of the first and the last. */
	double trips, taken, samples, start, end;
	/* Of those trips, the ones to a line that another chip was seen to use, with a write. */
	double contended_trips;
	struct overlap overlap;
};

struct data_uses {
	struct data_use *items;
	size_t count, room;
};

#define for_each_use(each, uses)                       \
	for (struct data_use * (each) = (uses)->items; \
	     (each) && (each) < (uses)->items + (uses)->count; (each)++)

static inline int program_of(const struct run *run, const struct access *access)
{
	return access->process ? run->processes[access->process].program : NO_PROGRAM;
}

/* trips.c. Once all intervals are there: set the trips, and which chips count as sampled. */
void share_out_counts(struct traffic *traffic);
/* recalls.c. Add the trips for lines that their own home has to get back. */
void add_uncounted_trips(const struct data_uses *uses, const struct traffic *traffic);

/* runtimes.c */
struct code_role role_of_code(const struct code_site *site);
bool passes_message(const struct run_data *data, const struct code_site *site);

/* overlap.c. Set each use's contended trips and its overlap. */
void compare_lines(struct data_uses *uses);
/* The overlap if all of the data's lines were one, which suits an array with a few samples a line.
 */
struct overlap compare_folded(const struct data_use *use);

/* causes.c. Give a cause to each of the selected program's accesses. The items are to be freed.
 */
struct data_uses find_causes(const struct traffic *traffic);

#endif
