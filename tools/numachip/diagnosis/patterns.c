// SPDX-License-Identifier: GPL-2.0
/* How a program uses each of its data, and so what its accesses waited for and what would help. */
#include <math.h>

#include "causes.h"
#include "thresholds.h"

#define MAX_FUNCTIONS 8
/* Smaller blocks lie in pages that were placed long before. */
#define MIN_TEMPORARY_BYTES 16384
/* Blocks from this first part of the time when data is fetched may be those of a set-up. */
#define SETUP_SHARE 0.25

typedef bool access_filter(const struct access *access, const void *data);

static bool is_trip(const struct access *access)
{
	return access->trips > 0 && access->cause == NO_CAUSE;
}

static bool is_in_user_space(const struct access *access)
{
	return !(access->flags & ACCESS_IN_KERNEL) && access->cause == NO_CAUSE;
}

static bool is_store(const struct access *access)
{
	return access->flags & ACCESS_STORE;
}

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

static bool is_concurrent(const struct access *access, const void *unused)
{
	return access->is_concurrent;
}

/*
 * Whether the chips' accesses lie all through each other. If each chip has a part to itself, only
 * a few neighbours in the order of addresses are of different chips.
 */
static bool is_mixed(const struct data_use *use, int chips, access_filter *counts, const void *data)
{
	double *by_chip = alloc_array(chips, sizeof(*by_chip)), all = 0, changes = 0, alike = 0;
	const struct access *before = NULL;
	int users = 0;

	for_each_access(access, &use->accesses) {
		if (!counts(access, data))
			continue;
		changes += before && before->block == access->block &&
			   before->chip != access->chip && before->thread != access->thread;
		users += by_chip[access->chip]++ == 0;
		before = access;
		all++;
	}
	for (int chip = 0; all > 0 && chip < chips; chip++)
		alike += by_chip[chip] * by_chip[chip] / all;
	free(by_chip);
	return changes >= users && users > 1 && changes >= threshold(MIN_MIXING) * (all - alike);
}

/* Threads that spin on a line load it far more often than they store, so hits of loads do not
 * count. */
static bool is_written(const struct data_use *use)
{
	double stores = 0, all = 0;

	for_each_access(access, &use->accesses) {
		if (!access->is_concurrent || !(access->flags & ACCESS_MISSED || is_store(access)))
			continue;
		all += access->samples;
		stores += is_store(access) ? access->samples : 0;
	}
	return stores > threshold(MAX_STRAY_WRITES) * all;
}

/* The chips' caches would keep a line that nobody else wanted. */
static bool misses_the_same_lines(const struct data_use *use)
{
	const struct access *before = NULL;
	double lines = 0;

	for_each_access(access, &use->accesses) {
		if (!is_trip(access))
			continue;
		lines += !before || before->block != access->block ||
			 before->offset / LINE_BYTES != access->offset / LINE_BYTES;
		before = access;
	}
	return use->samples >= 2 * lines;
}

static bool is_temporary(const struct data_use *use)
{
	double since = use->start + SETUP_SHARE * (use->end - use->start), trips = 0;
	const struct access *other = NULL;
	int blocks = 0;

	for_each_access(access, &use->accesses) {
		if (!is_trip(access) || access->born <= since || access->size < MIN_TEMPORARY_BYTES)
			continue;
		trips += access->trips;
		blocks += !other || other->block != access->block;
		other = access;
	}
	return blocks > 1 && trips > (1 - SETUP_SHARE) * use->trips / 2;
}

/* The counters have to agree, but they cannot say which data lost its lines. */
static bool is_shared(const struct data_use *use, int chips)
{
	double taken = use->taken / use->trips;

	if (taken < threshold(MIN_TAKEN_IF_SEEN) || is_temporary(use))
		return false;
	if (use->contended_trips > use->trips / 2)
		return true;
	return taken >= threshold(MIN_TAKEN) &&
	       (misses_the_same_lines(use) ||
		(is_written(use) && is_mixed(use, chips, is_concurrent, NULL)));
}

static enum sharing sharing_of(const struct overlap *overlap)
{
	if (overlap->found >= 2 && overlap->found >= threshold(TRUE_OVERLAP) * overlap->expected)
		return SHARING_TRUE;
	if (overlap->found <= threshold(FALSE_OVERLAP) * overlap->expected &&
	    overlap->surprise >= -log(threshold(MAX_CHANCE_OF_NONE)))
		return SHARING_FALSE;
	return SHARING_UNKNOWN;
}

