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

static void choose_chips(struct finding *finding, const struct traffic *traffic)
{
	double *stalled = alloc_array(traffic->chips, sizeof(*stalled)), most = 0;

	finding->saturations = alloc_array(traffic->chips, sizeof(*finding->saturations));
	for (int chip = 0; chip < traffic->chips; chip++) {
		finding->saturations[chip] = saturation_of(traffic, chip, &stalled[chip]);
		most = fmax(most, stalled[chip]);
	}
	for (int chip = 0; chip < traffic->chips; chip++)
		finding->is_affected[chip] = stalled[chip] > threshold(HOME_SHARE) * most;
	free(stalled);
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

void explain_saturation(struct finding *finding, const struct traffic *traffic)
{
	const struct chip_path *worst = traffic->run->schema->model->paths;
	size_t size;
	FILE *out = check_allocation(open_memstream(&finding->what, &size));
	double most = 0;

	choose_chips(finding, traffic);
	finding_count_seconds(finding, traffic);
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
