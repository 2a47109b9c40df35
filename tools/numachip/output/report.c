// SPDX-License-Identifier: GPL-2.0
#include "report.h"

static void print_group(FILE *out, const struct analysis *analysis, int index)
{
	const struct run_group *group = &analysis->groups[index];
	const char *command = group->schema->command;

	if (analysis->count > 1)
		fprintf(out, "%s== %d of %d: %s\n\n", index ? "\n" : "", index + 1, analysis->count,
			command ? command : "numachip stat");
	print_findings(out, group);
	print_tables(out, group);
	if (command)
		fprintf(out, "\nRecorded at %s on %s: %s\n", group->start ? group->start : "?",
			group->host ? group->host : "?", command);
}

void report(FILE *out, const char *path, bool as_json)
{
	struct analysis analysis = { 0 };

	analysis_read_file(&analysis, path);
	if (as_json)
		print_report_json(out, &analysis);
	for (int i = 0; !as_json && i < analysis.count; i++)
		print_group(out, &analysis, i);
	analysis_free(&analysis);
}
