// SPDX-License-Identifier: GPL-2.0
/* "numachip report --json". */
#include <math.h>

#include "output/json_value.h"
#include "report.h"

struct ranked {
	const struct fault *fault;
	int series;
};

static json_t *json_chips(const bool *is_chosen, int count)
{
	json_t *chips = json_array();

	for (int chip = 0; chip < count; chip++)
		if (is_chosen[chip])
			json_array_append_new(chips, json_integer(chip));
	return chips;
}

static json_t *json_place(const struct place *place, const char *key)
{
	if (!place->function)
		return json_null();
	return json_pack("{sosososo}", key, json_text_or_null(place->function), "object",
			 json_text_or_null(place->object), "file", json_text_or_null(place->file),
			 "line", json_number_or_null(place->file ? place->line : NAN));
}

static json_t *json_culprits(const struct culprits *culprits, bool are_touches)
{
	json_t *list = json_array();

	for (int i = 0; i < culprits->count; i++) {
		const struct culprit *culprit = &culprits->items[i];
		json_t *item = json_place(&culprit->at, are_touches ? "function" : "name");

		json_object_set_new(item, are_touches ? "bytes" : "share",
				    json_number_or_null(culprit->amount));
		if (!are_touches)
			json_object_set_new(item, "caller", json_place(&culprit->caller, "name"));
		json_array_append_new(list, item);
	}
	return list;
}

static json_t *json_finding(const struct study *study, struct ranked ranked)
{
	const struct consensus *means = &study->series[ranked.series].means;
	const struct fault *fault = ranked.fault;
	json_t *object = json_pack(
		"{ss so so so si si so so so so so so so so so}", "kind", kind_name(fault->kind),
		"chips", json_chips(fault->is_affected, fault->chip_count), "homes",
		json_chips(fault->is_home, fault->chip_count), "functions",
		json_culprits(&fault->functions, false), "series", ranked.series, "runs",
		means->found[fault->kind], "start", json_number_or_null(fault->start), "end",
		json_number_or_null(fault->end), "misses",
		json_number_or_null(round(fault->misses)), "cost", json_number_or_null(fault->cost),
		"headline", json_text_or_null(fault->headline), "evidence",
		json_text_or_null(fault->evidence), "measured", json_text_or_null(fault->measured),
		"inferred", json_text_or_null(fault->inferred), "advice",
		json_text_or_null(fault->advice));

	json_object_set_new(object, "what", json_text_or_null(fault->what));
	json_object_set_new(object, "first_run", json_integer(means->first_run[fault->kind]));
	if (fault->kind == PLACEMENT)
		json_object_set_new(object, "first_touch",
				    json_culprits(&fault->first_touches, true));
	return object;
}

static int compare_ranked(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	if (a->fault->misses != b->fault->misses)
		return a->fault->misses > b->fault->misses ? -1 : 1;
	return a->series - b->series;
}

static json_t *json_findings(const struct study *study)
{
	struct ranked *ranked = alloc_array(study->count * KINDS, sizeof(*ranked));
	json_t *list = json_array();
	int count = 0;

	for (int i = 0; i < study->count; i++)
		for (enum kind kind = 0; kind < KINDS; kind++)
			if (series_has(&study->series[i], kind))
				ranked[count++] =
					(struct ranked){ study->series[i].means.faults[kind], i };
	qsort(ranked, count, sizeof(*ranked), compare_ranked);
	for (int i = 0; i < count; i++)
		json_array_append_new(list, json_finding(study, ranked[i]));
	free(ranked);
	return list;
}

