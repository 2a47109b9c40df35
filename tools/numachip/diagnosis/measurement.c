// SPDX-License-Identifier: GPL-2.0
/* Findings from the samples of ops: what each cause has cost, where and when. */
#include <math.h>

#include "finding.h"
#include "thresholds.h"

static double cpu_seconds_of(const struct traffic *traffic, enum cause cause)
{
	return fmax(traffic->usable_cpu_seconds, cause == OUTSIDER ? traffic->seconds : 1e-3);
}

static bool is_costly(const struct measurement *measured, const struct traffic *traffic)
{
	double cpu_seconds = cpu_seconds_of(traffic, measured->cause);

	/* Of a whole machine's programs, most hardly run. */
	if (traffic->run->is_whole_machine &&
	    measured->stall < threshold(MIN_THREAD_COST) * traffic->seconds)
		return false;

	if (measured->cause == OUTSIDER)
		return measured->misses >= threshold(MIN_MISSES) &&
		       measured->stall >= threshold(MIN_COST) * cpu_seconds;
	return measured->stall >= threshold(MIN_SAMPLED_COST) * cpu_seconds ||
	       measured->longest_stall >= fmax(threshold(MIN_THREAD_COST) * traffic->seconds,
					       threshold(MIN_MISSES) * threshold(MISS_SECONDS));
}

/* Threads that wait for a stalled one lose that time too. But a lock's own stalls count as waiting.
 */
static double cost_of(const struct measurement *measured, const struct traffic *traffic)
{
	double seconds = cpu_seconds_of(traffic, measured->cause);

	if (measured->cause == MISPLACED || measured->cause == FALSELY_SHARED)
		seconds -= traffic->waiting_seconds;
	return measured->stall / fmax(seconds, measured->stall);
}

/* Every program fetches some of the kernel's and the libraries' data, just to start and to end. */
static void excuse_system_data(const struct data_uses *uses)
{
	for_each_use(use, uses) {
		double misses[CAUSES] = { 0 };

		if (use->data->type != DATA_KERNEL && !use->data->is_system)
			continue;
		for_each_access(access, &use->accesses)
			misses[access->cause] += access->misses;
		for_each_access(access, &use->accesses)
			if (access->cause < OUTSIDER &&
			    misses[access->cause] < threshold(MIN_MISSES))
				access->cause = NO_CAUSE;
	}
}

static void choose(bool *is_chosen, const double *amounts, int count)
{
	double most = 0;

	for (int i = 0; i < count; i++)
		most = fmax(most, amounts[i]);
	for (int i = 0; i < count; i++)
		is_chosen[i] = amounts[i] > threshold(HOME_SHARE) * most;
}

static double through_chips(const struct finding *finding, const struct traffic *traffic,
			    int interval)
{
	double sum = 0;

	for (int chip = 0; chip < traffic->chips; chip++) {
		const float *counts = traffic_at(traffic, interval, chip)->counts;

		sum += finding->is_affected[chip] ? counts[ROLE_MISSES] + counts[ROLE_HITS] : 0;
	}
	return sum /
	       fmax(traffic->intervals[interval].end - traffic->intervals[interval].start, 1e-6);
}

static bool goes_on(const struct finding *finding, const struct traffic *traffic, int from, int to,
		    const bool *has_others)
{
	return to >= 0 && to < traffic->count && !has_others[to] &&
	       through_chips(finding, traffic, to) > through_chips(finding, traffic, from) / 2;
}

/* Sparse samples fall short of both ends, so it goes on for as long as the counts stay up. */
static void find_span(struct finding *finding, const struct traffic *traffic)
{
	double *stalls = alloc_array(traffic->count, sizeof(*stalls));
	bool *has_others = alloc_array(traffic->count, sizeof(*has_others));
	int first, last;

	for_each_access(access, &traffic->run->accesses) {
		stalls[access->interval] += stall_in(finding, access);
		has_others[access->interval] |= access->trips > 0 && access->cause &&
						!weight_in(&finding->measurement, access);
	}
	for (int i = 0; i < traffic->count; i++)
		has_others[i] &= stalls[i] == 0;
	trim_tails(stalls, traffic->count, &first, &last);
	for (int edge = first; goes_on(finding, traffic, edge, first - 1, has_others);)
		first--;
	for (int edge = last; goes_on(finding, traffic, edge, last + 1, has_others);)
		last++;
	finding->start = traffic->intervals[first].start;
	finding->end = traffic->intervals[last].end;
	free(stalls);
	free(has_others);
}

