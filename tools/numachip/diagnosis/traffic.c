// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "thresholds.h"
#include "traffic.h"

/* A burst is a time in which the thread's migrations followed each other closely. */
struct migrating_thread {
	uint64_t thread;
	/* One with too few migrations is dropped when the next begins, so only the last can be. */
	struct burst {
		double migrations, start, end;
	} * bursts;
	int burst_count;
};

static void count_roles(double *counts, const struct row *row)
{
	memcpy(counts, row->roles, sizeof(row->roles));
	counts[ROLE_INVALIDATIONS] += counts[ROLE_DOWNGRADES];
}

static void take_baseline(struct traffic *traffic, struct interval *baseline)
{
	interval_evaluate(baseline);
	traffic->has_baseline = baseline->row_count == traffic->chips;
	for_each_row(row, baseline) {
		double *rates = traffic->chip[row->chip].baseline;

		traffic->has_baseline &= !row->unusable_intervals;
		count_roles(rates, row);
		for (enum role role = 0; !row->unusable_intervals && role < DIAGNOSIS_ROLES; role++)
			rates[role] /= row->seconds;
	}
}

void traffic_begin(struct traffic *traffic, const struct run *run, double origin)
{
	const struct schema *schema = run->schema;

	*traffic = (struct traffic){
		.run = run,
		.chip = alloc_array(run->chip_count, sizeof(*traffic->chip)),
		.chips = run->chip_count,
		.has_profile = schema->command,
		.has_all_invalidations = has_role(schema, ROLE_INVALIDATIONS) &&
					 !schema->roles[ROLE_INVALIDATIONS].is_estimate,
		.origin = origin,
	};
	for (int chip = 0; chip < traffic->chips; chip++)
		traffic->chip[chip].number = run->chips[chip].number;
	for (enum role role = 0; role < DIAGNOSIS_ROLES; role++)
		traffic->has[role] = has_role(schema, role);
	traffic->has[ROLE_INVALIDATIONS] |= traffic->has[ROLE_DOWNGRADES];
	traffic->has_all_paths = true;
	for (int i = 0; schema->model->paths[i].metric; i++) {
		traffic->has_any_path |= !!schema->paths[i].metric;
		traffic->has_all_paths &= !!schema->paths[i].metric;
	}
	if (run->baseline)
		take_baseline(traffic, run->baseline);
	interval_reset(&traffic->whole, run);
}

void traffic_limit(const struct traffic *traffic, struct cursor *cursor, int max_intervals)
{
	cursor->min_seconds = MIN_INTERVAL_SECONDS;
	if (cursor->end - cursor->next > max_intervals)
		cursor->min_seconds =
			fmax(MIN_INTERVAL_SECONDS,
			     (store_span(cursor->store, cursor->end - 1).end - traffic->origin) /
				     max_intervals);
}

static void add_migrations(struct migrating_thread *thread, const struct traffic_interval *interval,
			   uint32_t migrations)
{
	int count = thread->burst_count;
	struct burst *burst = count ? &thread->bursts[count - 1] : NULL;

	if (!burst || interval->start - burst->end > threshold(MIGRATION_SECONDS)) {
		if (!burst || burst->migrations >= threshold(MIN_MIGRATIONS)) {
			thread->bursts =
				grow_array(thread->bursts, count, count + 1, sizeof(*burst));
			burst = &thread->bursts[thread->burst_count++];
		}
		*burst = (struct burst){ .start = interval->start };
	}
	burst->end = interval->end;
	burst->migrations += migrations;
}

/* Empties @histogram. */
static struct histogram take_histogram(struct histogram *histogram)
{
	struct histogram copy = { 0 };

	histogram_compact(histogram);
	if (histogram->count) {
		copy = (struct histogram){ alloc_array(histogram->count, sizeof(*copy.items)),
					   histogram->count, histogram->count };
		memcpy(copy.items, histogram->items, copy.count * sizeof(*copy.items));
	}
	histogram->count = 0;
	return copy;
}

/*
 * Stopped counters count no room, and the clock may run on. So a stall needs some count, of room
 * or of waiting, on more of the clocks than a saturated path has room for.
 */
static void find_worst_path(struct chip_traffic *counted, const struct row *row,
			    const struct schema *schema)
{
	double running = 0;

	counted->stall = NAN;
	for (int i = 0; schema->model->paths[i].metric; i++) {
		double stall = row_evaluate(row, &schema->paths[i], 1);

		if (isnan(stall))
			continue;
		running =
			fmax(running,
			     strstr(schema->model->paths[i].metric, "_full_") ? 1 - stall : stall);
		if (!(stall <= counted->stall)) {
			counted->path = i;
			counted->stall = (float)fmin(stall, 1);
		}
	}
	if (running <= 1 - threshold(MIN_SATURATION))
		counted->stall = NAN;
}

