// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "common/alloc.h"
#include "histogram.h"

static int compare_stays(const void *first, const void *second)
{
	const struct sample_count *a = first, *b = second;

	if (a->chip != b->chip)
		return a->chip < b->chip ? -1 : 1;
	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	return (a->site > b->site) - (a->site < b->site);
}

static void join(struct sample_count *stay, const struct sample_count *same)
{
	stay->migrations += same->migrations;
	stay->amount += same->amount;
}

void histogram_compact(struct histogram *stays)
{
	size_t sorted = 1, kept = 1;

	while (sorted < stays->count &&
	       compare_stays(&stays->items[sorted - 1], &stays->items[sorted]) < 0)
		sorted++;
	if (sorted >= stays->count)
		return;

	qsort(stays->items, stays->count, sizeof(*stays->items), compare_stays);
	for (size_t i = 1; i < stays->count; i++) {
		if (compare_stays(&stays->items[kept - 1], &stays->items[i]))
			stays->items[kept++] = stays->items[i];
		else
			join(&stays->items[kept - 1], &stays->items[i]);
	}
	stays->count = kept;
}

void histogram_add(struct histogram *stays, struct sample_count stay)
{
	if (stays->count && !compare_stays(&stays->items[stays->count - 1], &stay)) {
		join(&stays->items[stays->count - 1], &stay);
		return;
	}
	if (stays->count == stays->capacity) {
		size_t capacity;

		histogram_compact(stays);
		capacity = MAX(stays->capacity, stays->count + stays->count / 2 + 4);
		stays->items = grow_array(stays->items, stays->capacity, capacity, sizeof(stay));
		stays->capacity = capacity;
	}
	stays->items[stays->count++] = stay;
}
