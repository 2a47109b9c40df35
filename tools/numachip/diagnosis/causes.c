// SPDX-License-Identifier: GPL-2.0
/* A cause for each of a program's accesses, by how it uses their data. */
#include <math.h>

#include "usage.h"
#include "thresholds.h"

/* In the first and the last interval, the home's accesses may be a set-up or a final check. */
static void add_up(struct data_use *use)
{
	uint32_t first = UINT32_MAX, last = 0;

	use->start = INFINITY;
	for_each_access(access, &use->accesses) {
		if (!is_trip(access))
			continue;
		use->trips += access->trips;
		use->taken += access->taken;
		use->samples += access->samples;
		use->start = fmin(use->start, access->time);
		use->end = fmax(use->end, access->time);
		first = MIN(first, access->interval);
		last = MAX(last, access->interval);
	}
	for_each_access(access, &use->accesses) {
		bool is_edge =
			access->interval == (is_store(access) ? first : last) && last > first + 1;

		access->is_concurrent = is_in_user_space(access) && access->interval >= first &&
					access->interval <= last &&
					(access->home != access->chip || !is_edge);
	}
}

struct thread_chip {
	uint64_t thread;
	int chip_plus_one;
};

/* Whether a thread uses it from one chip and then from another, while it is being fetched. */
static bool is_carried(const struct data_use *use)
{
	struct map chips = { 0 };
	bool has_moved = false;

	for_each_access(access, &use->accesses) {
		struct thread_chip *seen;

		if (!access->is_concurrent)
			continue;
		seen = map_get(&chips, access->thread, sizeof(*seen));
		has_moved |= seen->chip_plus_one && seen->chip_plus_one != access->chip + 1;
		seen->chip_plus_one = access->chip + 1;
	}
	map_clear(&chips, free);
	return has_moved;
}

/* The kernel's memory is many things, so there each sample goes by the counts of its own time. */
static enum cause cause_in_kernel(const struct access *access)
{
	if (access->home == access->chip)
		return NO_CAUSE;
	return access->taken >= access->trips / 2 ? SHARED : MISPLACED;
}

static void judge(struct data_use *use, const struct traffic *traffic)
{
	enum cause cause = NO_CAUSE;
	bool may_migrate = false;

	if (use->trips == 0 || use->data->type == DATA_RECORDER)
		return;
	if (use->data->type != DATA_KERNEL && is_shared(use, traffic->chips)) {
		judge_sharing(use, traffic);
		cause = use->sharing == SHARING_FALSE ? FALSELY_SHARED : SHARED;
		may_migrate = use->contended_trips == 0 && is_carried(use);
	} else if (use->data->type != DATA_KERNEL) {
		cause = is_read_once(use) ? READ_ONCE : MISPLACED;
		use->fix = fix_of_placement(use, traffic);
		may_migrate = is_carried(use);
	}
	for_each_access(access, &use->accesses) {
		if (access->cause ||
		    (access->trips == 0 && (access->time < use->start || access->time > use->end)))
			continue;
		access->cause = cause ?: cause_in_kernel(access);
		if (access->cause && may_migrate &&
		    is_migrating(traffic, access->thread, &traffic->intervals[access->interval]))
			access->cause = MIGRATED;
	}
}

static int by_data(const void *first, const void *second, void *run)
{
	const struct access *a = first, *b = second;

	return COMPARE(program_of(run, a), program_of(run, b)) ?:
		       COMPARE(a->data, b->data)	       ?:
		       COMPARE(a->block, b->block)	       ?:
		       COMPARE(a->offset, b->offset)	       ?:
								 COMPARE(a->time, b->time);
}

struct data_uses find_causes(const struct traffic *traffic)
{
	const struct run *run = traffic->run;
	struct data_uses uses = { 0 };

	if (run->accesses.count)
		qsort_r(run->accesses.items, run->accesses.count, sizeof(struct access), by_data,
			(void *)run);
	for_each_access(access, &run->accesses) {
		const struct run_data *data = &run->data[access->data];

		access->cause = program_of(run, access) == OUTSIDE ? OUTSIDER : NO_CAUSE;
		if (program_of(run, access) != traffic->program || !access->process)
			continue;
		if (!uses.items || uses.items[uses.count - 1].data != data)
			APPEND(uses.items, uses.count, uses.room) =
				(struct data_use){ { access }, data };
		uses.items[uses.count - 1].accesses.count++;
		if (access->flags & ACCESS_MISSED)
			access->cause = passes_message(data, &run->sites[access->site]) ?
						COMMUNICATION :
						traffic->code[access->site].cause;
	}
	for_each_use(use, &uses)
		add_up(use);
	compare_lines(&uses);
	for_each_use(use, &uses)
		judge(use, traffic);
	add_uncounted_trips(&uses, traffic);
	return uses;
}
