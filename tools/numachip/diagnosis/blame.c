// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "blame.h"

#define ROUNDS 4
#define MIN_SHARE 0.005

/* Sites that count as one. */
struct group {
	double samples, amount, weight;
	/* Its site with the largest amount. */
	int site;
};

struct ledger {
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
	const struct ledger *ledger = data;
	const struct run *run = ledger->run;
	const struct code_site *a = &run->sites[*(const int *)first];
	const struct code_site *b = &run->sites[*(const int *)second];
	int order = compare_text(a->function, b->function);

	if (!order)
		order = compare_text(caller_of(run, a), caller_of(run, b));
	if (!order && ledger->by_line)
		order = compare_text(a->file, b->file);
	if (!order && ledger->by_line)
		order = (a->line > b->line) - (a->line < b->line);
	return order;
}

static void ledger_open(struct ledger *ledger, const struct run *run, bool by_line)
{
	int *sorted = alloc_array(run->site_count, sizeof(*sorted));

	*ledger = (struct ledger){
		.run = run,
		.by_line = by_line,
		.group_of = alloc_array(run->site_count, sizeof(*ledger->group_of)),
		.groups = alloc_array(run->site_count, sizeof(*ledger->groups)),
		.site_amounts = alloc_array(run->site_count, sizeof(*ledger->site_amounts)),
	};
	for (int i = 0; i < run->site_count; i++)
		sorted[i] = i;
	qsort_r(sorted, run->site_count, sizeof(*sorted), compare_sites, ledger);
	for (int i = 0; i < run->site_count; i++) {
		if (!i || compare_sites(&sorted[i - 1], &sorted[i], ledger))
			ledger->groups[ledger->group_count++] =
				(struct group){ .weight = 1, .site = sorted[i] };
		ledger->group_of[sorted[i]] = ledger->group_count - 1;
	}
	free(sorted);
}

static struct group *group_of(const struct ledger *ledger, uint32_t site)
{
	return &ledger->groups[ledger->group_of[site]];
}

static void charge(struct ledger *ledger, uint32_t site, double amount)
{
	struct group *group = group_of(ledger, site);

	group->amount += amount;
	ledger->site_amounts[site] += amount;
	if (ledger->site_amounts[site] > ledger->site_amounts[group->site])
		group->site = (int)site;
}

static int compare_groups(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	if (a->amount != b->amount)
		return a->amount > b->amount ? -1 : 1;
	return a->site - b->site;
}

