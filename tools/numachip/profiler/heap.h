/* SPDX-License-Identifier: GPL-2.0 */
/* The heap blocks of the commands that we start, as libnumachip-heap.so logs them. */
#ifndef PROFILER_HEAP_H
#define PROFILER_HEAP_H

#include "sampling.h"

/* The path of the log's mappings contains this. */
#define HEAP_LOG_NAME "/SYSV6e75"

struct heap_block {
	uint64_t start, size;
	/*
	 * Differs for every block of a run, even at the same address; from 1. A forked child's
	 * inherited blocks keep theirs.
	 */
	uint64_t serial;
	/* The call that allocated it, ready for unwind(): pid, tid, time, registers and stack. */
	const struct sample *call;
	/* The caller's to set, 0 at first. */
	int data;
};

/*
 * Have the commands that we start from now on tell of their blocks (sets the environment). NULL,
 * after a warning that names the cause, if that cannot be.
 */
struct heap *heap_start(void);
/* Take in what has been logged so far, before heap_find() for samples from before this call. */
void heap_update(struct heap *heap);
/*
 * The block that held @address in process @pid at @time, or NULL if that is not known. It lasts
 * until the next update or sweep.
 */
struct heap_block *heap_find(struct heap *heap, pid_t pid, uint64_t address, int64_t time);
/* Forget what no sample from @time on can refer to. */
void heap_sweep(struct heap *heap, int64_t time);
/* Restores the environment. */
void heap_end(struct heap *heap);

#endif
