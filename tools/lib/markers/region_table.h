/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory in which all threads and processes of a program add up their marked regions, and
 * from which the tool reads them. Each chip has a part of its own, so a pass touches nothing
 * that another server writes.
 */
#ifndef LIB_REGION_TABLE_H
#define LIB_REGION_TABLE_H

#include <pthread.h>
#include <stdatomic.h>

#include "../group.h"
#include "../plan.h"
#include "../tally.h"

/* It changes with the layout, as a program may have another copy of the library than the tool. */
#define TABLE_VERSION 3
#define MAX_MARKED 256
#define MARK_NAME_SIZE 128

enum mistake {
	MISTAKE_NAME,
	MISTAKE_TOO_MANY,
	MISTAKE_UNMATCHED,
	MISTAKE_UNCOUNTED_CHIP,
	MISTAKE_MOVED,
	MISTAKE_OUT_OF_REACH,
	MISTAKES,
};

struct table_shape {
	/* With no groups, only passes and time are kept. */
	int chips, groups, cpus;
};

struct table_header {
	struct table_shape shape;
	uint8_t group_sizes[MAX_SET_GROUPS];
	atomic_bool is_over;

	/* This guards the adding of names. */
	pthread_mutex_t lock;
	atomic_int regions;
	_Atomic uint16_t index[2 * MAX_MARKED];
	char names[MAX_MARKED][MARK_NAME_SIZE];

	/* This and the index hold a number plus one, so that 0 means none. */
	uint16_t chip_of_cpu[];
};

struct table_chip {
	/* This guards the chip's slots, and each process's descriptors for it. */
	pthread_mutex_t lock;
	/* Readings can be compared only if they are of the same events. This is the latest's id. */
	uint64_t event_id;
	_Atomic uint64_t mistakes[MISTAKES];
};

/* One region on one chip. After it come its groups' readings and estimators, and its total. */
struct slot {
	/* How many threads are inside. */
	int64_t depth;
	_Atomic uint64_t passes;
	/*
	 * The time inside the region, in one word so that the tool can read it without the lock.
	 * Bit 0 is set while a thread is inside. The other bits hold the nanoseconds so far, less
	 * the clock at the moment of entry while that bit is set.
	 */
	_Atomic uint64_t balance;
	/* Of the readings: when they were made, and of which events, or 0 if that failed. */
	int64_t read_ns;
	uint64_t event_id;
};

/* The program can write anything to the memory, so each process keeps the sizes to itself. */
struct region_table {
	struct table_header *header;
	/* The first chip's part. */
	char *parts;
	int chips, groups, cpus;
	size_t slot_size, chip_size, size;
};

/* These return 0 or a negative errno. The first leaves the memory's descriptor in @fd. */
int table_create(struct region_table *table, struct table_shape shape, int *fd);
int table_open(struct region_table *table, int fd);
void table_close(struct region_table *table);

/* A process may have died with it, which leaves no more than one pass half done. */
void table_lock(pthread_mutex_t *lock);
/* A region's number, or -1 if there is none and none can be, or is to be, added. */
int table_find(const struct region_table *table, const char *name, bool adds);

struct table_chip *table_chip(const struct region_table *table, int chip);
struct slot *table_slot(const struct region_table *table, int chip, int region);

static inline struct group_reading *slot_readings(struct slot *slot)
{
	return (struct group_reading *)(slot + 1);
}

static inline struct estimator *slot_estimators(const struct region_table *table, struct slot *slot)
{
	return (struct estimator *)(slot_readings(slot) + table->groups);
}

static inline struct tally *slot_total(const struct region_table *table, struct slot *slot)
{
	return (struct tally *)(slot_estimators(table, slot) + table->groups);
}

#endif
