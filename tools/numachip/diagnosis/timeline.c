// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis.h"

/* A region that ends where a column does must not reach into the next by a rounding error. */
#define MIN_OVERLAP 1e-9

/* How much of @span lies in a column of a timeline that shows @whole. */
static double share_in_column(struct span span, int column, struct span whole)
{
	double width = (whole.end - whole.start) / TIMELINE_WIDTH;
	double overlap = fmin(span.end, whole.start + width * (column + 1)) -
			 fmax(span.start, whole.start + width * column);

	return overlap > MIN_OVERLAP * (whole.end - whole.start) ?
		       overlap / (span.end - span.start) :
		       0;
}

static struct span span_of(const struct traffic *traffic)
{
	return (struct span){ traffic->start, traffic->start + traffic->seconds };
}

static void draw_column(struct timeline *timeline, const struct traffic *traffic, int column)
{
	double *seconds = alloc_array(traffic->chips, sizeof(*seconds));

	for (const struct traffic_interval *each = traffic->intervals;
	     each < traffic->intervals + traffic->count; each++) {
		double share = share_in_column((struct span){ each->start, each->end }, column,
					       span_of(traffic));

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

static void take_marks(struct timeline *timeline, const struct traffic *traffic)
{
	const struct run *run = traffic->run;

	timeline->marks = alloc_array(run->mark_count, sizeof(*timeline->marks));
	for (int i = 0; i < run->mark_count; i++)
		if (!(traffic->selection.to > 0) ||
		    (run->marks[i].time >= traffic->start &&
		     run->marks[i].time <= traffic->start + traffic->seconds))
			timeline->marks[timeline->mark_count++] = run->marks[i];
}

void timeline_draw_traffic(struct timeline *timeline, const struct traffic *traffic)
{
	take_marks(timeline, traffic);
	timeline->start = traffic->start;
	timeline->seconds = traffic->seconds;
	timeline->peak_time = traffic->run->peak_time;
	timeline->role = traffic->has[ROLE_MISSES] ? ROLE_MISSES : ROLE_INVALIDATIONS;
	if (!traffic->has[timeline->role] || traffic->count < 2)
		return;

	timeline->chips = alloc_array(traffic->chips, sizeof(*timeline->chips));
	for (int column = 0; column < TIMELINE_WIDTH; column++)
		draw_column(timeline, traffic, column);
	for (int chip = 0; chip < traffic->chips; chip++)
		if (selects_chip(&traffic->selection, timeline->chips[chip].number))
			timeline->chips[timeline->chip_count++] = timeline->chips[chip];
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
						span_of(traffic)) *
				misses * TIMELINE_WIDTH / traffic->seconds;
	}
}

struct timeline_region *timeline_draw_regions(const struct run *run, const struct store *store,
					      struct span whole)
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
						       column, whole);

			for (size_t i = 0; share > 0 && i < each->histograms[REGION_TIMES].count;
			     i++) {
				const struct sample_count *time =
					&each->histograms[REGION_TIMES].items[i];

				drawn[time->site].shares[column] += share * (double)time->amount /
								    1e6 * TIMELINE_WIDTH /
								    (whole.end - whole.start);
			}
		}
	}
	cursor_free(&cursor);
	return drawn;
}
