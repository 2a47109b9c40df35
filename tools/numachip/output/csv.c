// SPDX-License-Identifier: GPL-2.0
/* One value a line. */
#include "output.h"

/* A spreadsheet would take a name that starts with one of these for a formula, quoted or not. */
static void print_text(FILE *out, const char *text)
{
	fputs(strchr("=+-@", text[strspn(text, " ")]) ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static void print_value(FILE *out, int chip, const char *name, long double value, double coverage)
{
	print_chip(out, chip, 0, "total");
	fputc(',', out);
	/* A recording's names are anybody's. */
	if (strpbrk(name, ",\"") || strchr("=+-@ ", *name))
		print_text(out, name);
	else
		fputs(name, out);
	fputc(',', out);
	print_number(out, value, coverage == 0 ? "not counted" : "n/a");
	fputc(',', out);
	print_number(out, coverage, "");
}

static void print_summary(FILE *out, const struct summary *summary, const char *end)
{
	for (int row = 0; row < summary->row_count; row++) {
		for (int i = 0; i < summary->schema->columns; i++) {
			struct summary_cell cell = summary_cell(summary, row, i);
			const long double rest[] = { cell.mean, cell.peak, cell.spread };

			fprintf(out, "summary,,%.6f,",
				statistic_mean_or_zero(&summary->rows[row].seconds));
			print_value(out, summary->rows[row].chip, summary->schema->column[i].name,
				    cell.value, cell.coverage);
			for (int field = 0; field < ARRAY_SIZE(rest); field++) {
				fputc(',', out);
				print_number(out, rest[field], "");
			}
			fputs(end, out);
		}
	}
}

void write_csv(const struct output *output, const struct interval *interval,
	       const struct summary *summary)
{
	const struct schema *schema = interval->run->schema;
	const char *end = output->regions ? ",\n" : "\n";
	FILE *out = output->out;

	if (!output->intervals_written)
		fprintf(out, "run,time,seconds,chip,name,value,coverage,mean,peak,spread%s\n",
			output->regions ? ",region" : "");
	for_each_row(row, interval) {
		for (int i = 0; i < schema->columns; i++) {
			fprintf(out, "%d,%.6f,%.6f,", output->run, interval->end, row->seconds);
			print_value(out, row->chip, schema->column[i].name, row->cells[i].value,
				    row->cells[i].coverage);
			fprintf(out, ",,,%s", end);
		}
	}
	if (summary && (output->intervals || output->repeats))
		print_summary(out, summary, end);
}

void write_region_csv(const struct output *output, const char *name,
		      const struct interval *interval, const int64_t *passes)
{
	const struct schema *schema = interval->run->schema;
	FILE *out = output->out;

	for_each_row(row, interval) {
		for (int i = -1; i < schema->columns; i++) {
			fprintf(out, "region,,%.9f,", row->seconds);
			if (i < 0)
				print_value(out, row->chip, "passes", *passes++, 1);
			else
				print_value(out, row->chip, schema->column[i].name,
					    row->cells[i].value, row->cells[i].coverage);
			fputs(",,,,", out);
			print_text(out, name);
			fputc('\n', out);
		}
	}
}
