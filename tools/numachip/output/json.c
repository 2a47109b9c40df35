// SPDX-License-Identifier: GPL-2.0
/* One object a line. No metric's name or unit can hold a character that JSON would have to escape.
 */
#include <inttypes.h>

#include "json_value.h"
#include "output.h"

/* The object @key, of columns @first up to @end. */
#define PRINT_OBJECT(out, session, key, first, end, value_of_column_i)    \
	do {                                                              \
		fputs(",\"" key "\":{", out);                             \
		for (int i = (first); i < (end); i++) {                   \
			fprintf(out, "%s\"%s\":", i > (first) ? "," : "", \
				(session)->column[i].name);               \
			print_number(out, value_of_column_i, "null");     \
		}                                                         \
		fputc('}', out);                                          \
	} while (0)

static void print_values(FILE *out, const struct session *session, const struct cell *row)
{
	int metrics = session->metrics, columns = session->columns;

	PRINT_OBJECT(out, session, "counts", metrics, columns, row[i].value);
	PRINT_OBJECT(out, session, "coverage", metrics, columns, row[i].coverage);
	PRINT_OBJECT(out, session, "metrics", 0, metrics, row[i].value);
	PRINT_OBJECT(out, session, "metric_coverage", 0, metrics, row[i].coverage);
}

static void print_cause_list(FILE *out, int causes)
{
	fputs(",\"causes\":[", out);
	print_causes(out, causes, "\"");
	fputc(']', out);
}

/* @cells has room for a row. */
static void print_summary(FILE *out, const struct session *session, const struct summary *summary,
			  int row, struct cell *cells)
{
	const struct summary_cell *own = summary->cells + row * session->columns;

	for (int i = 0; i < session->columns; i++)
		cells[i] = own[i].whole;

	fprintf(out, ",\"summary\":{\"runs\":%d,\"seconds\":%.6f", summary->runs,
		summary->row_seconds[row]);
	print_values(out, session, cells);
	print_cause_list(out, summary->row_causes[row]);
	PRINT_OBJECT(out, session, "mean", 0, session->columns, own[i].mean);
	PRINT_OBJECT(out, session, "peak", 0, session->columns, own[i].peak);
	PRINT_OBJECT(out, session, "spread", 0, session->columns, own[i].spread);
	fputc('}', out);
}

static void print_units(FILE *out, const struct session *session)
{
	fputs(",\"units\":{", out);
	for (int i = 0; i < session->metrics; i++)
		fprintf(out, "%s\"%s\":{\"scale\":%.15g,\"unit\":\"%s\"}", i ? "," : "",
			session->column[i].name, session->column[i].scale, session->column[i].unit);
	fputc('}', out);
}

static void print_chip(FILE *out, int chip)
{
	if (chip == NUMACHIP_TOTAL)
		fputs(",\"chip\":\"total\"", out);
	else
		fprintf(out, ",\"chip\":%d", chip);
}

static void begin_line(FILE *out, const struct session *session, const struct interval *interval,
		       const struct row *row)
{
	fprintf(out, "{\"version\":%d,\"run\":%d,\"time\":%.6f,\"seconds\":%.6f", JSON_VERSION,
		interval->run, interval->time, row->seconds);
	print_chip(out, row->chip);
	print_values(out, session, row->cells);
	PRINT_OBJECT(out, session, "totals", session->metrics, session->columns, row->totals[i]);
	print_cause_list(out, row->causes);
	if (row->chip == NUMACHIP_TOTAL) {
		print_units(out, session);
		fprintf(out, ",\"timestamp\":%.3f", interval->timestamp);
	}
	if (interval->ends_early)
		fputs(",\"ends_early\":true", out);
}

void print_json_line(FILE *out, const struct session *session, const struct interval *interval,
		     const struct row *row)
{
	begin_line(out, session, interval, row);
	fputs("}\n", out);
}

void print_json_lines(FILE *out, const struct session *session, const struct interval *interval,
		      const struct summary *summary)
{
	struct row row = row_new(session->columns);

	for (int i = 0; i < session->rows; i++) {
		row_fill(&row, session, i, interval->sample, interval->total);
		begin_line(out, session, interval, &row);
		if (summary)
			print_summary(out, session, summary, i, row.cells);
		fputs("}\n", out);
	}
	row_free(&row);
}

void output_json(const struct output *output, const struct interval *interval,
		 const struct summary *summary)
{
	print_json_lines(output->out, output->session, interval,
			 output->intervals || output->repeats ? summary : NULL);
}

void output_region_json(const struct output *output, const struct region_result *region)
{
	const struct session *session = region->session;
	struct cell *cells = alloc_array(session->columns, sizeof(*cells));
	json_t *name = json_text_or_null(region->name);
	FILE *out = output->out;

	for (int row = 0; row < session->rows; row++) {
		int chip = session->chips[row];

		fprintf(out, "{\"version\":%d,\"region\":", JSON_VERSION);
		json_dumpf(name, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
		fprintf(out, ",\"passes\":%" PRId64 ",\"seconds\":%.9f", region->passes[row],
			numachip_sample_chip_seconds(region->sample, chip));
		print_chip(out, chip);
		for (int i = 0; i < session->columns; i++)
			cells[i] = cell_of(session, region->sample, row, i);
		print_values(out, session, cells);
		print_cause_list(out, numachip_sample_causes(region->sample, chip));
		fputs("}\n", out);
	}
	json_decref(name);
	free(cells);
}
