// SPDX-License-Identifier: GPL-2.0
/* One value a line. */
#include <string.h>

#include "report.h"

static void print_value(FILE *out, const struct session *session, int index, struct cell cell)
{
	int chip = session->chips[index / session->columns];
	const char *name = session->column[index % session->columns].name;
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

void report_csv(const struct report *report, const struct stretch *stretch,
		const struct summary *summary)
{
	const struct session *session = report->session;
	int cells = session->rows * session->columns;
	FILE *out = report->out;

	if (!report->stretches)
		fputs("run,time,seconds,chip,name,value,coverage,mean,peak,spread\n", out);

	for (int i = 0; i < cells; i++) {
		fprintf(out, "%d,%.6f,%.6f,", stretch->run, stretch->time, stretch->seconds);
		print_value(out, session, i, stretch->cells[i]);
		fputs(",,,\n", out);
	}

	for (int i = 0; summary && (report->intervals || report->repeats) && i < cells; i++) {
		const struct summary_cell *cell = &summary->cells[i];
		const long double rest[] = { cell->mean, cell->peak, cell->spread };

		fprintf(out, "summary,,%.6f,", summary->seconds);
		print_value(out, session, i, cell->whole);
		for (int field = 0; field < ARRAY_SIZE(rest); field++) {
			fputc(',', out);
			print_number(out, rest[field], "");
		}
		fputc('\n', out);
	}
}
