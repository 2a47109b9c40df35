/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses, each with a symbol's name or a DWARF entry. */
#ifndef PROFILER_ADDRESS_TABLE_H
#define PROFILER_ADDRESS_TABLE_H

#include <elfutils/libdw.h>

struct address_range {
	Dwarf_Addr start, end;
	union {
		const char *name;
		Dwarf_Die entry;
	};
	/* Of those with the same start, the highest is found. */
	int priority;
};

/* It starts as zeros. */
struct address_table {
	struct address_range *ranges;
	size_t count, capacity;
};

void address_table_add(struct address_table *table, struct address_range range);
/* Add all the ranges that a DWARF entry has. */
void address_table_add_entry(struct address_table *table, Dwarf_Die *entry);
/* Call this between adding and finding. */
void address_table_sort(struct address_table *table);
struct address_range *address_table_find(const struct address_table *table, Dwarf_Addr address);

#endif
