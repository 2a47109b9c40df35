// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "episodes.h"
#include "thresholds.h"

/* An interval's kinds depend on this many before it and after it. Then they are settled. */
#define REACH 2

static int settled_interval(const struct episodes *episodes)
{
	return episodes->window.count - 1 - REACH;
}

static double misses_from(const struct traffic *window, int first, int chip, enum kind kind)
{
	double misses = 0;

	for (int i = first; i < window->count; i++)
		misses += traffic_at(window, i, chip)->misses[kind];
	return misses;
}

/* Beside more traffic of a known kind, that of an unknown one is no finding of its own. */
static void classify_window(struct traffic *window)
{
	select_program(window, 0);
	classify_misses(window);
	for (int chip = 0; chip < window->chips; chip++) {
		double known = fmax(misses_from(window, 0, chip, PLACEMENT),
				    misses_from(window, 0, chip, SHARING));

		if (known <= misses_from(window, 0, chip, REMOTE))
			continue;
		for (int i = 0; i < window->count; i++)
			traffic_at(window, i, chip)->misses[REMOTE] = 0;
	}
}

/* The sums have the path that has been the worst for longest. */
static void add_stall(struct episode_chip *chip, const struct chip_traffic *counted)
{
	struct chip_traffic *sums = &chip->sums;

	chip->stalled[counted->path] += counted->stall * counted->seconds;
	chip->path_seconds[counted->path] += counted->seconds;
	if (chip->stalled[counted->path] > chip->stalled[sums->path])
		sums->path = counted->path;
	sums->stall = chip->stalled[sums->path] / chip->path_seconds[sums->path];
}

/* All chips' counts are added, as they show who serves the ones that take part. */
static void add_interval(struct episode_chip *chips, enum kind kind, const struct traffic *window,
			 int interval)
{
	for (int chip = 0; chip < window->chips; chip++) {
		const struct chip_traffic *counted = traffic_at(window, interval, chip);
		struct chip_traffic *sums = &chips[chip].sums;

		sums->seconds += counted->seconds;
		sums->unusable_seconds += counted->unusable_seconds;
		sums->counts[ROLE_SERVED] += counted->counts[ROLE_SERVED];
		if (chips[chip].end == 0 || counted->misses[kind] == 0)
			continue;
		if (kind == SATURATED)
			add_stall(&chips[chip], counted);
		sums->misses[kind] += counted->misses[kind];
		sums->counts[ROLE_INVALIDATIONS] += counted->counts[ROLE_INVALIDATIONS];
		chips[chip].end = window->intervals[interval].end;
		chips[chip].busy_seconds += counted->seconds;
		chips[chip].busy_intervals++;
	}
}

/* A chip with a small part of the traffic is not named in the finding, and so is not counted. */
static void count_named_chips(struct episodes *episodes, struct episode *episode,
			      const struct episode_chip *chips)
{
	const struct traffic *window = &episodes->window;
	double settled_end = window->intervals[settled_interval(episodes)].end;

	for (int chip = 0; episode->finding && chip < window->chips; chip++) {
		struct chip_findings *own = &episodes->chips[window->chip[chip].number];

		if (chips[chip].end == 0 || !episode->finding->is_affected[chip])
			continue;
		own->has_now[episode->kind] |= chips[chip].end > settled_end;
		own->episodes[episode->kind] += !episode->chips[chip].is_counted;
		episode->chips[chip].is_counted = true;
	}
}

/* Its sums are diagnosed as a run of one interval. */
static void diagnose_sums(struct episodes *episodes, struct episode *episode,
			  const struct episode_chip *chips, bool is_over)
{
	const struct traffic *window = &episodes->window;
	struct traffic_interval whole = { episode->start, episode->start,
					  .chips = alloc_array(window->chips,
							       sizeof(*whole.chips)) };
	struct finding *findings[KINDS] = { 0 };
	struct traffic traffic = *window;

	traffic.seconds = 0;
	for (int chip = 0; chip < window->chips; chip++) {
		traffic.seconds = fmax(traffic.seconds, chips[chip].busy_seconds);
		whole.chips[chip] = chips[chip].sums;
		whole.end = fmax(whole.end, chips[chip].end);
	}
	traffic.intervals = &whole;
	traffic.count = 1;

	traffic.is_past = is_over;
	infer_findings(&traffic, findings);
	finding_free(episode->finding);
	episode->finding = findings[episode->kind];
	count_named_chips(episodes, episode, chips);
	free(whole.chips);
}

static void end_episode(struct episodes *episodes, struct episode *episode)
{
	diagnose_sums(episodes, episode, episode->chips, true);
	free(episode->chips);
	episode->chips = NULL;
}

static struct episode *insert(struct episodes *episodes, size_t place, enum kind kind, double start)
{
	struct episode added = {
		kind, start, .chips = alloc_array(episodes->window.chips, sizeof(*added.chips))
	};

	APPEND(episodes->items, episodes->count, episodes->room) = added;
	memmove(episodes->items + place + 1, episodes->items + place,
		(episodes->count - 1 - place) * sizeof(added));
	episodes->items[place] = added;
	return &episodes->items[place];
}

