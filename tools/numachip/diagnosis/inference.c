// SPDX-License-Identifier: GPL-2.0
/* Findings from timing alone, for the chips that have no samples of ops. */
#include <math.h>

#include "finding.h"
#include "thresholds.h"

/* One chip, in the intervals that had a finding's traffic. */
struct chip_sums {
	double misses, invalidations, served, cpu_seconds, pages;
};

static double interval_misses(const struct traffic *traffic, int interval, enum kind kind)
{
	double sum = 0;

	for (int chip = 0; chip < traffic->chips; chip++)
		sum += traffic_at(traffic, interval, chip)->misses[kind];
	return sum;
}

static void find_span(struct finding *finding, const struct traffic *traffic)
{
	double *misses = alloc_array(traffic->count, sizeof(*misses));
	int first, last;

	for (int i = 0; i < traffic->count; i++)
		misses[i] = interval_misses(traffic, i, finding->kind);
	trim_tails(misses, traffic->count, &first, &last);
	while (first > 0 && misses[first - 1] > 0)
		first--;
	while (last + 1 < traffic->count && misses[last + 1] > 0)
		last++;
	finding->start = traffic->intervals[first].start;
	finding->end = traffic->intervals[last].end;
	free(misses);
}

static void add_samples(const struct finding *finding, const struct traffic *traffic, int index,
			struct evidence *evidence, double *samples)
{
	for_each_count(sample, &traffic->intervals[index].samples) {
		if (!is_selected(traffic, sample) ||
		    traffic_at(traffic, index, sample->chip)->misses[finding->kind] == 0)
			continue;
		*samples += (double)sample->amount;
		if (is_in_kernel(traffic, sample->site))
			evidence->kernel_share += (double)sample->amount;
	}
}

static struct chip_sums *sum_chips(const struct finding *finding, const struct traffic *traffic,
				   struct evidence *evidence)
{
	struct chip_sums *sums = alloc_array(traffic->chips, sizeof(*sums));
	double samples = 0;

	for (int i = 0; i < traffic->count; i++) {
		double weight = interval_misses(traffic, i, finding->kind) / finding->misses;

		for (int chip = 0; weight > 0 && chip < traffic->chips; chip++) {
			const struct chip_traffic *counted = traffic_at(traffic, i, chip);
			double misses = counted->misses[finding->kind];
			double baseline = traffic->chip[chip].baseline[ROLE_MISSES];

			sums[chip].misses += misses;
			sums[chip].invalidations +=
				misses > 0 ? above_baseline(traffic, i, chip, ROLE_INVALIDATIONS) :
					     0;
			sums[chip].served += weight * above_baseline(traffic, i, chip, ROLE_SERVED);
			sums[chip].cpu_seconds += counted->cpu_seconds;
			sums[chip].pages += weight * counted->pages;
			if (baseline >= threshold(BUSY_RATE))
				evidence->in_baseline += fmin(misses, baseline * counted->seconds);
		}
		add_samples(finding, traffic, i, evidence, &samples);
	}
	evidence->kernel_share /= fmax(samples, 1);
	return sums;
}

static void choose_affected(struct finding *finding, const struct chip_sums *sums)
{
	double most = 0;

	for (int chip = 0; chip < finding->chip_count; chip++)
		most = fmax(most, sums[chip].misses);
	for (int chip = 0; chip < finding->chip_count; chip++)
		finding->is_affected[chip] = sums[chip].misses > threshold(HOME_SHARE) * most;
}

/*
 * A chip does not fetch from itself. If the program has pages to fetch, a chip with next to none
 * of them serves somebody else; and among many programs, so does one where a sharer did not run.
 */
static void choose_homes(struct finding *finding, const struct chip_sums *sums,
			 bool is_whole_machine)
{
	bool are_pages_fetched = finding->kind == PLACEMENT || finding->kind == CAPACITY;
	double most_pages = 0, most_served = 0;
	int affected = 0;

	for (int chip = 0; chip < finding->chip_count; chip++)
		affected += finding->is_affected[chip];
	for (int chip = 0; chip < finding->chip_count; chip++) {
		finding->is_home[chip] = affected > finding->is_affected[chip] &&
					 (!is_whole_machine || finding->kind != SHARING ||
					  sums[chip].cpu_seconds > 0);
		most_pages = fmax(most_pages, finding->is_home[chip] * sums[chip].pages);
	}
	are_pages_fetched &= most_pages >= threshold(MIN_REMOTE_BYTES);
	for (int chip = 0; chip < finding->chip_count; chip++) {
		if (are_pages_fetched && sums[chip].pages < threshold(MIN_REMOTE_BYTES))
			finding->is_home[chip] = false;
		most_served = fmax(most_served, finding->is_home[chip] * sums[chip].served);
	}
	/* If the homes' counts are not usable, the pages alone have to tell. */
	for (int chip = 0; (most_served > 0 || !are_pages_fetched) && chip < finding->chip_count;
	     chip++)
		finding->is_home[chip] &= sums[chip].served > threshold(HOME_SHARE) * most_served;
}

