// SPDX-License-Identifier: GPL-2.0
#include "report.h"

static void print_group(FILE *out, const struct analysis *analysis, int index, bool shows_source)
{
	const struct run_group *group = &analysis->groups[index];
	const char *command = group->schema->command;

	if (analysis->count > 1)
		fprintf(out, "%s== %d of %d: %s\n\n", index ? "\n" : "", index + 1, analysis->count,
			command ? command : "numachip stat");
	print_findings(out, group, shows_source ? &analysis->recording : NULL);
	print_tables(out, group);
	if (command)
		fprintf(out, "\nRecorded at %s on %s: %s\n", group->start ? group->start : "?",
			group->host ? group->host : "?", command);
}

void print_report(FILE *out, const struct analysis *analysis, bool shows_source)
{
	for (int i = 0; i < analysis->count; i++)
		print_group(out, analysis, i, shows_source);
}
