// SPDX-License-Identifier: GPL-2.0
/* One object a line. No column's name, unit or formula has a character that JSON must escape. */
#include <inttypes.h>

#include "json_value.h"
#include "output.h"

/* The object @key, of columns @first up to @end. */
#define PRINT_OBJECT(out, schema, key, first, end, value_of_column_i)     \
	do {                                                              \
		fputs(",\"" key "\":{", out);                             \
		for (int i = (first); i < (end); i++) {                   \
			fprintf(out, "%s\"%s\":", i > (first) ? "," : "", \
				(schema)->column[i].name);                \
			print_number(out, value_of_column_i, "null");     \
		}                                                         \
		fputc('}', out);                                          \
	} while (0)

/* The values and coverages of a row's @cell_i. */
#define PRINT_VALUES(out, schema, cell_i)                                                    \
	do {                                                                                 \
		int metrics = (schema)->metrics, columns = (schema)->columns;                \
                                                                                             \
		PRINT_OBJECT(out, schema, "counts", metrics, columns, (cell_i).value);       \
		PRINT_OBJECT(out, schema, "coverage", metrics, columns, (cell_i).coverage);  \
		PRINT_OBJECT(out, schema, "metrics", 0, metrics, (cell_i).value);            \
		PRINT_OBJECT(out, schema, "metric_coverage", 0, metrics, (cell_i).coverage); \
	} while (0)

static void print_cause_list(FILE *out, int causes)
{
	fputs(",\"causes\":[", out);
	print_causes(out, causes, "\"");
	fputc(']', out);
}

static void print_row(FILE *out, const struct schema *schema, const struct row *row)
{
	fputs(",\"chip\":", out);
	print_chip(out, row->chip, 0, "\"total\"");
	PRINT_VALUES(out, schema, row->cells[i]);
}

static void print_summary(FILE *out, const struct summary *summary, int row)
{
	const struct schema *schema = summary->schema;

	fprintf(out, ",\"summary\":{\"runs\":%ld,\"seconds\":%.6f", summary->seconds.count,
		statistic_mean_or_zero(&summary->rows[row].seconds));
	PRINT_VALUES(out, schema, summary_cell(summary, row, i));
	print_cause_list(out, summary->rows[row].causes);
	PRINT_OBJECT(out, schema, "mean", 0, schema->columns, summary_cell(summary, row, i).mean);
	PRINT_OBJECT(out, schema, "peak", 0, schema->columns, summary_cell(summary, row, i).peak);
	PRINT_OBJECT(out, schema, "spread", 0, schema->columns,
		     summary_cell(summary, row, i).spread);
	fputc('}', out);
}

static void print_schema(FILE *out, const struct schema *schema)
{
	fprintf(out, ",\"model\":\"%s\",\"units\":{", schema->model->name);
	for (int i = 0; i < schema->metrics; i++)
		fprintf(out, "%s\"%s\":{\"scale\":%.15g,\"unit\":\"%s\"}", i ? "," : "",
			schema->column[i].name, schema->column[i].scale, schema->column[i].unit);
	fputs("},\"formulas\":{", out);
	for (int i = 0; i < schema->metrics; i++)
		fprintf(out, "%s\"%s\":\"%s\"", i ? "," : "", schema->column[i].name,
			schema->column[i].formula.postfix ? schema->column[i].formula.postfix : "");
	fputc('}', out);
}

void write_json(const struct output *output, const struct interval *interval,
		const struct summary *summary)
{
	const struct schema *schema = interval->run->schema;
	FILE *out = output->out;

	for_each_row(row, interval) {
		fprintf(out, "{\"version\":%d,\"run\":%d,\"time\":%.6f,\"seconds\":%.6f",
			STAT_VERSION, output->run, interval->end, row->seconds);
		print_row(out, schema, row);
		PRINT_OBJECT(out, schema, "totals", schema->metrics, schema->columns,
			     row->cells[i].total);
		print_cause_list(out, row->causes);
		if (row->chip == NUMACHIP_TOTAL) {
			print_schema(out, schema);
			fprintf(out, ",\"timestamp\":%.3f", interval->timestamp);
		}
		if (output->ends_early)
			fputs(",\"ends_early\":true", out);
		if (summary && (output->intervals || output->repeats))
			print_summary(out, summary, (int)(row - interval->rows));
		fputs("}\n", out);
	}
}

void write_region_json(const struct output *output, const char *name,
		       const struct interval *interval, const int64_t *passes)
{
	json_t *text = json_text_or_null(name);
	FILE *out = output->out;

	for_each_row(row, interval) {
		fprintf(out, "{\"version\":%d,\"region\":", STAT_VERSION);
		json_dumpf(text, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
		fprintf(out, ",\"passes\":%" PRId64 ",\"seconds\":%.9f", *passes++, row->seconds);
		print_row(out, interval->run->schema, row);
		print_cause_list(out, row->causes);
		fputs("}\n", out);
	}
	json_decref(text);
}

void write_mark_json(const struct output *output, const struct mark *mark)
{
	json_t *text = json_text_or_null(mark->text);

	fprintf(output->out, "{\"version\":%d,\"run\":%d,\"time\":%.6f,\"mark\":", STAT_VERSION,
		output->run, mark->time);
	json_dumpf(text, output->out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	fputs("}\n", output->out);
	json_decref(text);
}
