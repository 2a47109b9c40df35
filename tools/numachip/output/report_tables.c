// SPDX-License-Identifier: GPL-2.0
/* What a report has below its findings: the chips, CPU time against pages, and a time line. */
#include <math.h>

#include "diagnosis/thresholds.h"
#include "report.h"

#define MAX_TIMELINE_CHIPS 16

/* As "numachip stat" prints it. Record's events are our choice, and only its metrics are shown. */
static void print_chips(FILE *out, struct summary summary)
{
	struct schema shown = *summary.schema;

	if (shown.command && shown.metrics)
		shown.columns = shown.metrics;
	summary.schema = &shown;
	write_table(&(struct output){ out, .repeats = summary.seconds.count > 1 }, NULL, &summary);
}

static void print_program(FILE *out, const struct means *means)
{
	const struct summary_row *rows = means->values.rows,
				 *total = rows + means->values.row_count - 1;
	double all_seconds = 0, all_pages = 0;

	for (const struct summary_row *row = rows; row < total; row++) {
		all_seconds += statistic_mean_or_zero(&row->cpu_seconds);
		all_pages += statistic_mean_or_zero(&row->pages);
	}
	fprintf(out, "\n chip  %16s  %16s  CPUs\n", "CPU time", "pages at peak");
	for (const struct summary_row *row = rows; row < total; row++) {
		double seconds = statistic_mean_or_zero(&row->cpu_seconds),
		       pages = statistic_mean_or_zero(&row->pages);

		if (seconds > 0 || pages > 0)
			fprintf(out, "%5d  %9.2f s %3.0f%%  %11s %3.0f%%  %s\n", row->chip, seconds,
				100 * seconds / fmax(all_seconds, 1e-9), format_bytes(pages).text,
				100 * pages / fmax(all_pages, 1), row->cpus ? row->cpus : "");
	}
	if (all_pages > 0)
		print_wrapped(
			out, 0, 0, REPORT_WIDTH,
			"The program had the most pages at %.1f s%s. The shares in a finding are means over its span.",
			means->timeline.peak_time,
			means->values.seconds.count > 1 ? " in the first run" : "");
}

static void print_rates(FILE *out, const char *label, const double *rates, double top)
{
	static const char levels[] = " .:-=+*#";

	fprintf(out, "%9s |", label);
	for (int i = 0; i < TIMELINE_WIDTH; i++) {
		double level = fmin(rates[i] / top, 1) * (double)(strlen(levels) - 1);

		if (rates[i] >= threshold(BUSY_RATE))
			level = fmax(level, 1);
		fputc(isnan(rates[i]) ? '?' : levels[lround(level)], out);
	}
	fputs("|\n", out);
}

static double peak_of(const double *rates)
{
	double peak = 0;

	for (int i = 0; i < TIMELINE_WIDTH; i++)
		peak = fmax(peak, rates[i]);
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

static void print_timeline(FILE *out, const struct timeline *timeline, bool has_more_runs)
{
	double *peaks = alloc_array(timeline->chip_count, sizeof(*peaks));
	/* An idle machine's noise is not blown up to the full height. */
	double top = 4 * threshold(BUSY_RATE);
	char label[32];

	for (int chip = 0; chip < timeline->chip_count; chip++) {
		peaks[chip] = peak_of(timeline->chips[chip].rates);
		top = fmax(top, peaks[chip]);
	}
	fprintf(out, "\n%s over %s%.1f s%s; # is %s a second, ? unknown\n",
		timeline->role == ROLE_MISSES ? "Misses" : "Invalidations",
		has_more_runs ? "the first run's " : "", timeline->seconds,
		timeline->chip_count > MAX_TIMELINE_CHIPS ? ", on the busiest chips" : "",
		format_count(top).text);

	for (int chip = 0; chip < timeline->chip_count; chip++) {
		if (rank_of(peaks, timeline->chip_count, chip) >= MAX_TIMELINE_CHIPS)
			continue;
		sprintf(label, "chip %d", timeline->chips[chip].number);
		print_rates(out, label, timeline->chips[chip].rates, top);
	}
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (timeline->has_kind[kind])
			print_rates(out, kind_name(kind), timeline->kinds[kind], top);
	free(peaks);
}

static void print_region(FILE *out, const struct timeline_region *region)
{
	fprintf(out, "%9s |", "region");
	for (int i = 0; i < TIMELINE_WIDTH; i++)
		fputc(" -="[(region->shares[i] > 0) + (region->shares[i] >= 0.5)], out);
	fprintf(out, "| %s: %.3g s, passes: %.0f\n", region->name, region->seconds, region->passes);
}

void print_tables(FILE *out, const struct run_group *group)
{
	const struct timeline *timeline = &group->means.timeline;

	print_chips(out, group->means.values);
	if (group->schema->command)
		print_program(out, &group->means);
	if (timeline->chip_count)
		print_timeline(out, timeline, group->run_count > 1);
	for (int i = 0; i < timeline->region_count; i++)
		print_region(out, &timeline->regions[i]);
}
