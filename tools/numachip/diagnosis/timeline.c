// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "timeline.h"

/* Add the @share of a slice that falls in a step. */
static void add_slice(struct timeline *timeline, const struct verdicts *verdicts, int slice,
		      int step, double share, double *seconds)
{
	const struct chip_slice *chips = verdicts->run->slices.items[slice].chips;

	for (int chip = 0; chip < timeline->chip_count; chip++) {
		timeline->chips[chip][step] += share * chips[chip].counts[timeline->type];
		seconds[chip] += share * chips[chip].seconds;
		for (enum kind kind = 0; kind < KINDS; kind++)
			timeline->kinds[kind][step] +=
				share * verdict_at(verdicts, slice, chip)->misses[kind] *
				TIMELINE_STEPS / timeline->seconds;
	}
}

void timeline_make(struct timeline *timeline, const struct verdicts *verdicts)
{
	const struct run *run = verdicts->run;
	enum traffic_type type = run->has_traffic[MISSES] ? MISSES : TAKEN;
	const struct slice *slices = run->slices.items;

	*timeline = (struct timeline){ .seconds = run->seconds, .type = type };
	timeline->marks = marks_copy(&run->marks);
	if (!run->has_traffic[type] || run->slices.count < 2)
		return;
	timeline->chip_count = run->chip_count;
	timeline->chips = alloc_array(run->chip_count, sizeof(*timeline->chips));

	for (int step = 0, first = 0; step < TIMELINE_STEPS; step++) {
		double start = run->seconds * step / TIMELINE_STEPS;
		double end = run->seconds * (step + 1) / TIMELINE_STEPS;
		double *seconds = alloc_array(run->chip_count, sizeof(*seconds));

		while (first < run->slices.count && slices[first].end <= start)
			first++;
		for (int i = first; i < run->slices.count && slices[i].start < end; i++) {
			double overlap = fmin(end, slices[i].end) - fmax(start, slices[i].start);

			if (overlap > 0)
				add_slice(timeline, verdicts, i, step,
					  overlap / (slices[i].end - slices[i].start), seconds);
		}
		for (int chip = 0; chip < run->chip_count; chip++)
			timeline->chips[chip][step] /= seconds[chip] > 0 ? seconds[chip] : NAN;
		free(seconds);
	}
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->chips);
	marks_free(&timeline->marks);
}