static void find_chips(struct finding *finding, const struct traffic *traffic)
{
	double *users = alloc_array(traffic->chips, sizeof(*users)),
	       *homes = alloc_array(traffic->chips, sizeof(*homes));

	for_each_access(access, &traffic->run->accesses) {
		double trips = access->trips * weight_in(&finding->measurement, access);

		users[access->chip] += trips;
		homes[access->home] += trips;
	}
	choose(finding->is_affected, users, traffic->chips);
	choose(finding->is_home, homes, traffic->chips);
	free(users);
	free(homes);
}

/*
 * One of many threads can have several samples by chance, so a finding for it alone takes more. The
 * hits on shared lines show the sharing too, so there fewer stalls will do.
 */
static bool has_enough_samples(const struct measurement *measured, const struct traffic *traffic,
			       enum kind kind)
{
	if (is_own_kind(kind) && measured->stall < threshold(MIN_SAMPLED_COST) *
							   cpu_seconds_of(traffic, measured->cause))
		return measured->samples_of_longest >= 2 * threshold(MIN_SAMPLES);
	return measured->samples >= threshold(MIN_SAMPLES) ||
	       (kind == SHARING && measured->samples > 1 &&
		measured->trips >= threshold(MIN_MISSES) &&
		measured->concurrent_samples >= threshold(MIN_SHARED_SAMPLES));
}

/* Returns NULL if it is no finding. */
static struct finding *find(struct traffic *traffic, const struct data_uses *uses, enum kind kind,
			    enum cause cause, const double *chip_shares)
{
	struct measurement measured = measure(traffic, cause, chip_shares);
	struct finding *finding;

	if (!is_costly(&measured, traffic))
		return NULL;
	if (!has_enough_samples(&measured, traffic, kind)) {
		traffic->sampling.has_too_few |= measured.trips >= threshold(MIN_MISSES);
		return NULL;
	}
	finding = finding_new(traffic, kind);
	finding->is_sampled = true;
	finding->measurement = measured;
	finding->misses = measured.misses;
	finding->cost = cost_of(&measured, traffic);
	find_chips(finding, traffic);
	find_span(finding, traffic);
	finding_count_seconds(finding, traffic);
	blame_processes(finding, traffic);
	if (is_own_kind(kind)) {
		blame_functions(finding, traffic);
		blame_data(finding, traffic, uses);
	}
	if (kind == PLACEMENT)
		blame_first_touches(finding, traffic);
	if (is_own_kind(kind))
		add_details(finding, traffic, uses);
	explain_measured(finding, traffic);
	finding->measurement.chip_shares = NULL;
	return finding;
}

/* Evictions show a lack of room only as far as they pass all that there was to fetch. */
static struct finding *find_capacity(struct traffic *traffic, const struct data_uses *uses)
{
	double *shares = alloc_array(traffic->chips, sizeof(*shares));
	struct finding *finding;

	for (int chip = 0; chip < traffic->chips; chip++)
		shares[chip] = refetched_share(&traffic->chip[chip]);
	finding = find(traffic, uses, CAPACITY, MISPLACED, shares);
	free(shares);
	return finding;
}

/* Data that all use and that is spread over them already can lie nowhere better. */
static bool is_spread(const struct finding *placement)
{
	int homes = 0;

	for (int chip = 0; chip < placement->chip_count; chip++)
		homes += placement->is_home[chip];
	return homes > 1 && placement->fix != FIX_FIRST_TOUCH;
}