static json_t *json_row(const struct subject *subject, const struct series_row *row, int chip)
{
	json_t *metrics = json_object(), *counts = json_object(), *coverage = json_object();
	json_t *causes = json_array();
	json_t *object = json_pack(
		"{sososososo}", "chip",
		chip == NUMACHIP_TOTAL ? json_string("total") : json_integer(chip), "metrics",
		metrics, "counts", counts, "coverage", coverage, "causes", causes);

	for (int i = 0; i < subject->columns; i++) {
		const char *name = subject->column[i].name;

		json_object_set_new(i < subject->metrics ? metrics : counts, name,
				    json_number_or_null(statistic_mean(&row->values[i])));
		json_object_set_new(coverage, name,
				    json_number_or_null(statistic_mean(&row->coverages[i])));
	}
	for_each_cause(cause)
		if (row->causes & cause)
			json_array_append_new(causes, json_string(numachip_cause_name(cause)));
	if (subject->command && chip != NUMACHIP_TOTAL) {
		json_object_set_new(object, "cpu_seconds",
				    json_number_or_null(statistic_mean(&row->cpu_seconds)));
		json_object_set_new(object, "page_bytes",
				    json_number_or_null(statistic_mean(&row->pages)));
	}
	return object;
}

static json_t *json_runs(const struct series *series)
{
	json_t *list = json_array();

	for (const struct run_outline *run = series->runs; run < series->runs + series->run_count;
	     run++) {
		json_t *kinds = json_array();

		for (enum kind kind = 0; kind < KINDS; kind++)
			if (run->has_fault[kind])
				json_array_append_new(kinds, json_string(kind_name(kind)));
		json_array_append_new(
			list, json_pack("{sososo}", "seconds", json_number_or_null(run->seconds),
					"status",
					json_number_or_null(run->status < 0 ? NAN : run->status),
					"kinds", kinds));
	}
	return list;
}

static json_t *json_regions(const struct marks *marks)
{
	json_t *list = json_array();

	for (int i = 0; i < marks->count; i++) {
		const struct marked_region *region = &marks->regions[i];

		if (region->name)
			json_array_append_new(
				list, json_pack("{so so so so so}", "name",
						json_text_or_null(region->name), "passes",
						json_number_or_null(region->passes), "seconds",
						json_number_or_null(region->seconds), "start",
						json_number_or_null(region->start), "end",
						json_number_or_null(region->end)));
	}
	return list;
}

static json_t *json_series(const struct series *series)
{
	json_t *chips = json_array(), *notes = json_array(), *not_judged = json_array();
	json_t *reasons = json_object();
	char *texts[MAX_NOTES];

	for (int chip = 0; chip < series->means.chip_count; chip++)
		if (series->means.chips[chip].values)
			json_array_append_new(chips, json_row(&series->subject,
							      &series->means.chips[chip], chip));
	json_array_append_new(chips,
			      json_row(&series->subject, &series->means.all, NUMACHIP_TOTAL));
	for (int i = 0, count = make_notes(series, texts); i < count; i++) {
		json_array_append_new(notes, json_string(texts[i]));
		free(texts[i]);
	}
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (!series->means.judged[kind] && kind != REMOTE) {
			json_array_append_new(not_judged, json_string(kind_name(kind)));
			json_object_set_new(reasons, kind_name(kind),
					    json_string(why_not_judged(series, kind)));
		}

	return json_pack("{so so so so so so so so so so so}", "command",
			 json_text_or_null(series->subject.command), "start",
			 json_text_or_null(series->start), "host", json_text_or_null(series->host),
			 "seconds", json_number_or_null(statistic_mean(&series->means.seconds)),
			 "runs", json_runs(series), "lost_samples",
			 json_number_or_null(series->lost_samples), "not_judged", not_judged,
			 "why_not_judged", reasons, "notes", notes, "chips", chips, "regions",
			 json_regions(&series->means.timeline.marks));
}

json_t *report_tree(const struct study *study)
{
	const char *problem = study->reading.problem;
	json_t *series = json_array();

	for (int i = 0; i < study->count; i++)
		json_array_append_new(series, json_series(&study->series[i]));
	return json_pack("{sisososo}", "version", REPORT_VERSION, "findings", json_findings(study),
			 "series", series, "problem", json_text_or_null(*problem ? problem : NULL));
}
