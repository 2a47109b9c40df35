/* SPDX-License-Identifier: GPL-2.0 */
/* For store.c alone: an interval in about a tenth of the bytes of its JSON lines. */
#ifndef DATA_PACKING_H
#define DATA_PACKING_H

#include "interval.h"

struct packed {
	const struct run *run;
	double start, end, timestamp;
	/* Of all of it. */
	uint32_t size;
	uint16_t row_count;
	/* The rows' chips, and after them the bytes of the rest. */
	uint16_t chips[];
};

struct packed *pack_interval(struct interval *interval, bool is_lean);
void unpack_interval(struct packed *packed, struct interval *interval, bool is_lean);
/* Mark a chip's row as having had interference. False if it has no row, or had that mark. */
bool packed_mark(struct packed *packed, int chip);
/* About what the counts of a merged interval with as many rows take. */
size_t merged_size(const struct packed *packed, bool is_lean);

#endif