/* Chips whose traffic begins together, give or take an interval, are in one episode. */
static void take_part(struct episodes *episodes, int chip, enum kind kind)
{
	const struct traffic_interval *intervals = episodes->window.intervals;
	int settled = settled_interval(episodes);
	struct episode *found = NULL;

	for_each_episode(each, episodes) {
		if (!each->chips || each->kind != kind)
			continue;
		if (each->chips[chip].end > 0)
			return;
		found = each->start >= intervals[MAX(settled - 1, 0)].start ? each : found;
	}
	found = found ?: insert(episodes, episodes->count, kind, intervals[settled].start);
	found->chips[chip].end = intervals[settled].end;
}

/* Its counts stay, as it may be the home of the others. */
static void leave(struct episode_chip *chip, enum kind kind)
{
	*chip = (struct episode_chip){ chip->sums };
	chip->sums.misses[kind] = 0;
}

/* Whether its latest intervals are all far below its mean rate, or all far above it. */
static bool has_changed(const struct episodes *episodes, const struct episode *episode, int chip)
{
	const struct episode_chip *own = &episode->chips[chip];
	const struct traffic *window = &episodes->window;
	int settled = settled_interval(episodes);
	double low = INFINITY, high = 0, mean;

	/* Its last interval has only a part of the rate. */
	if (!own->busy_intervals || (traffic_at(window, settled, chip)->misses[episode->kind] > 0 &&
				     misses_from(window, settled + 1, chip, episode->kind) == 0))
		return false;
	mean = own->sums.misses[episode->kind] / own->busy_seconds;
	for (int i = settled; i < window->count; i++) {
		const struct chip_traffic *counted = traffic_at(window, i, chip);
		double rate = counted->seconds > 0 ?
				      counted->misses[episode->kind] / counted->seconds :
				      0;

		low = fmin(low, rate);
		high = fmax(high, rate);
	}
	/* So has its first. */
	return high * threshold(EPISODE_CHANGE) < mean ||
	       (own->busy_intervals > REACH && low > mean * threshold(EPISODE_CHANGE));
}

static bool goes_on(const struct episodes *episodes, const struct episode *episode)
{
	const struct traffic *window = &episodes->window;

	for (int chip = 0; chip < window->chips; chip++)
		if (episode->chips[chip].end > 0 &&
		    misses_from(window, settled_interval(episodes) + 1, chip, episode->kind) > 0)
			return true;
	return false;
}

/*
 * Such chips leave with an episode of their own, unless that would be too small to be listed, or
 * the others end in this interval too.
 */
static void part_with_changed_chips(struct episodes *episodes, size_t place)
{
	struct episode *ended, *rest = &episodes->items[place];
	int chips = episodes->window.chips;
	double misses = 0;

	for (int chip = 0; chip < chips; chip++)
		misses += has_changed(episodes, rest, chip) ?
				  rest->chips[chip].sums.misses[rest->kind] :
				  0;
	if (misses < threshold(MIN_MISSES) || !goes_on(episodes, rest))
		return;
	ended = insert(episodes, place + 1, rest->kind, rest->start);
	rest = ended - 1;
	for (int chip = 0; chip < chips; chip++) {
		ended->chips[chip] = rest->chips[chip];
		leave(&(has_changed(episodes, rest, chip) ? rest : ended)->chips[chip], rest->kind);
	}
	end_episode(episodes, ended);
}

/* While it goes on, its figures include the intervals that are not settled. */
static void update(struct episodes *episodes, size_t place)
{
	const struct traffic *window = &episodes->window;
	struct episode *episode = &episodes->items[place];
	int settled = settled_interval(episodes);
	struct episode_chip *so_far;

	add_interval(episode->chips, episode->kind, window, settled);
	so_far = alloc_array(window->chips, sizeof(*so_far));
	memcpy(so_far, episode->chips, window->chips * sizeof(*so_far));
	for (int i = settled + 1; i < window->count; i++)
		add_interval(so_far, episode->kind, window, i);
	diagnose_sums(episodes, episode, so_far, false);
	free(so_far);
	if (!goes_on(episodes, episode))
		end_episode(episodes, episode);
}

static void forget(struct episode *past)
{
	finding_free(past->finding);
	past->finding = NULL;
}

/* The driver checks only when it polls, so the counts may have been wrong for that long. */
static void withdraw(struct episodes *episodes, int chip, double time)
{
	const struct traffic *window = &episodes->window;

	for (int i = 0; i < window->count; i++)
		*traffic_at(window, i, chip) = (struct chip_traffic){ .unusable_seconds = 1 };
	for_each_episode(each, episodes) {
		const struct finding *finding = each->finding;
		bool is_spoiled = false;

		if (each->chips) {
			leave(&each->chips[chip], each->kind);
			continue;
		}
		for (int i = 0; finding && finding->end > time - NUMACHIP_POLL_SECONDS &&
				i < finding->chip_count;
		     i++)
			is_spoiled |= finding->is_affected[i] &&
				      finding->chip_numbers[i] == window->chip[chip].number;
		if (is_spoiled)
			forget(each);
	}
}

