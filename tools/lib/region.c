// SPDX-License-Identifier: GPL-2.0
/*
 * Named regions of a program. The counters see chips, so to add up threads that are inside a
 * region together would count the same traffic many times. A pass therefore lasts from the first
 * thread's begin to the last one's end.
 *
 * Each chip keeps track of that for itself, under its own lock, so that no thread waits while
 * another reads the whole machine.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/text.h"
#include "sample.h"

/* A thread that is inside a region. */
struct visitor {
	struct visitor *next;
	pthread_t thread;
	int64_t depth;
	/* It has ended the region without leaving it. */
	bool has_ended;
};

struct region {
	struct region *next;

	/* The set's lock guards these, and the total's time. */
	struct visitor *visitors;
	int64_t depth, finished_ends;
	struct {
		int64_t start_ns, ends;
		bool is_reported;
	} pass;
	/* The process that began it last. */
	pid_t process;

	/* A chip's lock guards its part of these. */
	int64_t *chip_depths;
	struct numachip_sample *pass_start;
	struct running_total total;

	char name[];
};

static void drop_visitor(struct visitor **link)
{
	struct visitor *visitor = *link;

	*link = visitor->next;
	free(visitor);
}

/* The link that points to the calling thread, or else the empty one at the end. */
static struct visitor **find_visitor(struct region *region)
{
	struct visitor **link = &region->visitors;

	while (*link && !pthread_equal((*link)->thread, pthread_self()))
		link = &(*link)->next;
	return link;
}

