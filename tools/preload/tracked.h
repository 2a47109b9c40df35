/* SPDX-License-Identifier: GPL-2.0 */
/* The blocks that have been logged, and whose frees must be. It takes no lock. */
#ifndef PRELOAD_TRACKED_H
#define PRELOAD_TRACKED_H

#include <stdbool.h>

#include "common/heap_log.h"

#define BUCKETS (1 << 20)

extern _Atomic uint8_t bucket_counts[BUCKETS] __attribute__((visibility("hidden")));

/* Neighbours stay neighbours, so threads that share no pages seldom share a line here. */
static inline uint32_t bucket_of(const void *block)
{
	return ((uint32_t)((uintptr_t)block >> 6) + (uint32_t)((uintptr_t)block >> 24) * 0x9e377) %
	       BUCKETS;
}

static inline bool may_be_tracked(const void *block)
{
	return atomic_load_explicit(&bucket_counts[bucket_of(block)], memory_order_relaxed);
}

/* Zeros that cost nothing until they are touched, or NULL. */
void *map_sparse(size_t size);
bool tracking_start(void);
void tracking_stop(void);
/* False if there is no room. */
bool track(const void *block, enum size_class size_class);
/* False if it was not tracked. */
bool untrack(const void *block, enum size_class *size_class);

#endif
