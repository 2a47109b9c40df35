// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "finding.h"

#define MAX_DETAIL_WEIGHTS 50000
/* Smaller data has too few pages for a picture of where they lie. */
#define MIN_PARTED_BYTES (256 << 10)
#define MIN_PARTS 16
#define MAX_PARTS 256

static void add_weight(struct breakdown *breakdown, const struct traffic *traffic,
		       const struct access *access, int key, double amount)
{
	const struct traffic_interval *interval = &traffic->intervals[access->interval];

	if (is_shown(traffic, access->chip, access->process))
		breakdown_add(breakdown,
			      (struct weight){ interval->start, interval->end, amount,
					       (float)access->samples, (short)access->chip,
					       (short)access->home,
					       traffic->run->processes[access->process].pid, key });
}

static int by_user(const void *first, const void *second, void *run)
{
	const struct access *a = first, *b = second;
	const struct code_site *sites = ((const struct run *)run)->sites;
	int order = COMPARE(a->physical % LINE_BYTES, b->physical % LINE_BYTES) ?:
			    COMPARE(a->thread, b->thread);

	order = order ?: COMPARE(a->width, b->width);
	order = order ?: COMPARE(a->flags & ACCESS_STORE, b->flags & ACCESS_STORE);
	return order ?: COMPARE(sites[a->site].function, sites[b->site].function);
}

static struct line_user user_of(const struct run *run, const struct access *access)
{
	return (struct line_user){
		.offset = (int)(access->physical % LINE_BYTES),
		.width = access->width,
		.thread = (int)access->thread,
		.writes = access->flags & ACCESS_STORE,
		.data = run->data[access->data],
		.at = *own_site_of(run, access->site),
	};
}

static void add_cache_line(struct details *details, const struct traffic *traffic,
			   const struct data_uses *uses, const struct blamed_data *blamed)
{
	struct access_list sorted = { 0 };
	void *run = (void *)traffic->run;

	for_each_use(use, uses)
		for_each_access(access, &use->accesses)
			if (access->is_concurrent && is_in_busiest_line(blamed, access))
				APPEND(sorted.items, sorted.count, sorted.room) = *access;
	if (sorted.items)
		qsort_r(sorted.items, sorted.count, sizeof(*sorted.items), by_user, run);
	for_each_access(access, &sorted) {
		struct line_user *user;

		if (access == sorted.items || by_user(access - 1, access, run))
			APPEND(details->users, details->user_count, details->user_room) =
				user_of(run, access);
		user = &details->users[details->user_count - 1];
		user->member = user->member ?: access->member;
		add_weight(&details->line_samples, traffic, access, (int)details->user_count - 1,
			   access->samples);
	}
	free(sorted.items);
}

static bool is_first_touch(const struct run *run, const struct access *access)
{
	return access->trips == 0 && access->toucher && access->flags & ACCESS_STORE &&
	       own_site_of(run, access->site)->function == run->sites[access->toucher].function;
}

/* Blocks of one size are laid over each other, as a step's temporary takes the last one's place. */
static void add_parts(struct finding *finding, const struct traffic *traffic,
		      const struct data_use *use)
{
	bool has_offsets = use->data->type != DATA_ANONYMOUS && use->data->type != DATA_STACK;
	struct details *details = &finding->details;
	const struct access *worst = use->accesses.items;
	uint64_t low = has_offsets ? 0 : UINT64_MAX, high = 0;

	for_each_access(access, &use->accesses)
		worst = stall_in(finding, access) > stall_in(finding, worst) ? access : worst;
	for_each_access(access, &use->accesses) {
		if (access->flags & ACCESS_IN_KERNEL || access->size != worst->size ||
		    (!has_offsets && access->block != worst->block))
			continue;
		low = MIN(low, access->offset);
		high = MAX(MAX(high, access->offset + 1), has_offsets ? access->size : 0);
	}
	if (high < low || high - low < MIN_PARTED_BYTES)
		return;
	for (details->part_count = MIN_PARTS;
	     details->part_count < MIN(2 * traffic->chips, MAX_PARTS);)
		details->part_count *= 2;
	details->part_bytes = ceil((double)(high - low) / details->part_count);
	for_each_access(access, &use->accesses)
		if (!(access->flags & ACCESS_IN_KERNEL) && access->size == worst->size &&
		    access->offset >= low && access->offset < high)
			add_weight(&details->part_samples, traffic, access,
				   2 * (int)((double)(access->offset - low) / details->part_bytes) +
					   is_first_touch(traffic->run, access),
				   access->samples);
}

