// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "finding.h"

#define ROUNDS 4
#define MIN_SHARE 0.005
/* Of a finding's stall, for the line that first touched the pages to be listed. */
#define MIN_FETCHED 0.05

/* Sites that count as one. */
struct group {
	double samples, amount, weight;
	/* Its site with the largest amount. */
	int site;
};

struct attribution {
	const struct traffic *traffic;
	const struct run *run;
	bool by_line;
	int *group_of, group_count;
	struct group *groups;
	double *site_amounts;
};

static int compare_text(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static const char *caller_of(const struct run *run, const struct code_site *site)
{
	return site->caller < 0 ? NULL : run->sites[site->caller].function;
}

static int compare_sites(const void *first, const void *second, void *data)
{
	const struct attribution *attribution = data;
	const struct run *run = attribution->run;
	const struct code_site *a = &run->sites[*(const int *)first];
	const struct code_site *b = &run->sites[*(const int *)second];
	int order = compare_text(a->function, b->function);

	if (!order)
		order = compare_text(caller_of(run, a), caller_of(run, b));
	if (!order && attribution->by_line)
		order = compare_text(a->file, b->file);
	if (!order && attribution->by_line)
		order = (a->line > b->line) - (a->line < b->line);
	return order;
}

static void attribution_open(struct attribution *attribution, const struct traffic *traffic,
			     bool by_line)
{
	const struct run *run = traffic->run;
	int *sorted = alloc_array(run->site_count, sizeof(*sorted));

	*attribution = (struct attribution){
		.traffic = traffic,
		.run = run,
		.by_line = by_line,
		.group_of = alloc_array(run->site_count, sizeof(*attribution->group_of)),
		.groups = alloc_array(run->site_count, sizeof(*attribution->groups)),
		.site_amounts = alloc_array(run->site_count, sizeof(*attribution->site_amounts)),
	};
	for (int i = 0; i < run->site_count; i++)
		sorted[i] = i;
	qsort_r(sorted, run->site_count, sizeof(*sorted), compare_sites, attribution);
	for (int i = 0; i < run->site_count; i++) {
		if (!i || compare_sites(&sorted[i - 1], &sorted[i], attribution))
			attribution->groups[attribution->group_count++] =
				(struct group){ .weight = 1, .site = sorted[i] };
		attribution->group_of[sorted[i]] = attribution->group_count - 1;
	}
	free(sorted);
}

static struct group *group_of(const struct attribution *attribution, uint32_t site)
{
	return &attribution->groups[attribution->group_of[site]];
}

static void charge(struct attribution *attribution, uint32_t site, double amount)
{
	struct group *group = group_of(attribution, site);

	group->amount += amount;
	attribution->site_amounts[site] += amount;
	if (attribution->site_amounts[site] > attribution->site_amounts[group->site])
		group->site = (int)site;
}

static int compare_groups(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	if (a->amount != b->amount)
		return a->amount > b->amount ? -1 : 1;
	return a->site - b->site;
}

static struct code_site named(struct code_site site)
{
	site.function = site.function ? site.function : "[unknown]";
	return site;
}

struct blamed_site blamed_site_of(const struct run *run, int site, int caller)
{
	struct blamed_site blamed = { named(run->sites[site]) };

	if (caller >= 0)
		blamed.caller = named(run->sites[caller]);
	return blamed;
}

/* List the largest groups, with their amounts or their shares. */
static void attribution_close(struct attribution *attribution, struct blamed_sites *blamed,
			      bool as_shares, bool has_samples)
{
	const struct code_site *sites = attribution->run->sites;
	double sum = 0;

	qsort(attribution->groups, attribution->group_count, sizeof(*attribution->groups),
	      compare_groups);
	for (int i = 0; i < attribution->group_count; i++)
		sum += attribution->groups[i].amount;

	for (int i = 0; i < attribution->group_count && i < MAX_BLAMED; i++) {
		const struct group *group = &attribution->groups[i];

		if (group->amount <= (i ? MIN_SHARE * sum : 0))
			break;
		blamed->items[i] =
			blamed_site_of(attribution->run, group->site, sites[group->site].caller);
		blamed->items[i].amount = group->amount / (as_shares ? sum : 1);
		blamed->items[i].samples = has_samples ? group->samples : 0;
		blamed->count++;
	}
	free(attribution->group_of);
	free(attribution->groups);
	free(attribution->site_amounts);
}

static double samples_of(const struct traffic *traffic, enum kind kind,
			 const struct traffic_interval *interval, const struct sample_count *sample)
{
	return is_selected(traffic, sample) && !traffic->code[sample->site].cause &&
			       (kind != MIGRATION ||
				is_migrating(traffic, sample->thread, interval)) ?
		       (double)sample->amount :
		       0;
}

/* Share out one interval's misses among the samples from @first on that are of one chip. */
static const struct sample_count *share_out(struct attribution *attribution, enum kind kind,
					    const struct traffic_interval *interval,
					    const struct sample_count *first, double misses)
{
	const struct sample_count *end = first,
				  *limit = interval->samples.items + interval->samples.count;
	double weight = 0;

	for (; end < limit && end->chip == first->chip; end++)
		weight += samples_of(attribution->traffic, kind, interval, end) *
			  group_of(attribution, end->site)->weight;
	for (const struct sample_count *sample = first; sample < end; sample++) {
		struct group *group = group_of(attribution, sample->site);
		double samples = samples_of(attribution->traffic, kind, interval, sample);

		group->samples += samples;
		if (weight > 0)
			charge(attribution, sample->site,
			       misses * samples * group->weight / weight);
	}
	return end;
}

/* The one chip that has the finding's traffic, or -1. */
static int only_chip(const struct finding *finding)
{
	int found = -1;

	for (int chip = 0; chip < finding->chip_count; chip++) {
		if (finding->is_affected[chip] && found >= 0)
			return -1;
		found = finding->is_affected[chip] ? chip : found;
	}
	return found;
}

static void share_out_all(struct attribution *attribution, const struct finding *finding,
			  const struct traffic *traffic)
{
	/* If only one chip has invalidations, the lines' home causes them, and counts no waits. */
	int only = finding->kind == SHARING ? only_chip(finding) : -1;

	for (int i = 0; i < traffic->count; i++) {
		const struct traffic_interval *interval = &traffic->intervals[i];

		for (size_t at = 0; at < interval->samples.count;) {
			const struct sample_count *sample = &interval->samples.items[at];
			int chip = only >= 0 && finding->is_home[sample->chip] ? only :
										 (int)sample->chip;

			if (!finding->is_affected[chip] || interval->chips[chip].seconds == 0)
				at++;
			else
				at += share_out(
					      attribution, finding->kind, interval, sample,
					      traffic_at(traffic, i, chip)->misses[finding->kind]) -
				      sample;
		}
	}
}

/*
 * A chip's misses in an interval go to the functions that ran there, at first by their samples
 * alone. Each later round weights a function by its misses for each sample, so one that also runs
 * without traffic gives way to one that never does.
 */
static void charge_by_timing(struct attribution *attribution, const struct finding *finding)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; round && i < attribution->group_count; i++) {
			struct group *group = &attribution->groups[i];

			group->weight = group->samples > 0 ? group->amount / group->samples : 0;
			group->amount = group->samples = 0;
		}
		memset(attribution->site_amounts, 0,
		       attribution->run->site_count * sizeof(*attribution->site_amounts));
		share_out_all(attribution, finding, attribution->traffic);
	}
}