static void region_free(struct region *region)
{
	while (region->visitors)
		drop_visitor(&region->visitors);
	free(region->chip_depths);
	numachip_sample_free(region->pass_start);
	running_total_free(&region->total);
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

/* NULL if there is no memory. */
static struct region *find_or_create(struct numachip_set *set, const char *name)
{
	struct region **link = find(set, name), *region;
	size_t size = strlen(name) + 1;

	if (*link)
		return *link;
	region = calloc(1, sizeof(*region) + size);
	if (!region)
		return NULL;

	memcpy(region->name, name, size);
	region->chip_depths = calloc(set->capacity, sizeof(*region->chip_depths));
	if (!region->chip_depths || numachip_sample_new(set, &region->pass_start) ||
	    running_total_init(&region->total, set)) {
		region_free(region);
		return NULL;
	}
	*link = region;
	return region;
}

static int enter_chip(struct region *region, struct chip *chip)
{
	int result;

	if (region->chip_depths[chip->number]++)
		return 0;
	result = chip_update(chip);
	memcpy(sample_tally(region->pass_start, chip->number), chip->total,
	       tally_size(sample_groups(region->pass_start)));
	return result;
}

static int leave_chip(struct region *region, struct chip *chip)
{
	struct tally *pass = sample_tally(region->pass_start, chip->number);
	int result;

	if (--region->chip_depths[chip->number])
		return 0;
	result = chip_update(chip);
	tally_subtract(pass, chip->total, pass, sample_groups(region->pass_start));
	running_total_add(&region->total, chip->number, pass);
	return result;
}

/* Every chip is visited, even after an error, so that their depths stay in step. */
static int visit_chips(struct numachip_set *set, struct region *region,
		       int (*visit)(struct region *region, struct chip *chip))
{
	int first_error = 0;

	for (int i = 0; i < set->capacity; i++) {
		int result;

		if (!set->chips[i])
			continue;
		pthread_mutex_lock(&set->chips[i]->lock);
		result = visit(region, set->chips[i]);
		pthread_mutex_unlock(&set->chips[i]->lock);
		if (!first_error)
			first_error = result;
	}
	return first_error;
}

static int count_begin(struct numachip_set *set, struct region *region)
{
	struct visitor **link = find_visitor(region);

	if (!*link)
		*link = calloc(1, sizeof(**link));
	if (!*link)
		return out_of_memory();
	(*link)->thread = pthread_self();
	(*link)->depth++;

	region->process = getpid();
	if (!region->depth++) {
		set->read_ns = set_elapsed_ns(set);
		region->pass.start_ns = set->read_ns;
		region->pass.ends = 0;
		region->pass.is_reported = false;
	}
	return 0;
}

int numachip_region_begin(struct numachip_set *set, const char *name)
{
	int result = set_check_readable(set);
	struct region *region;

	if (result)
		return result;

	pthread_mutex_lock(&set->lock);
	region = find_or_create(set, name);
	pthread_mutex_unlock(&set->lock);
	if (!region)
		return out_of_memory();

	result = visit_chips(set, region, enter_chip);
	if (!result) {
		pthread_mutex_lock(&set->lock);
		result = count_begin(set, region);
		pthread_mutex_unlock(&set->lock);
	}
	if (result)
		visit_chips(set, region, leave_chip);
	return result;
}

static void count_end(struct numachip_set *set, struct region *region)
{
	struct visitor **link = find_visitor(region);

	/* One thread may end what another has begun. */
	if (!*link)
		link = &region->visitors;
	(*link)->has_ended = true;
	if (!--(*link)->depth)
		drop_visitor(link);

	region->pass.ends++;
	if (--region->depth)
		return;
	set->read_ns = set_elapsed_ns(set);
	region->finished_ends += region->pass.ends;
	region->total.sum->ns += set->read_ns - region->pass.start_ns;
}

void regions_forget_other_threads(struct numachip_set *set)
{
	for (struct region *region = set->regions; region; region = region->next) {
		struct visitor **link = &region->visitors;

		while (*link) {
			if (pthread_equal((*link)->thread, pthread_self()))
				link = &(*link)->next;
			else
				drop_visitor(link);
		}
		region->depth = region->visitors ? region->visitors->depth : 0;
		for (int i = 0; i < set->capacity; i++)
			region->chip_depths[i] = region->depth;
	}
}

int numachip_region_end(struct numachip_set *set, const char *name)
{
	struct region *region;
	bool has_begun;

	pthread_mutex_lock(&set->lock);
	region = *find(set, name);
	has_begun = region && region->depth;
	if (has_begun)
		count_end(set, region);
	pthread_mutex_unlock(&set->lock);

	if (!has_begun)
		return fail(EINVAL, "region '%s' has not begun", name);
	return visit_chips(set, region, leave_chip);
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

static int64_t fail_without_region(const char *name)
{
	return fail(ENOENT, "there is no region '%s'", name);
}

int64_t numachip_region_depth(struct numachip_set *set, const char *name)
{
	const struct region *region;
	int64_t depth;

	pthread_mutex_lock(&set->lock);
	region = *find(set, name);
	depth = region ? region->depth : fail_without_region(name);
	pthread_mutex_unlock(&set->lock);
	return depth;
}

/* A pass that a child has inherited is its parent's to end. */
static void report_if_open(struct region *region)
{
	char name[128];

	if (!region->depth || region->pass.is_reported || region->process != getpid())
		return;
	region->pass.is_reported = true;
	snprintf(name, sizeof(name), "%s", region->name);
	dprintf(STDERR_FILENO,
		"libnumachip: region '%s' was left open, so its counts lack its last %lld of %lld"
		" passes; give each begin an end\n",
		replace_controls(name, '?'), (long long)region->pass.ends + region->depth,
		(long long)region->finished_ends + region->pass.ends + region->depth);
}

void regions_report_open(struct numachip_set *set)
{
	pthread_mutex_lock(&set->lock);
	for (struct region *region = set->regions; region; region = region->next)
		report_if_open(region);
	pthread_mutex_unlock(&set->lock);
}

int64_t numachip_region_read(struct numachip_sample *sample, const char *name)
{
	struct numachip_set *set = sample->set;
	struct region *region;
	int64_t ends = 0;

	pthread_mutex_lock(&set->lock);
	region = *find(set, name);
	if (region) {
		const struct visitor *self = *find_visitor(region);

		/* It is normal to look on while other threads are inside, or from inside. */
		if (self && self->has_ended)
			report_if_open(region);
		sample->ns = region->total.sum->ns;
		ends = region->finished_ends;
	}
	pthread_mutex_unlock(&set->lock);
	if (!region)
		return fail_without_region(name);

	sample->chips = numachip_machine_chips(set->setup.machine);
	for (int i = 0; i < set->capacity; i++) {
		if (!set->chips[i])
			continue;
		pthread_mutex_lock(&set->chips[i]->lock);
		memcpy(sample_tally(sample, i), sample_tally(region->total.sum, i),
		       tally_size(sample_groups(sample)));
		pthread_mutex_unlock(&set->chips[i]->lock);
	}
	return ends;
}
