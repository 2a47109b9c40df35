// SPDX-License-Identifier: GPL-2.0
/* Tables for people. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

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

static int wider(int a, int b)
{
	return a > b ? a : b;
}

static void print_chip(FILE *out, int chip)
{
	if (chip == NUMACHIP_TOTAL)
		fputs("total", out);
	else
		fprintf(out, "%*d", CHIP_WIDTH, chip);
}

static bool is_estimate(struct cell cell)
{
	return cell.coverage > 0 && cell.coverage < 1;
}

static int format_with_coverage(char *text, const struct column *column, struct cell cell)
{
	int length = format_cell(text, column, cell);

	if (is_estimate(cell))
		length +=
			sprintf(text + length, " [%.0f%%]", fmin(fmax(100 * cell.coverage, 1), 99));
	return length;
}

static void print_interval(const struct report *report, const struct stretch *stretch)
{
	const struct session *session = report->session;
	const struct cell *cell = stretch->cells;
	char text[TEXT_SIZE];

	if (!report->stretches) {
		fprintf(report->out, "%9s %*s", "time", CHIP_WIDTH, "chip");
		for (int i = 0; i < session->columns; i++)
			fprintf(report->out, "  %*s", INTERVAL_WIDTH, session->column[i].name);
		fputc('\n', report->out);
	}

	for (int row = 0; row < session->rows; row++) {
		fprintf(report->out, "%9.3f ", stretch->time);
		print_chip(report->out, session->chips[row]);
		for (int i = 0; i < session->columns; i++) {
			const struct column *column = &session->column[i];

			format_with_coverage(text, column, *cell++);
			fprintf(report->out, "  %*s",
				wider(INTERVAL_WIDTH, (int)strlen(column->name)), text);
		}
		fputc('\n', report->out);
	}
}

static bool has_part(const struct report *report, const struct column *column, enum part part)
{
	return part == VALUE || (part == SPREAD && report->repeats) ||
	       (report->intervals && (part == PEAK || (part == MEAN && column->is_event)));
}

/* The text of one part of a summary's cell; with no @cell, its heading. */
static int format_part(char *text, const struct column *column, const struct summary_cell *cell,
		       enum part part)
{
	static const char *const headings[] = { NULL, "spread", "mean", "peak" };

	if (!cell)
		return sprintf(text, "%s", headings[part] ?: column->name);
	if (part == VALUE)
		return format_with_coverage(text, column, cell->whole);
	if (part == SPREAD)
		return isnan(cell->spread) ?
			       sprintf(text, "n/a") :
			       sprintf(text, fabs(cell->spread) < 1e3 ? "+-%.2f%%" : "+-%.3g%%",
				       100 * cell->spread);
	return format_cell(
		text, column,
		(struct cell){ part == MEAN ? cell->mean : cell->peak, cell->whole.coverage });
}

/* Fill in the width of each part of column @i, 0 if it has none, and return their sum. */
static int measure(const struct report *report, const struct summary *summary, int i, int *widths)
{
	const struct session *session = report->session;
	const struct column *column = &session->column[i];
	char text[TEXT_SIZE];
	int sum = 0;

	for (enum part part = 0; part < PARTS; part++) {
		if (!has_part(report, column, part))
			continue;
		widths[part] = GAP + format_part(text, column, NULL, part);
		for (int row = 0; row < session->rows; row++) {
			const struct summary_cell *cell =
				&summary->cells[row * session->columns + i];

			widths[part] =
				wider(widths[part], GAP + format_part(text, column, cell, part));
		}
		sum += widths[part];
	}
	return sum;
}

/* Print columns from @first for as long as they fit a line, and return the next. */
static int print_block(const struct report *report, const struct summary *summary, int first)
{
	const struct session *session = report->session;
	int(*widths)[PARTS] = allocate(session->columns, sizeof(*widths));
	int limit = first < session->metrics ? session->metrics : session->columns;
	int room = line_width(report->out) - CHIP_WIDTH, end = first;
	char text[TEXT_SIZE];

	for (; end < limit; end++) {
		room -= measure(report, summary, end, widths[end]);
		if (room < 0 && end > first)
			break;
	}

	for (int row = -1; row < session->rows; row++) {
		if (row < 0)
			fprintf(report->out, "\n%*s", CHIP_WIDTH, "chip");
		else
			print_chip(report->out, session->chips[row]);

		for (int i = first; i < end; i++) {
			const struct summary_cell *cell =
				row < 0 ? NULL : &summary->cells[row * session->columns + i];

			for (enum part part = 0; part < PARTS; part++)
				if (widths[i][part] &&
				    format_part(text, &session->column[i], cell, part))
					fprintf(report->out, "%*s", widths[i][part], text);
		}
		fputc('\n', report->out);
	}
	free(widths);
	return end;
}

static void print_summary(const struct report *report, const struct summary *summary)
{
	const struct session *session = report->session;
	bool estimates = false;

	for (int first = 0; first < session->columns;)
		first = print_block(report, summary, first);

	fprintf(report->out, "\n%.3f seconds", summary->seconds);
	if (report->repeats)
		fprintf(report->out, " a run; runs: %d", summary->runs);
	fputs(".\n", report->out);

	for (int i = 0; i < session->rows * session->columns; i++)
		estimates |= is_estimate(summary->cells[i].whole);
	if (estimates)
		fputs("[N%]: counted for that share of the time, and scaled up.\n", report->out);
}

void report_table(const struct report *report, const struct stretch *stretch,
		  const struct summary *summary)
{
	if (report->intervals)
		print_interval(report, stretch);
	if (summary)
		print_summary(report, summary);
}
