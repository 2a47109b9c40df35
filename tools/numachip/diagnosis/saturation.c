// SPDX-License-Identifier: GPL-2.0
/* The finding that a path through a chip is saturated. */
#include <math.h>

#include "finding.h"
#include "thresholds.h"

/* The path that kept the chip saturated for longest. All its stall is added to @stalled. */
static struct saturation saturation_of(const struct traffic *traffic, int chip, double *stalled)
{
	double stalls[MAX_PATHS] = { 0 }, seconds[MAX_PATHS] = { 0 };
	int worst = 0;

	for (int i = 0; i < traffic->count; i++) {
		const struct chip_traffic *counted = traffic_at(traffic, i, chip);
		double stall = counted->misses[SATURATED] * threshold(MISS_SECONDS);

		if (stall == 0)
			continue;
		stalls[counted->path] += stall;
		seconds[counted->path] += stall / counted->stall;
		worst = stalls[counted->path] > stalls[worst] ? counted->path : worst;
		*stalled += stall;
	}
	return (struct saturation){ &traffic->run->schema->model->paths[worst],
				    stalls[worst] / seconds[worst] };
}

/* Each chip is judged by itself, and by elapsed time: the program's size does not matter. */
static bool choose_chips(struct finding *finding, const struct traffic *traffic)
{
	double least = fmax(threshold(MIN_MISSES) * threshold(MISS_SECONDS),
			    threshold(MIN_COST) * traffic->seconds);

	finding->saturations = alloc_array(traffic->chips, sizeof(*finding->saturations));
	for (int chip = 0; chip < traffic->chips; chip++) {
		double stalled = 0;

		finding->saturations[chip] = saturation_of(traffic, chip, &stalled);
		finding->is_affected[chip] = stalled >= least;
		if (stalled < least)
			continue;
		finding->misses += stalled / threshold(MISS_SECONDS);
		finding->cost = fmax(finding->cost, fmin(stalled / traffic->seconds, 1));
	}
	return finding->misses > 0;
}

static void find_span(struct finding *finding, const struct traffic *traffic)
{
	finding->start = finding->end = NAN;
	for (int i = 0; i < traffic->count; i++) {
		for (int chip = 0; chip < traffic->chips; chip++) {
			if (!finding->is_affected[chip] ||
			    traffic_at(traffic, i, chip)->misses[SATURATED] == 0)
				continue;
			finding->start = fmin(finding->start, traffic->intervals[i].start);
			finding->end = traffic->intervals[i].end;
		}
	}
	finding_count_seconds(finding, traffic);
}

/* Add a clause about the chips that are saturated on @path. Returns their stalled share, or 0. */
static double describe_path(FILE *out, const struct finding *finding, const struct chip_path *path)
{
	bool *has_path = alloc_array(finding->chip_count, sizeof(*has_path));
	double shares = 0;
	int count = 0;

	for (int chip = 0; chip < finding->chip_count; chip++) {
		has_path[chip] =
			finding->is_affected[chip] && finding->saturations[chip].path == path;
		shares += has_path[chip] ? finding->saturations[chip].share : 0;
		count += has_path[chip];
	}
	if (count) {
		struct chip_names chips = name_chips(finding, has_path);

		fprintf(out, "%son %s, %s on %.0f%% of the clocks", ftell(out) ? "; " : "",
			chips.text, path->stall, 100 * shares / count);
		free(chips.text);
	}
	free(has_path);
	return shares;
}

static void describe(struct finding *finding, const struct traffic *traffic)
{
	const struct chip_path *worst = traffic->run->schema->model->paths;
	size_t size;
	FILE *out = check_allocation(open_memstream(&finding->what, &size));
	double most = 0;

	for (const struct chip_path *path = worst; path->metric; path++) {
		double shares = describe_path(out, finding, path);

		worst = shares > most ? path : worst;
		most = fmax(most, shares);
	}
	check_allocation(fclose(out) ? NULL : finding->what);
	finding->headline =
		xasprintf("%s, from %.1f s to %.1f s", finding->what, finding->start, finding->end);
	finding->measured = xasprintf("%s, in the intervals where it was at least %.0f%%",
				      worst->metric, 100 * threshold(MIN_SATURATION));
	finding->inferred = xstrdup(
		"that this holds programs up. The chip does not count by process, so it may be any program's doing");
	finding->advice = xstrdup(worst->advice);
}

struct finding *find_saturation(const struct traffic *traffic)
{
	struct finding *finding = finding_new(traffic, SATURATED);

	if (!choose_chips(finding, traffic)) {
		finding_free(finding);
		return NULL;
	}
	find_span(finding, traffic);
	describe(finding, traffic);
	return finding;
}

bool would_show_saturation(const struct traffic *traffic)
{
	for (int chip = 0; chip < traffic->chips; chip++) {
		double seen = 0, all = 0;

		for (int i = 0; i < traffic->count; i++) {
			const struct chip_traffic *counted = traffic_at(traffic, i, chip);

			seen += isnan(counted->stall) ? 0 : counted->seconds;
			all += counted->seconds + counted->unusable_seconds;
		}
		if (seen < threshold(USABLE_SHARE) * all)
			return false;
	}
	return traffic->has_any_path && traffic->has_all_paths;
}
