// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "diagnosis/thresholds.h"
#include "run.h"

#define MAX_NAME 63

/* A type of traffic is the sum of its events. The last stands in if the one before is absent. */
static const struct {
	const char *event;
	enum traffic_type type;
} parts[] = {
	{ "rem_hreq_started", LOOK_UPS },
	{ "rem_hreq_ctag_miss", MISSES },
	{ "rem_sprb_invalidate", TAKEN },
	{ "rem_sprb_read_invalidate", TAKEN },
	{ "rem_sprb_read_share", TAKEN },
	{ "rem_sprb_read_invalidate", TAKEN_DIRTY },
	{ "rem_sprb_read_share", DOWNGRADED },
	{ "rem_sprb_aliased_invalidate", EVICTED },
	{ "rem_sprb_aliased_read_invalidate", EVICTED },
	{ "loc_sreq_scc_request", SERVED },
	{ "cave_out_nonposted", SERVED },
	{ "cave_in_probe", PROBED },
	{ "cave_out_probe", RECALLED },
};

bool run_add_column(struct run *run, char *name, bool is_event)
{
	struct subject *subject = &run->subject;
	int added = subject->columns;

	if (!name || strlen(name) > MAX_NAME || added == MAX_COLUMNS) {
		free(name);
		return false;
	}
	subject->columns++;
	subject->metrics += !is_event;
	subject->column = grow_array(subject->column, added, added + 1, sizeof(*subject->column));
	subject->column[added] = (struct column){ name, xstrdup(""), "", 1, is_event };

	run->traffic_of = grow_array(run->traffic_of, added, added + 1, sizeof(*run->traffic_of));
	for (int i = 0; is_event && i < ARRAY_SIZE(parts); i++) {
		enum traffic_type type = parts[i].type;

		if (!strcmp(name, parts[i].event) && !(type == SERVED && run->has_traffic[type])) {
			run->traffic_of[added] |= 1 << type;
			run->has_traffic[type] = true;
		}
	}
	return true;
}

int run_find_event(const struct run *run, const char *name)
{
	for (int i = run->subject.metrics; i < run->subject.columns; i++)
		if (!strcmp(run->subject.column[i].name, name))
			return i;
	return -1;
}

struct chip_run *run_chip(struct run *run, int chip)
{
	struct chip_run *found = &run->all;

	if (chip >= run->chip_count) {
		run->chips = grow_array(run->chips, run->chip_count, chip + 1, sizeof(*run->chips));
		run->chip_count = chip + 1;
		slices_widen(&run->slices, run->chip_count);
	}
	if (chip != NUMACHIP_TOTAL)
		found = &run->chips[chip];
	if (!found->totals)
		found->totals = alloc_array(run->subject.columns, sizeof(*found->totals));
	return found;
}

void run_begin_interval(struct run *run, double time)
{
	run->seconds = fmax(run->seconds, time);
	slices_extend(&run->slices, run->seconds);
}

/* Fill in each type of traffic, and return whether the interval may serve as evidence. */
static bool sum_traffic(const struct run *run, int causes, const struct cell *cells, double *sums)
{
	for (int i = run->subject.metrics; i < run->subject.columns; i++) {
		if (!run->traffic_of[i])
			continue;
		/* A chip that was added late has exact counts for the time that they cover. */
		if (isnan(cells[i].value) ||
		    (causes != NUMACHIP_MOVED && cells[i].coverage < threshold(MIN_COVERAGE)))
			return false;
		for (int type = 0; type < TRAFFIC_TYPES; type++)
			sums[type] += run->traffic_of[i] >> type & 1 ? (double)cells[i].value : 0;
	}
	return !(causes & (NUMACHIP_LOST | NUMACHIP_INTERFERENCE));
}

