// SPDX-License-Identifier: GPL-2.0
/* numachip diff: whether a fix has worked. */
#include <math.h>

#include "diagnosis/thresholds.h"
#include "report.h"

#define DIFF_VERSION 1

enum side {
	BEFORE,
	AFTER,
	SIDES
};

struct change {
	const struct column *column;
	const struct statistic *values[SIDES];
	/* NULL if there is none. */
	const char *verdict;
};

struct comparison {
	const struct run_group *group[SIDES];
	/* Elapsed time comes first. */
	struct change *changes;
	int count;
	const char *why_no_verdict;
};

static const struct column elapsed = { "elapsed", "s", .scale = 1 };

static double mean(const struct change *change, enum side side)
{
	return (double)statistic_mean(change->values[side]);
}

static double relative_change(const struct change *change)
{
	return (mean(change, AFTER) - mean(change, BEFORE)) / fabs(mean(change, BEFORE));
}

/* Slow runs vary more, so their plain interval can reach down to runs that are far quicker. */
static bool differ_by_a_factor(const struct comparison *comparison, enum side slower)
{
	struct statistic logarithms[SIDES] = { 0 };

	for (enum side side = 0; side < SIDES; side++)
		for (int run = 0; run < comparison->group[side]->run_count; run++)
			statistic_add(&logarithms[side],
				      log(comparison->group[side]->runs[run].seconds));
	return statistic_mean(&logarithms[slower]) - statistic_mean(&logarithms[!slower]) >
	       statistic_margin(&logarithms[BEFORE]) + statistic_margin(&logarithms[AFTER]);
}

/* Only time is known to be better when it is lower: a faster program may have higher rates. */
static const char *judge(const struct comparison *comparison, const struct change *change)
{
	double step = mean(change, AFTER) - mean(change, BEFORE);
	double margin =
		statistic_margin(change->values[BEFORE]) + statistic_margin(change->values[AFTER]);
	bool is_apart =
		fabs(step) > margin || (change->column == &elapsed &&
					differ_by_a_factor(comparison, step > 0 ? AFTER : BEFORE));

	if (isnan(margin))
		return NULL;
	if (!is_apart || fabs(relative_change(change)) < threshold(MIN_CHANGE))
		return "no clear change";
	if (change->column == &elapsed)
		return step < 0 ? "improvement" : "regression";
	return step < 0 ? "lower" : "higher";
}

static void add_change(struct comparison *comparison, struct change change)
{
	change.verdict = comparison->why_no_verdict ? NULL : judge(comparison, &change);
	comparison->changes[comparison->count++] = change;
}

static void compare(struct comparison *comparison)
{
	const struct run_group *before = comparison->group[BEFORE],
			       *after = comparison->group[AFTER];

	if (before->means.net.seconds.count < 2 || after->means.net.seconds.count < 2)
		comparison->why_no_verdict =
			"one run cannot show how much runs vary; record with -r 5";
	if (before->is_attached || after->is_attached)
		comparison->why_no_verdict = "with -p, a recording has only a part of a run";
	if (before->whole_runs < before->run_count || after->whole_runs < after->run_count)
		comparison->why_no_verdict = "a run failed, was interrupted or is cut off";

	comparison->changes =
		alloc_array(before->schema->columns + 1, sizeof(*comparison->changes));
	add_change(comparison,
		   (struct change){ &elapsed,
				    { &before->means.net.seconds, &after->means.net.seconds } });
	for (int i = 0; i < before->schema->columns; i++) {
		const struct summary_row *was = before->means.net.rows, *is = after->means.net.rows;
		const struct column *column = &before->schema->column[i];
		int j = schema_find(after->schema, column->name, column->is_event);

		if (j < 0 || j >= after->schema->columns)
			continue;
		add_change(comparison,
			   (struct change){ column, { &was->values[i], &is->values[j] } });
		if ((was->causes | is->causes) & ~NUMACHIP_MULTIPLEXED)
			comparison->changes[comparison->count - 1].verdict = NULL;
	}
}

/* NULL if neither recording has this kind of finding. */
static const char *outcome_of(const struct comparison *comparison, enum kind kind)
{
	const struct run_group *before = comparison->group[BEFORE],
			       *after = comparison->group[AFTER];
	bool was = group_has(before, kind), is = group_has(after, kind);

	if (was == is)
		return is ? "stayed" : NULL;
	if (!before->means.judged[kind] || !after->means.judged[kind])
		return "unknown";
	/* The same traffic may only have been given a name in the other. */
	if (kind == REMOTE &&
	    (group_has(is ? before : after, PLACEMENT) || group_has(is ? before : after, SHARING)))
		return "unknown";
	return is ? "came" : "went";
}

