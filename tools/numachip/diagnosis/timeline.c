// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis.h"

/* A region that ends where a column does must not reach into the next by a rounding error. */
#define MIN_OVERLAP 1e-9

/* How much of @span lies in a column of a timeline of @seconds. */
static double share_in_column(struct span span, int column, double seconds)
{
	double overlap = fmin(span.end, seconds * (column + 1) / TIMELINE_WIDTH) -
			 fmax(span.start, seconds * column / TIMELINE_WIDTH);

	return overlap > MIN_OVERLAP * seconds ? overlap / (span.end - span.start) : 0;
}

static void draw_column(struct timeline *timeline, const struct traffic *traffic, int column)
{
	double *seconds = alloc_array(traffic->chips, sizeof(*seconds));

	for (const struct traffic_interval *each = traffic->intervals;
	     each < traffic->intervals + traffic->count; each++) {
		double share = share_in_column((struct span){ each->start, each->end }, column,
					       traffic->seconds);

		for (int chip = 0; share > 0 && chip < traffic->chips; chip++) {
			timeline->chips[chip].rates[column] +=
				share * each->chips[chip].counts[timeline->role];
			seconds[chip] += share * each->chips[chip].seconds;
		}
	}
	for (int chip = 0; chip < traffic->chips; chip++) {
		timeline->chips[chip].number = traffic->chip[chip].number;
		timeline->chips[chip].rates[column] /= seconds[chip] > 0 ? seconds[chip] : NAN;
	}
	free(seconds);
}

void timeline_draw_traffic(struct timeline *timeline, const struct traffic *traffic)
{
	timeline->seconds = traffic->seconds;
	timeline->peak_time = traffic->run->peak_time;
	timeline->role = traffic->has[ROLE_MISSES] ? ROLE_MISSES : ROLE_INVALIDATIONS;
	if (!traffic->has[timeline->role] || traffic->count < 2)
		return;
	timeline->chip_count = traffic->chips;
	timeline->chips = alloc_array(traffic->chips, sizeof(*timeline->chips));
	for (int column = 0; column < TIMELINE_WIDTH; column++)
		draw_column(timeline, traffic, column);
}

void timeline_add_kind(struct timeline *timeline, const struct traffic *traffic, enum kind kind)
{
	for (const struct traffic_interval *each = traffic->intervals;
	     each < traffic->intervals + traffic->count; each++) {
		double misses = 0;

		for (int chip = 0; chip < traffic->chips; chip++)
			misses += each->chips[chip].misses[kind];
		for (int column = 0; misses > 0 && column < TIMELINE_WIDTH; column++)
			timeline->kinds[kind][column] +=
				share_in_column((struct span){ each->start, each->end }, column,
						traffic->seconds) *
				misses * TIMELINE_WIDTH / traffic->seconds;
	}
}

struct timeline_region *timeline_draw_regions(const struct run *run, const struct store *store)
{
	struct timeline_region *drawn = alloc_array(run->region_count, sizeof(*drawn));
	struct cursor cursor = { store, store->first, run->region_count ? store->end : 0 };

	for (int i = 0; i < run->region_count; i++) {
		const struct region *region = &run->regions[i];

		drawn[i] = (struct timeline_region){ region->name, region->passes, region->seconds,
						     NAN, NAN };
		if (region->span_count) {
			drawn[i].start = region->spans->start;
			drawn[i].end = region->spans[region->span_count - 1].end;
		}
	}
	for (const struct interval *each; (each = cursor_next(&cursor));) {
		for (int column = 0; column < TIMELINE_WIDTH; column++) {
			double share = share_in_column((struct span){ each->start, each->end },
						       column, run->seconds);

			for (size_t i = 0; share > 0 && i < each->histograms[REGION_TIMES].count;
			     i++) {
				const struct sample_count *time =
					&each->histograms[REGION_TIMES].items[i];

				drawn[time->site].shares[column] += share * (double)time->amount /
								    1e6 * TIMELINE_WIDTH /
								    run->seconds;
			}
		}
	}
	cursor_free(&cursor);
	return drawn;
}
