// SPDX-License-Identifier: GPL-2.0
/* Whether the chips share some data's lines, and in which way. */
#include <math.h>

#include "thresholds.h"
#include "usage.h"

static bool is_concurrent(const struct access *access, const void *unused)
{
	return access->is_concurrent;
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

/*
 * The counters have to agree, but they cannot say which data lost its lines. A chip that only
 * reads, and keeps losing its lines, reads what another keeps writing: a stencil's halo, say.
 */
bool is_shared(const struct data_use *use, int chips)
{
	double taken = use->taken / use->trips;

	if (taken < threshold(MIN_TAKEN_IF_SEEN) ||
	    (is_temporary(use) && share_of_trips(use, ACCESS_LOCKED) < threshold(MIN_LOCKED)))
		return false;
	if (use->contended_trips > use->trips / 2)
		return true;
	if (taken < threshold(MIN_TAKEN))
		return false;
	if (misses_the_same_lines(use))
		return true;
	return is_written(use) && (measure_mixing(use, chips, is_concurrent, NULL).is_mixed ||
				   (taken >= 2 * threshold(MIN_TAKEN) &&
				    share_of_trips(use, ACCESS_STORE) < threshold(MIN_TAKEN)));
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
static enum fix fix_of_instructions(const struct data_use *use, const struct traffic *traffic)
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
		if (traffic->code[access->site].is_lock || access->flags & ACCESS_EXCHANGE)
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
void judge_sharing(struct data_use *use, const struct traffic *traffic)
{
	enum fix fix = fix_of_instructions(use, traffic);
	bool is_handed_over =
		has_producers(use) || (is_written(use) && share_of_trips(use, ACCESS_STORE) == 0 &&
				       !misses_the_same_lines(use));

	use->sharing = sharing_of(&use->overlap);
	if (use->sharing == SHARING_TRUE && use->overlap.found * threshold(FALSE_OVERLAP) >= 2)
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
