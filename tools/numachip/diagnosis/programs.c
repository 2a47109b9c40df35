// SPDX-License-Identifier: GPL-2.0
/* A recording's programs, which are diagnosed one at a time. */
#include <math.h>

#include "causes.h"
#include "thresholds.h"

/* The traffic of any more is listed with its processes, but not diagnosed. */
#define MAX_SUSPECTS 16

/* The recording has the pages of all programs together. One's own are those that it has gained. */
static void count_own_pages(const struct traffic *traffic, const struct traffic_interval *interval)
{
	for (int chip = 0; chip < traffic->chips; chip++)
		interval->chips[chip].pages =
			interval > traffic->intervals ? interval[-1].chips[chip].pages : 0;
	for_each_count(touch, &interval->touches)
		if (is_selected(traffic, touch))
			interval->chips[touch->chip].pages += (float)touch->amount;
}

/* This comes after the counts are shared out, so that the parts of a run add up to the whole. */
static void keep_selected_time(struct traffic *traffic, struct access_list *accesses)
{
	const struct traffic_interval *intervals = traffic->intervals;
	int first = 0, end = traffic->count;
	size_t kept = 0;

	while (first + 1 < end &&
	       !selects_span(&traffic->selection, intervals[first].start, intervals[first].end))
		first++;
	while (first + 1 < end &&
	       !selects_span(&traffic->selection, intervals[end - 1].start, intervals[end - 1].end))
		end--;
	for_each_access(access, accesses) {
		if ((int)access->interval < first || (int)access->interval >= end)
			continue;
		access->interval -= first;
		accesses->items[kept++] = *access;
	}
	accesses->count = kept;
	traffic_trim(traffic, first, end);
}

void traffic_finish(struct traffic *traffic, struct run *run)
{

	traffic->code = alloc_array(run->site_count, sizeof(*traffic->code));
	for (int site = 0; site < run->site_count; site++)
		traffic->code[site] = role_of_code(&run->sites[site]);
	share_out_counts(traffic);
	if (traffic->selection.to > 0)
		keep_selected_time(traffic, &run->accesses);
}

void select_program(struct traffic *traffic, int program)
{
	traffic->program = program;
	traffic->usable_cpu_seconds = traffic->waiting_seconds = 0;
	for (int chip = 0; chip < traffic->chips; chip++)
		traffic->chip[chip].cpu_seconds = traffic->chip[chip].evicted_bytes =
			traffic->chip[chip].remote_bytes = 0;

	for (int i = 0; i < traffic->count; i++) {
		const struct traffic_interval *interval = &traffic->intervals[i];

		for (struct chip_traffic *each = interval->chips;
		     each < interval->chips + traffic->chips; each++) {
			each->cpu_seconds = each->others_seconds = each->undecided = each->reused =
				0;
			memset(each->misses, 0, sizeof(each->misses));
		}
		for_each_count(sample, &interval->samples) {
			struct chip_traffic *counted = &interval->chips[sample->chip];
			double seconds = (double)sample->amount * traffic->run->sample_period;

			if (!is_selected(traffic, sample)) {
				counted->others_seconds += (float)seconds;
				continue;
			}
			counted->cpu_seconds += (float)seconds;
			traffic->chip[sample->chip].cpu_seconds += seconds;
			traffic->waiting_seconds += traffic->code[sample->site].cause ? seconds : 0;
		}
		if (traffic->run->is_whole_machine)
			count_own_pages(traffic, interval);
	}
	traffic->sampling.waiting_seconds += traffic->waiting_seconds;
}

/* Each chip's misses, shared out by CPU time; and more for a program whose samples show them. */
static double *misses_by_program(const struct traffic *traffic)
{
	double *misses = alloc_array(traffic->run->process_count, sizeof(*misses));
	double *samples = alloc_array(traffic->chips, sizeof(*samples));

	for (int i = 0; i < traffic->count; i++) {
		memset(samples, 0, traffic->chips * sizeof(*samples));
		for_each_count(sample, &traffic->intervals[i].samples)
			samples[sample->chip] += (double)sample->amount;
		for_each_count(sample, &traffic->intervals[i].samples) {
			int program = traffic->run->processes[sample->process].program;

			if (program != OUTSIDE)
				misses[program] +=
					above_baseline(traffic, i, sample->chip, ROLE_MISSES) *
					(double)sample->amount / samples[sample->chip];
		}
	}
	for_each_access(access, &traffic->run->accesses)
		if (access->trips > 0 && program_of(traffic->run, access) >= 0)
			misses[program_of(traffic->run, access)] +=
				access->trips +
				access->samples * threshold(MIN_MISSES) / threshold(MIN_SAMPLES);
	free(samples);
	return misses;
}

int *suspect_programs(const struct traffic *traffic)
{
	int *programs = alloc_array(MAX_SUSPECTS + 1, sizeof(*programs)), count = 0;
	double *misses = misses_by_program(traffic);

	while (count < MAX_SUSPECTS) {
		int worst = 0;

		for (int program = 0; program < traffic->run->process_count; program++)
			worst = misses[program] > misses[worst] ? program : worst;
		/* One that was alone on its chips has nearly all of their samples. */
		if (!(misses[worst] >= (1 - threshold(MIN_PRESENCE)) * threshold(MIN_MISSES)))
			break;
		misses[worst] = 0;
		programs[count++] = worst;
	}
	programs[count] = NO_PROGRAM;
	free(misses);
	return programs;
}

bool is_poorly_sampled(const struct traffic *traffic)
{
	double sampled = traffic->sampled_seconds, truth = traffic->run->cpu_seconds;

	return sampled < threshold(MIN_SAMPLED) * truth &&
	       truth - sampled > threshold(MIN_MISSES) * threshold(MISS_SECONDS);
}
