/* SPDX-License-Identifier: GPL-2.0 */
/* Where a program's threads were seen. "numachip record" collects these, and "report" reads them.
 */
#ifndef DATA_HISTOGRAM_H
#define DATA_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

/* The version of a recording's lines. It changes only if a field's meaning does. */
#define RECORD_VERSION 1
#define DEFAULT_RECORDING "numachip.data"

/* One thread, on one chip, at one site in the code. */
struct sample_count {
	uint32_t chip, thread, site;
	/* How often the thread had come there from another chip. */
	uint32_t migrations;
	/* The number of samples; for first touches, which have no thread, the bytes. */
	uint64_t amount;
};

struct histogram {
	struct sample_count *items;
	size_t count, capacity;
};

/* The list takes room only for its different stays, however many are added. */
void histogram_add(struct histogram *stays, struct sample_count stay);
/* Sort them by chip, and join those that are the same. */
void histogram_compact(struct histogram *stays);

#endif
