// SPDX-License-Identifier: GPL-2.0
/* Which functions and data have gained misses between two recordings, and which have lost them. */
#include <math.h>

#include "diagnosis/thresholds.h"
#include "report.h"

#define STANDARD_ERRORS 3
#define MAX_CHANGES 10

struct change {
	const char *name;
	double before, after;
};

struct changes {
	struct change *items;
	size_t count, room;
};

static double mean_of_all(const struct totals *totals)
{
	double sum = 0;

	for (size_t i = 0; i < totals->count; i++)
		sum += totals->items[i].misses / totals->runs;
	return sum;
}

static void compare_name(struct changes *changes, const char *name, const struct totals *before,
			 const struct totals *after, double least)
{
	struct total was = totals_find(before, name), is = totals_find(after, name);
	struct change change = { name, was.misses / before->runs, is.misses / after->runs };
	double error = hypot(sqrt(was.variance) / before->runs, sqrt(is.variance) / after->runs);

	if (fabs(change.after - change.before) > fmax(STANDARD_ERRORS * error, least))
		APPEND(changes->items, changes->count, changes->room) = change;
}

static int largest_first(const void *first, const void *second)
{
	const struct change *a = first, *b = second;

	return COMPARE(fabs(b->after - b->before), fabs(a->after - a->before)) ?:
		       strcmp(a->name, b->name);
}

json_t *changes_to_json(const struct totals *before, const struct totals *after)
{
	struct changes changes = { 0 };
	json_t *list;
	double least;

	if (!before->runs || !after->runs)
		return json_null();
	least = threshold(MIN_CHANGE) *
		fmax(fmax(mean_of_all(before), mean_of_all(after)), threshold(MIN_MISSES));
	for (size_t i = 0; i < before->count; i++)
		compare_name(&changes, before->items[i].name, before, after, least);
	for (size_t i = 0; i < after->count; i++)
		if (totals_find(before, after->items[i].name).samples == 0)
			compare_name(&changes, after->items[i].name, before, after, least);
	if (changes.count)
		qsort(changes.items, changes.count, sizeof(*changes.items), largest_first);
	list = json_array();
	for (size_t i = 0; i < MIN(changes.count, MAX_CHANGES); i++) {
		const struct change *change = &changes.items[i];

		json_array_append_new(
			list,
			json_pack("{so so so ss}", "name", json_text_or_null(change->name),
				  "before", json_number_or_null(round(change->before)), "after",
				  json_number_or_null(round(change->after)), "verdict",
				  change->after > change->before ? "gained" : "lost"));
	}
	free(changes.items);
	return list;
}

void print_changes(const char *title, json_t *changes)
{
	json_t *change;
	size_t i;

	json_array_foreach(changes, i, change) {
		if (!i)
			printf("\n%-6s  %14s  %14s  %s\n", "misses", "before", "after", title);
		printf("%-6s  %14s  %14s  %s\n",
		       json_string_value(json_object_get(change, "verdict")),
		       format_count(json_number_value(json_object_get(change, "before"))).text,
		       format_count(json_number_value(json_object_get(change, "after"))).text,
		       json_string_value(json_object_get(change, "name")) ?: "?");
	}
	json_decref(changes);
}
