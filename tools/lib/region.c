// SPDX-License-Identifier: GPL-2.0
/*
 * Named regions of a program. The counters see chips, so to add up threads that
 * are inside a region together would count the same traffic many times.
 */
#include <stdlib.h>
#include <string.h>

#include "set.h"

struct region {
	struct region *next;
	/* Begins that have not been ended, and ends so far. */
	int64_t inside, ends;
	struct numachip_sample *at_entry, *at_exit, *total;
	char name[];
};

static void region_free(struct region *region)
{
	numachip_sample_free(region->at_entry);
	numachip_sample_free(region->at_exit);
	numachip_sample_free(region->total);
	free(region);
}

void regions_free(struct numachip_set *set)
{
	while (set->regions) {
		struct region *region = set->regions;

		set->regions = region->next;
		region_free(region);
	}
}

/* The link that points to the region, or else the empty one at the end. */
static struct region **find(struct numachip_set *set, const char *name)
{
	struct region **link = &set->regions;

	while (*link && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

static int create(struct numachip_set *set, const char *name, struct region **link)
{
	size_t size = strlen(name) + 1;
	struct region *region = calloc(1, sizeof(*region) + size);
	int result;

	if (!region)
		return out_of_memory();
	memcpy(region->name, name, size);
	result = numachip_sample_new(set, &region->at_entry);
	result = result ?: numachip_sample_new(set, &region->at_exit);
	result = result ?: numachip_sample_new(set, &region->total);
	if (result)
		region_free(region);
	else
		*link = region;
	return result;
}

int numachip_region_begin(struct numachip_set *set, const char *name)
{
	struct region **link;
	int result;

	pthread_mutex_lock(&set->lock);
	link = find(set, name);
	result = *link ? 0 : create(set, name, link);
	if (!result && !(*link)->inside)
		result = numachip_sample_read((*link)->at_entry);
	if (!result)
		(*link)->inside++;
	pthread_mutex_unlock(&set->lock);
	return result;
}

static int leave(struct region *region)
{
	int result;

	region->ends++;
	if (--region->inside)
		return 0;

	result = numachip_sample_read(region->at_exit);
	if (!result) {
		sample_combine(region->total, region->total, +1, region->at_exit);
		sample_combine(region->total, region->total, -1, region->at_entry);
	}
	return result;
}

int numachip_region_end(struct numachip_set *set, const char *name)
{
	struct region *region;
	int result;

	pthread_mutex_lock(&set->lock);
	region = *find(set, name);
	if (region && region->inside)
		result = leave(region);
	else
		result = fail(EINVAL, "region '%s' has not begun", name);
	pthread_mutex_unlock(&set->lock);
	return result;
}

const char *numachip_region_name(struct numachip_set *set, int index)
{
	struct region *region;

	pthread_mutex_lock(&set->lock);
	for (region = set->regions; region && index; index--)
		region = region->next;
	pthread_mutex_unlock(&set->lock);
	return region ? region->name : NULL;
}

int64_t numachip_region_read(struct numachip_sample *sample, const char *name)
{
	struct numachip_set *set = sample->set;
	struct region *region;
	int64_t result;

	pthread_mutex_lock(&set->lock);
	region = *find(set, name);
	if (region)
		sample_combine(sample, region->total, 0, region->total);
	result = region ? region->ends : fail(ENOENT, "there is no region '%s'", name);
	pthread_mutex_unlock(&set->lock);
	return result;
}
