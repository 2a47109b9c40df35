// SPDX-License-Identifier: GPL-2.0
/* What a report has below its findings: the chips, CPU time against pages, and a time line. */
#include <math.h>

#include "diagnosis/thresholds.h"
#include "report.h"

#define MAX_TIMELINE_CHIPS 16
#define MAX_TABLE_CHIPS 6
#define CELL_WIDTH 15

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

/* Returns the numbers of the chips that fetch the most, or that serve the most, in their order. */
static int choose_busiest(const struct fetches *fetches, bool are_homes,
			  int chosen[MAX_TABLE_CHIPS])
{
	double *misses = alloc_array(MAX_CHIPS, sizeof(*misses));
	int count = 0;

	for (const struct fetch *each = fetches->items; each < fetches->items + fetches->count;
	     each++)
		misses[are_homes ? each->home : each->chip] += each->misses;
	for (int chip = 0; chip < MAX_CHIPS; chip++)
		if (misses[chip] > 0 && rank_of(misses, MAX_CHIPS, chip) < MAX_TABLE_CHIPS)
			chosen[count++] = chip;
	free(misses);
	return count;
}

static int compare_fetches(const void *first, const void *second)
{
	const struct fetch *a = first, *b = second;

	return COMPARE(a->chip, b->chip) ?: COMPARE(a->home, b->home);
}

static void print_fetches(FILE *out, const struct fetches *fetches)
{
	int chips[MAX_TABLE_CHIPS], homes[MAX_TABLE_CHIPS];
	int rows = choose_busiest(fetches, false, chips),
	    columns = choose_busiest(fetches, true, homes);

	fprintf(out, "\nWho fetches from whom%s, with the number of samples\n chip",
		rows == MAX_TABLE_CHIPS || columns == MAX_TABLE_CHIPS ? " among the busiest" : "");
	for (int column = 0; column < columns; column++)
		fprintf(out, "%*s %d", CELL_WIDTH - 1 - snprintf(NULL, 0, "%d", homes[column]),
			"from", homes[column]);
	for (int row = 0; row < rows; row++) {
		fprintf(out, "\n%5d", chips[row]);
		for (int column = 0; column < columns; column++) {
			const struct fetch *fetch = bsearch(
				&(struct fetch){ .chip = chips[row], homes[column] },
				fetches->items, fetches->count, sizeof(*fetch), compare_fetches);
			char *cell =
				fetch ? xasprintf("%s (%.0f)",
						  format_bytes(fetch->misses * LINE_BYTES).text,
						  fetch->samples) :
					xstrdup("-");

			fprintf(out, " %*s", CELL_WIDTH - 1, cell);
			free(cell);
		}
	}
	fputc('\n', out);
}

static void print_region(FILE *out, const struct timeline_region *region)
{
	fprintf(out, "%9s |", "region");
	for (int i = 0; i < TIMELINE_WIDTH; i++)
		fputc(" -="[(region->shares[i] > 0) + (region->shares[i] >= 0.5)], out);
	fprintf(out, "| %s: %.3g s, passes: %.0f\n", region->name, region->seconds, region->passes);
}

static void print_mark(FILE *out, const struct timeline *timeline, const struct mark *mark)
{
	double share = (mark->time - timeline->start) / timeline->seconds;
	int column = (int)fmin(fmax(share * TIMELINE_WIDTH, 0), TIMELINE_WIDTH - 1);

	fprintf(out, "%9s |%*s^%*s| %.1f s: %s\n", "mark", column, "", TIMELINE_WIDTH - 1 - column,
		"", mark->time, mark->text);
}

void print_tables(FILE *out, const struct run_group *group)
{
	const struct timeline *timeline = &group->means.timeline;

	print_chips(out, group->means.values);
	if (group->schema->command)
		print_program(out, &group->means);
	if (group->means.fetches.count)
		print_fetches(out, &group->means.fetches);
	if (timeline->chip_count)
		print_timeline(out, timeline, group->run_count > 1);
	for (int i = 0; i < timeline->region_count; i++)
		print_region(out, &timeline->regions[i]);
	for (int i = 0; i < timeline->mark_count; i++)
		print_mark(out, timeline, &timeline->marks[i]);
}
