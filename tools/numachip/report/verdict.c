// SPDX-License-Identifier: GPL-2.0
/* The top of a report: what is wrong, and what to do about it. */
#include <string.h>
#include <sys/param.h>

#include "output/format.h"
#include "report.h"

#define SHOWN 3
#define MIN_SHOWN 0.05
#define WIDEST_COLUMN 40

struct culprit_line {
	const char *label, *function;
	char *where;
	struct short_text amount;
};

static char *describe_place(const struct place *place)
{
	if (place->file)
		return xasprintf("%s:%d", basename(place->file), place->line);
	return xstrdup(place->object ? basename(place->object) : "");
}

static char *describe_where(const struct culprit *culprit)
{
	char *place = describe_place(culprit->caller.function ? &culprit->caller : &culprit->at),
	     *text;

	if (!culprit->caller.function)
		return place;
	text = xasprintf("from %s %s", culprit->caller.function, place);
	free(place);
	return text;
}

static int add_lines(struct culprit_line *lines, const char *label, const struct culprits *culprits,
		     bool are_bytes)
{
	int count = 0;

	for (; count < MIN(culprits->count, SHOWN); count++) {
		const struct culprit *culprit = &culprits->items[count];

		if (culprit->amount < MIN_SHOWN * culprits->items->amount)
			break;
		lines[count] = (struct culprit_line){ count ? "" : label, culprit->at.function,
						      describe_where(culprit),
						      format_bytes(culprit->amount) };
		if (!are_bytes)
			sprintf(lines[count].amount.text, "%.0f%%", 100 * culprit->amount);
	}
	return count;
}

static void print_culprits(FILE *out, const struct fault *fault)
{
	struct culprit_line lines[2 * SHOWN];
	int count = add_lines(lines, "first touched in", &fault->first_touches, true);
	int function_width = 0, where_width = 0;

	count += add_lines(lines + count, "running meanwhile", &fault->functions, false);
	for (int i = 0; i < count; i++) {
		function_width =
			MAX(function_width, (int)strnlen(lines[i].function, WIDEST_COLUMN));
		where_width = MAX(where_width, (int)strnlen(lines[i].where, WIDEST_COLUMN));
	}
	for (int i = 0; i < count; i++) {
		fprintf(out, "  %-17s  %-*s  %-*s  %s\n", lines[i].label, function_width,
			lines[i].function, where_width, lines[i].where, lines[i].amount.text);
		free(lines[i].where);
	}
}

static void print_finding(FILE *out, const struct series *series, const struct fault *fault)
{
	print_wrapped(out, 0, 4, REPORT_WIDTH, "%s: %s", kind_name(fault->kind), fault->headline);
	if (series->run_count > 1)
		fprintf(out, "  found in %d of %ld runs; the figures are of the first of those\n",
			series->means.found[fault->kind], series->means.seconds.count);
	if (fault->evidence)
		print_wrapped(out, 2, 4, REPORT_WIDTH, "%s", fault->evidence);
	print_culprits(out, fault);
	print_wrapped(out, 2, 4, REPORT_WIDTH, "Measured: %s.", fault->measured);
	print_wrapped(out, 2, 4, REPORT_WIDTH, "Inferred: %s.", fault->inferred);
	print_wrapped(out, 2, 2, REPORT_WIDTH, "%s", fault->advice);
}

/* Kinds of which the same is said share a line. */
static void print_other_kinds(FILE *out, const struct series *series)
{
	const char *remarks[KINDS] = { 0 };

	for (enum kind kind = 0; kind < KINDS; kind++) {
		if (!series->means.found[kind] && kind == REMOTE)
			continue;
		if (!series->means.found[kind])
			remarks[kind] = series->means.judged[kind] ? "nothing found" :
								     why_not_judged(series, kind);
		else if (!series_has(series, kind))
			fprintf(out, "%s: seen in only %d of %ld runs\n", kind_name(kind),
				series->means.found[kind], series->means.seconds.count);
	}
	for (enum kind first = 0; first < KINDS; first++) {
		const char *remark = remarks[first];

		for (enum kind kind = first; remark && kind < KINDS; kind++) {
			if (!remarks[kind] || strcmp(remarks[kind], remark) != 0)
				continue;
			fprintf(out, "%s%s", kind == first ? "" : ", ", kind_name(kind));
			remarks[kind] = NULL;
		}
		if (remark)
			fprintf(out, ": %s\n", remark);
	}
}

void print_verdict(FILE *out, const struct series *series)
{
	const struct fault *findings[KINDS];
	int count = series_findings(series, findings);
	char *notes[MAX_NOTES];

	for (int i = 0; i < count; i++)
		print_finding(out, series, findings[i]);
	print_other_kinds(out, series);

	count = make_notes(series, notes);
	for (int i = 0; i < count; i++) {
		if (!i)
			fputc('\n', out);
		print_wrapped(out, 0, 2, REPORT_WIDTH, "%s", notes[i]);
		free(notes[i]);
	}
}