struct thread_role {
	uint64_t thread;
	double loads, stores;
};

static void add_if_both(void *samples, void *object)
{
	const struct thread_role *role = object;

	*(double *)samples += fmin(role->loads, role->stores);
}

/* Whether each thread only writes it, or only reads it. */
static bool has_producers(const struct data_use *use)
{
	double all = 0, both = 0, stores = 0;
	struct map roles = { 0 };

	for_each_access(access, &use->accesses) {
		struct thread_role *role;

		if (!access->is_concurrent)
			continue;
		role = map_get(&roles, access->thread, sizeof(*role));
		role->loads += access->flags & ACCESS_LOAD ? access->samples : 0;
		role->stores += is_store(access) ? access->samples : 0;
		stores += is_store(access) ? access->samples : 0;
		all += access->samples;
	}
	map_each(&roles, add_if_both, &both);
	map_clear(&roles, free);
	return stores > 0 && stores < all && both <= threshold(MAX_STRAY_WRITES) * all;
}

/* A word that is locked to take it, and then freed by a plain store, is a spin lock. */
static enum fix fix_of_instructions(const struct data_use *use, const struct run *run)
{
	double of_locks = 0, locked = 0, plain_stores = 0, all = 0;
	uint64_t locked_offset = UINT64_MAX;

	for_each_access(access, &use->accesses)
		if (access->is_concurrent && access->flags & ACCESS_LOCKED)
			locked_offset = access->offset;
	for_each_access(access, &use->accesses) {
		bool is_locked = access->flags & ACCESS_LOCKED;

		if (!(access->flags & ACCESS_MISSED) ||
		    (!access->is_concurrent && !is_trip(access)))
			continue;
		all += access->samples;
		if (is_lock_code(run, access->site) || access->flags & ACCESS_EXCHANGE)
			of_locks += access->samples;
		else if (is_locked)
			locked += access->samples;
		else if (is_store(access) && access->offset == locked_offset)
			plain_stores += access->samples;
	}
	if (plain_stores > threshold(MIN_LOCKED) * locked)
		of_locks += locked + plain_stores;
	return of_locks > threshold(MIN_LOCKED) * all ? FIX_LOCK :
	       locked > threshold(MIN_LOCKED) * all   ? FIX_ATOMIC :
							NO_FIX;
}

/*
 * Different lines of an array can have the same offsets in common without any byte being shared.
 * So an overlap of the folded lines is believed only if the way of use fits it too.
 */
static void judge_sharing(struct data_use *use, const struct run *run)
{
	enum fix fix = fix_of_instructions(use, run);
	bool is_handed_over = has_producers(use);

	use->sharing = sharing_of(&use->overlap);
	if (use->sharing == SHARING_TRUE)
		is_handed_over |=
			use->overlap.written_twice < threshold(FALSE_OVERLAP) * use->overlap.found;
	if (use->sharing == SHARING_UNKNOWN) {
		struct overlap folded = compare_folded(use);

		use->sharing = sharing_of(&folded);
		if (use->sharing == SHARING_TRUE && !fix && !is_handed_over)
			use->sharing = SHARING_UNKNOWN;
	}
	if (use->sharing == SHARING_FALSE)
		use->fix = FIX_PAD;
	else if (use->sharing == SHARING_TRUE)
		use->fix = fix ?: is_handed_over ? FIX_HANDOVER : FIX_PRIVATISE;
	else
		use->fix = fix;
}

/* Sums over the blocks' parts that were fetched. */
struct fetched_parts {
	double bytes, remote_ops, local_loads, local_misses;
};

static void add_fetched_part(struct fetched_parts *parts, const struct access_list *block)
{
	double low = INFINITY, high = 0, samples = 0;

	for_each_access(access, block) {
		if (!is_trip(access))
			continue;
		low = fmin(low, (double)access->offset);
		high = fmax(high, (double)access->offset);
		samples++;
	}
	/* The samples reach neither end. */
	parts->bytes += samples > 1 ? (high - low) * (samples + 1) / (samples - 1) :
				      samples * (double)block->items->size;
	for_each_access(access, block) {
		if (!is_in_user_space(access) || (double)access->offset < low ||
		    (double)access->offset > high)
			continue;
		if (access->home != access->chip) {
			parts->remote_ops += access->ops;
			continue;
		}
		parts->local_loads += access->flags & ACCESS_LOAD ? access->ops : 0;
		parts->local_misses += access->flags & ACCESS_MISSED ? access->ops : 0;
	}
}

