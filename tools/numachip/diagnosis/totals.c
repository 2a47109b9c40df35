// SPDX-License-Identifier: GPL-2.0
#include "totals.h"

/* Only the largest are kept, so that a file of many runs takes no more room than one. */
#define MAX_TOTALS 1000

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct total *)a)->name, ((const struct total *)b)->name);
}

static int largest_first(const void *a, const void *b)
{
	return COMPARE(((const struct total *)b)->misses, ((const struct total *)a)->misses);
}

static void add_to(struct total *sum, const struct total *added)
{
	sum->misses += added->misses;
	sum->samples += added->samples;
	sum->variance += added->variance;
}

static void compact(struct totals *totals)
{
	struct total *last = totals->items;

	if (!totals->count)
		return;
	qsort(totals->items, totals->count, sizeof(*last), by_name);
	for (size_t i = 1; i < totals->count; i++) {
		if (by_name(last, &totals->items[i])) {
			*++last = totals->items[i];
			continue;
		}
		add_to(last, &totals->items[i]);
		free(totals->items[i].name);
	}
	totals->count = last + 1 - totals->items;
	qsort(totals->items, totals->count, sizeof(*last), largest_first);
	while (totals->count > MAX_TOTALS)
		free(totals->items[--totals->count].name);
	qsort(totals->items, totals->count, sizeof(*last), by_name);
}

static char *name_function(const struct run *run, int site)
{
	return xstrdup(own_site_of(run, site)->function ?: "[unknown]");
}

/* A line's number and a thread's id would differ in the next recording. */
static char *name_data(const struct run *run, int number)
{
	const struct run_data *data = &run->data[number];
	const char *origin = data->site > 0 ? run->sites[data->site].function : NULL;

	if (data->name && data->type != DATA_STACK && data->type != DATA_ANONYMOUS)
		return xstrdup(data->name);
	if (!origin || run->sites[data->site].mapping)
		return xasprintf("[%s]", data_type_names[data->type]);
	return xasprintf("[%s] from %s", data_type_names[data->type], origin);
}

/* Frees @sums. */
static void add_sums(struct totals *totals, struct total *sums, int count, const struct run *run,
		     char *(*name)(const struct run *run, int number))
{
	for (int i = 0; i < count; i++) {
		if (sums[i].misses == 0)
			continue;
		sums[i].name = name(run, i);
		APPEND(totals->items, totals->count, totals->room) = sums[i];
	}
	compact(totals);
	totals->runs++;
	free(sums);
}

void totals_add_run(struct totals *functions, struct totals *data, const struct traffic *traffic)
{
	const struct run *run = traffic->run;
	struct total *by_site, *by_data;

	if (!traffic->has_op_samples)
		return;
	by_site = alloc_array(run->site_count, sizeof(*by_site));
	by_data = alloc_array(run->data_count, sizeof(*by_data));
	for_each_access(access, &run->accesses) {
		struct total added = { NULL, access->misses, access->samples,
				       (double)access->misses * access->misses / access->samples };

		if (access->misses == 0 || !is_shown(traffic, access->chip, access->process))
			continue;
		add_to(&by_site[access->site], &added);
		add_to(&by_data[access->data], &added);
	}
	add_sums(functions, by_site, run->site_count, run, name_function);
	add_sums(data, by_data, run->data_count, run, name_data);
}

struct total totals_find(const struct totals *totals, const char *name)
{
	struct total key = { (char *)name };
	const struct total *found =
		totals->count ? bsearch(&key, totals->items, totals->count, sizeof(key), by_name) :
				NULL;

	return found ? *found : key;
}

void totals_free(struct totals *totals)
{
	for (size_t i = 0; i < totals->count; i++)
		free(totals->items[i].name);
	free(totals->items);
}
