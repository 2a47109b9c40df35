// SPDX-License-Identifier: GPL-2.0
/* The top of a report: what is wrong, and what to do about it. */

#include "report.h"

#define SHOWN 3
#define MIN_SHOWN 0.05

struct blame_line {
	const char *label, *function;
	char *where;
	struct short_text amount;
};

static int add_lines(struct blame_line *lines, const char *label, const struct blamed_sites *blamed,
		     bool are_bytes)
{
	int count = 0;

	for (; count < MIN(blamed->count, SHOWN); count++) {
		const struct blamed_site *site = &blamed->items[count];

		if (site->amount < MIN_SHOWN * blamed->items->amount)
			break;
		lines[count] = (struct blame_line){ site->at.mapping ? "no fault seen in" : label,
						    site->at.function, describe_where(site),
						    format_bytes(site->amount) };
		if (!are_bytes)
			sprintf(lines[count].amount.text, "%.0f%%", 100 * site->amount);
	}
	return count;
}

static char *describe_process(const struct run_process *process)
{
	struct short_text rank = { "" };
	const char *group = process->job ?: process->cgroup;

	if (process->rank >= 0)
		sprintf(rank.text, ", rank %d", process->rank);
	return xasprintf("pid %d%s%s%s%s%s", process->pid, rank.text,
			 process->user ? ", user " : "", process->user ?: "",
			 !group	      ? "" :
			 process->job ? ", job " :
					", cgroup ",
			 group ?: "");
}

static int add_processes(struct blame_line *lines, const struct finding *finding)
{
	int count = 0;

	for (; count < MIN(finding->process_count, SHOWN); count++) {
		const struct blamed_process *blamed = &finding->processes[count];

		if (!finding->are_candidates &&
		    blamed->share < MIN_SHOWN * finding->processes->share)
			break;
		lines[count] =
			(struct blame_line){ finding->are_candidates ? "candidates" : "process",
					     blamed->process.name,
					     describe_process(&blamed->process) };
		sprintf(lines[count].amount.text, "%.0f%%", 100 * blamed->share);
	}
	return count;
}

static void print_blamed(FILE *out, const struct finding *finding)
{
	struct blame_line lines[3 * SHOWN];
	int count = add_processes(lines, finding), function_width = 0, where_width = 0;

	if (finding->ranks)
		print_wrapped(out, 2, 21, REPORT_WIDTH, "%-17s  %s", "MPI ranks", finding->ranks);
	count += add_lines(lines + count, "first touched in", &finding->first_touches, true);

	if (!finding->is_sampled)
		count += add_lines(lines + count, "running meanwhile", &finding->functions, false);
	for (int i = 0; i < count; i++) {
		function_width =
			MAX(function_width, (int)strnlen(lines[i].function, WIDEST_COLUMN));
		where_width = MAX(where_width, (int)strnlen(lines[i].where, WIDEST_COLUMN));
	}
	for (int i = 0; i < count; i++) {
		bool is_repeated = i && !strcmp(lines[i].label, lines[i - 1].label);

		fprintf(out, "  %-17s  %-*s  %-*s  %s\n", is_repeated ? "" : lines[i].label,
			function_width, lines[i].function, where_width, lines[i].where,
			lines[i].amount.text);
		free(lines[i].where);
	}
}

static void print_finding(FILE *out, const struct run_group *group, const struct finding *finding)
{
	if (strlen(finding_label(finding)) + strlen(": ") + strlen(finding->headline) <=
	    REPORT_WIDTH) {
		fprintf(out, "%s: %s\n", finding_label(finding), finding->headline);
	} else {
		print_wrapped(out, 0, 4, REPORT_WIDTH, "%s: %s,", finding_label(finding),
			      finding->what);
		fprintf(out, "    from %.1f s to %.1f s\n", finding->start, finding->end);
	}
	if (group->run_count > 1)
		fprintf(out, "  found in %d of %ld runs; the figures are of the first of those\n",
			group->means.found[finding->kind], group->means.values.seconds.count);
	if (finding->evidence)
		print_wrapped(out, 2, 4, REPORT_WIDTH, "%s", finding->evidence);
	print_data(out, finding);
	print_blamed(out, finding);
	print_wrapped(out, 2, 4, REPORT_WIDTH, "Measured: %s.", finding->measured);
	print_wrapped(out, 2, 4, REPORT_WIDTH, "Inferred: %s.", finding->inferred);
	print_wrapped(out, 2, 2, REPORT_WIDTH, "%s%s%s", finding->cost_text ?: "",
		      finding->cost_text ? " " : "", finding->advice);
}

/* Kinds of which the same is said share a line. */
static void print_other_kinds(FILE *out, const struct run_group *group)
{
	const char *remarks[KINDS] = { 0 };

	for (enum kind kind = 0; kind < KINDS; kind++) {
		if ((!group->means.found[kind] && kind == REMOTE) ||
		    !model_has_kind(group->schema->model, kind))
			continue;
		if (!group->means.found[kind])
			remarks[kind] = group->means.judged[kind] ? "nothing found" :
								    why_not_judged(group, kind);
		else if (!group_has(group, kind))
			fprintf(out, "%s: seen in only %d of %ld runs\n", kind_name(kind),
				group->means.found[kind], group->means.values.seconds.count);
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

static int compare_ranked(const void *first, const void *second)
{
	const struct ranked_finding *a = first, *b = second;

	if (stall_of(a->finding) != stall_of(b->finding))
		return stall_of(a->finding) > stall_of(b->finding) ? -1 : 1;
	return a->group != b->group ? (int)(a->group - b->group) :
				      (int)(a->finding->kind - b->finding->kind);
}

struct ranked_finding *rank_findings(const struct run_group *groups, int count)
{
	struct ranked_finding *ranked = NULL;
	size_t found = 0, room = 0;

	for (int i = 0; i < count; i++)
		for (enum kind kind = 0; kind < KINDS; kind++)
			for (const struct finding *each = groups[i].means.findings[kind];
			     each && group_has(&groups[i], kind); each = each->next)
				APPEND(ranked, found, room) =
					(struct ranked_finding){ each, &groups[i] };
	APPEND(ranked, found, room) = (struct ranked_finding){ 0 };
	qsort(ranked, found - 1, sizeof(*ranked), compare_ranked);
	return ranked;
}

void print_findings(FILE *out, const struct run_group *group, const struct recording *sources)
{
	struct ranked_finding *ranked = rank_findings(group, 1);
	json_t *notes = notes_to_json(group), *note;
	size_t i;

	for (i = 0; ranked[i].finding; i++) {
		print_finding(out, group, ranked[i].finding);
		if (sources)
			print_source(out, ranked[i].finding, sources);
	}
	print_other_kinds(out, group);
	json_array_foreach(notes, i, note) {
		fputs(i ? "" : "\n", out);
		print_wrapped(out, 0, 2, REPORT_WIDTH, "%s", json_string_value(note));
	}
	json_decref(notes);
	free(ranked);
}
