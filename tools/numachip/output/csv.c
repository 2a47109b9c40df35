// SPDX-License-Identifier: GPL-2.0
/* One value a line. */
#include <string.h>

#include "output.h"

static void print_value(FILE *out, int chip, const char *name, struct cell cell)
{
	const char *quote = strchr(name, ',') ? "\"" : "";

	if (chip == NUMACHIP_TOTAL)
		fputs("total", out);
	else
		fprintf(out, "%d", chip);
	fprintf(out, ",%s%s%s,", quote, name, quote);
	print_number(out, cell.value, cell.coverage == 0 ? "not counted" : "n/a");
	fputc(',', out);
	print_number(out, cell.coverage, "");
}

void output_csv(const struct output *output, const struct interval *interval,
		const struct summary *summary)
{
	const struct session *session = output->session;
	int cells = session->rows * session->columns;
	const char *end = output->regions ? ",\n" : "\n";
	FILE *out = output->out;

	if (!output->intervals_written)
		fprintf(out, "run,time,seconds,chip,name,value,coverage,mean,peak,spread%s\n",
			output->regions ? ",region" : "");

	for (int i = 0; i < cells; i++) {
		int row = i / session->columns;

		fprintf(out, "%d,%.6f,%.6f,", interval->run, interval->time,
			numachip_sample_chip_seconds(interval->sample, session->chips[row]));
		print_value(out, session->chips[row], session->column[i % session->columns].name,
			    cell_of(session, interval->sample, row, i % session->columns));
		fprintf(out, ",,,%s", end);
	}

	for (int i = 0; summary && (output->intervals || output->repeats) && i < cells; i++) {
		const struct summary_cell *cell = &summary->cells[i];
		const long double rest[] = { cell->mean, cell->peak, cell->spread };

		fprintf(out, "summary,,%.6f,", summary->row_seconds[i / session->columns]);
		print_value(out, session->chips[i / session->columns],
			    session->column[i % session->columns].name, cell->whole);
		for (int field = 0; field < ARRAY_SIZE(rest); field++) {
			fputc(',', out);
			print_number(out, rest[field], "");
		}
		fputs(end, out);
	}
}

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

void output_region_csv(const struct output *output, const struct region_result *region)
{
	const struct session *session = region->session;
	FILE *out = output->out;

	for (int row = 0; row < session->rows; row++) {
		int chip = session->chips[row];

		for (int i = -1; i < session->columns; i++) {
			fprintf(out, "region,,%.9f,",
				numachip_sample_chip_seconds(region->sample, chip));
			if (i < 0)
				print_value(out, chip, "passes",
					    (struct cell){ region->passes[row], 1 });
			else
				print_value(out, chip, session->column[i].name,
					    cell_of(session, region->sample, row, i));
			fputs(",,,,", out);
			print_text(out, region->name);
			fputc('\n', out);
		}
	}
}
