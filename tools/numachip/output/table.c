// SPDX-License-Identifier: GPL-2.0
/* Tables for people. */
#include <math.h>
#include <sys/ioctl.h>

#include "output.h"

#define CHIP_WIDTH 5
#define GAP 2
/* Room in a line of intervals, whose later values are not known yet. */
#define INTERVAL_WIDTH 12
#define TEXT_SIZE (VALUE_TEXT_SIZE + 16)
/* In place of a row's number. */
#define HEADING (-1)

/* The parts of a column in the summary. */
enum part {
	VALUE,
	SPREAD,
	MEAN,
	PEAK,
	PARTS,
};

static int line_width(FILE *stream)
{
	struct winsize size;

	return !ioctl(fileno(stream), TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 100;
}

static int format_with_coverage(char *text, const struct column *column, long double value,
				double coverage)
{
	int length = format_value(text, column, value, coverage);

	if (coverage > 0 && coverage < 1)
		length += sprintf(text + length, " [%.0f%%]", fmin(fmax(100 * coverage, 1), 99));
	return length;
}

/* A table has many of these, and fprintf() would take a large share of the program's time. */
static void print_right(FILE *out, int width, const char *text, int length)
{
	for (int i = length; i < width; i++)
		putc_unlocked(' ', out);
	fwrite_unlocked(text, 1, length, out);
}

static void print_interval(const struct output *output, const struct interval *interval)
{
	const struct schema *schema = interval->run->schema;
	char time[32], text[TEXT_SIZE];
	int time_length = snprintf(time, sizeof(time), "%9.3f ", interval->end);
	FILE *out = output->out;

	if (!output->intervals_written) {
		fprintf(out, "%9s %*s", "time", CHIP_WIDTH, "chip");
		for (int i = 0; i < schema->columns; i++)
			fprintf(out, "  %*s", INTERVAL_WIDTH, schema->column[i].name);
		fputc('\n', out);
	}

	for_each_row(row, interval) {
		print_right(out, 0, time, time_length);
		print_chip(out, row->chip, CHIP_WIDTH, "total");
		for (int i = 0; i < schema->columns; i++) {
			const struct column *column = &schema->column[i];
			int length = format_with_coverage(text, column, row->cells[i].value,
							  row->cells[i].coverage);
			int width = MAX(INTERVAL_WIDTH, (int)strlen(column->name));

			print_right(out, GAP + MAX(width, length), text, length);
		}
		if (row->causes) {
			fputs("  # ", out);
			print_causes(out, row->causes, "");
		}
		fputc('\n', out);
	}
}

static bool has_part(const struct output *output, const struct column *column, enum part part)
{
	return part == VALUE || (part == SPREAD && output->repeats) ||
	       (output->intervals && (part == PEAK || (part == MEAN && column->is_event)));
}

static int format_part(char *text, const struct summary *summary, int row, int i, enum part part)
{
	static const char *const headings[] = { NULL, "spread", "mean", "peak" };
	const struct column *column = &summary->schema->column[i];
	struct summary_cell cell;

	if (row == HEADING)
		return sprintf(text, "%s", part == VALUE ? column->name : headings[part]);
	cell = summary_cell(summary, row, i);
	if (part == VALUE)
		return format_with_coverage(text, column, cell.value, cell.coverage);
	if (part == SPREAD && isnan(cell.spread))
		return sprintf(text, "n/a");
	if (part == SPREAD)
		return sprintf(text, fabs(cell.spread) < 1e3 ? "+-%.2f%%" : "+-%.3g%%",
			       100 * cell.spread);
	return format_value(text, column, part == MEAN ? cell.mean : cell.peak, cell.coverage);
}

/* Fill in the width of each part of column @i, 0 if it has none, and return their sum. */
static int measure(const struct output *output, const struct summary *summary, int i, int *widths)
{
	char text[TEXT_SIZE];
	int sum = 0;

	for (enum part part = 0; part < PARTS; part++) {
		for (int row = HEADING; has_part(output, &summary->schema->column[i], part) &&
					row < summary->row_count;
		     row++) {
			int width = GAP + format_part(text, summary, row, i, part);

			widths[part] = MAX(widths[part], width);
		}
		sum += widths[part];
	}
	return sum;
}

/* Print columns from @first for as long as they fit a line, and return the next. */
static int print_block(const struct output *output, const struct summary *summary, int first)
{
	const struct schema *schema = summary->schema;
	int(*widths)[PARTS] = alloc_array(schema->columns, sizeof(*widths));
	int limit = first < schema->metrics ? schema->metrics : schema->columns;
	int room = line_width(output->out) - CHIP_WIDTH, end = first;
	char text[TEXT_SIZE];

	for (; end < limit; end++) {
		room -= measure(output, summary, end, widths[end]);
		if (room < 0 && end > first)
			break;
	}

	for (int row = HEADING; row < summary->row_count; row++) {
		if (row == HEADING)
			fprintf(output->out, "\n%*s", CHIP_WIDTH, "chip");
		else
			print_chip(output->out, summary->rows[row].chip, CHIP_WIDTH, "total");
		for (int i = first; i < end; i++)
			for (enum part part = 0; part < PARTS; part++)
				if (widths[i][part] && format_part(text, summary, row, i, part))
					fprintf(output->out, "%*s", widths[i][part], text);
		fputc('\n', output->out);
	}
	free(widths);
	return end;
}

static void explain_causes(FILE *out, const struct summary *summary)
{
	static const char *const effects[NUMACHIP_ANY_CAUSE + 1] = {
		[NUMACHIP_MULTIPLEXED] = "counted for [N%] of the time, and scaled up",
		[NUMACHIP_LOST] = "all CPUs there were offline for some time, which is left out",
		[NUMACHIP_INTERFERENCE] =
			"another tool wrote the registers, so the counts are wrong",
		[NUMACHIP_MOVED] = "the program changed chips, and some of its traffic is left out",
	};

	for_each_cause(cause) {
		struct number_list list = { 0 };
		char *chips;

		for (int row = 0; row < summary->row_count - 1; row++)
			if (summary->rows[row].causes & cause)
				number_list_add(&list, summary->rows[row].chip);
		if (!list.count)
			continue;
		chips = format_chip_list(&list);
		fprintf(out, "%s, %s: %s.\n", chips, numachip_cause_name(cause), effects[cause]);
		free(chips);
	}
}

void write_table(const struct output *output, const struct interval *interval,
		 const struct summary *summary)
{
	if (output->intervals)
		print_interval(output, interval);
	if (!summary)
		return;

	for (int first = 0; first < summary->schema->columns;)
		first = print_block(output, summary, first);
	fprintf(output->out, "\n%.3f seconds", (double)statistic_mean(&summary->seconds));
	if (output->repeats)
		fprintf(output->out, " a run; runs: %ld", summary->seconds.count);
	fputs(".\n", output->out);
	explain_causes(output->out, summary);
	if (output->why_multiplexed)
		fprintf(output->out, "%s\n", output->why_multiplexed);
	if (output->ends_early)
		fputs("The counts end before the run did, with the daemon's last read.\n",
		      output->out);
}

void write_region_table(const struct output *output, const char *name,
			const struct interval *interval, const int64_t *passes)
{
	const struct schema *schema = interval->run->schema;
	struct schema wider = { 0 };
	struct summary summary = { &wider };
	const int first = 2;

	schema_add(&wider, "passes", false)->is_event = true;
	schema_add(&wider, "time", false)->unit = "s";
	for (int i = 0; i < schema->columns; i++)
		*schema_add(&wider, "", schema->column[i].is_event) = schema->column[i];
	for_each_row(row, interval) {
		const long double leading[] = { *passes++, row->seconds };
		struct summary_row *sum = summary_row(&summary, row->chip);

		sum->causes = row->causes;
		statistic_add(&sum->seconds, row->seconds);
		for (int i = 0; i < wider.columns; i++) {
			statistic_add(&sum->values[i],
				      i < first ? leading[i] : row->cells[i - first].value);
			statistic_add(&sum->coverages[i],
				      i < first ? 1 : row->cells[i - first].coverage);
		}
	}

	fprintf(output->out, "\nRegion %s%s:\n", name,
		output->repeats ? ", in all runs together" : "");
	for (int next = 0; next < wider.columns;)
		next = print_block(&(struct output){ output->out }, &summary, next);
	explain_causes(output->out, &summary);
	summary_free(&summary);
	free(wider.column);
}