/* Returns ANY if it is not listed, and is not to be. */
static int find_line(struct details *details, const struct code_site *at, int max_count)
{
	for (int i = 0; i < details->line_count; i++)
		if (details->lines[i].at.file == at->file && details->lines[i].at.line == at->line)
			return i;
	if (!at->file || details->line_count >= max_count)
		return ANY;
	details->lines[details->line_count].at = *at;
	return details->line_count++;
}

static void add_sampled_lines(struct finding *finding, const struct traffic *traffic)
{
	const struct run *run = traffic->run;
	double *stalls = alloc_array(run->site_count, sizeof(*stalls));
	struct details *details = &finding->details;

	for_each_access(access, &run->accesses)
		if (is_shown(traffic, access->chip, access->process))
			stalls[own_site_of(run, access->site) - run->sites] +=
				stall_in(finding, access);
	/* A line has a site for each of its instructions. */
	for (int tries = 0; tries < 4 * MAX_BLAMED_LINES; tries++) {
		int worst = 0;

		for (int site = 0; site < run->site_count; site++)
			worst = stalls[site] > stalls[worst] ? site : worst;
		if (stalls[worst] == 0)
			break;
		stalls[worst] = 0;
		find_line(details, &run->sites[worst], MAX_BLAMED_LINES);
	}
	for_each_access(access, &run->accesses)
		if (stall_in(finding, access) > 0)
			add_weight(&details->stalls, traffic, access,
				   find_line(details, own_site_of(run, access->site), 0),
				   stall_in(finding, access));
	free(stalls);
}

static void add_inferred_lines(struct finding *finding)
{
	struct weight weight = { finding->start, finding->end, .chip = ANY, ANY, ANY };
	struct details *details = &finding->details;
	double rest = 1;

	for (const struct blamed_site *each = finding->functions.items;
	     each < finding->functions.items + finding->functions.count; each++) {
		weight.key = find_line(details, each->caller.function ? &each->caller : &each->at,
				       MAX_BLAMED_LINES);
		rest -= weight.amount = each->amount;
		breakdown_add(&details->stalls, weight);
	}
	weight.key = ANY;
	weight.amount = fmax(rest, 0);
	breakdown_add(&details->stalls, weight);
}

static void add_remark(struct details *details, const struct code_site *at, const char *remark)
{
	int line = find_line(details, at, ARRAY_SIZE(details->lines));

	if (line != ANY)
		details->lines[line].remark = remark;
}

void add_details(struct finding *finding, const struct traffic *traffic,
		 const struct data_uses *uses)
{
	const struct blamed_data *leader = finding->leader;
	struct details *details = &finding->details;

	if (leader) {
		add_sampled_lines(finding, traffic);
		if (leader->data.type == DATA_HEAP)
			add_remark(details, &leader->origin.at, "allocates");
		if (finding->kind == SHARING && leader->data.type != DATA_KERNEL)
			add_cache_line(details, traffic, uses, leader);
		for_each_use(use, uses)
			if (use->data->number == leader->data.number &&
			    use->data->type != DATA_KERNEL && use->data->type != DATA_UNKNOWN)
				add_parts(finding, traffic, use);
	} else {
		add_inferred_lines(finding);
	}
	if (finding->first_touches.count)
		add_remark(details, &finding->first_touches.items->at, "first touch");
	breakdown_thin(&details->line_samples, max_weights(traffic, MAX_DETAIL_WEIGHTS));
	breakdown_thin(&details->part_samples, max_weights(traffic, MAX_DETAIL_WEIGHTS));
	breakdown_thin(&details->stalls, max_weights(traffic, MAX_DETAIL_WEIGHTS));
}

double share_of_line(const struct details *details, int line)
{
	double own = 0, all = 0;

	for_each_weight(each, &details->stalls) {
		own += each->key == line ? each->amount : 0;
		all += each->amount;
	}
	return all > 0 ? own / all : 0;
}
