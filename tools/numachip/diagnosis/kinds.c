// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "doubt.h"
#include "thresholds.h"

/* What is carried from one interval to the next for a chip. */
struct chip_state {
	/* Its lines that have been invalidated and not yet missed. */
	double invalidations;
	/* Of its samples in this interval. */
	double samples, of_migrating, in_kernel, waiting;
};

struct state {
	struct chip_state *chips;
	double all_pages;
	struct doubts doubts;
	/* The two chips that the program was last seen on, and when. */
	int last_chip[2];
	double last_seen[2];
	/* When two threads were last seen to run in turn or together, and one to migrate. */
	double company_time;
	uint32_t last_thread;
	int migration_interval;
	/* The time with shared lines, and their misses: between migrations, and just after one. */
	double shared_seconds[2], shared_misses[2];
};

const char *kind_name(enum kind kind)
{
	static const char *const names[KINDS] = { "placement", "sharing", "capacity", "migration",
						  "neighbour", "remote",  "saturated" };

	return names[kind];
}

bool model_has_kind(const struct chip_model *model, enum kind kind)
{
	return kind != SATURATED || model->paths->metric;
}

bool can_judge(const struct traffic *traffic, enum kind kind)
{
	if (kind == SATURATED)
		return traffic->has_any_path;
	if (kind == SHARING)
		return traffic->has[ROLE_INVALIDATIONS];
	if (kind == REMOTE)
		return traffic->has[ROLE_MISSES] || traffic->has[ROLE_INVALIDATIONS];
	if (kind == CAPACITY && !traffic->has[ROLE_EVICTIONS])
		return false;
	return traffic->has[ROLE_MISSES] && (kind == PLACEMENT || traffic->has_profile);
}

bool counts_as_running(const struct traffic *traffic, int interval, int chip, double seconds)
{
	const struct chip_traffic *counted = traffic_at(traffic, interval, chip);
	double length = traffic->intervals[interval].end - traffic->intervals[interval].start;

	if (traffic->run->sees_others)
		length = fmin(length, counted->cpu_seconds + counted->others_seconds);
	/* Times are kept as floats, so exactly that share may come out a little higher. */
	return seconds > threshold(MIN_PRESENCE) * length * (1 + 1e-6);
}

static bool is_running(const struct traffic *traffic, int interval, int chip)
{
	return counts_as_running(traffic, interval, chip,
				 traffic_at(traffic, interval, chip)->cpu_seconds);
}

static bool has_others(const struct traffic *traffic, int interval, int chip)
{
	return counts_as_running(traffic, interval, chip,
				 traffic_at(traffic, interval, chip)->others_seconds);
}

/* The kernel tells of dropped samples only with the next one that it has room for. */
static bool is_absent(const struct traffic *traffic, int interval, int chip)
{
	for (int i = MAX(interval - 1, 0); i <= interval + 1 && i < traffic->count; i++)
		if (is_running(traffic, i, chip) || traffic->intervals[i].has_dropped_samples)
			return false;
	return true;
}

static void see_chip(struct state *state, int chip, double time)
{
	if (chip != state->last_chip[0]) {
		state->last_chip[1] = state->last_chip[0];
		state->last_seen[1] = state->last_seen[0];
	}
	state->last_chip[0] = chip;
	state->last_seen[0] = time;
}

static void enter_interval(const struct traffic *traffic, struct state *state, int index)
{
	const struct traffic_interval *interval = &traffic->intervals[index];
	double fading = exp((interval->start - interval->end) / threshold(RECENT_SECONDS));

	state->all_pages = 0;
	for (int chip = 0; chip < traffic->chips; chip++) {
		state->chips[chip] =
			(struct chip_state){ state->chips[chip].invalidations * fading };
		state->all_pages += interval->chips[chip].pages;
	}
	for_each_count(sample, &interval->samples) {
		struct chip_state *chip = &state->chips[sample->chip];
		bool migrates;

		if (!is_selected(traffic, sample))
			continue;
		migrates = is_migrating(traffic, sample->thread, interval);
		chip->samples += (double)sample->amount;
		chip->of_migrating += migrates ? (double)sample->amount : 0;
		chip->in_kernel += is_in_kernel(traffic, sample->site) ? (double)sample->amount : 0;
		chip->waiting += traffic->code[sample->site].cause ? (double)sample->amount : 0;
		see_chip(state, (int)sample->chip, interval->end);
		if (migrates && sample->migrations)
			state->migration_interval = index;
		/* Thread 0 stands for any number of them. */
		if (!sample->thread || (state->last_thread && sample->thread != state->last_thread))
			state->company_time = interval->end;
		state->last_thread = sample->thread;
	}
}

