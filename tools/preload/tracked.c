// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "tracked.h"

#define WAYS 8

_Atomic uint8_t bucket_counts[BUCKETS];
/* An entry is twice the address plus the class, or 0. */
static _Atomic uintptr_t (*buckets)[WAYS];

void *map_sparse(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_NOHUGEPAGE);
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

bool tracking_start(void)
{
	buckets = map_sparse(BUCKETS * sizeof(*buckets));
	return buckets;
}

void tracking_stop(void)
{
	for (int bucket = 0; bucket < BUCKETS; bucket++)
		atomic_store_explicit(&bucket_counts[bucket], 0, memory_order_relaxed);
	munmap(buckets, BUCKETS * sizeof(*buckets));
}

bool track(const void *block, enum size_class size_class)
{
	uint32_t bucket = bucket_of(block);

	/* Small blocks leave room for large ones. */
	for (int way = size_class == LARGE_BLOCKS ? 0 : 2; way < WAYS; way++) {
		if (atomic_compare_exchange_strong(&buckets[bucket][way], &(uintptr_t){ 0 },
						   (uintptr_t)block * 2 + size_class)) {
			bucket_counts[bucket]++;
			return true;
		}
	}
	return false;
}

bool untrack(const void *block, enum size_class *size_class)
{
	uint32_t bucket = bucket_of(block);

	for (int way = 0; block && way < WAYS; way++) {
		uintptr_t entry = buckets[bucket][way];

		if (entry / 2 == (uintptr_t)block) {
			buckets[bucket][way] = 0;
			bucket_counts[bucket]--;
			*size_class = entry % 2;
			return true;
		}
	}
	return false;
}
