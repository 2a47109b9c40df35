// SPDX-License-Identifier: GPL-2.0
/* The processes that a finding's traffic belongs to. */
#include <math.h>

#include "common/list.h"
#include "finding.h"
#include "thresholds.h"

#define MAX_LISTED 100
/* Of the largest one's share. */
#define MIN_LISTED 0.02
/* A stray sample or two name no neighbour, unless they are one part in this many. */
#define MAX_STRAY_PARTS 10

struct shares {
	const struct finding *finding;
	const struct traffic *traffic;
	/* For each process; for all, with what nobody was seen for; and where several ran. */
	double *amounts, all, crowded;
};

static double samples_of(const struct shares *shares, const struct sample_count *sample)
{
	enum kind kind = shares->finding->kind;

	return kind == REMOTE || is_selected(shares->traffic, sample) == is_own_kind(kind) ?
		       (double)sample->amount :
		       0;
}

/* Share out @amount among the samples of one chip. */
static void share_out(struct shares *shares, int interval, const struct sample_count *first,
		      const struct sample_count *end, double amount)
{
	double samples = 0, most = 0, of_process = 0;

	for (const struct sample_count *sample = first; sample < end; sample++) {
		if (sample > first && sample->process != sample[-1].process)
			of_process = 0;
		of_process += samples_of(shares, sample);
		samples += samples_of(shares, sample);
		most = fmax(most, of_process);
	}
	for (const struct sample_count *sample = first; samples > 0 && sample < end; sample++)
		shares->amounts[sample->process] += amount * samples_of(shares, sample) / samples;
	shares->all += amount;
	if (samples > most &&
	    counts_as_running(shares->traffic, interval, first->chip,
			      (samples - most) * shares->traffic->run->sample_period))
		shares->crowded += amount;
}

/* A line's home counts none of its misses, so for sharing each chip that takes part has a part. */
static void add_interval(struct shares *shares, int index)
{
	const struct traffic_interval *interval = &shares->traffic->intervals[index];
	const struct finding *finding = shares->finding;
	const struct sample_count *next = interval->samples.items;
	size_t left = interval->samples.count;
	double all = 0;

	for (int chip = 0; chip < finding->chip_count; chip++)
		all += interval->chips[chip].misses[finding->kind];
	for (int chip = 0; all > 0 && chip < finding->chip_count; chip++) {
		const struct chip_traffic *counted = &interval->chips[chip];
		const struct sample_count *first = next;

		for (; left && next->chip == chip; left--)
			next++;
		share_out(shares, index, first, next,
			  finding->kind == SHARING ?
				  all * finding->is_affected[chip] * counted->cpu_seconds :
				  counted->misses[finding->kind]);
	}
}

static int largest_first(const void *first, const void *second)
{
	const struct blamed_process *a = first, *b = second;

	return COMPARE(b->share, a->share) ?: COMPARE(a->process.number, b->process.number);
}

static int compare_ranks(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static char *list_ranks(const struct blamed_process *processes, int count)
{
	int *ranks = alloc_array(count, sizeof(*ranks)), found = 0;
	struct number_list list = { 0 };

	for (int i = 0; i < count && processes[i].share >= threshold(HOME_SHARE) * processes->share;
	     i++)
		if (processes[i].process.rank >= 0)
			ranks[found++] = processes[i].process.rank;
	qsort(ranks, found, sizeof(*ranks), compare_ranks);
	for (int i = 0; i < found; i++)
		number_list_add(&list, ranks[i]);
	free(ranks);
	return found ? check_allocation(number_list_finish(&list)) : NULL;
}

void blame_processes(struct finding *finding, const struct traffic *traffic)
{
	const struct run *run = traffic->run;
	struct shares shares = { finding, traffic,
				 alloc_array(run->process_count, sizeof(double)) };
	double *samples = alloc_array(run->process_count, sizeof(*samples));
	struct blamed_process *found = NULL;
	size_t count = 0, room = 0;

	for (int i = 0; !finding->is_sampled && i < traffic->count; i++)
		add_interval(&shares, i);
	for_each_access(access, &run->accesses) {
		shares.amounts[access->process] += stall_in(finding, access);
		shares.all += stall_in(finding, access);
		samples[access->process] += stall_in(finding, access) > 0 ? access->samples : 0;
	}
	for (int i = 1; i < run->process_count; i++)
		if (shares.amounts[i] > 0 &&
		    (finding->kind != NEIGHBOUR || !finding->is_sampled ||
		     samples[i] >= fmin(threshold(MIN_SAMPLES),
					finding->measurement.samples / MAX_STRAY_PARTS)))
			APPEND(found, count, room) = (struct blamed_process){
				run->processes[i], shares.amounts[i] / shares.all, samples[i]
			};
	free(shares.amounts);
	free(samples);
	if (!found)
		return;

	qsort(found, count, sizeof(*found), largest_first);
	finding->ranks = list_ranks(found, (int)count);
	finding->are_candidates = shares.crowded > threshold(MIN_PRESENCE) * shares.all;
	while (finding->process_count < (int)MIN(count, MAX_LISTED) &&
	       found[finding->process_count].share >= MIN_LISTED * found->share)
		finding->process_count++;
	finding->processes = check_allocation(
		reallocarray(found, MAX(finding->process_count, 1), sizeof(*found)));
}
