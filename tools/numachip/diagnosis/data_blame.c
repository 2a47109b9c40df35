// SPDX-License-Identifier: GPL-2.0
/* The data that a sampled finding stalled on, and the code that uses it. */
#include <math.h>

#include "common/list.h"
#include "finding.h"
#include "thresholds.h"

/* Of the finding's stall; and of the samples of the busiest user of some data. */
#define MIN_SHARE 0.005
#define MIN_USER_SHARE 0.1
#define MIN_FOLDED 0.75

struct ranked_use {
	const struct data_use *use;
	double stall, kernel_samples;
};

/* An access, and the offset by which it is grouped. */
struct user_access {
	const struct access *access;
	const struct code_site *site;
	uint64_t offset;
};

static bool is_in_same_line(const struct access *a, const struct access *b)
{
	return a->block == b->block &&
	       a->offset - a->physical % LINE_BYTES == b->offset - b->physical % LINE_BYTES;
}

bool is_in_busiest_line(const struct blamed_data *blamed, const struct access *access)
{
	const struct access *known = &blamed->in_line;

	return access->physical / LINE_BYTES == blamed->line ||
	       (known->samples && access->process == known->process &&
		access->data == known->data && !(access->flags & ACCESS_IN_KERNEL) &&
		is_in_same_line(known, access));
}

static double touched_bytes(const struct traffic *traffic, uint32_t site)
{
	double bytes = 0;

	for (int i = 0; i < traffic->count; i++)
		for_each_count(touch, &traffic->intervals[i].touches)
			bytes += touch->site == site && is_selected(traffic, touch) ?
					 (double)touch->amount :
					 0;
	return bytes;
}

/* Returns the access that stalled the most. */
static const struct access *add_up(struct blamed_data *blamed, const struct finding *finding,
				   const struct data_use *use)
{
	const struct access *before = NULL, *worst = use->accesses.items;
	double in_line = 0, in_lines = 0, largest = 0, lead = 0;
	uint64_t line = 0;

	for_each_access(access, &use->accesses) {
		double stall = stall_in(finding, access);

		if (!before || access->block != before->block) {
			blamed->bytes += (double)access->size;
			blamed->blocks++;
		}
		largest = fmax(largest, (double)access->size);
		blamed->samples += stall > 0 ? access->samples : 0;
		worst = stall > stall_in(finding, worst) ? access : worst;
		if (access->flags & ACCESS_IN_KERNEL)
			stall = 0;
		else if (!before || !is_in_same_line(before, access))
			in_line = lead = 0;
		in_lines += stall;
		/* If its page has moved, the line is where most of its stall was. */
		lead += access->physical / LINE_BYTES == line ? stall : -stall;
		line = lead < 0 ? access->physical / LINE_BYTES : line;
		lead = fabs(lead);
		if (stall > 0 && (in_line += stall) > blamed->line_share) {
			blamed->line_share = in_line;
			blamed->line = line;
			blamed->in_line = *access;
		}
		before = access->flags & ACCESS_IN_KERNEL && before &&
					 access->block == before->block ?
				 before :
				 access;
	}
	blamed->line_share /= fmax(in_lines, 1e-12);
	if (use->data->type != DATA_HEAP || use->fix == FIX_REUSE) {
		blamed->bytes = largest;
		blamed->blocks = 1;
	}
	return worst;
}

static int by_user_and_chip(const void *first, const void *second)
{
	const struct user_access *a = first, *b = second;

	return COMPARE(a->offset, b->offset)			     ?:
		       COMPARE(a->site->function, b->site->function) ?:
		       COMPARE(a->access->chip, b->access->chip);
}

/*
 * A function stands at the line that most of its samples have, if one has a majority. A library's
 * caller is from the late interrupt, and so is now and then the next line.
 */
