// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "summary.h"

static struct statistic *new_statistics(const struct summary *summary)
{
	return alloc_array(summary->schema->columns, sizeof(struct statistic));
}

struct summary_row *summary_row(struct summary *summary, int chip)
{
	struct summary_row *row =
		find_or_add_chip(&summary->rows, &summary->row_count, sizeof(*row), chip);

	if (!row->values) {
		row->values = new_statistics(summary);
		row->coverages = new_statistics(summary);
	}
	return row;
}

void summary_add_run(struct summary *summary, const struct interval *whole, double seconds)
{
	statistic_add(&summary->seconds, seconds);
	for_each_row(row, whole) {
		struct summary_row *sum = summary_row(summary, row->chip);

		sum->causes |= row->causes;
		statistic_add(&sum->seconds, row->seconds);
		statistic_add(&sum->cpu_seconds, row->cpu_seconds);
		for (int i = 0; i < summary->schema->columns; i++) {
			statistic_add(&sum->values[i], row->cells[i].value);
			statistic_add(&sum->coverages[i], row->cells[i].coverage);
		}
	}
}

void summary_add_interval(struct summary *summary, const struct interval *interval,
			  double planned_seconds)
{
	for_each_row(row, interval) {
		struct summary_row *sum = summary_row(summary, row->chip);
		double length = row->seconds / planned_seconds;

		if (!sum->intervals) {
			sum->intervals = new_statistics(summary);
			sum->short_intervals = new_statistics(summary);
		}
		for (int i = 0; i < summary->schema->columns; i++) {
			long double value = row->cells[i].value;

			/* An interval that ran late is no burst of events. */
			if (length > 1.25 && summary->schema->column[i].is_event)
				value /= length;
			/* The last of a run is often too short to stand beside the others. */
			statistic_add(length < 0.9 ? &sum->short_intervals[i] : &sum->intervals[i],
				      value);
		}
	}
}

struct summary_cell summary_cell(const struct summary *summary, int row, int column)
{
	const struct summary_row *sum = &summary->rows[row];
	struct summary_cell cell = {
		.value = statistic_mean(&sum->values[column]),
		.coverage =
			sum->seconds.count ? (double)statistic_mean(&sum->coverages[column]) : 0,
		.spread = statistic_spread(&sum->values[column]),
		.mean = NAN,
		.peak = NAN,
	};
	const struct statistic *intervals;

	if (!sum->intervals)
		return cell;
	intervals = &(sum->intervals[column].count ? sum->intervals : sum->short_intervals)[column];
	cell.mean = statistic_mean(intervals);
	cell.peak = statistic_largest(intervals);
	/* A short interval's ratio is noisy, but its count cannot be too high. */
	if (summary->schema->column[column].is_event)
		cell.peak = fmaxl(cell.peak, statistic_largest(&sum->short_intervals[column]));
	else if (intervals->count)
		cell.mean = cell.value;
	return cell;
}

void summary_free(struct summary *summary)
{
	for (int i = 0; i < summary->row_count; i++) {
		free(summary->rows[i].values);
		free(summary->rows[i].coverages);
		free(summary->rows[i].intervals);
		free(summary->rows[i].short_intervals);
	}
	free(summary->rows);
}
