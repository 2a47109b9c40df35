// SPDX-License-Identifier: GPL-2.0
#include "common/alloc.h"
#include "access.h"

/* Of hits, and as many of misses, which the hits so cannot crowd out. Both take 56 MB. */
#define MAX_ACCESSES 250000

const char *const data_type_names[DATA_TYPES] = { "unknown",   "static", "heap",   "stack",
						  "anonymous", "file",	 "kernel", "recorder" };

static bool survives(struct access_list *list, struct access *access, int halvings)
{
	for (int i = 0; i < halvings; i++) {
		if (rand_r(&list->seed) > RAND_MAX / 2)
			return false;
		access->ops *= 2;
	}
	return true;
}

static void halve(struct access_list *list, bool misses)
{
	size_t kept = 0;

	list->halvings[misses]++;
	for_each_access(each, list) {
		if (!!(each->flags & ACCESS_MISSED) != misses || survives(list, each, 1))
			list->items[kept++] = *each;
		else
			list->counts[misses]--;
	}
	list->count = kept;
}

void access_list_add(struct access_list *list, struct access added)
{
	bool is_miss = added.flags & ACCESS_MISSED;

	if (list->counts[is_miss] == MAX_ACCESSES)
		halve(list, is_miss);
	if (!survives(list, &added, list->halvings[is_miss]))
		return;
	APPEND(list->items, list->count, list->room) = added;
	list->counts[is_miss]++;
}
