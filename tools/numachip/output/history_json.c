// SPDX-License-Identifier: GPL-2.0
/* /state and /catalog. */
#include <math.h>

#include "history_json.h"
#include "common/text.h"

/* It changes only if a field's meaning does. */
#define STATE_VERSION 1

static json_t *columns_to_json(const struct schema *schema)
{
	json_t *list = json_array();

	for (const struct column *column = schema->column;
	     column < schema->column + schema->all_columns; column++)
		json_array_append_new(
			list,
			json_pack("{so sb so so ss? sb}", "name", json_text_or_null(column->name),
				  "is_event", column->is_event, "scale",
				  json_number_or_null(column->scale), "unit",
				  json_text_or_null(column->unit), "formula",
				  has_span_value(column) ? column->formula.postfix : NULL,
				  "is_derived", column->is_derived));
	return list;
}

static json_t *roles_to_json(const struct schema *schema)
{
	json_t *roles = json_object();

	for (enum role role = 0; role < ROLES; role++) {
		const struct schema_role *found = &schema->roles[role];

		if (has_role(schema, role))
			json_object_set_new(roles, role_names[role],
					    json_pack("{ss ss? sb}", "formula",
						      found->formula.postfix, "column",
						      found->column < 0 ?
							      NULL :
							      schema->column[found->column].name,
						      "is_estimate", found->is_estimate));
	}
	return roles;
}

static json_t *region_to_json(const struct region *region, double zero)
{
	json_t *spans = json_array();

	for (int i = 0; i < region->span_count; i++)
		json_array_append_new(spans, span_to_json(zero + region->spans[i].start,
							  zero + region->spans[i].end));
	return json_pack("{so so so so}", "name", json_text_or_null(region->name), "passes",
			 json_number_or_null(region->passes), "seconds",
			 json_number_or_null(region->seconds), "spans", spans);
}

static json_t *run_to_json(struct interval *whole, const struct choice *choice)
{
	const struct run *run = whole->run;
	json_t *cpus = json_array(), *regions = json_array();

	for (const struct run_chip *chip = run->chips; chip && chip < run->chips + run->chip_count;
	     chip++) {
		while (chip->cpus && (int)json_array_size(cpus) <= chip->number)
			json_array_append_new(cpus, json_null());
		json_array_set_new(cpus, chip->number, json_text_or_null(chip->cpus));
	}
	for (int i = 0; i < run->region_count; i++)
		json_array_append_new(regions, region_to_json(&run->regions[i], run->zero));
	return json_pack("{so so so so si ss so so so so so so}", "zero",
			 json_number_or_null(run->zero), "origin",
			 json_number_or_null(run->zero + run->origin), "clock",
			 json_number_or_null(run->clock), "command",
			 json_text_or_null(run->schema->command), "series", run->group, "model",
			 run->schema->model->name, "columns", columns_to_json(run->schema), "roles",
			 roles_to_json(run->schema), "cpus", cpus, "regions", regions, "marks",
			 marks_to_json(run->marks, run->mark_count, run->zero + run->origin),
			 "whole", interval_to_json(whole, choice));
}

json_t *state_to_json(struct store *store, int runs, const struct choice *choice)
{
	struct cursor cursor = { store, store->first, store->end, INFINITY };
	bool is_live = store->max_seconds > 0;
	json_t *list = json_array();
	int64_t intervals = 0;

	if (is_live) {
		json_array_append_new(list, run_to_json(store_total(store), choice));
		intervals = store->end - store->first;
		cursor.next = store->end;
	}
	for (struct interval *whole; runs-- && (whole = cursor_next(&cursor));
	     intervals += whole->merged)
		json_array_append_new(list, run_to_json(whole, choice));
	cursor_free(&cursor);
	return json_pack(
		"{si sI sI so so so}", "version", STATE_VERSION, "intervals", (json_int_t)intervals,
		"revision", (json_int_t)store->revision, "start",
		json_number_or_null(intervals ? store_span(store, store->first).start : 0), "end",
		json_number_or_null(intervals ? store_span(store, cursor.next - 1).end : 0), "runs",
		list);
}

json_t *replay_to_json(struct recording *recording, int runs, const struct choice *choice,
		       const char *path, const char *remark)
{
	char *name = replace_controls(
		xstrdup(strcmp(path, "-") ? basename(path) : "standard input"), '?');
	char *left_out = xasprintf("only the first %d of its %ld runs fit in the charts", runs,
				   recording->runs);
	const char *remarks[] = { remark, recording->problem,
				  runs < recording->runs ? left_out : "" };
	json_t *object = state_to_json(&recording->history, runs, choice);
	char problem[1024] = "";

	for (size_t i = 0, length = 0; i < ARRAY_SIZE(remarks); i++, length = strlen(problem))
		if (*remarks[i])
			snprintf(problem + length, sizeof(problem) - length, "%s%s",
				 length ? "; " : "", remarks[i]);
	json_object_set_new(object, "file", json_text_or_null(name));
	json_object_set_new(object, "problem", json_text_or_null(*problem ? problem : NULL));
	free(left_out);
	free(name);
	return object;
}

static json_t *metric_to_json(const struct numachip_metric *metric)
{
	json_t *object = json_pack(
		"{so so so sb}", "summary", json_text_or_null(numachip_metric_summary(metric)),
		"description", json_text_or_null(numachip_metric_description(metric)), "expression",
		json_text_or_null(numachip_metric_expression(metric)), "higher_is_better",
		numachip_metric_higher_is_better(metric));
	const char *event;
	json_t *events;

	if (!metric_is_ratio(metric))
		return object;
	events = json_array();
	for (int i = 0; (event = numachip_metric_event(metric, i)); i++)
		json_array_append_new(events, json_string(event));
	json_object_set_new(object, "ratio_of", events);
	return object;
}

json_t *catalog_to_json(const struct numachip_catalog *catalog)
{
	json_t *object = json_object();
	const struct numachip_metric *metric;
	const char *event;

	for (int i = 0; (event = numachip_catalog_event_name(catalog, i)); i++)
		json_object_set_new(object, event,
				    json_pack("{ss}", "summary",
					      numachip_catalog_event_description(catalog, i)));
	for (int i = 0; (event = numachip_vmstat_name(i)); i++)
		json_object_set_new(object, event,
				    json_pack("{ss}", "summary", numachip_vmstat_description(i)));
	for (int i = 0; (metric = numachip_catalog_metric(catalog, i)); i++)
		json_object_set_new(object, numachip_metric_name(metric), metric_to_json(metric));
	return object;
}