/* Without the misses, take it that each invalidated line is missed if it is looked up. */
static double misses_of(const struct traffic *traffic, int interval, int chip)
{
	if (traffic->has[ROLE_MISSES])
		return above_baseline(traffic, interval, chip, ROLE_MISSES);
	return fmin(above_baseline(traffic, interval, chip, ROLE_INVALIDATIONS),
		    traffic->has[ROLE_LOOKUPS] ?
			    above_baseline(traffic, interval, chip, ROLE_LOOKUPS) :
			    INFINITY);
}

/* How many of the chip's @misses were for lines that another server had taken. */
static double count_shared(const struct traffic *traffic, struct chip_state *state, int interval,
			   int chip, double misses, double reused)
{
	double taken = above_baseline(traffic, interval, chip, ROLE_INVALIDATIONS) - reused,
	       earlier = state->invalidations;
	double dirty = above_baseline(traffic, interval, chip, ROLE_DIRTY_INVALIDATIONS);

	/* Clearing a reused page takes its lines from other chips, which never miss them. */
	if (taken > threshold(MISSES_PER_INVALIDATION) * misses)
		taken = fmax(taken - touched_around(traffic, interval) / LINE_BYTES, 0);
	state->invalidations = fmax(earlier + taken - misses, 0);

	/* A line that goes in two steps is counted twice already, if downgrades are counted. */
	dirty = traffic->has[ROLE_DOWNGRADES] ? fmin(dirty, taken) : taken;
	return fmin(misses, threshold(MISSES_PER_INVALIDATION) * (earlier + dirty) + taken - dirty);
}

static bool is_after_migration(const struct state *state, int interval)
{
	return interval <= state->migration_interval + 1;
}

/* Clearing a page only writes, so a line that was downgraded by a read is truly shared. */
static void add_shared(const struct traffic *traffic, int interval, struct chip_traffic *counted,
		       double shared)
{
	double unproven =
		shared - threshold(MISSES_PER_INVALIDATION) * counted->counts[ROLE_DOWNGRADES];

	if (traffic->run->sees_others && unproven > 0)
		counted->reused =
			(float)fmin(unproven, touched_around(traffic, interval) / LINE_BYTES);
	counted->misses[SHARING] += (float)shared;
}

/* Divide misses that came while the program was running on the chip. */
static void judge_own(const struct traffic *traffic, const struct state *state, int index, int chip,
		      double shared, double fetched, struct chip_traffic *counted)
{
	float *misses = counted->misses;
	const struct traffic_interval *interval = &traffic->intervals[index];
	const struct chip_state *own = &state->chips[chip];
	double recently = interval->start - threshold(RECENT_SECONDS);
	double migrating = own->of_migrating / own->samples, kernel = own->in_kernel / own->samples;
	bool has_company = state->company_time > recently;
	bool was_elsewhere = state->last_seen[state->last_chip[0] == chip] > recently;
	/* Version 1 has no samples of neighbours, and so has to infer them. */
	bool may_be_neighbours = !traffic->run->sees_others || (has_others(traffic, index, chip) &&
								!traffic->run->hidden_processes);

	/* A migrating thread takes its own lines away from the chip that it has left. */
	if (!has_company || is_after_migration(state, index)) {
		*(has_company ? &counted->undecided : &misses[MIGRATION]) +=
			(float)(migrating * shared);
		shared -= migrating * shared;
	}
	if (own->waiting > threshold(MAX_WAITING) * own->samples)
		misses[REMOTE] += (float)shared;
	else if (!was_elsewhere)
		misses[traffic->run->sees_others ? REMOTE : NEIGHBOUR] += (float)shared;
	else if (has_company)
		add_shared(traffic, index, counted, shared);
	else
		fetched += shared;

	misses[MIGRATION] += (float)(migrating * fetched);
	fetched -= migrating * fetched;
	if (state->all_pages - interval->chips[chip].pages >= threshold(MIN_REMOTE_BYTES) ||
	    kernel >= threshold(KERNEL_SHARE))
		misses[PLACEMENT] += (float)fetched;
	else if (kernel < threshold(KERNEL_SHARE) / 2)
		misses[may_be_neighbours ? NEIGHBOUR : REMOTE] += (float)fetched;
}

/* Nothing shows which of those that ran on a chip together caused its misses. */
static void leave_undecided(struct chip_traffic *counted)
{
	float *misses = counted->misses;

	misses[REMOTE] +=
		misses[PLACEMENT] + misses[SHARING] + misses[MIGRATION] + counted->undecided;
	misses[PLACEMENT] = misses[SHARING] = misses[MIGRATION] = counted->undecided =
		counted->reused = 0;
}