void traffic_add(struct traffic *traffic, struct interval *interval)
{
	double start = traffic->count ? traffic->intervals[traffic->count - 1].end : traffic->start;
	struct traffic_interval added = {
		.start = start,
		.end = fmax(interval->end - traffic->origin, start),
		.chips = alloc_array(traffic->chips, sizeof(*added.chips)),
		.samples = take_histogram(&interval->histograms[SAMPLES]),
		.touches = take_histogram(&interval->histograms[TOUCHES]),
		.has_dropped_samples = interval->dropped_samples > 0,
	};
	int chip = 0;

	if (selects_span(&traffic->selection, added.start, added.end))
		interval_merge(&traffic->whole, interval);
	else
		interval_evaluate(interval);
	for_each_row(row, interval) {
		double counts[DIAGNOSIS_ROLES];

		while (chip + 1 < traffic->chips && traffic->chip[chip].number < row->chip)
			chip++;
		added.chips[chip] = (struct chip_traffic){ row->usable_seconds,
							   row->seconds - row->usable_seconds,
							   .pages = row->pages };
		traffic->sampled_seconds += row->cpu_seconds;
		find_worst_path(&added.chips[chip], row, traffic->run->schema);
		count_roles(counts, row);
		for (enum role role = 0; role < DIAGNOSIS_ROLES; role++)
			added.chips[chip].counts[role] = (float)counts[role];
	}
	for_each_count(touch, &added.touches)
		added.new_bytes += (double)touch->amount;
	added.new_bytes = fmax(added.new_bytes, interval->faulted_bytes);
	for_each_count(sample, &added.samples)
		if (sample->migrations)
			add_migrations(map_get(&traffic->migrating_threads, sample->thread,
					       sizeof(struct migrating_thread)),
				       &added, sample->migrations);

	traffic->intervals =
		grow_array(traffic->intervals, traffic->count, traffic->count + 1, sizeof(added));
	traffic->intervals[traffic->count++] = added;
	traffic->seconds = added.end - traffic->start;
}

static void free_interval(struct traffic_interval *interval)
{
	free(interval->chips);
	free(interval->samples.items);
	free(interval->touches.items);
}

void traffic_trim(struct traffic *traffic, int first, int end)
{
	struct traffic_interval *kept = traffic->intervals + first;

	for (int i = 0; i < first; i++)
		histogram_merge(&kept->touches, &traffic->intervals[i].touches);
	for (int i = 0; i < traffic->count; i++)
		if (i < first || i >= end)
			free_interval(&traffic->intervals[i]);
	traffic->count = end - first;
	traffic->start = kept->start;
	traffic->seconds = kept[traffic->count - 1].end - kept->start;
	memmove(traffic->intervals, kept, traffic->count * sizeof(*kept));
}

static void free_thread(void *thread)
{
	free(((struct migrating_thread *)thread)->bursts);
	free(thread);
}

void traffic_free(struct traffic *traffic)
{
	for (int i = 0; i < traffic->count; i++)
		free_interval(&traffic->intervals[i]);
	free(traffic->intervals);
	free(traffic->chip);
	free(traffic->code);
	interval_free(&traffic->whole);
	map_clear(&traffic->migrating_threads, free_thread);
}

double above_baseline(const struct traffic *traffic, int interval, int chip, enum role role)
{
	const struct chip_traffic *counted = traffic_at(traffic, interval, chip);

	return fmax(counted->counts[role] - traffic->chip[chip].baseline[role] * counted->seconds,
		    0);
}

double touched_around(const struct traffic *traffic, int interval)
{
	double bytes = 0;

	for (int i = MAX(interval - 1, 0); i <= interval + 1 && i < traffic->count; i++)
		bytes += traffic->intervals[i].new_bytes;
	return bytes;
}

double usable_share(const struct chip_traffic *counted)
{
	return counted->unusable_seconds > 0 ?
		       counted->seconds / (counted->seconds + counted->unusable_seconds) :
		       1;
}

/* The thread is also migrating just before a burst's first migration, and just after its last. */
static int compare_with_burst(const void *key, const void *item)
{
	const struct traffic_interval *interval = key;
	const struct burst *burst = item;

	if (interval->end <= burst->start - threshold(MIGRATION_SECONDS))
		return -1;
	return interval->start >= burst->end + threshold(MIGRATION_SECONDS);
}

bool is_migrating(const struct traffic *traffic, uint32_t thread,
		  const struct traffic_interval *interval)
{
	const struct migrating_thread *found = map_find(&traffic->migrating_threads, thread);
	int count = found ? found->burst_count : 0;

	if (count && found->bursts[count - 1].migrations < threshold(MIN_MIGRATIONS))
		count--;
	return count &&
	       bsearch(interval, found->bursts, count, sizeof(struct burst), compare_with_burst);
}

bool is_in_kernel(const struct traffic *traffic, uint32_t site)
{
	const char *function = traffic->run->sites[site].function;

	return function && !strcmp(function, "[kernel]");
}
