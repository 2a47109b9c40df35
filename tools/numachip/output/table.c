// SPDX-License-Identifier: GPL-2.0
/* Tables for people. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "output.h"

#define CHIP_WIDTH 5
#define GAP 2
/* Room in a line of intervals, whose later values are not known yet. */
#define INTERVAL_WIDTH 12
#define TEXT_SIZE (CELL_TEXT_SIZE + 16)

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

static void print_chip(FILE *out, int chip)
{
	if (chip == NUMACHIP_TOTAL)
		fputs("total", out);
	else
		fprintf(out, "%*d", CHIP_WIDTH, chip);
}

static int format_with_coverage(char *text, const struct column *column, struct cell cell)
{
	int length = format_cell(text, column, cell);

	if (cell.coverage > 0 && cell.coverage < 1)
		length +=
			sprintf(text + length, " [%.0f%%]", fmin(fmax(100 * cell.coverage, 1), 99));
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
	const struct session *session = output->session;
	char time[32];
	int time_length = snprintf(time, sizeof(time), "%9.3f ", interval->time);
	char text[TEXT_SIZE];

	if (!output->intervals_written) {
		fprintf(output->out, "%9s %*s", "time", CHIP_WIDTH, "chip");
		for (int i = 0; i < session->columns; i++)
			fprintf(output->out, "  %*s", INTERVAL_WIDTH, session->column[i].name);
		fputc('\n', output->out);
	}

	for (int row = 0; row < session->rows; row++) {
		int causes = numachip_sample_causes(interval->sample, session->chips[row]);

		print_right(output->out, 0, time, time_length);
		print_chip(output->out, session->chips[row]);
		for (int i = 0; i < session->columns; i++) {
			const struct column *column = &session->column[i];
			int length = format_with_coverage(
				text, column, cell_of(session, interval->sample, row, i));
			int width = MAX(INTERVAL_WIDTH, (int)strlen(column->name));

			print_right(output->out, GAP + MAX(width, length), text, length);
		}
		if (causes) {
			fputs("  # ", output->out);
			print_causes(output->out, causes, "");
		}
		fputc('\n', output->out);
	}
}

static bool has_part(const struct output *output, const struct column *column, enum part part)
{
	return part == VALUE || (part == SPREAD && output->repeats) ||
	       (output->intervals && (part == PEAK || (part == MEAN && column->is_event)));
}

/* The text of one part of a summary's cell; with no @cell, its heading. */
static int format_part(char *text, const struct column *column, const struct summary_cell *cell,
		       enum part part)
{
	static const char *const headings[] = { NULL, "spread", "mean", "peak" };

	if (!cell)
		return sprintf(text, "%s", part == VALUE ? column->name : headings[part]);
	if (part == VALUE)
		return format_with_coverage(text, column, cell->whole);
	if (part == SPREAD && isnan(cell->spread))
		return sprintf(text, "n/a");
	if (part == SPREAD)
		return sprintf(text, fabs(cell->spread) < 1e3 ? "+-%.2f%%" : "+-%.3g%%",
			       100 * cell->spread);
	return format_cell(
		text, column,
		(struct cell){ part == MEAN ? cell->mean : cell->peak, cell->whole.coverage });
}

/* Fill in the width of each part of column @i, 0 if it has none, and return their sum. */
static int measure(const struct output *output, const struct summary *summary, int i, int *widths)
{
	const struct session *session = output->session;
	const struct column *column = &session->column[i];
	char text[TEXT_SIZE];
	int sum = 0;

	for (enum part part = 0; part < PARTS; part++) {
		if (!has_part(output, column, part))
			continue;
		widths[part] = GAP + format_part(text, column, NULL, part);
		for (int row = 0; row < session->rows; row++) {
			const struct summary_cell *cell =
				&summary->cells[row * session->columns + i];
			int width = GAP + format_part(text, column, cell, part);

			widths[part] = MAX(widths[part], width);
		}
		sum += widths[part];
	}
	return sum;
}

