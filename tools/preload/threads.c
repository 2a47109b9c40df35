// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/param.h>

#include "common/clock.h"
#include "threads.h"
#include "tracked.h"

#define MAX_PROBES 32
/* A site may log a block of up to SITE_BYTES in each SITE_NS, and larger ones more often. */
#define SITE_NS MS
#define SITE_BYTES 256
#define SITE_BURST 256
/* Blocks below TINY_BYTES also share a budget for the whole thread. */
#define TINY_BYTES 1024
#define THREAD_NS (MS / 5)
#define THREAD_BURST 1024
/* After so long without a block, a site's first few are logged whatever the others have spent. */
#define QUIET_NS SECOND
#define NOTABLE_BLOCKS 32

_Atomic uintptr_t thread_pointers[1 << THREAD_BITS];
struct thread *threads;

bool threads_start(void)
{
	char *memory = map_sparse((sizeof(*threads) << THREAD_BITS) + sizeof(*threads));

	if (memory)
		threads = (void *)(memory + -(uintptr_t)memory % sizeof(*threads));
	return memory;
}

void threads_stop(void)
{
	for (int slot = 0; slot < 1 << THREAD_BITS; slot++)
		thread_pointers[slot] = 0;
	munmap(threads, sizeof(*threads) << THREAD_BITS);
}

struct thread *own_thread(void)
{
	uintptr_t pointer = thread_pointer();

	for (uint32_t i = 0; i < MAX_PROBES; i++) {
		uint32_t slot = (first_slot(pointer) + i) % (1 << THREAD_BITS);
		uintptr_t owner = thread_pointers[slot];

		if (owner == pointer ||
		    (!owner &&
		     atomic_compare_exchange_strong(&thread_pointers[slot], &owner, pointer)))
			return &threads[slot];
	}
	return NULL;
}

static bool spend(int64_t *spent_until, int64_t cost_ns, int64_t burst_ns, int64_t now)
{
	if (*spent_until > now + burst_ns)
		return false;
	*spent_until = MAX(*spent_until, now) + cost_ns;
	return true;
}

enum verdict spend_budget(struct thread *thread, uint32_t site, size_t size, int64_t now)
{
	int64_t *spent_until = &thread->site_spent_until[site];

	if (size >= LARGE_BYTES)
		return NOTABLE;
	if (*spent_until + QUIET_NS < now)
		thread->notables[site] = NOTABLE_BLOCKS;
	if (spend(spent_until, SITE_NS * SITE_BYTES / MAX(size, SITE_BYTES), SITE_BURST * SITE_NS,
		  now)) {
		if (thread->notables[site]) {
			thread->notables[site]--;
			return NOTABLE;
		}
		if (size >= TINY_BYTES ||
		    spend(&thread->spent_until, THREAD_NS, THREAD_BURST * THREAD_NS, now))
			return ROUTINE;
	}
	thread->skips[site] = UINT8_MAX;
	return OVER_BUDGET;
}
