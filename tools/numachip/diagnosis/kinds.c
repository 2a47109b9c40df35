// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "doubt.h"
#include "kinds.h"
#include "thresholds.h"

/* What is carried from one slice to the next for a chip. */
struct chip_state {
	/* Lines that it has lost and not yet missed. */
	double lost_lines;
	/* Of its samples in this slice. */
	double samples, of_migrants, in_kernel;
};

struct state {
	struct chip_state *chips;
	double all_pages;
	bool has_invalidations;
	struct doubts doubts;
	/* The two chips that the program was last seen on, and when. */
	int last_chip[2];
	double last_seen[2];
	/* When two threads were last seen to run in turn or together, and a migrant to arrive. */
	double company_time;
	uint32_t last_thread;
	int arrival_slice;
	/* The time with shared lines, and their misses: away from hops, and just after one. */
	double shared_seconds[2], shared_misses[2];
};

const char *kind_name(enum kind kind)
{
	static const char *const names[KINDS] = { "placement", "sharing",   "capacity",
						  "migration", "neighbour", "remote" };

	return names[kind];
}

bool can_judge(const struct run *run, enum kind kind)
{
	if (kind == SHARING)
		return run->has_traffic[TAKEN];
	if (kind == REMOTE)
		return run->has_traffic[MISSES] || run->has_traffic[TAKEN];
	if (kind == CAPACITY && !run->has_traffic[EVICTED])
		return false;
	return run->has_traffic[MISSES] && (kind == PLACEMENT || run->subject.command);
}

bool has_invalidations(const struct run *run)
{
	return run_find_event(run, "rem_sprb_invalidate") >= 0 &&
	       run_find_event(run, "rem_sprb_read_invalidate") >= 0;
}

/* A spell is widened by the longest gap, for the stays before its first hop and after its last. */
static int compare_with_spell(const void *key, const void *item)
{
	const struct slice *slice = key;
	const struct spell *spell = item;

	if (slice->end <= spell->start - threshold(HOP_SECONDS))
		return -1;
	return slice->start >= spell->end + threshold(HOP_SECONDS);
}

bool is_migrant(const struct run *run, uint32_t thread, const struct slice *slice)
{
	const struct traveller *traveller = map_find(&run->slices.travellers, thread);
	int count = traveller ? traveller->spell_count : 0;

	if (count && traveller->spells[count - 1].hops < threshold(MIN_HOPS))
		count--;
	return count &&
	       bsearch(slice, traveller->spells, count, sizeof(struct spell), compare_with_spell);
}

double sound_share(const struct chip_slice *counted)
{
	return counted->spoiled_seconds > 0 ?
		       counted->seconds / (counted->seconds + counted->spoiled_seconds) :
		       1;
}

bool is_in_kernel(const struct run *run, uint32_t site)
{
	return run->sites[site].function && !strcmp(run->sites[site].function, "[kernel]");
}

static bool is_running(const struct verdicts *verdicts, int slice, int chip)
{
	const struct slices *slices = &verdicts->run->slices;

	return verdict_at(verdicts, slice, chip)->cpu_seconds >
	       threshold(MIN_PRESENCE) * (slices->items[slice].end - slices->items[slice].start);
}

