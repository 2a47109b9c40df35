/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run's course, in bounded memory. A slice is one or more intervals, and neighbours are joined
 * whenever the slices grow too large.
 */
#ifndef RECORDING_SLICES_H
#define RECORDING_SLICES_H

#include <stdbool.h>

#include "common/map.h"
#include "data/histogram.h"

enum traffic_type {
	/* The chip's CPUs looked in the remote cache, and missed it. */
	LOOK_UPS,
	MISSES,
	/* Another server took a line from that cache, or the right to write it. */
	TAKEN,
	/* Of those: it took a modified line whole, and it took only the right to write. */
	TAKEN_DIRTY,
	DOWNGRADED,
	EVICTED,
	/* Other servers asked for this one's memory. */
	SERVED,
	/* Lines of its memory were used, by its own CPUs or by those servers. */
	PROBED,
	/* The chip probed its CPUs, as it does for each miss, loss, downgrade and eviction. */
	RECALLED,
	TRAFFIC_TYPES,
};

struct chip_slice {
	/* Spoiled and thinly covered intervals are only in @spoiled_seconds. */
	float seconds, spoiled_seconds, counts[TRAFFIC_TYPES];
	/* The most bytes that the program had there. */
	float pages;
};

struct slice {
	double start, end, touched_bytes;
	struct chip_slice *chips;
	struct histogram samples, touches;
	bool has_lost_samples;
};

/* A time in which a thread's hops followed each other closely. */
struct spell {
	double hops, start, end;
};

/* A thread that has been seen on more than one chip. Only its last spell may have few hops. */
struct traveller {
	uint64_t thread;
	struct spell *spells;
	int spell_count;
};

struct slices {
	struct slice *items;
	int count, capacity, chips;
	/* How long a slice has to be, and the memory of all but the last. */
	double least_seconds;
	size_t bytes;
	struct map travellers;
};

/* Make room for an interval that ends at @time. */
void slices_extend(struct slices *slices, double time);
void slices_widen(struct slices *slices, int chips);
void slices_add_sample(struct slices *slices, struct sample_count stay);
/* Call this after the last interval. It sorts each slice's samples by chip. */
void slices_finish(struct slices *slices);
void slices_free(struct slices *slices);

static inline struct slice *last_slice(const struct slices *slices)
{
	return &slices->items[slices->count - 1];
}

#endif
