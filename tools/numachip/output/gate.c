// SPDX-License-Identifier: GPL-2.0
/* --fail-on: a build must not pass on a recording that could not have shown the fault. */
#include "report.h"

static int cannot_judge(const char *path, const char *subject, const char *reason)
{
	warning("the gate cannot judge %s: %s%s%s", path, subject, *subject ? ": " : "", reason);
	return EXIT_FAILURE;
}

int check_is_judged(const struct analysis *analysis, const char *path,
		    const struct run_group *before)
{
	if (*analysis->recording.problem)
		return cannot_judge(path, "", analysis->recording.problem);
	for (const struct run_group *group = analysis->groups;
	     group < analysis->groups + analysis->count; group++) {
		/* Counts alone never show the kinds after sharing. */
		enum kind last = group->schema->command ? NEIGHBOUR : SHARING;

		if (group->whole_runs < group->run_count)
			return cannot_judge(path, "",
					    "a run failed, was interrupted or is cut off");
		for (enum kind kind = 0; kind < KINDS; kind++) {
			if (kind == SATURATED ? !group->has_all_paths : kind > last)
				continue;
			if (!group->means.judged[kind])
				return cannot_judge(path, kind_name(kind),
						    why_not_judged(group, kind));
			if (group->means.found[kind] > 1 && !group_has(group, kind) &&
			    !(before && before->means.found[kind]))
				return cannot_judge(path, kind_name(kind),
						    "several runs have it, but most do not");
		}
	}
	return EXIT_SUCCESS;
}

int gate_on_findings(const struct analysis *analysis, const char *path)
{
	struct ranked_finding *ranked = rank_findings(analysis->groups, analysis->count);
	bool has_any = ranked->finding;

	for (const struct ranked_finding *each = ranked; each->finding; each++)
		warning("the gate fails on %s: %s", finding_label(each->finding),
			each->finding->what);
	free(ranked);
	return has_any ? EXIT_GATE : check_is_judged(analysis, path, NULL);
}