/* The kernel tells of lost samples only with the next one that it has room for. */
static bool is_absent(const struct verdicts *verdicts, int slice, int chip)
{
	const struct slices *slices = &verdicts->run->slices;

	for (int i = MAX(slice - 1, 0); i <= slice + 1 && i < slices->count; i++)
		if (is_running(verdicts, i, chip) || slices->items[i].has_lost_samples)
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

static void enter_slice(const struct run *run, struct state *state, int index)
{
	const struct slice *slice = &run->slices.items[index];
	double fading = exp((slice->start - slice->end) / threshold(RECENT_SECONDS));

	state->all_pages = 0;
	for (int chip = 0; chip < run->chip_count; chip++) {
		state->chips[chip] = (struct chip_state){ state->chips[chip].lost_lines * fading };
		state->all_pages += slice->chips[chip].pages;
	}
	for (size_t i = 0; i < slice->samples.count; i++) {
		const struct sample_count *stay = &slice->samples.items[i];
		struct chip_state *chip = &state->chips[stay->chip];
		bool migrates = is_migrant(run, stay->thread, slice);

		chip->samples += (double)stay->amount;
		chip->of_migrants += migrates ? (double)stay->amount : 0;
		chip->in_kernel += is_in_kernel(run, stay->site) ? (double)stay->amount : 0;
		see_chip(state, (int)stay->chip, slice->end);
		if (migrates && stay->migrations)
			state->arrival_slice = index;
		/* Thread 0 stands for any number of them. */
		if (!stay->thread || (state->last_thread && stay->thread != state->last_thread))
			state->company_time = slice->end;
		state->last_thread = stay->thread;
	}
}

/* Without the misses, take it that each lost line that was asked for again was missed. */
static double misses_of(const struct run *run, int slice, int chip)
{
	if (run->has_traffic[MISSES])
		return excess(run, slice, chip, MISSES);
	return fmin(excess(run, slice, chip, TAKEN),
		    run->has_traffic[LOOK_UPS] ? excess(run, slice, chip, LOOK_UPS) : INFINITY);
}

/* A first touch is reported only when its page has been cleared, which may be a slice later. */
static double touched_around(const struct slices *slices, int slice)
{
	double bytes = 0;

	for (int i = MAX(slice - 1, 0); i <= slice + 1 && i < slices->count; i++)
		bytes += slices->items[i].touched_bytes;
	return bytes;
}

/* How many of the chip's @misses were for lines that another server had taken. */
static double count_shared(const struct run *run, struct chip_state *state, int slice, int chip,
			   double misses, double reused)
{
	double taken = excess(run, slice, chip, TAKEN) - reused, earlier = state->lost_lines;
	double dirty = excess(run, slice, chip, TAKEN_DIRTY);

	/* Clearing a reused page takes its lines from other chips, which never miss them. */
	if (taken > threshold(MISSES_PER_LOSS) * misses)
		taken = fmax(taken - touched_around(&run->slices, slice) / LINE_BYTES, 0);
	state->lost_lines = fmax(earlier + taken - misses, 0);

	/* A line that goes in two steps is counted twice already, if downgrades are counted. */
	dirty = run->has_traffic[DOWNGRADED] ? fmin(dirty, taken) : taken;
	return fmin(misses, threshold(MISSES_PER_LOSS) * (earlier + dirty) + taken - dirty);
}

static bool is_after_hop(const struct state *state, int slice)
{
	return slice <= state->arrival_slice + 1;
}

/* Divide misses that came while the program was running on the chip. */
static void judge_own(const struct run *run, const struct state *state, int index, int chip,
		      double shared, double fetched, struct verdict *verdict)
{
	float *misses = verdict->misses;
	const struct slice *slice = &run->slices.items[index];
	const struct chip_state *own = &state->chips[chip];
	double recently = slice->start - threshold(RECENT_SECONDS);
	double migrants = own->of_migrants / own->samples, kernel = own->in_kernel / own->samples;
	bool has_company = state->company_time > recently;
	bool was_elsewhere = state->last_seen[state->last_chip[0] == chip] > recently;

	/* A migrant takes its own lines away from the chip that it has left. */
	if (!has_company || is_after_hop(state, index)) {
		*(has_company ? &verdict->unsettled : &misses[MIGRATION]) +=
			(float)(migrants * shared);
		shared -= migrants * shared;
	}
	if (!was_elsewhere)
		misses[NEIGHBOUR] += (float)shared;
	else if (has_company)
		misses[SHARING] += (float)shared;
	else
		fetched += shared;

	misses[MIGRATION] += (float)(migrants * fetched);
	fetched -= migrants * fetched;
	if (state->all_pages - slice->chips[chip].pages >= threshold(MIN_REMOTE_BYTES) ||
	    kernel >= threshold(KERNEL_SHARE))
		misses[PLACEMENT] += (float)fetched;
	else if (kernel < threshold(KERNEL_SHARE) / 2)
		misses[NEIGHBOUR] += (float)fetched;
}

/* Divide the misses of a run that has nothing but counts. */
static void judge_counts(const struct state *state, int slice, int chip, double shared,
			 double fetched, float *misses)
{
	double doubtful;

	/* Between two invalidations, a shared line can be downgraded and missed many times. */
	if (shared > fetched && !state->doubts.run->has_traffic[DOWNGRADED]) {
		misses[SHARING] = (float)(shared + fetched);
		return;
	}
	doubtful = state->has_invalidations ?
			   doubtful_misses(&state->doubts, slice, chip, fetched) :
			   0;
	misses[SHARING] = (float)shared;
	misses[REMOTE] = (float)doubtful;
	misses[PLACEMENT] = (float)(fetched - doubtful);
}

static void judge(const struct verdicts *verdicts, struct state *state, int slice, int chip)
{
	const struct run *run = verdicts->run;
	const struct chip_slice *counted = &run->slices.items[slice].chips[chip];
	double baseline = run->chips[chip].baseline[MISSES], busy = threshold(BUSY_RATE);
	double all = misses_of(run, slice, chip);
	double shared = count_shared(run, &state->chips[chip], slice, chip, all,
				     reused_lines(&state->doubts, slice, chip));
	float *misses = verdict_at(verdicts, slice, chip)->misses;

	if (baseline >= busy)
		misses[NEIGHBOUR] = (float)(counted->counts[MISSES] - all);
	if (all <= (busy + threshold(BASELINE_NOISE) * baseline) * counted->seconds)
		return;

	if (!run->subject.command) {
		judge_counts(state, slice, chip, shared, all - shared, misses);
	} else if (is_running(verdicts, slice, chip)) {
		judge_own(run, state, slice, chip, shared, all - shared,
			  verdict_at(verdicts, slice, chip));
	} else if (is_absent(verdicts, slice, chip)) {
		misses[NEIGHBOUR] += (float)all;
	}
	if (!state->has_invalidations) {
		misses[REMOTE] += misses[PLACEMENT];
		misses[PLACEMENT] = 0;
	}
	if (misses[PLACEMENT] > 0) {
		misses[CAPACITY] =
			fminf(misses[PLACEMENT], (float)excess(run, slice, chip, EVICTED));
		verdicts->evicted_bytes[chip] += misses[CAPACITY] * LINE_BYTES;
		verdicts->remote_bytes[chip] =
			fmax(verdicts->remote_bytes[chip], state->all_pages - counted->pages);
	}
}

static void leave_slice(const struct verdicts *verdicts, struct state *state, int index)
{
	const struct slice *slice = &verdicts->run->slices.items[index];
	bool is_unsettled = is_after_hop(state, index);

	if (state->company_time < slice->end)
		return;
	state->shared_seconds[is_unsettled] += slice->end - slice->start;
	for (int chip = 0; chip < verdicts->run->chip_count; chip++) {
		const struct verdict *verdict = verdict_at(verdicts, index, chip);

		state->shared_misses[is_unsettled] += verdict->misses[SHARING] + verdict->unsettled;
	}
}

/* Threads that share lines while they stay put would do so without their hops. */
static void settle(const struct verdicts *verdicts, const struct state *state)
{
	const double *seconds = state->shared_seconds, *misses = state->shared_misses;
	bool is_sharing =
		misses[0] * seconds[1] > threshold(SETTLED_SHARE) * misses[1] * seconds[0];
	size_t count = (size_t)verdicts->run->slices.count * verdicts->run->chip_count;

	for (struct verdict *verdict = verdicts->items; verdict < verdicts->items + count;
	     verdict++)
		verdict->misses[is_sharing ? SHARING : MIGRATION] += verdict->unsettled;
}

/* Evictions show a lack of room only as far as they pass all that there was to fetch. */
static void keep_refetches(const struct verdicts *verdicts)
{
	const struct run *run = verdicts->run;
	double *touched = alloc_array(run->chip_count, sizeof(*touched)), all_touched = 0;

	for (int slice = 0; slice < run->slices.count; slice++) {
		const struct histogram *touches = &run->slices.items[slice].touches;

		all_touched += run->slices.items[slice].touched_bytes;
		for (size_t i = 0; i < touches->count; i++)
			touched[touches->items[i].chip] += (double)touches->items[i].amount;
	}
	for (int chip = 0; chip < run->chip_count; chip++) {
		double remote = fmax(verdicts->remote_bytes[chip], all_touched - touched[chip]);
		double evicted = verdicts->evicted_bytes[chip], share = 0;

		if (remote >= threshold(MIN_REMOTE_BYTES) &&
		    evicted > threshold(REFETCH_FACTOR) * remote)
			share = 1 - remote / evicted;
		verdicts->remote_bytes[chip] = remote;
		for (int slice = 0; slice < run->slices.count; slice++)
			verdict_at(verdicts, slice, chip)->misses[CAPACITY] *= (float)share;
	}
	free(touched);
}

/* A program is judged where it ran. Without one, every chip has to be seen. */
static void measure_soundness(struct verdicts *verdicts)
{
	const struct run *run = verdicts->run;
	double least = threshold(SOUND_SHARE), cpu_seconds = 0;

	verdicts->is_thorough = run->spoiled_intervals < run->intervals;
	for (int chip = 0; chip < run->chip_count; chip++) {
		double seconds = 0;

		for (int slice = 0; slice < run->slices.count; slice++) {
			const struct chip_slice *counted = &run->slices.items[slice].chips[chip];
			double cpu = verdict_at(verdicts, slice, chip)->cpu_seconds;

			seconds += counted->seconds;
			cpu_seconds += cpu;
			verdicts->sound_cpu_seconds += cpu * sound_share(counted);
		}
		if (!run->subject.command && seconds < least * run->chips[chip].seconds)
			verdicts->is_thorough = false;
	}
	if (verdicts->sound_cpu_seconds < least * cpu_seconds)
		verdicts->is_thorough = false;
}

void verdicts_make(struct verdicts *verdicts, const struct run *run)
{
	struct state state = {
		.chips = alloc_array(run->chip_count, sizeof(*state.chips)),
		.has_invalidations = has_invalidations(run),
		.doubts = doubts_new(run),
		.last_chip = { -1, -1 },
		.last_seen = { -INFINITY, -INFINITY },
		.company_time = -INFINITY,
		.arrival_slice = -2,
	};

	*verdicts = (struct verdicts){
		.run = run,
		.items = alloc_array((size_t)run->slices.count * run->chip_count,
				     sizeof(struct verdict)),
		.evicted_bytes = alloc_array(run->chip_count, sizeof(double)),
		.remote_bytes = alloc_array(run->chip_count, sizeof(double)),
	};
	for (int slice = 0; slice < run->slices.count; slice++) {
		const struct histogram *samples = &run->slices.items[slice].samples;

		for (size_t i = 0; i < samples->count; i++)
			verdict_at(verdicts, slice, (int)samples->items[i].chip)->cpu_seconds +=
				(float)((double)samples->items[i].amount * run->sample_period);
	}
	for (int slice = 0; slice < run->slices.count; slice++) {
		enter_slice(run, &state, slice);
		for (int chip = 0; chip < run->chip_count; chip++)
			judge(verdicts, &state, slice, chip);
		leave_slice(verdicts, &state, slice);
	}
	settle(verdicts, &state);
	keep_refetches(verdicts);
	measure_soundness(verdicts);
	free(state.chips);
	doubts_free(&state.doubts);
}

void verdicts_free(struct verdicts *verdicts)
{
	free(verdicts->items);
	free(verdicts->evicted_bytes);
	free(verdicts->remote_bytes);
}