static void print_side(const struct change *change, enum side side)
{
	double margin = statistic_margin(change->values[side]) / fabs(mean(change, side));
	char text[VALUE_TEXT_SIZE + 16];
	int length = format_value(text, change->column, mean(change, side), 1);

	if (isfinite(margin))
		sprintf(text + length, " +-%.0f%%", 100 * fmin(margin, 1e6));
	printf("  %20s", text);
}

static void print_change(const struct change *change, int name_width)
{
	double relative = relative_change(change);

	printf("%-*s", name_width, change->column->name);
	print_side(change, BEFORE);
	print_side(change, AFTER);
	if (!isfinite(relative))
		printf("  %8s", "n/a");
	else if (relative < 9)
		printf("  %+7.1f%%", 100 * relative);
	else
		printf("  %7.3gx", relative + 1);
	printf("%s%s\n", change->verdict ? "  " : "", change->verdict ? change->verdict : "");
}

static void print_remarks(const struct comparison *comparison)
{
	static const char *const names[SIDES] = { "Before", "After" };

	putchar('\n');
	for (enum side side = 0; side < SIDES; side++) {
		const struct run_group *group = comparison->group[side];

		print_wrapped(
			stdout, 0, 2, 100, "%s: %ld run%s of %s, %s%s.", names[side],
			group->means.values.seconds.count,
			group->means.values.seconds.count == 1 ? "" : "s",
			group->schema->command ? group->schema->command : "numachip stat",
			group->lacks_baseline ? "with no usable baseline" :
						"less the idle baseline",
			group->means.net.rows->causes & ~NUMACHIP_MULTIPLEXED ?
				"; an offline chip or interference has made the counts incomplete" :
			group->means.net.rows->causes ? "; the counts are multiplexed estimates" :
							"");
	}
	if (!comparison->group[BEFORE]->means.functions.runs ||
	    !comparison->group[AFTER]->means.functions.runs)
		puts("Functions and data are compared only if both have samples of ops.");
	if (comparison->why_no_verdict)
		printf("No verdict: %s.\n", comparison->why_no_verdict);
	else
		puts("+- is the mean's 95% confidence interval.");
}

#define CHANGES_OF(comparison, totals)                              \
	changes_to_json(&(comparison)->group[BEFORE]->means.totals, \
			&(comparison)->group[AFTER]->means.totals)

static void print_text(const struct comparison *comparison)
{
	int name_width = 0, findings = 0;

	for (int i = 0; i < comparison->count; i++)
		name_width = MAX(name_width, (int)strlen(comparison->changes[i].column->name));
	printf("%*s  %20s  %20s  %8s\n", name_width, "", "before", "after", "change");
	for (int i = 0; i < comparison->count; i++)
		print_change(&comparison->changes[i], name_width);

	putchar('\n');
	for (enum kind kind = 0; kind < KINDS; kind++) {
		const char *outcome = outcome_of(comparison, kind);

		if (outcome && ++findings)
			printf("%s: %s\n", kind_name(kind),
			       strcmp(outcome, "unknown") ?
				       outcome :
				       "found in one, and the other cannot show it");
	}
	if (!findings)
		puts(comparison->group[BEFORE]->is_too_incomplete ||
				     comparison->group[AFTER]->is_too_incomplete ?
			     "Too many intervals are incomplete to compare the findings." :
			     "Neither has a finding.");
	print_changes("function", CHANGES_OF(comparison, functions));
	print_changes("data", CHANGES_OF(comparison, data));
	print_remarks(comparison);
}

static json_t *side_to_json(const struct change *change, enum side side)
{
	return json_pack("{sososI}", "mean", json_number_or_null(mean(change, side)), "margin",
			 json_number_or_null(statistic_margin(change->values[side])), "runs",
			 (json_int_t)change->values[side]->count);
}

static json_t *change_to_json(const struct change *change)
{
	return json_pack("{sosososo}", "before", side_to_json(change, BEFORE), "after",
			 side_to_json(change, AFTER), "change",
			 json_number_or_null(relative_change(change)), "verdict",
			 json_text_or_null(change->verdict));
}

