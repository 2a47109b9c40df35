// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/alloc.h"
#include "marks.h"

#define FIRST_BIN_SECONDS 0.001

bool marks_name(struct marks *marks, int region, char *name)
{
	if (!name || region < marks->count || region >= MAX_REGIONS) {
		free(name);
		return false;
	}
	marks->regions =
		grow_array(marks->regions, marks->count, region + 1, sizeof(*marks->regions));
	marks->count = region + 1;
	marks->regions[region].name = name;
	marks->regions[region].start = marks->regions[region].end = NAN;
	marks->bin_seconds = fmax(marks->bin_seconds, FIRST_BIN_SECONDS);
	return true;
}

bool marks_add(struct marks *marks, int region, double seconds, double passes)
{
	if (region < 0 || region >= marks->count)
		return false;
	marks->regions[region].passes += passes;
	marks->regions[region].latest_seconds =
		fmax(marks->regions[region].latest_seconds, seconds);
	return true;
}

static void join_bins(struct marks *marks)
{
	marks->bin_seconds *= 2;
	for (int i = 0; i < marks->count; i++) {
		float *bins = marks->regions[i].bins;

		for (int bin = 0; bin < MARK_BINS; bin++)
			bins[bin] = bin < MARK_BINS / 2 ? bins[2 * bin] + bins[2 * bin + 1] : 0;
	}
}

static int bin_at(const struct marks *marks, double time)
{
	return (int)fmin(time / marks->bin_seconds, MARK_BINS - 1);
}

static double overlap(const struct marks *marks, int bin, double start, double end)
{
	return fmax(fmin(end, (bin + 1) * marks->bin_seconds) -
			    fmax(start, bin * marks->bin_seconds),
		    0);
}

void marks_end_interval(struct marks *marks, double start, double end)
{
	while (marks->count && end > MARK_BINS * marks->bin_seconds)
		join_bins(marks);

	for (int i = 0; i < marks->count; i++) {
		struct marked_region *region = &marks->regions[i];

		if (region->latest_seconds == 0)
			continue;
		region->seconds += region->latest_seconds;
		region->start = fmin(region->start, start);
		region->end = end;
		for (int bin = bin_at(marks, start); end > start && bin <= bin_at(marks, end);
		     bin++)
			region->bins[bin] +=
				(float)(region->latest_seconds * overlap(marks, bin, start, end) /
					(end - start));
		region->latest_seconds = 0;
	}
}

/* A bin counts for the step that has its middle, so that none spills into two. */
double marks_share(const struct marks *marks, int region, double start, double end)
{
	double seconds = 0;
	int bins = 0;

	for (int bin = bin_at(marks, start); bin <= bin_at(marks, end); bin++) {
		double middle = (bin + 0.5) * marks->bin_seconds;

		if (end - start > marks->bin_seconds && (middle < start || middle >= end))
			continue;
		seconds += marks->regions[region].bins[bin];
		bins++;
	}
	return bins ? seconds / (bins * marks->bin_seconds) : 0;
}

struct marks marks_copy(const struct marks *marks)
{
	struct marks copy = *marks;

	copy.regions = alloc_array(marks->count, sizeof(*copy.regions));
	for (int i = 0; i < marks->count; i++) {
		copy.regions[i] = marks->regions[i];
		if (marks->regions[i].name)
			copy.regions[i].name = xstrdup(marks->regions[i].name);
	}
	return copy;
}

void marks_free(struct marks *marks)
{
	for (int i = 0; i < marks->count; i++)
		free(marks->regions[i].name);
	free(marks->regions);
}