static void weigh(const struct finding *finding, const struct traffic *traffic,
		  const struct chip_sums *sums, struct evidence *evidence)
{
	double cpu = 0;

	for (int chip = 0; chip < finding->chip_count; chip++) {
		cpu += sums[chip].cpu_seconds;
		evidence->pages += sums[chip].pages;
		evidence->pages_at_homes += finding->is_home[chip] ? sums[chip].pages : 0;
		if (!finding->is_affected[chip])
			continue;
		evidence->invalidations += sums[chip].invalidations;
	}
	for (int chip = 0; cpu > 0 && chip < finding->chip_count; chip++) {
		double share = sums[chip].cpu_seconds / cpu;

		evidence->cpu_share += finding->is_affected[chip] ? share : 0;
		evidence->mismatch += fabs(share - sums[chip].pages / fmax(evidence->pages, 1)) / 2;
	}
}

/* A line's home counts none of the misses, so the chips that take part have to be added. */
static void add_partners(struct finding *finding, const struct chip_sums *sums)
{
	for (int chip = 0; finding->kind == SHARING && chip < finding->chip_count; chip++)
		finding->is_affected[chip] |=
			finding->is_home[chip] &&
			sums[chip].cpu_seconds >
				threshold(MIN_PRESENCE) * (finding->end - finding->start);
}

static struct finding *find(const struct traffic *traffic, enum kind kind, bool lacks_capacity)
{
	bool is_own = traffic->has_profile && is_own_kind(kind);
	double misses = 0,
	       seconds = fmax(traffic->usable_cpu_seconds, is_own ? 0 : traffic->seconds);
	struct evidence evidence = { 0 };
	struct chip_sums *sums;
	struct finding *finding;

	if (kind == SATURATED)
		return find_saturation(traffic);
	for (int interval = 0; interval < traffic->count; interval++)
		misses += interval_misses(traffic, interval, kind);
	if (!can_judge(traffic, kind) || !isfinite(misses) || misses < threshold(MIN_MISSES) ||
	    misses * threshold(MISS_SECONDS) < threshold(MIN_COST) * seconds)
		return NULL;

	finding = finding_new(traffic, kind);
	finding->misses = misses;
	finding->cost = fmin(misses * threshold(MISS_SECONDS) / seconds, 1);
	find_span(finding, traffic);
	sums = sum_chips(finding, traffic, &evidence);
	choose_affected(finding, sums);
	choose_homes(finding, sums, traffic->run->is_whole_machine);
	finding_count_seconds(finding, traffic);
	weigh(finding, traffic, sums, &evidence);
	if (is_own)
		blame_functions(finding, traffic);
	if (is_own && kind == PLACEMENT)
		blame_first_touches(finding, traffic);
	if (is_own)
		add_details(finding, traffic, NULL);
	add_partners(finding, sums);
	if (traffic->run->sees_others)
		blame_processes(finding, traffic);
	explain(finding, traffic, &evidence);
	free(sums);

	if (kind == PLACEMENT && lacks_capacity && evidence.mismatch < threshold(MIN_MISMATCH)) {
		finding_free(finding);
		return NULL;
	}
	return finding;
}

/* On a whole machine, what is not a program's own is looked at once, for all of them. */
static bool is_wanted(const struct traffic *traffic, enum kind kind)
{
	return !traffic->run->is_whole_machine ||
	       is_own_kind(kind) == (traffic->program != NO_PROGRAM);
}

void infer_findings(const struct traffic *traffic, struct finding *findings[KINDS])
{
	struct finding *capacity =
		is_wanted(traffic, CAPACITY) ? find(traffic, CAPACITY, false) : NULL;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		struct finding *found = capacity;

		if (kind != CAPACITY)
			found = is_wanted(traffic, kind) ? find(traffic, kind, capacity) : NULL;
		if (found) {
			found->next = findings[kind];
			findings[kind] = found;
		}
	}
}
