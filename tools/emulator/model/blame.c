// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>

#include "blame.h"
#include "random.h"
#include "relaxed.h"

#define MAX_PROBES 32

static bool claim(struct blame_row *row, uint64_t address)
{
	uint64_t found = relaxed_read(&row->address);

	if (!found && __atomic_compare_exchange_n(&row->address, &found, address, false,
						  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return true;
	return found == address;
}

static struct blame_row *find_row(struct blame *blame, uint64_t address)
{
	uint64_t seed = address;

	for (int probe = 0; address && probe < MAX_PROBES; probe++) {
		uint64_t row = random_next(&seed) % EMU_BLAME_ROWS;

		if (row && claim(&blame->rows[row], address))
			return &blame->rows[row];
	}
	return &blame->rows[0];
}

void blame_add(struct blame *blame, uint64_t address, unsigned int misses,
	       unsigned int invalidations)
{
	struct blame_row *row = find_row(blame, address);

	if (misses)
		relaxed_add(&row->misses, misses);
	if (invalidations)
		relaxed_add(&row->invalidations, invalidations);
}

uint64_t blame_next(const struct blame *blame, uint64_t row)
{
	for (; row < EMU_BLAME_ROWS; row++)
		if (relaxed_read(&blame->rows[row].misses) ||
		    relaxed_read(&blame->rows[row].invalidations))
			return row;
	return EMU_BLAME_ROWS;
}

void blame_clear(struct blame *blame)
{
	for (struct blame_row *row = blame->rows; row < blame->rows + EMU_BLAME_ROWS; row++) {
		relaxed_write(&row->address, 0);
		relaxed_write(&row->misses, 0);
		relaxed_write(&row->invalidations, 0);
	}
}