static void print_as_json(const struct comparison *comparison)
{
	json_t *metrics = json_object(), *counts = json_object(), *findings = json_object();

	for (int i = 1; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		json_object_set_new(change->column->is_event ? counts : metrics,
				    change->column->name, change_to_json(change));
	}
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (outcome_of(comparison, kind))
			json_object_set_new(findings, kind_name(kind),
					    json_string(outcome_of(comparison, kind)));
	print_json(stdout, json_pack("{sisososososososo}", "version", DIFF_VERSION, "functions",
				     CHANGES_OF(comparison, functions), "data",
				     CHANGES_OF(comparison, data), "elapsed",
				     change_to_json(comparison->changes), "metrics", metrics,
				     "counts", counts, "findings", findings, "no_verdict",
				     json_text_or_null(comparison->why_no_verdict)));
}

static int gate_on_regression(const struct comparison *comparison, const struct analysis *analyses)
{
	const struct change *change = comparison->changes;
	const char *why_not = comparison->why_no_verdict;

	for (enum side side = 0; side < SIDES; side++)
		why_not = *analyses[side].recording.problem ? analyses[side].recording.problem :
							      why_not;
	if (!why_not && change->verdict && strcmp(change->verdict, "regression") != 0 &&
	    relative_change(change) > threshold(MAX_UNCLEAR_GROWTH))
		why_not =
			"it has grown much, but the runs vary too much to be sure; record more of them";
	if (why_not || !change->verdict) {
		warning("the gate cannot judge the elapsed time: %s", why_not ?: "it is not known");
		return EXIT_FAILURE;
	}
	if (strcmp(change->verdict, "regression") != 0)
		return EXIT_SUCCESS;
	warning("the gate fails on a regression: the elapsed time has grown by %.0f%%",
		100 * relative_change(change));
	return EXIT_GATE;
}

static int gate_on_new_findings(const struct comparison *comparison,
				const struct analysis *analyses, char *const *paths)
{
	bool has_come = false, may_have_come = false;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		const char *outcome = outcome_of(comparison, kind);

		if (!group_has(comparison->group[AFTER], kind) || !strcmp(outcome, "stayed"))
			continue;
		if (strcmp(outcome, "came") == 0)
			warning("the gate fails on %s, which has come: %s",
				finding_label(comparison->group[AFTER]->means.findings[kind]),
				comparison->group[AFTER]->means.findings[kind]->what);
		else
			warning("the gate cannot judge %s: %s has it, and %s cannot show it",
				kind_name(kind), paths[AFTER], paths[BEFORE]);
		*(strcmp(outcome, "came") ? &may_have_come : &has_come) = true;
	}
	return has_come ?
		       EXIT_GATE :
	       may_have_come ?
		       EXIT_FAILURE :
		       check_is_judged(&analyses[AFTER], paths[AFTER], comparison->group[BEFORE]);
}

int report_difference(char *const *paths, bool as_json, int gates)
{
	int status = EXIT_SUCCESS;
	struct comparison comparison = { 0 };
	struct analysis analyses[SIDES] = { 0 };

	for (enum side side = 0; side < SIDES; side++) {
		analysis_read_file(&analyses[side], paths[side]);
		if (analyses[side].count > 1)
			fatal(EXIT_FAILURE,
			      "%s has runs of different commands or events, which have no mean",
			      paths[side]);
		comparison.group[side] = analyses[side].groups;
	}
	if (comparison.group[BEFORE]->schema->model != comparison.group[AFTER]->schema->model)
		fatal(EXIT_FAILURE, "%s is of %s and %s of %s, whose counts cannot be compared",
		      paths[BEFORE], comparison.group[BEFORE]->schema->model->name, paths[AFTER],
		      comparison.group[AFTER]->schema->model->name);
	compare(&comparison);
	(as_json ? print_as_json : print_text)(&comparison);

	fflush(stdout);
	if (gates & GATE_REGRESSION)
		status = gate_on_regression(&comparison, analyses);
	if (gates & GATE_FINDING) {
		int on_findings = gate_on_new_findings(&comparison, analyses, paths);

		/* A clear failure says more than a doubt. */
		status = MAX(status, on_findings);
	}

	free(comparison.changes);
	for (enum side side = 0; side < SIDES; side++)
		analysis_free(&analyses[side]);
	return status;
}
