// SPDX-License-Identifier: GPL-2.0
/* "numachip report --json". */
#include <math.h>

#include "report.h"

/* It changes only if a field's meaning does. */
#define REPORT_VERSION 1
#define MAX_LISTED_TOTALS 100

static json_t *chips_to_json(const struct finding *finding, const bool *is_chosen)
{
	json_t *chips = json_array();

	for (int chip = 0; chip < finding->chip_count; chip++)
		if (is_chosen[chip])
			json_array_append_new(chips, json_integer(finding->chip_numbers[chip]));
	return chips;
}

static json_t *blamed_to_json(const struct blamed_sites *blamed, bool are_touches)
{
	json_t *list = json_array();

	for (int i = 0; i < blamed->count; i++) {
		const struct blamed_site *site = &blamed->items[i];
		json_t *item = site_to_json(&site->at, are_touches ? "function" : "name");

		json_object_set_new(item, are_touches ? "bytes" : "share",
				    json_number_or_null(site->amount));
		if (site->samples > 0)
			json_object_set_new(item, "samples", json_number_or_null(site->samples));
		if (!are_touches)
			json_object_set_new(item, "caller", site_to_json(&site->caller, "name"));
		else
			json_object_set_new(item, "mapping", json_text_or_null(site->at.mapping));
		json_array_append_new(list, item);
	}
	return list;
}

static json_t *processes_to_json(const struct finding *finding)
{
	json_t *list = json_array();

	for (int i = 0; i < finding->process_count; i++) {
		const struct run_process *process = &finding->processes[i].process;

		json_array_append_new(
			list,
			json_pack("{si so* so so so so so so so}", "pid", process->pid, "samples",
				  finding->is_sampled ?
					  json_number_or_null(finding->processes[i].samples) :
					  NULL,
				  "command", json_text_or_null(process->name), "share",
				  json_number_or_null(finding->processes[i].share), "rank",
				  json_number_or_null(process->rank < 0 ? NAN : process->rank),
				  "user", json_text_or_null(process->user), "cgroup",
				  json_text_or_null(process->cgroup), "job",
				  json_text_or_null(process->job), "arguments",
				  json_text_or_null(process->arguments)));
	}
	return list;
}

static json_t *method_to_json(const struct finding *finding)
{
	const struct measurement *measured = &finding->measurement;
	bool has_latency = measured->loads > 0;

	return json_pack(
		"{ss ss so so so so sb so so so}", "method",
		finding->is_sampled ? "sampled" : "inferred", "label", finding_label(finding),
		"data", data_to_json(finding), "fix", fix_to_json(finding->fix), "samples",
		json_number_or_null(measured->samples), "stall_seconds",
		json_number_or_null(stall_of(finding)), "cost_assumed", !has_latency,
		"cost_uncertainty",
		json_number_or_null(has_latency ? finding->cost * measured->uncertainty : NAN),
		"latency", json_number_or_null(has_latency ? measured->latency : NAN), "cost_text",
		json_text_or_null(finding->cost_text));
}

static json_t *paths_to_json(const struct finding *finding)
{
	json_t *list = json_array();

	for (int chip = 0; chip < finding->chip_count; chip++)
		if (finding->is_affected[chip])
			json_array_append_new(
				list,
				json_pack("{si ss so}", "chip", finding->chip_numbers[chip],
					  "metric", finding->saturations[chip].path->metric,
					  "share",
					  json_number_or_null(finding->saturations[chip].share)));
	return list;
}

static json_t *finding_to_json(const struct finding *finding, int group, int runs, long first_run)
{
	json_t *object = json_pack(
		"{ss so so so si si so so so so so so so so so so sI}", "kind",
		kind_name(finding->kind), "chips", chips_to_json(finding, finding->is_affected),
		"homes", chips_to_json(finding, finding->is_home), "functions",
		blamed_to_json(&finding->functions, false), "series", group, "runs", runs, "start",
		json_number_or_null(finding->start), "end", json_number_or_null(finding->end),
		"misses", json_number_or_null(finding->saturations ? NAN : round(finding->misses)),
		"cost", json_number_or_null(finding->cost), "headline",
		json_text_or_null(finding->headline), "evidence",
		json_text_or_null(finding->evidence), "measured",
		json_text_or_null(finding->measured), "inferred",
		json_text_or_null(finding->inferred), "advice", json_text_or_null(finding->advice),
		"what", json_text_or_null(finding->what), "first_run", (json_int_t)first_run);

	json_object_set_new(object, "processes", processes_to_json(finding));
	json_object_set_new(object, "candidates", json_boolean(finding->are_candidates));
	json_object_set_new(object, "ranks", json_text_or_null(finding->ranks));
	json_object_update_new(object, method_to_json(finding));
	if (finding->saturations)
		json_object_set_new(object, "paths", paths_to_json(finding));
	if (finding->kind == SHARING)
		json_object_set_new(object, "sharing", sharing_to_json(finding->sharing));
	if (finding->kind == PLACEMENT)
		json_object_set_new(object, "first_touch",
				    blamed_to_json(&finding->first_touches, true));
	return object;
}