static void take_notes(struct traffic *traffic)
{
	struct sampling_notes *notes = &traffic->sampling;
	double unexplained = 0;

	for (enum cause cause = WAITING; cause < CAUSES; cause++) {
		struct measurement measured = measure(traffic, cause, NULL);

		if (is_costly(&measured, traffic) && measured.samples >= threshold(MIN_SAMPLES))
			*(cause == WAITING	 ? &notes->waiting_stall :
			  cause == COMMUNICATION ? &notes->communication_stall :
						   &notes->read_once_stall) += measured.stall;
	}
	for (const struct traffic_chip *chip = traffic->chip; chip < traffic->chip + traffic->chips;
	     chip++)
		if (chip->is_sampled && chip->cpu_seconds > 0)
			unexplained += chip->unexplained_stall;
	notes->has_too_few |=
		unexplained >= threshold(MIN_MISSES) * threshold(MISS_SECONDS) &&
		unexplained >= threshold(MIN_SAMPLED_COST) * traffic->usable_cpu_seconds;
}

static void prepend(struct finding **list, struct finding *finding)
{
	if (!finding)
		return;
	finding->next = *list;
	*list = finding;
}

/* Returns them as a list. */
static struct finding *find_all(struct traffic *traffic)
{
	struct data_uses uses = find_causes(traffic);
	struct finding *list, *placement;

	excuse_system_data(&uses);
	list = find_capacity(traffic, &uses);
	placement = find(traffic, &uses, PLACEMENT, MISPLACED, NULL);
	if (list && placement && is_spread(placement))
		finding_free(placement);
	else
		prepend(&list, placement);
	prepend(&list, find(traffic, &uses, SHARING, FALSELY_SHARED, NULL));
	prepend(&list, find(traffic, &uses, SHARING, SHARED, NULL));
	prepend(&list, find(traffic, &uses, MIGRATION, MIGRATED, NULL));
	prepend(&list, find(traffic, &uses, NEIGHBOUR, OUTSIDER, NULL));
	take_notes(traffic);
	free(uses.items);
	return list;
}

/* Timing is asked only where the samples have not answered. */
static void forget_inferences(const struct traffic *traffic, const struct finding *sampled)
{
	bool is_found[KINDS] = { 0 }, has_answer = !traffic->sampling.has_too_few;

	for (; sampled; sampled = sampled->next) {
		is_found[sampled->kind] = true;
		has_answer |= is_own_kind(sampled->kind);
	}
	for (int i = 0; i < traffic->count; i++)
		for (int chip = 0; chip < traffic->chips; chip++)
			for (enum kind kind = 0; kind < SATURATED; kind++)
				if (is_found[kind] ||
				    (has_answer && traffic->chip[chip].is_sampled))
					traffic_at(traffic, i, chip)->misses[kind] = 0;
}

static double misses_in(const struct finding *finding, const struct traffic_interval *interval,
			int chip)
{
	return finding->is_affected[chip] && interval->start >= finding->start &&
			       interval->end <= finding->end ?
		       interval->chips[chip].counts[ROLE_MISSES] :
		       0;
}

/* For the time line: the finding's misses rise and fall with its chips' counts. */
static void spread_over_span(const struct finding *finding, const struct traffic *traffic)
{
	double counted = 0;

	for (int i = 0; i < traffic->count; i++)
		for (int chip = 0; chip < traffic->chips; chip++)
			counted += misses_in(finding, &traffic->intervals[i], chip);
	for (int i = 0; i < traffic->count; i++)
		for (int chip = 0; chip < traffic->chips; chip++)
			traffic_at(traffic, i, chip)->misses[finding->kind] +=
				(float)(misses_in(finding, &traffic->intervals[i], chip) *
					finding->misses / fmax(counted, 1));
}

void diagnose(struct traffic *traffic, struct finding *findings[KINDS])
{
	struct finding *sampled = traffic->has_op_samples && traffic->program != NO_PROGRAM ?
					  find_all(traffic) :
					  NULL;

	if (traffic->has_op_samples)
		forget_inferences(traffic, sampled);
	infer_findings(traffic, findings);
	while (sampled) {
		struct finding *finding = sampled;

		sampled = finding->next;
		spread_over_span(finding, traffic);
		prepend(&findings[finding->kind], finding);
	}
}
