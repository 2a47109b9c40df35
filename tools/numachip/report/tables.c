// SPDX-License-Identifier: GPL-2.0
/* What a report has below its verdict: the chips, CPU time against pages, and a time line. */
#include <math.h>
#include <string.h>

#include "diagnosis/thresholds.h"
#include "output/format.h"
#include "output/output.h"
#include "report.h"

#define MAX_TIMELINE_CHIPS 16

static void fill_row(struct summary *summary, const struct session *session, int row,
		     const struct series_row *from)
{
	summary->row_causes[row] = from->causes;
	for (int i = 0; i < session->columns; i++)
		summary->cells[row * session->columns + i] = (struct summary_cell){
			.whole = { statistic_mean(&from->values[i]),
				   (double)statistic_mean(&from->coverages[i]) },
			.spread = statistic_spread(&from->values[i]),
		};
}

/* As "numachip stat" prints it. Record's events are our choice, and only its metrics are shown. */
static void print_chips(FILE *out, const struct series *series)
{
	const struct subject *subject = &series->subject;
	struct session session = {
		.chips = alloc_array(series->means.chip_count + 1, sizeof(int)),
		.columns =
			subject->command && subject->metrics ? subject->metrics : subject->columns,
		.metrics = subject->metrics,
		.column = subject->column,
	};
	struct summary summary = {
		.runs = (int)series->means.seconds.count,
		.seconds = (double)statistic_mean(&series->means.seconds),
		.row_causes = alloc_array(series->means.chip_count + 1, sizeof(int)),
	};

	for (int chip = 0; chip < series->means.chip_count; chip++)
		if (series->means.chips[chip].values)
			session.chips[session.rows++] = chip;
	session.chips[session.rows++] = NUMACHIP_TOTAL;
	summary.cells = alloc_array(session.rows * session.columns, sizeof(*summary.cells));
	for (int row = 0; row < session.rows - 1; row++)
		fill_row(&summary, &session, row, &series->means.chips[session.chips[row]]);
	fill_row(&summary, &session, session.rows - 1, &series->means.all);

	output_table(&(struct output){ &session, out, .repeats = summary.runs > 1 }, NULL,
		     &summary);
	free(session.chips);
	free(summary.row_causes);
	free(summary.cells);
}

static void print_program(FILE *out, const struct series *series)
{
	double all_seconds = 0, all_pages = 0;

	for (int chip = 0; chip < series->means.chip_count; chip++) {
		all_seconds += statistic_mean_or_zero(&series->means.chips[chip].cpu_seconds);
		all_pages += statistic_mean_or_zero(&series->means.chips[chip].pages);
	}
	fprintf(out, "\n chip  %16s  %16s  CPUs\n", "CPU time", "pages");
	for (int chip = 0; chip < series->means.chip_count; chip++) {
		const struct series_row *row = &series->means.chips[chip];
		double seconds = statistic_mean_or_zero(&row->cpu_seconds),
		       pages = statistic_mean_or_zero(&row->pages);

		if (seconds > 0 || pages > 0)
			fprintf(out, "%5d  %9.2f s %3.0f%%  %11s %3.0f%%  %s\n", chip, seconds,
				100 * seconds / fmax(all_seconds, 1e-9), format_bytes(pages).text,
				100 * pages / fmax(all_pages, 1), row->cpus ? row->cpus : "");
	}
}

static void print_rates(FILE *out, const char *label, const double *rates, double top)
{
	static const char levels[] = " .:-=+*#";

	fprintf(out, "%9s |", label);
	for (int step = 0; step < TIMELINE_STEPS; step++) {
		double level = fmin(rates[step] / top, 1) * (double)(strlen(levels) - 1);

		if (rates[step] >= threshold(BUSY_RATE))
			level = fmax(level, 1);
		fputc(isnan(rates[step]) ? '?' : levels[lround(level)], out);
	}
	fputs("|\n", out);
}

static double peak_of(const double *rates)
{
	double peak = 0;

	for (int step = 0; step < TIMELINE_STEPS; step++)
		peak = fmax(peak, rates[step]);
	return peak;
}

/* How many chips come before this one, if they go by their peaks. */
static int rank_of(const double *peaks, int count, int chip)
{
	int rank = 0;

	for (int other = 0; other < count; other++)
		rank += peaks[other] > peaks[chip] || (peaks[other] == peaks[chip] && other < chip);
	return rank;
}

static void print_timeline(FILE *out, const struct series *series)
{
	const struct timeline *timeline = &series->means.timeline;
	double *peaks = alloc_array(timeline->chip_count, sizeof(*peaks));
	/* An idle machine's noise is not blown up to the full height. */
	double top = 4 * threshold(BUSY_RATE);
	int present = 0;
	char label[32];

	for (int chip = 0; chip < timeline->chip_count; chip++) {
		peaks[chip] =
			series->means.chips[chip].values ? peak_of(timeline->chips[chip]) : -1;
		present += peaks[chip] >= 0;
		top = fmax(top, peaks[chip]);
	}
	fprintf(out, "\n%s over %s%.1f s%s; # is %s a second, ? unknown\n",
		timeline->type == MISSES ? "Misses" : "Lost lines",
		series->run_count > 1 ? "the first run's " : "", timeline->seconds,
		present > MAX_TIMELINE_CHIPS ? ", on the busiest chips" : "",
		format_count(top).text);

	for (int chip = 0; chip < timeline->chip_count; chip++) {
		if (peaks[chip] < 0 ||
		    rank_of(peaks, timeline->chip_count, chip) >= MAX_TIMELINE_CHIPS)
			continue;
		sprintf(label, "chip %d", chip);
		print_rates(out, label, timeline->chips[chip], top);
	}
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (series->means.timeline_has[kind])
			print_rates(out, kind_name(kind), timeline->kinds[kind], top);
	free(peaks);
}

static void print_regions(FILE *out, const struct timeline *timeline)
{
	const struct marks *marks = &timeline->marks;
	double step_seconds = timeline->seconds / TIMELINE_STEPS;

	for (int i = 0; i < marks->count; i++) {
		const struct marked_region *region = &marks->regions[i];

		if (!region->name)
			continue;
		fprintf(out, "%9s |", "region");
		for (int step = 0; step < TIMELINE_STEPS; step++) {
			double share = marks_share(marks, i, step * step_seconds,
						   (step + 1) * step_seconds);

			fputc(" -="[(share > 0) + (share >= 0.5)], out);
		}
		fprintf(out, "| %s: %.3g s, passes: %.0f\n", region->name, region->seconds,
			region->passes);
	}
}

void print_tables(FILE *out, const struct series *series)
{
	print_chips(out, series);
	if (series->subject.command)
		print_program(out, series);
	if (series->means.timeline.chip_count)
		print_timeline(out, series);
	print_regions(out, &series->means.timeline);
}
