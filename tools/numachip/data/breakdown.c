// SPDX-License-Identifier: GPL-2.0
#include "common/alloc.h"
#include "breakdown.h"

#define MAX_WEIGHTS 500000

static int compare_owners(const struct weight *a, const struct weight *b)
{
	return COMPARE(a->chip, b->chip) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->home, b->home);
}

static int compare_weights(const void *first, const void *second)
{
	const struct weight *a = first, *b = second;

	return compare_owners(a, b) ?: COMPARE(a->start, b->start) ?: COMPARE(a->key, b->key);
}

void breakdown_compact(struct breakdown *breakdown)
{
	struct weight *last = breakdown->items;

	if (!breakdown->count)
		return;
	qsort(breakdown->items, breakdown->count, sizeof(*last), compare_weights);
	for (size_t i = 1; i < breakdown->count; i++) {
		const struct weight *each = &breakdown->items[i];

		if (compare_weights(last, each)) {
			*++last = *each;
			continue;
		}
		last->amount += each->amount;
		last->samples += each->samples;
	}
	breakdown->count = last + 1 - breakdown->items;
}

void breakdown_thin(struct breakdown *breakdown, size_t max_count)
{
	struct weight *last = breakdown->items;
	unsigned int seed = breakdown->count;
	double least = 0;

	breakdown_compact(breakdown);
	if (breakdown->count <= max_count)
		return;
	breakdown->is_thinned = true;
	for_each_weight(each, breakdown)
		least += each->amount / (double)max_count;
	for (size_t i = 1; i < breakdown->count; i++) {
		const struct weight *each = &breakdown->items[i];
		double amount = last->amount + each->amount;
		float samples = last->samples + each->samples;

		if (last->amount >= least || each->amount >= least || compare_owners(last, each)) {
			*++last = *each;
			continue;
		}
		if (rand_r(&seed) * amount < each->amount * RAND_MAX)
			*last = *each;
		last->amount = amount;
		last->samples = samples;
	}
	breakdown->count = breakdown->room = last + 1 - breakdown->items;
	breakdown->items =
		check_allocation(reallocarray(breakdown->items, breakdown->room, sizeof(*last)));
}

void breakdown_add(struct breakdown *breakdown, struct weight added)
{
	if (breakdown->count == breakdown->room) {
		size_t room;

		if (breakdown->count >= MAX_WEIGHTS / 2)
			breakdown_thin(breakdown, MAX_WEIGHTS / 2);
		room = MAX(breakdown->room, 2 * breakdown->count + 16);
		breakdown->items =
			check_allocation(reallocarray(breakdown->items, room, sizeof(added)));
		breakdown->room = room;
	}
	breakdown->items[breakdown->count++] = added;
}

struct breakdown breakdown_totals(const struct breakdown *breakdown)
{
	struct breakdown totals = { alloc_array(breakdown->count, sizeof(*totals.items)), 0,
				    breakdown->count };

	for_each_weight(each, breakdown)
		totals.items[totals.count++] = (struct weight){ .amount = each->amount,
								each->samples,
								each->chip,
								each->home,
								ANY,
								each->key };
	breakdown_compact(&totals);
	return totals;
}
