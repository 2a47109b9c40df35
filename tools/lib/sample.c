// SPDX-License-Identifier: GPL-2.0
/* From raw tallies to counts, coverage and metrics. */
#include <math.h>
#include <stdlib.h>

#include "set.h"

int numachip_sample_new(struct numachip_set *set, struct numachip_sample **created)
{
	struct numachip_sample *sample;

	if (!set->open)
		return fail(EINVAL, "the set has not been started");
	sample = calloc(1, sizeof(*sample) + set_tallies(set) * sizeof(struct tally));
	if (!sample)
		return out_of_memory();
	sample->set = set;
	*created = sample;
	return 0;
}

void numachip_sample_free(struct numachip_sample *sample)
{
	free(sample);
}

void sample_combine(struct numachip_sample *result, const struct numachip_sample *a, int sign,
		    const struct numachip_sample *b)
{
	result->ns = a->ns + sign * b->ns;
	for (int i = 0; i < set_tallies(result->set); i++) {
		const struct tally *x = &a->tallies[i], *y = &b->tallies[i];
		struct tally *sum = &result->tallies[i];

		sum->enabled = x->enabled + sign * y->enabled;
		sum->running = x->running + sign * y->running;
		for (int member = 0; member < NUMACHIP_COUNTERS; member++)
			sum->counts[member] = x->counts[member] + sign * y->counts[member];
	}
}

void numachip_sample_subtract(struct numachip_sample *result, const struct numachip_sample *later,
			      const struct numachip_sample *earlier)
{
	sample_combine(result, later, -1, earlier);
}

double numachip_sample_seconds(const struct numachip_sample *sample)
{
	return (double)sample->ns / 1e9;
}

static uint64_t scale(uint64_t count, const struct tally *tally)
{
	if (tally->running >= tally->enabled)
		return count;
	return ((unsigned __int128)count * tally->enabled + tally->running / 2) / tally->running;
}

/* Sum a group over @chip, or all chips. False unless every one of them was counted. */
static bool estimate(const struct numachip_sample *sample, int chip, int group, struct tally *sum)
{
	const struct numachip_set *set = sample->set;
	int first = chip, last = chip, chips = 0;

	if (chip == NUMACHIP_TOTAL) {
		first = 0;
		last = set->chip_count - 1;
	}

	*sum = (struct tally){ 0 };
	for (chip = first; chip <= last; chip++) {
		const struct tally *tally;

		if (!numachip_set_has_chip(set, chip))
			continue;
		tally = &sample->tallies[chip * set->plan.group_count + group];
		if (!tally->running)
			return false;
		sum->enabled += tally->enabled;
		sum->running += tally->running;
		for (int member = 0; member < set->plan.groups[group].size; member++)
			sum->counts[member] += scale(tally->counts[member], tally);
		chips++;
	}
	if (!chips)
		return false;

	/* Chips count side by side, so their times do not add up. */
	sum->enabled /= chips;
	sum->running /= chips;
	return true;
}

static double coverage(const struct numachip_sample *sample, int chip, int group)
{
	struct tally sum;

	if (!estimate(sample, chip, group, &sum))
		return 0;
	return sum.running >= sum.enabled ? 1 : (double)sum.running / (double)sum.enabled;
}

int numachip_sample_count(const struct numachip_sample *sample, int chip, int event,
			  uint64_t *count)
{
	const struct plan *plan = &sample->set->plan;
	struct tally sum;

	if (!numachip_set_event(sample->set, event))
		return fail(ERANGE, "the set has no event %d", event);
	if (!estimate(sample, chip, plan->events[event].group, &sum))
		return fail(ENODATA, "%s was not counted", plan->events[event].event.name);
	*count = sum.counts[plan->events[event].member];
	return 0;
}

double numachip_sample_coverage(const struct numachip_sample *sample, int chip, int event)
{
	if (!numachip_set_event(sample->set, event))
		return 0;
	return coverage(sample, chip, sample->set->plan.events[event].group);
}

double numachip_sample_metric(const struct numachip_sample *sample, int chip, int index)
{
	const struct numachip_metric *metric = numachip_set_metric(sample->set, index);
	const struct plan *plan = &sample->set->plan;
	double inputs[NUMACHIP_COUNTERS];
	struct tally sum;

	if (!metric || !estimate(sample, chip, plan->metrics[index].group, &sum))
		return NAN;
	for (int i = 0; i < metric->formula.inputs.size; i++)
		inputs[i] = (double)sum.counts[plan->metrics[index].members[i]];
	return formula_evaluate(&metric->formula, inputs, (double)sum.enabled / 1e9);
}

double numachip_sample_metric_coverage(const struct numachip_sample *sample, int chip, int metric)
{
	if (!numachip_set_metric(sample->set, metric))
		return 0;
	return coverage(sample, chip, sample->set->plan.metrics[metric].group);
}
