// SPDX-License-Identifier: GPL-2.0
#include <numachip.h>
#include <sys/param.h>

#include "tally.h"

/* A rate taken from less time on the counters than this is too noisy to keep. */
#define WINDOW_NS 2000000

static uint64_t scale(uint64_t count, uint64_t to_ns, uint64_t from_ns)
{
	return ((unsigned __int128)count * to_ns + from_ns / 2) / from_ns;
}

void tally_subtract(struct tally *interval, const struct tally *later, const struct tally *earlier,
		    int groups)
{
	interval->online_ns = later->online_ns - earlier->online_ns;
	interval->lost_ns = later->lost_ns - earlier->lost_ns;
	interval->unchosen_ns = later->unchosen_ns - earlier->unchosen_ns;
	interval->reads = later->reads - earlier->reads;
	interval->interference = later->interference - earlier->interference;
	interval->moves = later->moves - earlier->moves;
	interval->error = later->error;
	interval->is_newcomer = later->is_newcomer;
	interval->is_interval = true;

	for (int i = 0; i < groups; i++) {
		const struct group_tally *end = &later->groups[i], *start = &earlier->groups[i];
		struct group_tally *gain = &interval->groups[i];

		gain->running_ns = end->running_ns - start->running_ns;
		gain->waiting_ns = end->waiting_ns - start->waiting_ns;
		for (int member = 0; member < MAX_GROUP_EVENTS; member++) {
			gain->counted[member] = end->counted[member] - start->counted[member];
			gain->totals[member] = end->totals[member] - start->totals[member];
		}
	}
}

/* The reads inside an interval have told its exact parts from its multiplexed ones. */
static uint64_t count_over_reads(const struct group_tally *gain, int member)
{
	return MAX(gain->counted[member], gain->totals[member]);
}

static uint64_t basis_ns(const struct estimator *estimator)
{
	return estimator->open.running_ns + estimator->latest.running_ns;
}

/* What an event would count in @ns, at its rate in the open window and the one before. */
static uint64_t estimate(const struct estimator *estimator, int member, uint64_t ns)
{
	return scale(estimator->open.counted[member] + estimator->latest.counted[member], ns,
		     basis_ns(estimator));
}

/* A window gathers intervals until the group has run long enough to estimate their waiting. */
static void extend_window(struct estimator *estimator, const struct group_tally *gain)
{
	struct window *open = &estimator->open;

	open->running_ns += gain->running_ns;
	open->waiting_ns += gain->waiting_ns;
	for (int i = 0; i < MAX_GROUP_EVENTS; i++)
		open->counted[i] += gain->counted[i];
	if (open->running_ns < WINDOW_NS)
		return;

	for (int i = 0; i < MAX_GROUP_EVENTS; i++)
		estimator->missed[i] += scale(open->counted[i], open->waiting_ns, open->running_ns);
	estimator->latest = *open;
	*open = (struct window){ 0 };
}

/* How much of the open window's waiting to estimate already, before the window closes. */
static uint64_t waiting_to_anticipate(const struct estimator *estimator, bool is_first)
{
	const struct window *open = &estimator->open;

	/* A first interval may be the only one, and then a noisy estimate is better than none. */
	if (basis_ns(estimator) < WINDOW_NS)
		return is_first && open->running_ns ? open->waiting_ns : 0;
	/* A group that is kept off the counters for good must not go on counting. */
	if (!open->running_ns)
		return MIN(open->waiting_ns, estimator->latest.waiting_ns);
	return open->waiting_ns;
}

/* If an estimate was too high, the total waits for the counts to catch up. */
static void raise_totals(struct group_tally *sum, const struct estimator *estimator,
			 uint64_t unsettled_ns)
{
	for (int i = 0; i < MAX_GROUP_EVENTS; i++) {
		uint64_t total = sum->counted[i] + estimator->missed[i];

		if (unsettled_ns)
			total += estimate(estimator, i, unsettled_ns);
		sum->totals[i] = MAX(sum->totals[i], total);
	}
}

/* Settle the open window with what is known, so that nothing that follows can be scaled for it. */
static void end_multiplexing(struct group_tally *sum, struct estimator *estimator)
{
	if (!basis_ns(estimator))
		return;
	for (int i = 0; i < MAX_GROUP_EVENTS; i++)
		estimator->missed[i] += estimate(estimator, i, estimator->open.waiting_ns);
	estimator->open = estimator->latest = (struct window){ 0 };
	raise_totals(sum, estimator, 0);
}

static void add_counted(struct group_tally *sum, const struct group_tally *gain)
{
	sum->running_ns += gain->running_ns;
	sum->waiting_ns += gain->waiting_ns;
	for (int i = 0; i < MAX_GROUP_EVENTS; i++)
		sum->counted[i] += gain->counted[i];
}

static void add_group(struct group_tally *sum, struct estimator *estimator,
		      const struct group_tally *gain, uint64_t reads)
{
	bool is_first = !sum->running_ns && !sum->waiting_ns;
	/* With reads more frequent than the multiplexing, exact intervals are all there is to go
	 * by. */
	bool needs_basis = estimator->open.waiting_ns && basis_ns(estimator) < WINDOW_NS;

	if (!gain->running_ns && !gain->waiting_ns)
		return;

	if (!gain->waiting_ns && !needs_basis) {
		end_multiplexing(sum, estimator);
		add_counted(sum, gain);
		for (int i = 0; i < MAX_GROUP_EVENTS; i++)
			sum->totals[i] += gain->counted[i];
	} else if (gain->waiting_ns && reads > 1) {
		add_counted(sum, gain);
		for (int i = 0; i < MAX_GROUP_EVENTS; i++) {
			uint64_t count = count_over_reads(gain, i);

			estimator->missed[i] += count - gain->counted[i];
			sum->totals[i] += count;
		}
	} else {
		add_counted(sum, gain);
		extend_window(estimator, gain);
		raise_totals(sum, estimator, waiting_to_anticipate(estimator, is_first));
	}
}

void tally_add(struct tally *total, struct estimator *estimators, const struct tally *interval,
	       int groups)
{
	total->online_ns += interval->online_ns;
	total->lost_ns += interval->lost_ns;
	total->unchosen_ns += interval->unchosen_ns;
	total->reads += interval->reads;
	total->interference += interval->interference;
	total->moves += interval->moves;
	total->error = interval->error;
	total->is_newcomer = interval->is_newcomer;
	for (int i = 0; i < groups; i++)
		add_group(&total->groups[i], &estimators[i], &interval->groups[i], interval->reads);
}

uint64_t tally_count(const struct tally *tally, int group, int member)
{
	const struct group_tally *own = &tally->groups[group];
	uint64_t counted = own->counted[member];

	if (!tally->is_interval)
		return own->totals[member];
	if (!own->waiting_ns)
		return counted;
	if (tally->reads == 1)
		return counted + scale(counted, own->waiting_ns, own->running_ns);
	return count_over_reads(own, member);
}

int tally_causes(const struct tally *tally, int groups)
{
	int causes = 0;

	for (int i = 0; i < groups; i++)
		if (tally->groups[i].waiting_ns)
			causes |= NUMACHIP_MULTIPLEXED;
	if (tally->lost_ns)
		causes |= NUMACHIP_LOST;
	if (tally->interference)
		causes |= NUMACHIP_INTERFERENCE;
	if (tally->moves)
		causes |= NUMACHIP_MOVED;
	return causes;
}
