// SPDX-License-Identifier: GPL-2.0
/* numachip report: why a recorded program was slow. */
#include "output/format.h"
#include "output/json_value.h"
#include "report.h"

static void print_series(FILE *out, const struct study *study, int index)
{
	const struct series *series = &study->series[index];
	const char *command = series->subject.command;

	if (study->count > 1)
		fprintf(out, "%s== %d of %d: %s\n\n", index ? "\n" : "", index + 1, study->count,
			command ? command : "numachip stat");
	print_verdict(out, series);
	print_tables(out, series);
	if (command)
		fprintf(out, "\nRecorded at %s on %s: %s\n", series->start ? series->start : "?",
			series->host ? series->host : "?", command);
}

void report(FILE *out, const char *path, bool as_json)
{
	struct study study;

	study_file(&study, path, NULL);
	if (as_json)
		print_json(out, report_tree(&study));
	for (int i = 0; !as_json && i < study.count; i++)
		print_series(out, &study, i);
	study_free(&study);
}