static json_t *row_to_json(const struct summary *summary, int index)
{
	const struct summary_row *row = &summary->rows[index];
	const struct schema *schema = summary->schema;
	json_t *metrics = json_object(), *counts = json_object(), *coverage = json_object();
	json_t *causes = json_array();
	json_t *object = json_pack(
		"{so so so so so so}", "chip",
		row->chip == NUMACHIP_TOTAL ? json_string("total") : json_integer(row->chip),
		"seconds", json_number_or_null(statistic_mean(&row->seconds)), "metrics", metrics,
		"counts", counts, "coverage", coverage, "causes", causes);

	for (int i = 0; i < schema->columns; i++) {
		struct summary_cell cell = summary_cell(summary, index, i);

		json_object_set_new(i < schema->metrics ? metrics : counts, schema->column[i].name,
				    json_number_or_null(cell.value));
		json_object_set_new(coverage, schema->column[i].name,
				    json_number_or_null(cell.coverage));
	}
	for_each_cause(cause)
		if (row->causes & cause)
			json_array_append_new(causes, json_string(numachip_cause_name(cause)));
	if (schema->command && row->chip != NUMACHIP_TOTAL) {
		json_object_set_new(object, "cpu_seconds",
				    json_number_or_null(statistic_mean(&row->cpu_seconds)));
		json_object_set_new(object, "page_bytes",
				    json_number_or_null(statistic_mean(&row->pages)));
	}
	return object;
}

static json_t *outcome_to_json(const struct run_outcome *run)
{
	json_t *kinds = json_array(), *spans = json_array();

	for (enum kind kind = 0; run->spans && kind < KINDS; kind++) {
		if (isnan(run->spans[kind].start))
			continue;
		json_array_append_new(kinds, json_string(kind_name(kind)));
		json_array_append_new(spans,
				      span_to_json(run->spans[kind].start, run->spans[kind].end));
	}
	return json_pack("{so so so so}", "seconds", json_number_or_null(run->seconds), "status",
			 json_number_or_null(run->status < 0 ? NAN : run->status), "kinds", kinds,
			 "spans", spans);
}

static json_t *region_to_json(const struct timeline_region *region)
{
	return json_pack("{so so so so so}", "name", json_text_or_null(region->name), "passes",
			 json_number_or_null(region->passes), "seconds",
			 json_number_or_null(region->seconds), "start",
			 json_number_or_null(region->start), "end",
			 json_number_or_null(region->end));
}

static int most_misses_first(const void *a, const void *b)
{
	return COMPARE(((const struct total *)b)->misses, ((const struct total *)a)->misses);
}

static json_t *totals_to_json(const struct totals *totals)
{
	struct total *sorted = alloc_array(totals->count, sizeof(*sorted));
	json_t *list = json_array();

	for (size_t i = 0; i < totals->count; i++)
		sorted[i] = totals->items[i];
	qsort(sorted, totals->count, sizeof(*sorted), most_misses_first);
	for (size_t i = 0; i < MIN(totals->count, MAX_LISTED_TOTALS); i++)
		json_array_append_new(
			list,
			json_pack("{so so so}", "name", json_text_or_null(sorted[i].name), "misses",
				  json_number_or_null(round(sorted[i].misses / totals->runs)),
				  "samples", json_number_or_null(sorted[i].samples)));
	free(sorted);
	return list;
}

static json_t *sampling_to_json(const struct means *means)
{
	const struct sampling_notes *notes = &means->sampling;
	json_t *fetches = json_array();

	for (const struct fetch *each = means->fetches.items;
	     each && each < means->fetches.items + means->fetches.count; each++)
		json_array_append_new(
			fetches, json_pack("{si si so so}", "chip", each->chip, "home", each->home,
					   "misses", json_number_or_null(round(each->misses)),
					   "samples", json_number_or_null(each->samples)));
	return json_pack("{so so so so}", "functions", totals_to_json(&means->functions), "data",
			 totals_to_json(&means->data), "fetches", fetches, "waiting_seconds",
			 json_number_or_null(notes->waiting_seconds));
}

