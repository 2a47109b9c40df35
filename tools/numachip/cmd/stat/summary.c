// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/clock.h"
#include "summary.h"

struct cell_statistics {
	struct statistic runs, coverage, intervals;
	/* The last interval of a run is often too short to stand beside the others. */
	struct statistic short_intervals;
};

struct row_statistics {
	struct statistic seconds;
	int causes;
	struct cell_statistics *cells;
};

static struct row_statistics *row_statistics(struct summariser *summariser, int row)
{
	int index = summariser->session->chips[row] - NUMACHIP_TOTAL;
	struct row_statistics *found;

	if (index >= summariser->row_count) {
		summariser->rows = grow_array(summariser->rows, summariser->row_count, index + 1,
					      sizeof(*found));
		summariser->row_count = index + 1;
	}
	found = &summariser->rows[index];
	if (!found->cells)
		found->cells = alloc_array(summariser->session->columns, sizeof(*found->cells));
	return found;
}

void summariser_add_interval(struct summariser *summariser, const struct numachip_sample *interval,
			     int64_t planned_ns)
{
	const struct session *session = summariser->session;

	for (int row = 0; row < session->rows; row++) {
		struct cell_statistics *cells = row_statistics(summariser, row)->cells;
		double seconds = numachip_sample_chip_seconds(interval, session->chips[row]);
		double length = seconds * SECOND / (double)planned_ns;

		for (int i = 0; i < session->columns; i++) {
			long double value = cell_of(session, interval, row, i).value;

			/* An interval that ran late is no burst of events. */
			if (length > 1.25 && session->column[i].is_event)
				value /= length;
			statistic_add(length < 0.9 ? &cells[i].short_intervals :
						     &cells[i].intervals,
				      value);
		}
	}
}

void summariser_add_run(struct summariser *summariser, const struct numachip_sample *total)
{
	const struct session *session = summariser->session;

	statistic_add(&summariser->seconds, numachip_sample_seconds(total));
	for (int row = 0; row < session->rows; row++) {
		struct row_statistics *own = row_statistics(summariser, row);

		statistic_add(&own->seconds,
			      numachip_sample_chip_seconds(total, session->chips[row]));
		own->causes |= numachip_sample_causes(total, session->chips[row]);
		for (int i = 0; i < session->columns; i++) {
			struct cell cell = cell_of(session, total, row, i);

			statistic_add(&own->cells[i].runs, cell.value);
			statistic_add(&own->cells[i].coverage, cell.coverage);
		}
	}
}

void summariser_free(struct summariser *summariser)
{
	for (int i = 0; i < summariser->row_count; i++)
		free(summariser->rows[i].cells);
	free(summariser->rows);
}

/* A chip that appeared in a run that was left out has no runs, and counts as not counted. */
static struct summary_cell summarise(const struct cell_statistics *cell,
				     const struct column *column)
{
	const struct statistic *intervals =
		cell->intervals.count ? &cell->intervals : &cell->short_intervals;
	struct summary_cell summary = {
		.whole = { statistic_mean(&cell->runs), statistic_mean_or_zero(&cell->coverage) },
		.mean = statistic_mean(intervals),
		.peak = statistic_largest(intervals),
		.spread = statistic_spread(&cell->runs),
	};

	/* A short interval's ratio is noisy, but its count cannot be too high. */
	if (column->is_event)
		summary.peak = fmaxl(summary.peak, statistic_largest(&cell->short_intervals));
	else if (intervals->count)
		summary.mean = summary.whole.value;
	return summary;
}

struct summary summariser_finish(struct summariser *summariser)
{
	const struct session *session = summariser->session;
	struct summary summary = {
		.runs = (int)summariser->seconds.count,
		.seconds = (double)statistic_mean(&summariser->seconds),
		.row_seconds = alloc_array(session->rows, sizeof(*summary.row_seconds)),
		.row_causes = alloc_array(session->rows, sizeof(*summary.row_causes)),
		.cells = alloc_array(session->rows * session->columns, sizeof(*summary.cells)),
	};

	for (int row = 0; row < session->rows; row++) {
		const struct row_statistics *own = row_statistics(summariser, row);

		summary.row_seconds[row] = statistic_mean_or_zero(&own->seconds);
		summary.row_causes[row] = own->causes;
		for (int i = 0; i < session->columns; i++)
			summary.cells[row * session->columns + i] =
				summarise(&own->cells[i], &session->column[i]);
	}
	return summary;
}

void summary_free(struct summary *summary)
{
	free(summary->row_seconds);
	free(summary->row_causes);
	free(summary->cells);
}
