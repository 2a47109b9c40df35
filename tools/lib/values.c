// SPDX-License-Identifier: GPL-2.0
/* What a sample says of one chip, or of all together. */
#include <math.h>

#include "sample.h"

/* The first tally after that of chip *@at which @chip stands for, or NULL. */
static const struct tally *next_tally(const struct numachip_sample *sample, int chip, int *at)
{
	if (chip != NUMACHIP_TOTAL) {
		if (*at >= 0 || chip < 0 || chip >= sample->chips || !sample->set->is_chosen[chip])
			return NULL;
		*at = chip;
		return sample_tally(sample, chip);
	}
	while (++*at < sample->chips)
		if (sample->set->is_chosen[*at] && !sample_tally(sample, *at)->is_newcomer)
			return sample_tally(sample, *at);
	return NULL;
}

/* Go through the tally of @chip, or through all for NUMACHIP_TOTAL. */
#define for_each_tally(tally, sample, chip) \
	for (int at = -1; ((tally) = next_tally(sample, chip, &at));)

const char *numachip_cause_name(int cause)
{
	switch (cause) {
	case NUMACHIP_MULTIPLEXED:
		return "multiplexed";
	case NUMACHIP_LOST:
		return "lost";
	case NUMACHIP_INTERFERENCE:
		return "interference";
	case NUMACHIP_MOVED:
		return "moved";
	default:
		return NULL;
	}
}

int numachip_sample_causes(const struct numachip_sample *sample, int chip)
{
	const struct tally *tally;
	int causes = 0;

	for_each_tally(tally, sample, chip)
		causes |= tally_causes(tally, sample_groups(sample));
	return causes;
}

int numachip_sample_ends_lost(const struct numachip_sample *sample, int chip)
{
	const struct tally *tally;

	for_each_tally(tally, sample, chip)
		if (tally->error)
			return 1;
	return 0;
}

double numachip_sample_seconds(const struct numachip_sample *sample)
{
	return (double)sample->ns / 1e9;
}

static int count_chips(const struct numachip_sample *sample, int chip)
{
	const struct tally *tally;
	int chips = 0;

	for_each_tally(tally, sample, chip)
		chips++;
	return chips;
}

double numachip_sample_chip_seconds(const struct numachip_sample *sample, int chip)
{
	const struct tally *tally;
	uint64_t ns = 0;
	int chips = 0;

	for_each_tally(tally, sample, chip) {
		ns += tally->online_ns;
		/* To leave a lost chip's time out of the mean would scale the others up. */
		if (chip == NUMACHIP_TOTAL || !tally->online_ns)
			ns += tally->lost_ns + tally->unchosen_ns;
		chips++;
	}
	return chips ? (double)ns / chips / 1e9 : 0;
}

/* False unless the group ran on every chip that @chip stands for. */
static bool sum_counts(const struct numachip_sample *sample, int chip, int group, int member,
		       uint64_t *count)
{
	const struct tally *tally;
	bool has_chip = false;
	uint64_t sum = 0;

	for_each_tally(tally, sample, chip) {
		if (!tally->groups[group].running_ns)
			return false;
		sum += tally_count(tally, group, member);
		has_chip = true;
	}
	if (has_chip)
		*count = sum;
	return has_chip;
}

static double coverage(const struct numachip_sample *sample, int chip, int group)
{
	uint64_t running_ns = 0, missed_ns = 0;
	const struct tally *tally;

	for_each_tally(tally, sample, chip) {
		if (!tally->groups[group].running_ns)
			return 0;
		running_ns += tally->groups[group].running_ns;
		missed_ns += tally->groups[group].waiting_ns + tally->lost_ns + tally->unchosen_ns;
	}
	return running_ns ? (double)running_ns / (double)(running_ns + missed_ns) : 0;
}

int numachip_sample_count(const struct numachip_sample *sample, int chip, int event,
			  uint64_t *count)
{
	const struct plan *plan = &sample->set->setup.plan;

	if (event < 0 || event >= plan->event_count)
		return fail(ERANGE, "the set has no event %d", event);
	if (!sum_counts(sample, chip, plan->events[event].group, plan->events[event].member, count))
		return fail(ENODATA, "%s was not counted", plan->events[event].event.name);
	return 0;
}

double numachip_sample_coverage(const struct numachip_sample *sample, int chip, int event)
{
	const struct plan *plan = &sample->set->setup.plan;

	if (event < 0 || event >= plan->event_count)
		return 0;
	return coverage(sample, chip, plan->events[event].group);
}

double numachip_sample_metric(const struct numachip_sample *sample, int chip, int index)
{
	const struct numachip_metric *metric = numachip_set_metric(sample->set, index);
	const struct plan *plan = &sample->set->setup.plan;
	double counts[MAX_GROUP_EVENTS] = { 0 };

	if (!metric)
		return NAN;
	for (int i = 0; i < metric->formula.events.size; i++) {
		uint64_t count;

		if (!sum_counts(sample, chip, plan->metrics[index].groups[i],
				plan->metrics[index].members[i], &count))
			return NAN;
		counts[i] = (double)count;
	}
	return numachip_metric_evaluate(metric, counts, numachip_sample_chip_seconds(sample, chip),
					count_chips(sample, chip), sample->chips);
}

double numachip_sample_metric_coverage(const struct numachip_sample *sample, int chip, int metric)
{
	if (!numachip_set_metric(sample->set, metric))
		return 0;
	return coverage(sample, chip, sample->set->setup.plan.metrics[metric].groups[0]);
}
