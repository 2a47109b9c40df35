/* SPDX-License-Identifier: GPL-2.0 */
/* Which instructions, and which of their data, caused the traffic. Any thread may call these. */
#ifndef MODEL_BLAME_H
#define MODEL_BLAME_H

#include <stdbool.h>
#include <stdint.h>

#include "control.h"

struct blame_row {
	/* A hash of the next two, so that one write claims the row. 0 while it is free. */
	uint64_t key;
	/* The virtual addresses of the instruction and of the data's line. */
	uint64_t address, line;
	uint64_t misses, invalidations, stall_ns;
};

/* Row 0 of each table keeps address 0, and takes whatever finds no room. */
struct blame {
	struct blame_row by_instruction[EMU_BLAME_ROWS];
	/* Nearly every access needs a row here, which is slow, so it begins at the first clear. */
	bool has_data;
	struct blame_row by_data[EMU_BLAME_DATA_ROWS];
};

/* The key of @cost is ignored. */
void blame_add(struct blame *blame, const struct blame_row *cost);

/* The first of @count rows that is used, at @row or after it. @count if there is none. */
uint64_t blame_next(const struct blame_row *rows, uint64_t count, uint64_t row);

void blame_clear(struct blame *blame);

#endif
