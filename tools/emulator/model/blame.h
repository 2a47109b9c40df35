/* SPDX-License-Identifier: GPL-2.0 */
/* Which instructions caused the misses and invalidations. Any thread may call these. */
#ifndef MODEL_BLAME_H
#define MODEL_BLAME_H

#include <stdint.h>

#include "control.h"

struct blame_row {
	uint64_t address, misses, invalidations;
};

/* Row 0 keeps address 0, and takes whatever finds no room. */
struct blame {
	struct blame_row rows[EMU_BLAME_ROWS];
};

void blame_add(struct blame *blame, uint64_t address, unsigned int misses,
	       unsigned int invalidations);

/* The first row with a count, at @row or after it. EMU_BLAME_ROWS if there is none. */
uint64_t blame_next(const struct blame *blame, uint64_t row);

void blame_clear(struct blame *blame);

#endif