void run_add_counts(struct run *run, int chip, double seconds, int causes, const struct cell *cells)
{
	struct chip_run *own = run_chip(run, chip);
	struct chip_slice *slice = &last_slice(&run->slices)->chips[chip];
	double sums[TRAFFIC_TYPES] = { 0 };

	own->seconds += seconds;
	own->causes |= causes;
	for (int i = run->subject.metrics; i < run->subject.columns; i++) {
		if (isnan(cells[i].value))
			continue;
		own->totals[i].sum += (double)cells[i].value;
		own->totals[i].seconds += seconds;
		own->totals[i].covered += seconds * cells[i].coverage;
	}

	run->intervals++;
	if (!sum_traffic(run, causes, cells, sums)) {
		run->spoiled_intervals++;
		slice->spoiled_seconds += (float)seconds;
		return;
	}
	slice->seconds += (float)seconds;
	for (int type = 0; type < TRAFFIC_TYPES; type++)
		slice->counts[type] += (float)sums[type];
}

void run_set_baseline(struct run *run, int chip, double seconds, int causes,
		      const struct cell *cells)
{
	struct chip_run *own = run_chip(run, chip);
	double sums[TRAFFIC_TYPES] = { 0 };

	if (seconds < 1e-3 || !sum_traffic(run, causes, cells, sums))
		return;
	own->has_baseline = true;
	for (int type = 0; type < TRAFFIC_TYPES; type++)
		own->baseline[type] = sums[type] / seconds;
	for (int i = run->subject.metrics; i < run->subject.columns; i++)
		if (!isnan(cells[i].value))
			own->totals[i].baseline = (double)cells[i].value / seconds;
}

void run_add_sample(struct run *run, struct sample_count stay)
{
	run->chips[stay.chip].cpu_seconds += (double)stay.amount * run->sample_period;
	slices_add_sample(&run->slices, stay);
}

void run_add_touch(struct run *run, struct sample_count stay)
{
	run->chips[stay.chip].pages += (double)stay.amount;
	last_slice(&run->slices)->touched_bytes += (double)stay.amount;
	histogram_add(&last_slice(&run->slices)->touches, stay);
}

/*
 * Between two counts of the pages, first touches are added to the last. A count is lower than
 * that if memory has been freed, which the interval may still have used.
 */
void run_note_pages(struct run *run, const double *bytes)
{
	struct chip_slice *slices = last_slice(&run->slices)->chips;
	double all = 0;

	for (int chip = 0; chip < run->chip_count; chip++) {
		double most = fmax(run->chips[chip].pages, bytes ? bytes[chip] : 0);

		slices[chip].pages = fmaxf(slices[chip].pages, (float)most);
		if (bytes)
			run->chips[chip].pages = bytes[chip];
		all += run->chips[chip].pages;
	}
	if (all <= run->peak_pages)
		return;
	run->peak_pages = all;
	for (int chip = 0; chip < run->chip_count; chip++)
		run->chips[chip].peak_pages = run->chips[chip].pages;
}

double excess(const struct run *run, int slice, int chip, enum traffic_type type)
{
	const struct chip_slice *counted = &run->slices.items[slice].chips[chip];

	return fmax(counted->counts[type] - run->chips[chip].baseline[type] * counted->seconds, 0);
}

void subject_free(struct subject *subject)
{
	for (int i = 0; i < subject->columns; i++) {
		free((char *)subject->column[i].name);
		free((char *)subject->column[i].unit);
	}
	free(subject->column);
	free(subject->command);
}

void run_free(struct run *run)
{
	for (int chip = 0; chip < run->chip_count; chip++) {
		free(run->chips[chip].totals);
		free(run->chips[chip].cpus);
	}
	for (int i = 0; i < run->site_count; i++) {
		free(run->sites[i].function);
		free(run->sites[i].object);
		free(run->sites[i].file);
	}
	subject_free(&run->subject);
	slices_free(&run->slices);
	marks_free(&run->marks);
	free(run->start);
	free(run->host);
	free(run->chips);
	free(run->all.totals);
	free(run->traffic_of);
	free(run->sites);
	*run = (struct run){ 0 };
}