/* Divide the misses of a run that has nothing but counts. */
static void judge_counts(const struct traffic *traffic, const struct state *state, int interval,
			 int chip, double shared, double fetched, float *misses)
{
	double doubtful;

	/* Between two invalidations, a shared line can be downgraded and missed many times. */
	if (shared > fetched && !traffic->has[ROLE_DOWNGRADES]) {
		misses[SHARING] = (float)(shared + fetched);
		return;
	}
	doubtful = traffic->has_all_invalidations ?
			   doubtful_misses(&state->doubts, interval, chip, fetched) :
			   0;
	misses[SHARING] = (float)shared;
	misses[REMOTE] = (float)doubtful;
	misses[PLACEMENT] = (float)(fetched - doubtful);
}

static void judge(const struct traffic *traffic, struct state *state, int interval, int chip)
{
	struct chip_traffic *counted = traffic_at(traffic, interval, chip);
	double baseline = traffic->chip[chip].baseline[ROLE_MISSES], busy = threshold(BUSY_RATE);
	double all = misses_of(traffic, interval, chip);
	double shared = count_shared(traffic, &state->chips[chip], interval, chip, all,
				     reused_lines(&state->doubts, interval, chip));
	float *misses = counted->misses;

	if (counted->stall >= threshold(MIN_SATURATION))
		misses[SATURATED] =
			(float)(counted->stall * counted->seconds / threshold(MISS_SECONDS));
	if (counted->cpu_seconds > 0 && !has_others(traffic, interval, chip)) {
		traffic->chip[chip].evicted_bytes +=
			fmin(all - shared,
			     above_baseline(traffic, interval, chip, ROLE_EVICTIONS)) *
			LINE_BYTES;
		traffic->chip[chip].remote_bytes =
			fmax(traffic->chip[chip].remote_bytes, state->all_pages - counted->pages);
	}
	if (baseline >= busy)
		misses[NEIGHBOUR] = (float)(counted->counts[ROLE_MISSES] - all);
	if (all <= (busy + threshold(BASELINE_NOISE) * baseline) * counted->seconds)
		return;

	if (!traffic->has_profile) {
		judge_counts(traffic, state, interval, chip, shared, all - shared, misses);
	} else if (traffic->program == NO_PROGRAM) {
		misses[counted->others_seconds > 0 ? REMOTE : NEIGHBOUR] =
			fmaxf((float)all - counted->explained, 0);
	} else if (is_running(traffic, interval, chip)) {
		judge_own(traffic, state, interval, chip, shared, all - shared, counted);
		if (has_others(traffic, interval, chip))
			leave_undecided(counted);
		else
			counted->explained = (float)all - misses[REMOTE];
	} else if (is_absent(traffic, interval, chip)) {
		misses[NEIGHBOUR] += (float)all;
	}
	if (!traffic->has_all_invalidations) {
		misses[REMOTE] += misses[PLACEMENT];
		misses[PLACEMENT] = 0;
	}
	misses[CAPACITY] = fminf(misses[PLACEMENT],
				 (float)above_baseline(traffic, interval, chip, ROLE_EVICTIONS));
}

static void leave_interval(const struct traffic *traffic, struct state *state, int index)
{
	const struct traffic_interval *interval = &traffic->intervals[index];
	bool is_undecided = is_after_migration(state, index);

	if (state->company_time < interval->end)
		return;
	state->shared_seconds[is_undecided] += interval->end - interval->start;
	for (int chip = 0; chip < traffic->chips; chip++) {
		const struct chip_traffic *counted = traffic_at(traffic, index, chip);

		state->shared_misses[is_undecided] += counted->misses[SHARING] + counted->undecided;
	}
}

/* Threads that share lines between their migrations would also do so without them. */
static void decide_after_migrations(const struct traffic *traffic, const struct state *state)
{
	const double *seconds = state->shared_seconds, *misses = state->shared_misses;
	bool is_sharing =
		misses[0] * seconds[1] > threshold(SETTLED_SHARE) * misses[1] * seconds[0];

	for (int interval = 0; interval < traffic->count; interval++) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			struct chip_traffic *counted = traffic_at(traffic, interval, chip);

			counted->misses[is_sharing ? SHARING : MIGRATION] += counted->undecided;
		}
	}
}

/* Sharing that is mostly seen while new pages come may be none at all. */
static void doubt_reused_pages(const struct traffic *traffic)
{
	double shared = 0, reused = 0;

	for (int interval = 0; interval < traffic->count; interval++) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			shared += traffic_at(traffic, interval, chip)->misses[SHARING];
			reused += traffic_at(traffic, interval, chip)->reused;
		}
	}
	for (int interval = 0; reused > threshold(MAX_REUSED) * shared && interval < traffic->count;
	     interval++) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			struct chip_traffic *counted = traffic_at(traffic, interval, chip);

			counted->misses[SHARING] -= counted->reused;
			counted->misses[REMOTE] += counted->reused;
			counted->explained -= counted->reused;
		}
	}
}