static struct data_user user_of(const struct finding *finding, const struct run *run,
				const struct user_access *first, const struct user_access *end)
{
	struct data_user user = { .offset = first->offset == UINT64_MAX ? NAN :
									  (double)first->offset };
	double samples = 0, stores = 0, lead = 0;
	struct number_list chips = { 0 };
	uint32_t site = 0;

	for (const struct user_access *each = first; each < end; each++) {
		const struct access *access = each->access;

		if (each == first || access->chip != each[-1].access->chip)
			number_list_add(&chips, finding->chip_numbers[access->chip]);
		lead += access->site == site ? access->samples : -(double)access->samples;
		site = lead < 0 ? access->site : site;
		lead = fabs(lead);
		samples += access->samples;
		stores += access->flags & ACCESS_STORE ? access->samples : 0;
		user.member = isnan(user.offset) ? NULL : user.member ?: access->member;
	}
	user.site = blamed_site_of(run, (int)site, run->sites[site].caller);
	user.site.amount = samples;
	user.writes = stores > threshold(MAX_STRAY_WRITES) * samples;
	user.chips = check_allocation(number_list_finish(&chips));
	return user;
}

static int busiest_first(const void *a, const void *b)
{
	return COMPARE(((const struct data_user *)b)->site.amount,
		       ((const struct data_user *)a)->site.amount);
}

static int by_offset(const void *first, const void *second)
{
	const struct data_user *a = first, *b = second;

	return COMPARE(a->offset, b->offset) ?: busiest_first(a, b) ?: strcmp(a->chips, b->chips);
}

static void add_user(struct blamed_data *blamed, struct data_user user)
{
	struct data_user *last = &blamed->users[MAX_USERS - 1];

	if (blamed->user_count < MAX_USERS) {
		blamed->users[blamed->user_count++] = user;
	} else if (user.site.amount > last->site.amount) {
		free(last->chips);
		*last = user;
	} else {
		free(user.chips);
	}
	qsort(blamed->users, blamed->user_count, sizeof(user), busiest_first);
}

/* For shared data, the bytes of its busiest line say the most, if that line has enough samples. */
static void find_users(struct blamed_data *blamed, const struct finding *finding,
		       const struct run *run, const struct data_use *use)
{
	bool is_by_byte = finding->kind == SHARING && use->data->type != DATA_KERNEL &&
			  use->fix != FIX_LOCK &&
			  blamed->line_share * blamed->samples >= threshold(MIN_SAMPLES) &&
			  (use->sharing == SHARING_FALSE || blamed->line_share > 0.5);
	bool has_offsets = use->data->type == DATA_STATIC || use->data->type == DATA_HEAP;
	struct user_access *sorted = alloc_array(use->accesses.count, sizeof(*sorted));
	size_t count = 0;

	for_each_access(access, &use->accesses) {
		if (is_by_byte ? !access->is_concurrent || !is_in_busiest_line(blamed, access) :
				 stall_in(finding, access) == 0)
			continue;
		sorted[count++] =
			(struct user_access){ access, &run->sites[access->site],
					      !is_by_byte ? UINT64_MAX :
					      has_offsets && blamed->blocks == 1 ?
							    access->offset :
							    access->physical % LINE_BYTES };
	}
	qsort(sorted, count, sizeof(*sorted), by_user_and_chip);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first; end < count && sorted[end].offset == sorted[first].offset &&
				  sorted[end].site->function == sorted[first].site->function;)
			end++;
		add_user(blamed, user_of(finding, run, sorted + first, sorted + end));
	}
	while (!is_by_byte && blamed->user_count &&
	       blamed->users[blamed->user_count - 1].site.amount <
		       MIN_USER_SHARE * blamed->users->site.amount)
		free(blamed->users[--blamed->user_count].chips);
	qsort(blamed->users, blamed->user_count, sizeof(*blamed->users), by_offset);
	free(sorted);
}