static void forget_oldest(struct episodes *episodes)
{
	size_t past, kept = 0;

	do {
		struct episode *oldest = NULL;

		past = 0;
		for_each_episode(each, episodes) {
			if (each->chips || !each->finding)
				continue;
			oldest = past++ && oldest->finding->end <= each->finding->end ? oldest :
											each;
		}
		if (past > MAX_PAST_EPISODES)
			forget(oldest);
	} while (past > MAX_PAST_EPISODES);
	for_each_episode(each, episodes)
		if (each->chips || each->finding)
			episodes->items[kept++] = *each;
	episodes->count = kept;
}

/* The window knows a chip by its place, which changes when another is added. */
static void begin_window(struct episodes *episodes, const struct interval *first)
{
	const struct run *run = first->run;
	int count = run->chips[run->chip_count - 1].number + 1;

	for_each_episode(each, episodes)
		if (each->chips)
			end_episode(episodes, each);
	traffic_free(&episodes->window);
	traffic_begin(&episodes->window, run, 0);
	episodes->window.start = first->start;
	interval_reset(&episodes->pending, run);
	episodes->chips =
		grow_array(episodes->chips, episodes->chip_count, count, sizeof(*episodes->chips));
	episodes->chip_count = count;
}

static void settle(struct episodes *episodes)
{
	const struct traffic *window = &episodes->window;

	for (size_t i = 0; i < episodes->count; i++)
		if (episodes->items[i].chips)
			part_with_changed_chips(episodes, i);
	for (int chip = 0; chip < window->chips; chip++)
		for (enum kind kind = 0; kind < KINDS; kind++)
			if (traffic_at(window, settled_interval(episodes), chip)->misses[kind] > 0)
				take_part(episodes, chip, kind);
	for (size_t i = 0; i < episodes->count; i++)
		if (episodes->items[i].chips)
			update(episodes, i);
}

void episodes_add(struct episodes *episodes, const struct interval *interval)
{
	struct traffic *window = &episodes->window;
	struct interval *pending = &episodes->pending;

	if (!interval->run->chip_count)
		return;
	if (window->chips != interval->run->chip_count)
		begin_window(episodes, interval);
	interval_copy(&episodes->latest, interval, NULL, NULL);
	episodes->latest.is_lean = true;
	interval_merge(pending, &episodes->latest);
	if (pending->end - pending->start < MIN_INTERVAL_SECONDS)
		return;

	traffic_add(window, pending);
	traffic_trim(window, window->count > 2 * REACH + 1, window->count);
	for_each_row(row, pending)
		if (row->causes & NUMACHIP_INTERFERENCE)
			withdraw(episodes, (int)(row - pending->rows), pending->start);
	interval_reset(pending, interval->run);
	for (int chip = 0; chip < episodes->chip_count; chip++)
		memset(episodes->chips[chip].has_now, 0, sizeof(episodes->chips->has_now));
	classify_window(window);
	if (settled_interval(episodes) >= 0)
		settle(episodes);
	forget_oldest(episodes);
}

bool episodes_can_show(const struct episodes *episodes, enum kind kind)
{
	return episodes->window.run && can_judge(&episodes->window, kind) &&
	       (kind == REMOTE || (kind == SATURATED ? episodes->window.has_all_paths :
						       episodes->window.has_all_invalidations));
}

char *episodes_describe(const struct episodes *episodes)
{
	const struct traffic *window = &episodes->window;
	const struct finding *worst = NULL;
	int count = 0;

	for_each_episode(each, episodes) {
		if (!each->chips || !each->finding)
			continue;
		count++;
		if (!worst ||
		    each->finding->misses / each->finding->seconds > worst->misses / worst->seconds)
			worst = each->finding;
	}
	if (count > 1)
		return xasprintf("Now: %d findings; the worst is %s: %s", count,
				 finding_label(worst), worst->what);
	if (worst)
		return xasprintf("Now: %s: %s", finding_label(worst), worst->what);
	if (settled_interval(episodes) < 0)
		return xstrdup("Now: not judged yet");
	if (!episodes_can_show(episodes, REMOTE))
		return xstrdup("Now: cannot be judged without -M remote_bandwidth");
	for (int chip = 0; chip < window->chips; chip++) {
		const struct chip_traffic *latest = traffic_at(window, window->count - 1, chip);

		if (latest->seconds == 0 ||
		    (episodes_can_show(episodes, SATURATED) && isnan(latest->stall)))
			return xstrdup(
				"Now: nothing found, but not every chip's counts are usable");
	}
	return xstrdup("Now: nothing found");
}

void episodes_free(struct episodes *episodes)
{
	for_each_episode(each, episodes) {
		finding_free(each->finding);
		free(each->chips);
	}
	free(episodes->items);
	free(episodes->chips);
	traffic_free(&episodes->window);
	interval_free(&episodes->pending);
	interval_free(&episodes->latest);
}
