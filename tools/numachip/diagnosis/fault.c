// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "blame.h"
#include "explain.h"
#include "thresholds.h"

/* A fault's span leaves out stray bursts at each end, up to this share of its misses. */
#define TAIL 0.03

/* One chip, in the slices that had a fault's traffic. */
struct chip_sums {
	double misses, lost_lines, served, cpu_seconds, pages;
};

static double slice_misses(const struct verdicts *verdicts, int slice, enum kind kind)
{
	double sum = 0;

	for (int chip = 0; chip < verdicts->run->chip_count; chip++)
		sum += verdict_at(verdicts, slice, chip)->misses[kind];
	return sum;
}

static void find_span(struct fault *fault, const struct verdicts *verdicts)
{
	const struct slices *slices = &verdicts->run->slices;
	int first = 0, last = 0;
	double sum = 0;

	for (int i = 0; i < slices->count && sum < (1 - TAIL) * fault->misses; last = i++) {
		if (sum <= TAIL * fault->misses)
			first = i;
		sum += slice_misses(verdicts, i, fault->kind);
	}
	while (first > 0 && slice_misses(verdicts, first - 1, fault->kind) > 0)
		first--;
	while (last + 1 < slices->count && slice_misses(verdicts, last + 1, fault->kind) > 0)
		last++;
	fault->start = slices->items[first].start;
	fault->end = slices->items[last].end;
}

static void add_samples(const struct fault *fault, const struct verdicts *verdicts, int index,
			struct evidence *evidence, double *samples)
{
	const struct histogram *stays = &verdicts->run->slices.items[index].samples;

	for (const struct sample_count *stay = stays->items;
	     stay && stay < stays->items + stays->count; stay++) {
		if (verdict_at(verdicts, index, (int)stay->chip)->misses[fault->kind] == 0)
			continue;
		*samples += (double)stay->amount;
		if (is_in_kernel(verdicts->run, stay->site))
			evidence->kernel_share += (double)stay->amount;
	}
}

static struct chip_sums *sum_chips(const struct fault *fault, const struct verdicts *verdicts,
				   struct evidence *evidence)
{
	const struct run *run = verdicts->run;
	struct chip_sums *sums = alloc_array(run->chip_count, sizeof(*sums));
	double samples = 0;

	for (int i = 0; i < run->slices.count; i++) {
		double weight = slice_misses(verdicts, i, fault->kind) / fault->misses;

		for (int chip = 0; weight > 0 && chip < run->chip_count; chip++) {
			const struct chip_slice *counted = &run->slices.items[i].chips[chip];
			const struct verdict *verdict = verdict_at(verdicts, i, chip);
			double misses = verdict->misses[fault->kind];
			double baseline = run->chips[chip].baseline[MISSES];

			sums[chip].misses += misses;
			sums[chip].lost_lines += misses > 0 ? excess(run, i, chip, TAKEN) : 0;
			sums[chip].served += weight * excess(run, i, chip, SERVED);
			sums[chip].cpu_seconds += verdict->cpu_seconds;
			sums[chip].pages += weight * counted->pages;
			if (baseline >= threshold(BUSY_RATE))
				evidence->foretold += fmin(misses, baseline * counted->seconds);
		}
		add_samples(fault, verdicts, i, evidence, &samples);
	}
	evidence->kernel_share /= fmax(samples, 1);
	return sums;
}

static void choose_affected(struct fault *fault, const struct chip_sums *sums)
{
	double most = 0;

	for (int chip = 0; chip < fault->chip_count; chip++)
		most = fmax(most, sums[chip].misses);
	for (int chip = 0; chip < fault->chip_count; chip++)
		fault->is_affected[chip] = sums[chip].misses > threshold(HOME_SHARE) * most;
}

/*
 * A chip does not fetch from itself. If the program has pages to fetch, a chip with next to none
 * of them serves somebody else.
 */
static void choose_homes(struct fault *fault, const struct chip_sums *sums)
{
	bool are_pages_fetched = fault->kind == PLACEMENT || fault->kind == CAPACITY;
	double most_pages = 0, most_served = 0;
	int affected = 0;

	for (int chip = 0; chip < fault->chip_count; chip++)
		affected += fault->is_affected[chip];
	for (int chip = 0; chip < fault->chip_count; chip++) {
		fault->is_home[chip] = affected > fault->is_affected[chip];
		most_pages = fmax(most_pages, fault->is_home[chip] * sums[chip].pages);
	}
	are_pages_fetched &= most_pages >= threshold(MIN_REMOTE_BYTES);
	for (int chip = 0; chip < fault->chip_count; chip++) {
		if (are_pages_fetched && sums[chip].pages < threshold(MIN_REMOTE_BYTES))
			fault->is_home[chip] = false;
		most_served = fmax(most_served, fault->is_home[chip] * sums[chip].served);
	}
	/* If the homes' counts are spoiled, the pages alone have to tell. */
	for (int chip = 0; (most_served > 0 || !are_pages_fetched) && chip < fault->chip_count;
	     chip++)
		fault->is_home[chip] &= sums[chip].served > threshold(HOME_SHARE) * most_served;
}