/* Print columns from @first for as long as they fit a line, and return the next. */
static int print_block(const struct output *output, const struct summary *summary, int first)
{
	const struct session *session = output->session;
	int(*widths)[PARTS] = alloc_array(session->columns, sizeof(*widths));
	int limit = first < session->metrics ? session->metrics : session->columns;
	int room = line_width(output->out) - CHIP_WIDTH, end = first;
	char text[TEXT_SIZE];

	for (; end < limit; end++) {
		room -= measure(output, summary, end, widths[end]);
		if (room < 0 && end > first)
			break;
	}

	for (int row = -1; row < session->rows; row++) {
		if (row < 0)
			fprintf(output->out, "\n%*s", CHIP_WIDTH, "chip");
		else
			print_chip(output->out, session->chips[row]);

		for (int i = first; i < end; i++) {
			const struct summary_cell *cell =
				row < 0 ? NULL : &summary->cells[row * session->columns + i];

			for (enum part part = 0; part < PARTS; part++)
				if (widths[i][part] &&
				    format_part(text, &session->column[i], cell, part))
					fprintf(output->out, "%*s", widths[i][part], text);
		}
		fputc('\n', output->out);
	}
	free(widths);
	return end;
}

static void explain_causes(const struct output *output, const struct summary *summary)
{
	static const char *const effects[NUMACHIP_ANY_CAUSE + 1] = {
		[NUMACHIP_MULTIPLEXED] = "counted for [N%] of the time, and scaled up",
		[NUMACHIP_LOST] = "with no online CPU, some time is left out, and not made up for",
		[NUMACHIP_INTERFERENCE] =
			"another tool wrote the registers, so the counts are wrong",
		[NUMACHIP_MOVED] = "the program changed chips, and some of its traffic is left out",
	};

	for_each_cause(cause) {
		char *chips = format_chips(output->session, summary->row_causes, cause);

		if (chips)
			fprintf(output->out, "%s, %s: %s.\n", chips, numachip_cause_name(cause),
				effects[cause]);
		free(chips);
	}
}

static void print_summary(const struct output *output, const struct summary *summary)
{
	const struct session *session = output->session;

	for (int first = 0; first < session->columns;)
		first = print_block(output, summary, first);

	fprintf(output->out, "\n%.3f seconds", summary->seconds);
	if (output->repeats)
		fprintf(output->out, " a run; runs: %d", summary->runs);
	fputs(".\n", output->out);
	explain_causes(output, summary);
	if (output->why_multiplexed)
		fprintf(output->out, "%s\n", output->why_multiplexed);
}

void output_table(const struct output *output, const struct interval *interval,
		  const struct summary *summary)
{
	if (output->intervals)
		print_interval(output, interval);
	if (summary)
		print_summary(output, summary);
	if (interval && interval->ends_early)
		fputs("The counts end before the run did, with the daemon's last read.\n",
		      output->out);
}

void output_region_table(const struct output *output, const struct region_result *region)
{
	static const struct column leading[] = { { "passes", "", "", 1, true },
						 { "time", "s", "", 1 } };
	const int first = ARRAY_SIZE(leading);
	const struct session *session = region->session;
	struct session wider = *session;
	const struct output plain = { &wider, output->out };
	struct summary summary = { .row_causes = alloc_array(session->rows, sizeof(int)) };

	wider.metrics += first;
	wider.columns += first;
	wider.column = alloc_array(wider.columns, sizeof(*wider.column));
	memcpy(wider.column, leading, sizeof(leading));
	memcpy(wider.column + first, session->column, session->columns * sizeof(*wider.column));

	summary.cells = alloc_array(wider.rows * wider.columns, sizeof(*summary.cells));
	for (int row = 0; row < session->rows; row++) {
		struct summary_cell *cells = &summary.cells[row * wider.columns];
		int chip = session->chips[row];

		summary.row_causes[row] = numachip_sample_causes(region->sample, chip);
		cells[0].whole = (struct cell){ region->passes[row], 1 };
		cells[1].whole =
			(struct cell){ numachip_sample_chip_seconds(region->sample, chip), 1 };
		for (int i = 0; i < session->columns; i++)
			cells[first + i].whole = cell_of(session, region->sample, row, i);
	}

	fprintf(output->out, "\nRegion %s%s:\n", region->name,
		output->repeats ? ", in all runs together" : "");
	for (int next = 0; next < wider.columns;)
		next = print_block(&plain, &summary, next);
	explain_causes(&plain, &summary);
	free(wider.column);
	free(summary.row_causes);
	free(summary.cells);
}