static json_t *group_to_json(const struct run_group *group)
{
	json_t *not_judged = json_array(), *reasons = json_object(), *found = json_object(),
	       *regions = json_array();
	const struct means *means = &group->means;

	for (int i = 0; i < means->timeline.region_count; i++)
		json_array_append_new(regions, region_to_json(&means->timeline.regions[i]));
	for (enum kind kind = 0; kind < KINDS; kind++) {
		if (!model_has_kind(group->schema->model, kind))
			continue;
		json_object_set_new(found, kind_name(kind), json_integer(means->found[kind]));
		if (means->judged[kind] || kind == REMOTE)
			continue;
		json_array_append_new(not_judged, json_string(kind_name(kind)));
		json_object_set_new(reasons, kind_name(kind),
				    json_string(why_not_judged(group, kind)));
	}

	return json_pack("{so so so so si si so so so so so ss so so so}", "command",
			 json_text_or_null(group->schema->command), "start",
			 json_text_or_null(group->start), "host", json_text_or_null(group->host),
			 "seconds", json_number_or_null(statistic_mean(&means->values.seconds)),
			 "run_count", group->run_count, "averaged",
			 (int)means->values.seconds.count, "found", found, "lost_samples",
			 json_number_or_null(group->dropped_samples), "sample_coverage",
			 json_number_or_null(sample_coverage(group)), "not_judged", not_judged,
			 "why_not_judged", reasons, "model", group->schema->model->name, "marks",
			 marks_to_json(means->timeline.marks, means->timeline.mark_count, 0),
			 "notes", notes_to_json(group), "regions", regions);
}

json_t *findings_to_json(const struct analysis *analysis, bool shows_source)
{
	struct ranked_finding *ranked = rank_findings(analysis->groups, analysis->count);
	json_t *findings = json_array();

	for (const struct ranked_finding *each = ranked; each->finding; each++) {
		const struct means *means = &each->group->means;
		enum kind kind = each->finding->kind;
		json_t *object =
			finding_to_json(each->finding, (int)(each->group - analysis->groups),
					means->found[kind], means->first_run[kind]);

		if (shows_source)
			json_object_set_new(object, "source",
					    source_to_json(each->finding, &analysis->recording));
		json_array_append_new(findings, object);
	}
	free(ranked);
	return findings;
}

json_t *episodes_to_json(const struct episodes *episodes, bool only_ongoing, double origin)
{
	json_t *list = json_array();

	for_each_episode(each, episodes) {
		json_t *object;

		if (!each->finding || (only_ongoing && !each->chips))
			continue;
		object = finding_to_json(each->finding, 0, 1, 0);
		json_object_update_new(
			object, json_pack("{so so sb}", "start",
					  json_number_or_null(each->finding->start - origin), "end",
					  json_number_or_null(each->finding->end - origin),
					  "ongoing", !!each->chips));
		json_array_insert_new(list, 0, object);
	}
	return list;
}

void print_analysis(FILE *out, const struct analysis *analysis, json_t *findings, int max_runs)
{
	const char *problem = analysis->recording.problem;

	print_members(out, "{",
		      json_pack("{si so so}", "version", REPORT_VERSION, "findings", findings,
				"problem", json_text_or_null(*problem ? problem : NULL)),
		      ",\"series\":[");
	for (int i = 0; i < analysis->count; i++) {
		const struct run_group *group = &analysis->groups[i];

		print_members(out, i ? ",{" : "{", group_to_json(group), "");
		print_members(out, ",", sampling_to_json(&group->means), ",\"chips\":[");
		for (int row = 0; row < group->means.values.row_count; row++)
			print_members(out, row ? ",{" : "{", row_to_json(&group->means.values, row),
				      "}");
		fputs("],\"runs\":[", out);
		for (int run = 0; run < MIN(group->run_count, max_runs); run++)
			print_members(out, run ? ",{" : "{", outcome_to_json(&group->runs[run]),
				      "}");
		fputs("]}", out);
	}
	fputc(']', out);
}

void print_report_json(FILE *out, const struct analysis *analysis, bool shows_source)
{
	struct ranked_finding *ranked = rank_findings(analysis->groups, analysis->count);
	json_t *findings = findings_to_json(analysis, shows_source);

	for (size_t i = 0; ranked[i].finding; i++)
		json_object_update_new(json_array_get(findings, i),
				       details_to_json(ranked[i].finding));
	free(ranked);
	print_analysis(out, analysis, findings, MAX_RUNS);
	fputs("}\n", out);
}