static struct blamed_data describe(const struct finding *finding, const struct traffic *traffic,
				   const struct ranked_use *ranked)
{
	const struct data_use *use = ranked->use;
	const struct run_data *data = use->data;
	struct blamed_data blamed = { *data, .share = ranked->stall / finding->measurement.stall,
				      .samples = ranked->kernel_samples, .sharing = use->sharing,
				      .fix = use->fix };
	const struct access *worst = add_up(&blamed, finding, use);
	int site = data->site > 0 ? data->site : (int)worst->toucher;

	if (site > 0 && !traffic->run->sites[site].mapping)
		blamed.origin = blamed_site_of(traffic->run, site, data->caller);
	if (data->type == DATA_ANONYMOUS && site > 0)
		blamed.data.name = traffic->run->sites[site].mapping ?
					   traffic->run->sites[site].function :
					   NULL;
	if (data->type == DATA_ANONYMOUS && touched_bytes(traffic, site) > 0)
		blamed.bytes = fmin(blamed.bytes, touched_bytes(traffic, site));
	if (finding->kind != PLACEMENT && finding->kind != SHARING)
		blamed.fix = NO_FIX;
	find_users(&blamed, finding, traffic->run, use);
	return blamed;
}

static int largest_first(const void *first, const void *second)
{
	const struct ranked_use *a = first, *b = second;

	return COMPARE(b->stall, a->stall) ?: COMPARE(a->use, b->use);
}

/*
 * Linux moves or clears a page in a fault of the code that uses it. If nearly all of the kernel's
 * stall comes from the code that stalls on some data, it is that data's.
 */
static void fold_page_faults(const struct finding *finding, const struct run *run,
			     struct ranked_use *ranked, size_t count)
{
	struct ranked_use *kernel = NULL, *own = NULL;
	const struct access *worst;
	double stall = 0, samples = 0;

	for (struct ranked_use *each = ranked; each < ranked + count; each++) {
		if (each->use->data->type == DATA_KERNEL)
			kernel = each;
		else if (!own || each->stall > own->stall)
			own = each;
	}
	if (!kernel || !own || own->stall == 0)
		return;
	worst = add_up(&(struct blamed_data){ 0 }, finding, own->use);
	for_each_access(access, &kernel->use->accesses) {
		int caller = run->sites[access->site].caller;

		if (caller < 0 || stall_in(finding, access) == 0 ||
		    run->sites[access->site].object ||
		    run->sites[caller].function != run->sites[worst->site].function)
			continue;
		stall += stall_in(finding, access);
		samples += access->samples;
	}
	if (stall < MIN_FOLDED * kernel->stall)
		return;
	own->stall += kernel->stall;
	own->kernel_samples = samples;
	kernel->stall = 0;
}

/* A lock explains the data that it guards, and the kernel's work follows from the program's. */
static const struct blamed_data *find_leader(const struct finding *finding)
{
	const struct blamed_data *leader = finding->data;

	for (const struct blamed_data *each = finding->data;
	     each < finding->data + finding->data_count; each++) {
		if (each->share < threshold(MIN_LOCKED))
			break;
		if (each->fix == FIX_LOCK)
			return each;
		if (!leader->fix && each->fix)
			leader = each;
	}
	return leader;
}

void blame_data(struct finding *finding, const struct traffic *traffic,
		const struct data_uses *uses)
{
	struct ranked_use *ranked = alloc_array(uses->count, sizeof(*ranked));

	for (size_t i = 0; i < uses->count; i++) {
		ranked[i].use = &uses->items[i];
		for_each_access(access, &uses->items[i].accesses)
			ranked[i].stall += stall_in(finding, access);
	}
	if (finding->kind == PLACEMENT)
		fold_page_faults(finding, traffic->run, ranked, uses->count);
	qsort(ranked, uses->count, sizeof(*ranked), largest_first);
	finding->data = alloc_array(MIN(uses->count, MAX_BLAMED), sizeof(*finding->data));
	for (size_t i = 0; i < MIN(uses->count, MAX_BLAMED) &&
			   (!i || ranked[i].stall > MIN_SHARE * finding->measurement.stall);
	     i++)
		finding->data[finding->data_count++] = describe(finding, traffic, &ranked[i]);
	finding->leader = find_leader(finding);
	finding->sharing = finding->leader->sharing;
	finding->fix = finding->leader->fix;
	free(ranked);
}