/* The fault's span, less the time for which its chips' counts are no evidence. */
static double sound_seconds(const struct fault *fault, const struct slices *slices)
{
	double seconds = 0;
	int chips = 0;

	for (int chip = 0; chip < fault->chip_count; chip++) {
		chips += fault->is_affected[chip];
		for (int i = 0; fault->is_affected[chip] && i < slices->count; i++) {
			const struct slice *slice = &slices->items[i];

			if (slice->start >= fault->start && slice->end <= fault->end)
				seconds += (slice->end - slice->start) *
					   sound_share(&slice->chips[chip]);
		}
	}
	return fmax(seconds / chips, 1e-6);
}

static void weigh(const struct fault *fault, const struct verdicts *verdicts,
		  const struct chip_sums *sums, struct evidence *evidence)
{
	double cpu = 0;

	for (int chip = 0; chip < fault->chip_count; chip++) {
		cpu += sums[chip].cpu_seconds;
		evidence->pages += sums[chip].pages;
		evidence->pages_at_homes += fault->is_home[chip] ? sums[chip].pages : 0;
		if (!fault->is_affected[chip])
			continue;
		evidence->lost_lines += sums[chip].lost_lines;
		evidence->evicted_bytes += verdicts->evicted_bytes[chip];
		evidence->remote_bytes += verdicts->remote_bytes[chip];
	}
	for (int chip = 0; cpu > 0 && chip < fault->chip_count; chip++) {
		double share = sums[chip].cpu_seconds / cpu;

		evidence->cpu_share += fault->is_affected[chip] ? share : 0;
		evidence->mismatch += fabs(share - sums[chip].pages / fmax(evidence->pages, 1)) / 2;
	}
}

/* A line's home counts none of the misses, so the chips that take part have to be added. */
static void add_partners(struct fault *fault, const struct run *run, const struct chip_sums *sums,
			 struct evidence *evidence)
{
	struct map seen = { 0 };

	for (int chip = 0; fault->kind == SHARING && chip < fault->chip_count; chip++)
		fault->is_affected[chip] |=
			fault->is_home[chip] &&
			sums[chip].cpu_seconds >
				threshold(MIN_PRESENCE) * (fault->end - fault->start);

	for (int i = 0; fault->kind == MIGRATION && i < run->slices.count; i++) {
		const struct slice *slice = &run->slices.items[i];

		for (size_t at = 0; at < slice->samples.count; at++) {
			const struct sample_count *stay = &slice->samples.items[at];

			if (!stay->migrations || !is_migrant(run, stay->thread, slice))
				continue;
			fault->is_affected[stay->chip] = true;
			evidence->hops += stay->migrations;
			map_get(&seen, stay->thread, sizeof(uint64_t));
		}
	}
	evidence->migrants = (double)seen.count;
	map_clear(&seen, free);
}

static struct fault *find(const struct verdicts *verdicts, enum kind kind, bool lacks_capacity)
{
	const struct run *run = verdicts->run;
	bool is_own = run->subject.command && kind != NEIGHBOUR && kind != REMOTE;
	double misses = 0, seconds = fmax(verdicts->sound_cpu_seconds, is_own ? 0 : run->seconds);
	struct evidence evidence = { 0 };
	struct chip_sums *sums;
	struct fault *fault;

	for (int slice = 0; slice < run->slices.count; slice++)
		misses += slice_misses(verdicts, slice, kind);
	if (!can_judge(run, kind) || !isfinite(misses) || misses < threshold(MIN_MISSES) ||
	    misses * threshold(MISS_SECONDS) < threshold(MIN_COST) * seconds)
		return NULL;

	fault = alloc_array(1, sizeof(*fault));
	*fault = (struct fault){
		.kind = kind,
		.misses = misses,
		.cost = fmin(misses * threshold(MISS_SECONDS) / seconds, 1),
		.is_affected = alloc_array(run->chip_count, sizeof(bool)),
		.is_home = alloc_array(run->chip_count, sizeof(bool)),
		.chip_count = run->chip_count,
	};
	find_span(fault, verdicts);
	sums = sum_chips(fault, verdicts, &evidence);
	choose_affected(fault, sums);
	choose_homes(fault, sums);
	fault->seconds = sound_seconds(fault, &run->slices);
	weigh(fault, verdicts, sums, &evidence);
	if (is_own)
		blame_functions(fault, verdicts);
	if (is_own && kind == PLACEMENT)
		blame_first_touches(fault, run);
	add_partners(fault, run, sums, &evidence);
	explain(fault, run, &evidence);
	free(sums);

	if (kind == PLACEMENT && lacks_capacity && evidence.mismatch < threshold(MIN_MISMATCH)) {
		fault_free(fault);
		return NULL;
	}
	return fault;
}

void diagnose(const struct verdicts *verdicts, struct fault *faults[KINDS])
{
	faults[CAPACITY] = find(verdicts, CAPACITY, false);
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (kind != CAPACITY)
			faults[kind] = find(verdicts, kind, faults[CAPACITY]);
}

void fault_free(struct fault *fault)
{
	if (!fault)
		return;
	culprits_free(&fault->functions);
	culprits_free(&fault->first_touches);
	free(fault->is_affected);
	free(fault->is_home);
	free(fault->what);
	free(fault->headline);
	free(fault->evidence);
	free(fault->measured);
	free(fault->inferred);
	free(fault->advice);
	free(fault);
}
