// SPDX-License-Identifier: GPL-2.0
#include "common/alloc.h"
#include "address_table.h"

void address_table_add(struct address_table *table, struct address_range range)
{
	APPEND(table->ranges, table->count, table->capacity) = range;
}

void address_table_add_entry(struct address_table *table, Dwarf_Die *entry)
{
	struct address_range range = { .entry = *entry };
	Dwarf_Addr base;

	/* The linker puts the functions that it has discarded at 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &range.start, &range.end)) > 0;)
		if (range.start && range.start < range.end)
			address_table_add(table, range);
}

static int compare_ranges(const void *first, const void *second)
{
	const struct address_range *a = first, *b = second;

	return COMPARE(a->start, b->start) ?: COMPARE(a->priority, b->priority);
}

void address_table_sort(struct address_table *table)
{
	if (table->count)
		qsort(table->ranges, table->count, sizeof(*table->ranges), compare_ranges);
}

struct address_range *address_table_find(const struct address_table *table, Dwarf_Addr address)
{
	size_t low = 0;

	for (size_t high = table->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (table->ranges[middle].start > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low && address < table->ranges[low - 1].end ? &table->ranges[low - 1] : NULL;
}