void blame_functions(struct finding *finding, const struct traffic *traffic)
{
	struct attribution attribution;

	attribution_open(&attribution, traffic, false);
	if (!finding->is_sampled)
		charge_by_timing(&attribution, finding);
	for_each_access(access, &traffic->run->accesses) {
		if (stall_in(finding, access) == 0)
			continue;
		charge(&attribution, access->site, stall_in(finding, access));
		group_of(&attribution, access->site)->samples += access->samples;
	}
	attribution_close(&attribution, &finding->functions, true, finding->is_sampled);
}

/* A group's weight is its share of the stall, and its samples the size of the data that stalled. */
static void weigh_touchers(struct attribution *attribution, const struct finding *finding)
{
	for (int i = 0; i < attribution->group_count; i++)
		attribution->groups[i].weight = 0;
	for_each_access(access, &attribution->run->accesses) {
		struct group *group = group_of(attribution, access->toucher);

		if (!access->toucher || stall_in(finding, access) == 0)
			continue;
		group->weight += stall_in(finding, access) / finding->measurement.stall;
		group->samples = fmax(group->samples, (double)access->size);
	}
}

void blame_first_touches(struct finding *finding, const struct traffic *traffic)
{
	struct attribution attribution;

	attribution_open(&attribution, traffic, true);
	if (finding->is_sampled)
		weigh_touchers(&attribution, finding);
	for (int i = 0; i < traffic->count && traffic->intervals[i].start < finding->end; i++)
		for_each_count(touch, &traffic->intervals[i].touches)
			if (finding->is_home[touch->chip] && is_selected(traffic, touch) &&
			    group_of(&attribution, touch->site)->weight >= MIN_FETCHED)
				charge(&attribution, touch->site, (double)touch->amount);
	/* Pages can come and go between two looks at them. */
	for (struct group *group = attribution.groups;
	     group < attribution.groups + attribution.group_count; group++)
		if (group->amount == 0 && group->weight >= MIN_FETCHED)
			group->amount = group->samples;
	attribution_close(&attribution, &finding->first_touches, false, false);
}
