/* SPDX-License-Identifier: GPL-2.0 */
/* How often each thread was seen at each site in the code, on each chip. */
#ifndef DATA_HISTOGRAM_H
#define DATA_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

#define CHIP_NUMBER_BITS 12

struct sample_count {
	uint32_t chip : CHIP_NUMBER_BITS, process : 32 - CHIP_NUMBER_BITS;
	/* Thread 0 stands for any number of threads. */
	uint32_t thread, site;
	/* How often the thread had come there from another chip. */
	uint32_t migrations;
	/* The number of samples; or for first touches, the bytes. */
	uint64_t amount;
};

struct histogram {
	struct sample_count *items;
	size_t count, capacity;
};

#define for_each_count(each, histogram)                         \
	for (struct sample_count * (each) = (histogram)->items; \
	     (each) && (each) < (histogram)->items + (histogram)->count; (each)++)

/* It takes room only for its different items, however many are added. */
void histogram_add(struct histogram *histogram, struct sample_count added);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* Sort them by chip and then by process, and add up those that are the same. */
void histogram_compact(struct histogram *histogram);

#endif
