/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The shared memory in which libnumachip-heap.so tells the recorder of a program's blocks. It is a
 * System V segment, which needs no descriptor or path and which nobody can truncate.
 */
#ifndef COMMON_HEAP_LOG_H
#define COMMON_HEAP_LOG_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

/* It holds the segment's id, a comma and the token. */
#define HEAP_LOG_VARIABLE "NUMACHIP_HEAP"
#define HEAP_LIBRARY_NAME "libnumachip-heap.so"
#define HEAP_LOG_VERSION 1
/* Without this, AddressSanitizer refuses to start behind another library. */
#define ASAN_BEHIND_PRELOAD "verify_asan_link_order=0"

#define MAX_RINGS 16384
#define RING_WORDS (1 << 17)
#define LOSS_FLAGS 4096
#define STACK_WORDS 192
#define BASE_STACKS 16
#define LARGE_BYTES (64 << 10)

/* If a free cannot be logged, all of the process's blocks of that class are forgotten. */
enum size_class {
	SMALL_BLOCKS,
	LARGE_BLOCKS,
	SIZE_CLASSES
};
enum ring_state {
	RING_FREE,
	RING_CLAIMED,
	RING_READY
};
enum event_kind {
	EVENT_ALLOCATION,
	EVENT_FREE,
	EVENT_INHERITANCE,
	EVENT_EXIT
};

struct heap_event {
	int64_t time;
	uint8_t kind, size_class;
	/* For an allocation: its site has many, so it is the first to go if room is short. */
	uint8_t is_routine;
	uint8_t base_stack;
	uint32_t parent_pid;
	union {
		uint64_t start;
		int64_t fork_time;
	};
};

/* This follows an allocation. Then come the words that differ from the base stack, and join it. */
struct heap_call {
	uint64_t size, bp, sp, ip, stack_words;
	uint64_t changed[STACK_WORDS / 64];
};

#define WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))

/* One thread's events. It starts as zeros. */
struct heap_ring {
	/* The thread holds this robust lock, so the kernel marks it at an exit or an exec. */
	_Alignas(4096) pthread_mutex_t life;
	int32_t pid, tid;
	/* When the process began to log, after its fork or exec. */
	int64_t birth;
	/* How many words have been written, and how many read. */
	_Atomic uint64_t head;
	_Alignas(64) _Atomic uint64_t tail;
	_Alignas(64) uint64_t base_stacks[BASE_STACKS][STACK_WORDS];
	uint64_t words[RING_WORDS];
};

struct heap_log {
	uint64_t version, token, namespaces, ring_count;
	/* By pid, a bit for each class in which a free was not logged. */
	_Alignas(64) _Atomic uint8_t losses[LOSS_FLAGS];
	_Atomic uint8_t states[MAX_RINGS];
	struct heap_ring rings[];
};

/* The holder's tid, or FUTEX_OWNER_DIED. */
static inline int ring_holder(const struct heap_ring *ring)
{
	return __atomic_load_n(&ring->life.__data.__lock, __ATOMIC_ACQUIRE);
}

/* In other namespaces, a pid or a time would not mean what it does to the recorder. */
static inline uint64_t own_namespaces(void)
{
	struct stat pids = { 0 }, times = { 0 };

	stat("/proc/self/ns/pid", &pids);
	stat("/proc/self/ns/time", &times);
	return pids.st_ino << 32 ^ times.st_ino;
}

#endif
