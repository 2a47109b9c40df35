// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/idle.h"
#include "output/json_value.h"
#include "outline.h"

#define OUTLINE_VERSION 1

static json_t *columns_tree(const struct layout *layout)
{
	json_t *list = json_array();

	for (const struct kept_column *column = layout->column;
	     column < layout->column + layout->drawn; column++)
		json_array_append_new(list, json_pack("{so sb so so}", "name",
						      json_text_or_null(column->name), "is_event",
						      column->is_event, "scale",
						      json_number_or_null(column->scale), "unit",
						      json_text_or_null(column->unit)));
	return list;
}

/* Neighbouring bins in which the program was inside the region make one span. */
static json_t *spans_tree(const struct kept_run *run, const struct marked_region *region)
{
	double seconds = run->marks.bin_seconds;
	json_t *list = json_array();

	for (int bin = 0; bin < MARK_BINS; bin++) {
		int first = bin;

		while (bin < MARK_BINS && region->bins[bin] > 0)
			bin++;
		if (bin > first)
			json_array_append_new(
				list,
				json_pack("[oo]",
					  json_number_or_null(run->zero +
							      fmax(first * seconds, region->start)),
					  json_number_or_null(run->zero +
							      fmin(bin * seconds, region->end))));
	}
	return list;
}

static json_t *regions_tree(const struct kept_run *run)
{
	json_t *list = json_array();

	for (int i = 0; i < run->marks.count; i++) {
		const struct marked_region *region = &run->marks.regions[i];

		if (region->name)
			json_array_append_new(
				list,
				json_pack("{so so so so}", "name", json_text_or_null(region->name),
					  "passes", json_number_or_null(region->passes), "seconds",
					  json_number_or_null(region->seconds), "spans",
					  spans_tree(run, region)));
	}
	return list;
}

static json_t *run_tree(const struct kept_run *run)
{
	json_t *cpus = json_array();

	for (int chip = 0; chip < run->cpus_count; chip++)
		json_array_append_new(cpus, json_text_or_null(run->cpus[chip]));
	return json_pack("{so so so so so so so so}", "zero", json_number_or_null(run->zero),
			 "origin", json_number_or_null(run->origin), "clock",
			 json_number_or_null(run->clock), "command",
			 json_text_or_null(run->command), "columns", columns_tree(&run->layout),
			 "cpus", cpus, "regions", regions_tree(run), "whole",
			 step_tree(&run->whole, &run->layout, &(struct choice){ 0 }));
}

json_t *outline_tree(const struct history *history)
{
	bool is_empty = history->first == history->end;
	json_t *runs = json_array();

	for (int i = 0; i < history->run_count; i++)
		json_array_append_new(runs, run_tree(&history->runs[i]));
	return json_pack(
		"{si sI so so so}", "version", OUTLINE_VERSION, "intervals",
		(json_int_t)(history->end - history->first), "start",
		json_number_or_null(is_empty ? 0 : history_at(history, history->first)->start),
		"end",
		json_number_or_null(is_empty ? 0 : history_at(history, history->end - 1)->end),
		"runs", runs);
}

static json_t *metric_tree(const struct numachip_metric *metric)
{
	json_t *tree = json_pack(
		"{so so so sb}", "summary", json_text_or_null(numachip_metric_summary(metric)),
		"description", json_text_or_null(numachip_metric_description(metric)), "expression",
		json_text_or_null(numachip_metric_expression(metric)), "higher_is_better",
		numachip_metric_higher_is_better(metric));
	const char *event;
	json_t *events;

	if (!metric_is_ratio(metric))
		return tree;
	events = json_array();
	for (int i = 0; (event = numachip_metric_event(metric, i)); i++)
		json_array_append_new(events, json_string(event));
	json_object_set_new(tree, "ratio_of", events);
	return tree;
}

json_t *catalog_tree(const struct numachip_catalog *catalog)
{
	json_t *tree = json_object();
	const struct numachip_metric *metric;
	const char *event;

	for (int i = 0; (event = numachip_event_name(i)); i++)
		json_object_set_new(tree, event,
				    json_pack("{ss}", "summary", numachip_event_description(i)));
	for (int i = 0; (metric = numachip_catalog_metric(catalog, i)); i++)
		json_object_set_new(tree, numachip_metric_name(metric), metric_tree(metric));
	return tree;
}