/* One chip goes through all of it, after it has worked on a part that lies with itself. */
static bool is_gathered(const struct data_use *use)
{
	double own_samples = 0;
	int reader = -1;

	for_each_access(access, &use->accesses) {
		if (is_trip(access) && reader >= 0 && access->chip != reader)
			return false;
		reader = is_trip(access) ? access->chip : reader;
	}
	for_each_access(access, &use->accesses)
		if (is_in_user_space(access) && access->chip == reader && access->home == reader &&
		    access->time <= use->start)
			own_samples += access->samples;
	return own_samples >= 2;
}

/* Moving such data to its one reader would cost its other users more. */
static bool is_read_once(const struct data_use *use)
{
	const struct access *end = use->accesses.items + use->accesses.count;
	struct fetched_parts parts = { 0 };
	double stores = 0;

	for (struct access_list block = { use->accesses.items }; block.items < end;
	     block.items += block.count) {
		for (block.count = 1; block.items + block.count < end &&
				      block.items[block.count].block == block.items->block;)
			block.count++;
		add_fetched_part(&parts, &block);
	}
	for_each_access(access, &use->accesses)
		stores += is_store(access) ? access->trips : 0;
	if (use->trips * LINE_BYTES > threshold(ONE_PASS) * parts.bytes ||
	    stores > threshold(MAX_STRAY_WRITES) * use->trips)
		return false;
	return parts.local_loads >= threshold(LOCAL_PASSES) * parts.remote_ops ||
	       parts.local_misses >= (threshold(LOCAL_PASSES) + 1) * use->trips || is_gathered(use);
}

struct fetchers {
	const struct run *run;
	const char *functions[MAX_FUNCTIONS];
	int count;
};

static bool has_function(const struct fetchers *fetchers, const struct access *access)
{
	for (int i = 0; i < fetchers->count; i++)
		if (fetchers->functions[i] == fetchers->run->sites[access->site].function)
			return true;
	return false;
}

/* The home's threads do not stall, so they may have done the same work long before the others. */
static bool is_same_work(const struct access *access, const void *fetchers)
{
	return is_in_user_space(access) && (access->is_concurrent || !is_store(access)) &&
	       (access->home != access->chip || has_function(fetchers, access));
}

static bool has_one_home(const struct data_use *use, int chips)
{
	double *by_home = alloc_array(chips, sizeof(*by_home)), all = 0, most = 0;

	for_each_access(access, &use->accesses) {
		if (!access->is_concurrent)
			continue;
		most = fmax(most, by_home[access->home] += access->ops);
		all += access->ops;
	}
	free(by_home);
	return most >= threshold(OVERLOADED_HOME) * all;
}

static enum fix fix_of_placement(const struct data_use *use, const struct traffic *traffic)
{
	struct fetchers fetchers = { traffic->run };

	if (is_temporary(use))
		return FIX_REUSE;
	for_each_access(access, &use->accesses)
		if (is_trip(access) && fetchers.count < MAX_FUNCTIONS &&
		    !has_function(&fetchers, access))
			fetchers.functions[fetchers.count++] =
				traffic->run->sites[access->site].function;
	if (!is_mixed(use, traffic->chips, is_same_work, &fetchers))
		return FIX_FIRST_TOUCH;
	if (!is_written(use))
		return FIX_REPLICATE;
	return has_one_home(use, traffic->chips) ? FIX_INTERLEAVE : NO_FIX;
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
		judge_sharing(use, traffic->run);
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
		if (access->flags & ACCESS_MISSED)
			access->cause = is_message_buffer(data) ? COMMUNICATION :
								  cause_of_code(run, access->site);
		if (!uses.items || uses.items[uses.count - 1].data != data)
			APPEND(uses.items, uses.count, uses.room) =
				(struct data_use){ { access }, data };
		uses.items[uses.count - 1].accesses.count++;
	}
	for_each_use(use, &uses)
		add_up(use);
	compare_lines(&uses);
	for_each_use(use, &uses)
		judge(use, traffic);
	add_uncounted_trips(&uses, traffic);
	return uses;
}
