/* SPDX-License-Identifier: GPL-2.0 */
/* A set of page numbers, which takes a bit for each where they lie together. */
#ifndef PROFILER_PAGE_SET_H
#define PROFILER_PAGE_SET_H

#include <stdbool.h>

#include "common/map.h"

struct page_set {
	struct map blocks;
};

/* Returns false if the set had it already. */
bool page_set_add(struct page_set *set, uint64_t page);
/* Remove those from @first to before @end. */
void page_set_remove(struct page_set *set, uint64_t first, uint64_t end);
void page_set_clear(struct page_set *set);

#endif
