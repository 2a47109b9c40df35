// SPDX-License-Identifier: GPL-2.0
#include "blame.h"
#include "random.h"
#include "relaxed.h"

#define MAX_PROBES 32

static uint64_t key_of(uint64_t address, uint64_t line)
{
	uint64_t seed = random_next(&address) ^ line;

	return random_next(&seed) | 1;
}

static bool claim(struct blame_row *row, uint64_t key, uint64_t address, uint64_t line)
{
	uint64_t found = relaxed_read(&row->key);

	if (found || !__atomic_compare_exchange_n(&row->key, &found, key, false, __ATOMIC_RELAXED,
						  __ATOMIC_RELAXED))
		return found == key;
	relaxed_write(&row->address, address);
	relaxed_write(&row->line, line);
	return true;
}

static inline struct blame_row *find_row(struct blame_row *rows, uint64_t count, uint64_t address,
					 uint64_t line)
{
	uint64_t key = key_of(address, line), seed = key;

	for (int probe = 0; address && probe < MAX_PROBES; probe++) {
		uint64_t row = random_next(&seed) % count;

		if (row && claim(&rows[row], key, address, line))
			return &rows[row];
	}
	return &rows[0];
}

static void add_counts(struct blame_row *row, const struct blame_row *cost)
{
	if (cost->misses)
		relaxed_add(&row->misses, cost->misses);
	if (cost->invalidations)
		relaxed_add(&row->invalidations, cost->invalidations);
}

void blame_add(struct blame *blame, const struct blame_row *cost)
{
	struct blame_row *row;

	if (cost->misses || cost->invalidations)
		add_counts(find_row(blame->by_instruction, EMU_BLAME_ROWS, cost->address, 0), cost);
	if (!relaxed_read(&blame->has_data))
		return;

	row = find_row(blame->by_data, EMU_BLAME_DATA_ROWS, cost->address, cost->line);
	add_counts(row, cost);
	relaxed_add(&row->stall_ns, cost->stall_ns);
}

static bool is_used(const struct blame_row *row)
{
	return relaxed_read(&row->misses) || relaxed_read(&row->invalidations) ||
	       relaxed_read(&row->stall_ns);
}

uint64_t blame_next(const struct blame_row *rows, uint64_t count, uint64_t row)
{
	for (; row < count; row++)
		if (is_used(&rows[row]))
			return row;
	return count;
}

/* Rows that were never written take none of the host's memory, so they are left alone. */
static void clear_rows(struct blame_row *rows, uint64_t count)
{
	for (struct blame_row *row = rows; row < rows + count; row++) {
		if (!is_used(row))
			continue;
		relaxed_write(&row->misses, 0);
		relaxed_write(&row->invalidations, 0);
		relaxed_write(&row->stall_ns, 0);
		relaxed_write(&row->key, 0);
	}
}

void blame_clear(struct blame *blame)
{
	clear_rows(blame->by_instruction, EMU_BLAME_ROWS);
	clear_rows(blame->by_data, EMU_BLAME_DATA_ROWS);
	relaxed_write(&blame->has_data, true);
}