static char *copy(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

static struct place place_of(const struct code_site *site)
{
	return (struct place){ xstrdup(site->function ? site->function : "[unknown]"),
			       copy(site->object), copy(site->file), site->line };
}

/* List the largest groups, with their amounts or their shares. */
static void ledger_close(struct ledger *ledger, struct culprits *culprits, bool as_shares)
{
	const struct code_site *sites = ledger->run->sites;
	double sum = 0;

	qsort(ledger->groups, ledger->group_count, sizeof(*ledger->groups), compare_groups);
	for (int i = 0; i < ledger->group_count; i++)
		sum += ledger->groups[i].amount;

	for (int i = 0; i < ledger->group_count && i < MAX_CULPRITS; i++) {
		const struct group *group = &ledger->groups[i];
		const struct code_site *site = &sites[group->site];

		if (group->amount <= (i ? MIN_SHARE * sum : 0))
			break;
		culprits->items[i] =
			(struct culprit){ place_of(site),
					  .amount = group->amount / (as_shares ? sum : 1) };
		if (site->caller >= 0)
			culprits->items[i].caller = place_of(&sites[site->caller]);
		culprits->count++;
	}
	free(ledger->group_of);
	free(ledger->groups);
	free(ledger->site_amounts);
}

static double samples_of(const struct run *run, enum kind kind, const struct slice *slice,
			 const struct sample_count *stay)
{
	return kind != MIGRATION || is_migrant(run, stay->thread, slice) ? (double)stay->amount : 0;
}

/* Share out one slice's misses among the samples from @first on that are of one chip. */
static const struct sample_count *share_out(struct ledger *ledger, enum kind kind,
					    const struct slice *slice,
					    const struct sample_count *first, double misses)
{
	const struct sample_count *end = first,
				  *limit = slice->samples.items + slice->samples.count;
	double weight = 0;

	for (; end < limit && end->chip == first->chip; end++)
		weight += samples_of(ledger->run, kind, slice, end) *
			  group_of(ledger, end->site)->weight;
	for (const struct sample_count *stay = first; stay < end; stay++) {
		struct group *group = group_of(ledger, stay->site);
		double samples = samples_of(ledger->run, kind, slice, stay);

		group->samples += samples;
		if (weight > 0)
			charge(ledger, stay->site, misses * samples * group->weight / weight);
	}
	return end;
}

/* The one chip that has the fault's traffic, or -1. */
static int only_chip(const struct fault *fault)
{
	int found = -1;

	for (int chip = 0; chip < fault->chip_count; chip++) {
		if (fault->is_affected[chip] && found >= 0)
			return -1;
		found = fault->is_affected[chip] ? chip : found;
	}
	return found;
}

static void share_out_all(struct ledger *ledger, const struct fault *fault,
			  const struct verdicts *verdicts)
{
	const struct slices *slices = &ledger->run->slices;
	/* If only one chip loses lines, their home takes them, and counts none of its own waits. */
	int loser = fault->kind == SHARING ? only_chip(fault) : -1;

	for (int i = 0; i < slices->count; i++) {
		const struct slice *slice = &slices->items[i];

		for (size_t at = 0; at < slice->samples.count;) {
			const struct sample_count *stay = &slice->samples.items[at];
			int chip =
				loser >= 0 && fault->is_home[stay->chip] ? loser : (int)stay->chip;

			if (!fault->is_affected[chip] || slice->chips[chip].seconds == 0)
				at++;
			else
				at += share_out(
					      ledger, fault->kind, slice, stay,
					      verdict_at(verdicts, i, chip)->misses[fault->kind]) -
				      stay;
		}
	}
}

/*
 * A chip's misses in a slice go to the functions that ran there, at first by their samples alone.
 * Each later round weights a function by its misses for each sample, so one that also runs
 * without traffic gives way to one that never does.
 */
void blame_functions(struct fault *fault, const struct verdicts *verdicts)
{
	const struct run *run = verdicts->run;
	struct ledger ledger;

	ledger_open(&ledger, run, false);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; round && i < ledger.group_count; i++) {
			struct group *group = &ledger.groups[i];

			group->weight = group->samples > 0 ? group->amount / group->samples : 0;
			group->amount = group->samples = 0;
		}
		memset(ledger.site_amounts, 0, run->site_count * sizeof(*ledger.site_amounts));
		share_out_all(&ledger, fault, verdicts);
	}
	ledger_close(&ledger, &fault->functions, true);
}

void blame_first_touches(struct fault *fault, const struct run *run)
{
	struct ledger ledger;

	ledger_open(&ledger, run, true);
	for (int slice = 0; slice < run->slices.count; slice++) {
		const struct histogram *touches = &run->slices.items[slice].touches;

		if (run->slices.items[slice].start >= fault->end)
			break;
		for (size_t i = 0; i < touches->count; i++)
			if (fault->is_home[touches->items[i].chip])
				charge(&ledger, touches->items[i].site,
				       (double)touches->items[i].amount);
	}
	ledger_close(&ledger, &fault->first_touches, false);
}

static void place_free(struct place *place)
{
	free(place->function);
	free(place->object);
	free(place->file);
}

void culprits_free(struct culprits *culprits)
{
	for (int i = 0; i < culprits->count; i++) {
		place_free(&culprits->items[i].at);
		place_free(&culprits->items[i].caller);
	}
}