/* Evictions show a lack of room only as far as they pass all that there was to fetch. */
double refetched_share(const struct traffic_chip *chip)
{
	if (chip->remote_bytes < threshold(MIN_REMOTE_BYTES) ||
	    chip->evicted_bytes <= threshold(REFETCH_FACTOR) * chip->remote_bytes)
		return 0;
	return 1 - chip->remote_bytes / chip->evicted_bytes;
}

static void keep_refetches(const struct traffic *traffic)
{
	double *touched = alloc_array(traffic->chips, sizeof(*touched)), all_touched = 0;

	for (int interval = 0; interval < traffic->count; interval++) {
		for_each_count(touch, &traffic->intervals[interval].touches) {
			double bytes = is_selected(traffic, touch) ? (double)touch->amount : 0;

			touched[touch->chip] += bytes;
			all_touched += bytes;
		}
	}
	for (int chip = 0; chip < traffic->chips; chip++) {
		struct traffic_chip *own = &traffic->chip[chip];

		own->remote_bytes = fmax(own->remote_bytes, all_touched - touched[chip]);
		for (int interval = 0; interval < traffic->count; interval++)
			traffic_at(traffic, interval, chip)->misses[CAPACITY] *=
				(float)refetched_share(own);
	}
	free(touched);
}

/*
 * One chip that fetches each line once may only be checking what others have worked on. That is so
 * if it had a part of the pages itself by then, or if the others had run for longer than it stalls.
 */
static void doubt_single_pass(const struct traffic *traffic)
{
	double misses = 0, others_seconds = 0, own_pages = 0, pages = 0;
	int reader = -1, first = 0;

	for (int i = traffic->count - 1; traffic->run->sees_others && i >= 0; i--) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			if (traffic_at(traffic, i, chip)->misses[PLACEMENT] == 0 ||
			    (reader >= 0 && reader != chip))
				continue;
			reader = chip;
			first = i;
			misses += traffic_at(traffic, i, chip)->misses[PLACEMENT];
		}
	}
	for (int chip = 0; reader >= 0 && chip < traffic->chips; chip++) {
		for (int i = 0; chip != reader && i < first; i++)
			others_seconds += traffic_at(traffic, i, chip)->cpu_seconds;
		pages += traffic_at(traffic, first, chip)->pages;
		own_pages += chip == reader ? traffic_at(traffic, first, chip)->pages : 0;
	}
	if (reader < 0 ||
	    misses * LINE_BYTES > threshold(ONE_PASS) * traffic->chip[reader].remote_bytes ||
	    (own_pages <= threshold(MIN_PRESENCE) * pages &&
	     others_seconds < misses * threshold(MISS_SECONDS)))
		return;
	for (int i = first; i < traffic->count; i++) {
		float *kinds = traffic_at(traffic, i, reader)->misses;

		kinds[REMOTE] += kinds[PLACEMENT];
		kinds[PLACEMENT] = kinds[CAPACITY] = 0;
	}
}

/* A program is judged where it ran. Without one, every chip has to be seen. */
static void measure_usable_time(struct traffic *traffic)
{
	double least = threshold(USABLE_SHARE), cpu_seconds = 0;
	bool has_usable = false, has_unseen_chip = false;

	for_each_row(row, &traffic->whole) {
		has_usable |= row->unusable_intervals < row->intervals;
		has_unseen_chip |= (!traffic->has_profile || traffic->program == NO_PROGRAM) &&
				   row->usable_seconds < least * row->seconds;
	}
	for (int chip = 0; chip < traffic->chips; chip++) {
		for (int interval = 0; interval < traffic->count; interval++) {
			const struct chip_traffic *counted = traffic_at(traffic, interval, chip);

			cpu_seconds += counted->cpu_seconds;
			traffic->usable_cpu_seconds += counted->cpu_seconds * usable_share(counted);
		}
	}
	traffic->is_mostly_usable = has_usable && !has_unseen_chip &&
				    traffic->usable_cpu_seconds >= least * cpu_seconds;
}

void classify_misses(struct traffic *traffic)
{
	struct state state = {
		.chips = alloc_array(traffic->chips, sizeof(*state.chips)),
		.doubts = doubts_new(traffic),
		.last_chip = { -1, -1 },
		.last_seen = { -INFINITY, -INFINITY },
		.company_time = -INFINITY,
		.migration_interval = -2,
	};

	for (int interval = 0; interval < traffic->count; interval++) {
		enter_interval(traffic, &state, interval);
		for (int chip = 0; chip < traffic->chips; chip++)
			judge(traffic, &state, interval, chip);
		leave_interval(traffic, &state, interval);
	}
	decide_after_migrations(traffic, &state);
	doubt_reused_pages(traffic);
	keep_refetches(traffic);
	doubt_single_pass(traffic);
	measure_usable_time(traffic);
	free(state.chips);
	doubts_free(&state.doubts);
}
