/* SPDX-License-Identifier: GPL-2.0 */
/* Sampled loads and stores, and the data that they went to: see numachip.data(5). */
#ifndef DATA_ACCESS_H
#define DATA_ACCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LINE_BYTES 64

enum access_flag {
	ACCESS_LOAD = 1,
	ACCESS_STORE = 2,
	ACCESS_LOCKED = 4,
	/* Its instruction swaps a value or sets a bit, as a spin lock's does. */
	ACCESS_EXCHANGE = 8,
	/* It missed the level-1 cache; and a load was then served within its own NUMA node. */
	ACCESS_MISSED = 16,
	ACCESS_OWN_NODE = 32,
	ACCESS_IN_KERNEL = 64,
	ACCESS_FLAGS = 127,
};

enum data_type {
	DATA_UNKNOWN,
	DATA_STATIC,
	DATA_HEAP,
	DATA_STACK,
	DATA_ANONYMOUS,
	DATA_FILE,
	DATA_KERNEL,
	/* What the recorder has put into the program. */
	DATA_RECORDER,
	DATA_TYPES,
};

extern const char *const data_type_names[DATA_TYPES];

/* A variable, the blocks from one allocating line, or the like. What is not known is NULL. */
struct run_data {
	int number;
	enum data_type type;
	/* Where a variable is defined. */
	const char *name, *file;
	int line;
	/* The sites that allocated it or first touched it, and that called for that; or -1. */
	int site, caller;
	/* It belongs to a library of the system's. */
	bool is_system;
};

/* The samples of one interval that agree in all but their number, weight and latency. */
struct access {
	/* The middle of that interval; and when its block of the heap was allocated. */
	float time, born;
	/* How many ops they stand for, and the loads' mean latency in seconds. */
	float ops, latency;
	uint32_t samples;
	/* The home is the chip whose server has the memory. */
	uint16_t chip, home;
	uint8_t flags, width;
	/* Places in the run's tables. The toucher is the site that first touched the page. */
	uint32_t process, thread, site, frame, data, toucher;
	/* Which of the data's blocks it went to, that block's size, and where in it. */
	uint64_t block, size, offset, physical;
	const char *member;

	/* The rest is the diagnosis's: see diagnosis/causes.h. */
	uint32_t interval;
	float trips, misses, taken, stall;
	uint8_t cause;
	bool is_concurrent;
};

/* It starts as zeros. When it is full, a random half gives its weight to the rest. */
struct access_list {
	struct access *items;
	size_t count, room;
	/* For hits and for misses: how many there are, and how often they have been halved. */
	size_t counts[2];
	int halvings[2];
	unsigned int seed;
};

#define for_each_access(each, list)                  \
	for (struct access * (each) = (list)->items; \
	     (each) && (each) < (list)->items + (list)->count; (each)++)

void access_list_add(struct access_list *list, struct access added);

#endif
