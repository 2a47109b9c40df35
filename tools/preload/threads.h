/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each thread's state and budget. Thread-local variables would enlarge what pthread_create() takes
 * from the program's heap, so the state is found by the thread pointer. A thread that is given an
 * ended one's stack takes over its state.
 */
#ifndef PRELOAD_THREADS_H
#define PRELOAD_THREADS_H

#include <stdbool.h>

#include "common/heap_log.h"

#define THREAD_BITS 14
#define SITE_BITS 10

struct thread {
	/* For each site: how many calls pass unseen, and until when its budget is spent. */
	_Alignas(16384) uint8_t skips[1 << SITE_BITS];
	int64_t site_spent_until[1 << SITE_BITS];
	/* And how many more of its blocks are notable. */
	uint8_t notables[1 << SITE_BITS];
	int64_t spent_until, next_claim;
	struct heap_ring *ring;
	pid_t tid;
	/* A signal's handler must not log in the middle of an event. */
	atomic_bool is_logging;
};

enum verdict {
	OVER_BUDGET,
	ROUTINE,
	NOTABLE
};

extern _Atomic uintptr_t thread_pointers[1 << THREAD_BITS] __attribute__((visibility("hidden")));
extern struct thread *threads __attribute__((visibility("hidden")));

static inline uintptr_t thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

static inline uint32_t hash_bits(uint32_t value, int bits)
{
	return value * 0x9e3779b1 >> (32 - bits);
}

static inline uint32_t first_slot(uintptr_t pointer)
{
	return hash_bits(pointer >> 12, THREAD_BITS);
}

static inline bool take_skip(struct thread *thread, uint32_t site)
{
	if (__builtin_expect(!thread->skips[site], false))
		return false;
	thread->skips[site]--;
	return true;
}

/* This is all that most calls cost. */
static inline bool is_skipped(uint32_t site, size_t size)
{
	uintptr_t pointer = thread_pointer();
	uint32_t slot = first_slot(pointer);

	return __builtin_expect(size < LARGE_BYTES && thread_pointers[slot] == pointer, true) &&
	       take_skip(&threads[slot], site);
}

bool threads_start(void);
void threads_stop(void);
/* NULL if there are too many. */
struct thread *own_thread(void);
enum verdict spend_budget(struct thread *thread, uint32_t site, size_t size, int64_t now);

#endif
