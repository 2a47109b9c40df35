/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's blocks by address, as they were at any recent time. Each change makes a new version
 * of a tree that shares all but one path with the last, so a fork copies nothing.
 */
#ifndef PROFILER_BLOCK_HISTORY_H
#define PROFILER_BLOCK_HISTORY_H

#include "heap.h"

/* What all histories have in common. */
struct block_store {
	size_t bytes;
	uint64_t serial;
	unsigned short random[3];
};

/* It starts as zeros, but for the store. */
struct block_history {
	struct block_store *store;
	struct block_version *versions;
	size_t count, room;
};

/* These four take effect at the time given, or at that of the last change if that is later. */
void history_add(struct block_history *history, uint64_t start, uint64_t size, bool is_routine,
		 const struct sample *call, const void *stack);
void history_remove(struct block_history *history, uint64_t start, int64_t time);
/* One at random. */
void history_remove_routine(struct block_history *history, int64_t time);
void history_inherit(struct block_history *history, const struct block_history *parent,
		     int64_t fork_time, int64_t time);
/* From @time on, no block is known. */
void history_forget(struct block_history *history, int64_t time);
struct heap_block *history_find(const struct block_history *history, uint64_t address,
				int64_t time);
/* Keep only what holds from @time on. */
void history_sweep(struct block_history *history, int64_t time);
void history_free(struct block_history *history);

#endif
