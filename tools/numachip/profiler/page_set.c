// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "page_set.h"

#define BLOCK_PAGES 512

struct block {
	uint64_t number;
	uint8_t bits[BLOCK_PAGES / NBBY];
};

struct range {
	uint64_t first, end;
};

bool page_set_add(struct page_set *set, uint64_t page)
{
	struct block *block = map_get(&set->blocks, page / BLOCK_PAGES, sizeof(*block));
	bool is_new = isclr(block->bits, page % BLOCK_PAGES);

	setbit(block->bits, page % BLOCK_PAGES);
	return is_new;
}

static bool covers(const struct range *range, const struct block *block)
{
	return range->first <= block->number * BLOCK_PAGES &&
	       range->end >= (block->number + 1) * BLOCK_PAGES;
}

static void remove_from_block(void *data, void *object)
{
	const struct range *range = data;
	struct block *block = object;
	uint64_t end = MIN(range->end, (block->number + 1) * BLOCK_PAGES);

	if (covers(range, block)) {
		memset(block->bits, 0, sizeof(block->bits));
		return;
	}
	for (uint64_t page = MAX(range->first, block->number * BLOCK_PAGES); page < end; page++)
		clrbit(block->bits, page % BLOCK_PAGES);
}

void page_set_remove(struct page_set *set, uint64_t first, uint64_t end)
{
	struct range range = { first, end };

	/* A mapping can be terabytes long, and nearly empty. */
	if ((end - first) / BLOCK_PAGES > set->blocks.count) {
		map_each(&set->blocks, remove_from_block, &range);
		return;
	}
	for (uint64_t number = first / BLOCK_PAGES; number * BLOCK_PAGES < end; number++) {
		struct block *block = map_find(&set->blocks, number);

		if (block && covers(&range, block)) {
			map_remove(&set->blocks, number);
			free(block);
		} else if (block) {
			remove_from_block(&range, block);
		}
	}
}

void page_set_clear(struct page_set *set)
{
	map_clear(&set->blocks, free);
}
