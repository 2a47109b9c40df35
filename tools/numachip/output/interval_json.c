// SPDX-License-Identifier: GPL-2.0
/* One line of /history. */
#include <math.h>

#include "history_json.h"

enum part {
	LOW,
	HIGH,
	MEAN,
	LAST,
	COUNTS,
	WORST,
	COUNTED_SECONDS,
	PARTS,
};

static long double part_of(enum part part, const struct cell *cell, const struct column *column)
{
	const long double parts[PARTS] = {
		cell->low,     cell->high,  column->is_event ? cell_rate(cell) : cell->value,
		cell->last,    cell->value, cell->worst,
		cell->seconds,
	};

	return parts[part];
}

/* A part that nearly always follows from another is left out, unless some chip's does not. */
static bool has_column(const struct interval *interval, enum part part, int index)
{
	const struct column *column = &interval->run->schema->column[index];

	if (part < WORST)
		return part != COUNTS || column->is_event;
	for_each_row(row, interval) {
		const struct cell *cell = &row->cells[index];
		double extreme = column->higher_is_better ? cell->low : cell->high;

		if (part == WORST ? column->is_ratio && !isnan(extreme) && cell->worst != extreme :
				    cell->seconds > 0 && cell->seconds != row->seconds)
			return true;
	}
	return false;
}

static bool is_chosen(const struct choice *choice, const char *name)
{
	for (int i = 0; i < choice->count; i++)
		if (!strcmp(choice->names[i], name))
			return true;
	return !choice->count;
}

static json_t *part_to_json(const struct interval *interval, enum part part,
			    const struct choice *choice)
{
	const struct schema *schema = interval->run->schema;
	json_t *columns = json_object();

	for (int i = 0; i < schema->all_columns; i++) {
		const struct column *column = &schema->column[i];
		json_t *values;

		if (!is_chosen(choice, column->name) || !has_column(interval, part, i))
			continue;
		values = json_array();
		for_each_row(row, interval)
			json_array_append_new(
				values, json_number_or_null(part_of(part, &row->cells[i], column)));
		json_object_set_new(columns, column->name, values);
	}
	return columns;
}

static bool has_part(const struct interval *interval, enum part part, const struct choice *choice)
{
	if (part == LOW || part == WORST)
		return true;
	if (choice->count && part != HIGH)
		return false;
	/* One interval's low is its high, mean and last as well. */
	return interval->merged > 1 || part == COUNTS;
}

json_t *interval_to_json(struct interval *interval, const struct choice *choice)
{
	static const char *const names[PARTS] = { "low",    "high",  "mean",	       "last",
						  "counts", "worst", "counted_seconds" };
	json_t *chips = json_array(), *causes = json_array(), *seconds = json_array(), *object;

	interval_evaluate(interval);
	for_each_row(row, interval) {
		json_array_append_new(chips, json_integer(row->chip));
		json_array_append_new(causes, json_integer(row->causes));
		json_array_append_new(seconds, json_number_or_null(row->seconds));
	}
	object = json_pack("{sI so so sI so so so}", "run", (json_int_t)interval->run->index,
			   "start", json_number_or_null(interval->start), "end",
			   json_number_or_null(interval->end), "intervals",
			   (json_int_t)(interval->row_count ? interval->merged : 0), "chips", chips,
			   "causes", causes, "seconds", seconds);
	if (choice->count)
		json_object_del(object, "seconds");
	for (enum part part = 0; part < PARTS; part++)
		if (has_part(interval, part, choice))
			json_object_set_new(object, names[part],
					    part_to_json(interval, part, choice));
	return object;
}
