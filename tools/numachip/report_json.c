// SPDX-License-Identifier: GPL-2.0
/* One object a line. No name or unit can hold a character that JSON would have to escape. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "report.h"

void print_number(FILE *out, long double value, const char *missing)
{
	if (isnan(value))
		fputs(missing, out);
	else if (value >= 0 && value < 0x1p64 && value == (uint64_t)value)
		fprintf(out, "%" PRIu64, (uint64_t)value);
	else
		fprintf(out, "%.15g", (double)value);
}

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

static void print_summary(FILE *out, const struct session *session, const struct summary *summary,
			  const struct summary_cell *row)
{
	struct cell *whole = allocate(session->columns, sizeof(*whole));

	for (int i = 0; i < session->columns; i++)
		whole[i] = row[i].whole;

	fprintf(out, ",\"summary\":{\"runs\":%d,\"seconds\":%.6f", summary->runs, summary->seconds);
	print_values(out, session, whole);
	PRINT_OBJECT(out, session, "mean", 0, session->columns, row[i].mean);
	PRINT_OBJECT(out, session, "peak", 0, session->columns, row[i].peak);
	PRINT_OBJECT(out, session, "spread", 0, session->columns, row[i].spread);
	fputc('}', out);
	free(whole);
}

static void print_units(FILE *out, const struct session *session)
{
	fputs(",\"units\":{", out);
	for (int i = 0; i < session->metrics; i++)
		fprintf(out, "%s\"%s\":{\"scale\":%.15g,\"unit\":\"%s\"}", i ? "," : "",
			session->column[i].name, session->column[i].scale, session->column[i].unit);
	fputc('}', out);
}

void print_json_lines(FILE *out, const struct session *session, const struct stretch *stretch,
		      const struct summary *summary)
{
	for (int row = 0; row < session->rows; row++) {
		fprintf(out, "{\"version\":%d,\"run\":%d,\"time\":%.6f,\"seconds\":%.6f,\"chip\":",
			JSON_VERSION, stretch->run, stretch->time, stretch->seconds);
		if (session->chips[row] == NUMACHIP_TOTAL)
			fputs("\"total\"", out);
		else
			fprintf(out, "%d", session->chips[row]);

		print_values(out, session, stretch->cells + row * session->columns);
		if (session->chips[row] == NUMACHIP_TOTAL)
			print_units(out, session);
		if (summary)
			print_summary(out, session, summary,
				      summary->cells + row * session->columns);
		fputs("}\n", out);
	}
}

void report_json(const struct report *report, const struct stretch *stretch,
		 const struct summary *summary)
{
	print_json_lines(report->out, report->session, stretch,
			 report->intervals || report->repeats ? summary : NULL);
}
