// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "common/alloc.h"
#include "histogram.h"

static int compare_counts(const void *first, const void *second)
{
	const struct sample_count *a = first, *b = second;

	if (a->chip != b->chip)
		return a->chip < b->chip ? -1 : 1;
	if (a->process != b->process)
		return a->process < b->process ? -1 : 1;
	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	return (a->site > b->site) - (a->site < b->site);
}

static void add_up(struct sample_count *sum, const struct sample_count *same)
{
	sum->migrations += same->migrations;
	sum->amount += same->amount;
}

void histogram_compact(struct histogram *histogram)
{
	size_t sorted = 1, kept = 1;

	while (sorted < histogram->count &&
	       compare_counts(&histogram->items[sorted - 1], &histogram->items[sorted]) < 0)
		sorted++;
	if (sorted >= histogram->count)
		return;

	qsort(histogram->items, histogram->count, sizeof(*histogram->items), compare_counts);
	for (size_t i = 1; i < histogram->count; i++) {
		if (compare_counts(&histogram->items[kept - 1], &histogram->items[i]))
			histogram->items[kept++] = histogram->items[i];
		else
			add_up(&histogram->items[kept - 1], &histogram->items[i]);
	}
	histogram->count = kept;
}

void histogram_add(struct histogram *histogram, struct sample_count added)
{
	if (histogram->count && !compare_counts(&histogram->items[histogram->count - 1], &added)) {
		add_up(&histogram->items[histogram->count - 1], &added);
		return;
	}
	if (histogram->count == histogram->capacity) {
		size_t capacity;

		histogram_compact(histogram);
		capacity = MAX(histogram->capacity, histogram->count + histogram->count / 2 + 4);
		histogram->items =
			grow_array(histogram->items, histogram->capacity, capacity, sizeof(added));
		histogram->capacity = capacity;
	}
	histogram->items[histogram->count++] = added;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	size_t at = 0;

	/* Neighbouring intervals mostly have the same sites in the same order, so this rarely
	 * sorts. */
	for_each_count(count, from) {
		while (at < into->count && compare_counts(&into->items[at], count) < 0)
			at++;
		if (at < into->count && !compare_counts(&into->items[at], count))
			add_up(&into->items[at], count);
		else
			histogram_add(into, *count);
	}
}
