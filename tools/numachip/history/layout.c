// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "output/idle.h"
#include "layout.h"

/* The vendor's graphs show it, whether or not it was asked for. */
#define HIT_RATIO "remote_cache_hit_ratio"

static int find_column(const struct layout *layout, const char *name, bool is_event)
{
	for (int i = 0; i < layout->columns; i++)
		if (layout->column[i].is_event == is_event && !strcmp(layout->column[i].name, name))
			return i;
	return -1;
}

static void find_formula(const struct layout *layout, struct kept_column *column,
			 const struct numachip_catalog *catalog)
{
	const char *event;
	int count = 0;

	column->metric = numachip_catalog_metric(
		catalog, numachip_catalog_find_metric(catalog, column->name));
	for (; column->metric && (event = numachip_metric_event(column->metric, count)); count++) {
		column->inputs[count] = find_column(layout, event, true);
		if (column->inputs[count] < 0)
			return;
	}
	column->input_count = count;
	column->is_ratio = count && metric_is_ratio(column->metric);
}

static void add_hit_ratio(struct layout *layout, const struct numachip_catalog *catalog)
{
	struct kept_column column = { HIT_RATIO };

	find_formula(layout, &column, catalog);
	if (!column.input_count || find_column(layout, HIT_RATIO, false) >= 0)
		return;
	column.name = xstrdup(HIT_RATIO);
	column.unit = xstrdup(numachip_metric_unit(column.metric));
	column.scale = numachip_metric_scale(column.metric);
	layout->column[layout->drawn++] = column;
}

struct layout layout_new(const struct column *column, int metrics, int columns, int chips,
			 const struct numachip_catalog *catalog)
{
	struct layout layout = { alloc_array(columns + 1, sizeof(*layout.column)), metrics, columns,
				 columns, chips };

	for (int i = 0; i < columns; i++)
		layout.column[i] =
			(struct kept_column){ xstrdup(column[i].name), xstrdup(column[i].unit),
					      column[i].scale, column[i].is_event };
	for (int i = 0; i < metrics; i++)
		find_formula(&layout, &layout.column[i], catalog);
	add_hit_ratio(&layout, catalog);
	return layout;
}

void layout_free(struct layout *layout)
{
	for (int i = 0; i < layout->drawn; i++) {
		free(layout->column[i].name);
		free(layout->column[i].unit);
	}
	free(layout->column);
}

double layout_evaluate(const struct layout *layout, int column, const struct cell *cells,
		       double seconds, int chip)
{
	const struct kept_column *own = &layout->column[column];
	double counts[NUMACHIP_COUNTERS];

	if (!own->input_count)
		return NAN;
	for (int i = 0; i < own->input_count; i++) {
		counts[i] = (double)cells[own->inputs[i]].value;
		if (isnan(counts[i]))
			return NAN;
	}
	return numachip_metric_evaluate(own->metric, counts, seconds,
					chip == NUMACHIP_TOTAL ? layout->chips : 1, layout->chips);
}

double layout_value(const struct layout *layout, int column, const struct row *row)
{
	if (column >= layout->columns)
		return layout_evaluate(layout, column, row->cells, row->seconds, row->chip);
	if (column < layout->metrics)
		return (double)row->cells[column].value;
	return row->seconds > 0 ? (double)row->cells[column].value / row->seconds : NAN;
}

bool layout_is_idle(const struct layout *layout, int column, const struct row *row)
{
	const struct kept_column *own = &layout->column[column];
	long double counts = 0;

	for (int i = 0; i < own->input_count; i++)
		counts += row->cells[own->inputs[i]].value;
	return own->is_ratio && counts < IDLE_RATE * row->seconds;
}

/* A rate is a metric that halves when the time doubles. */
double layout_true_seconds(const struct layout *layout, const struct row *row)
{
	for (int i = 0; i < layout->metrics; i++) {
		double amount = layout_evaluate(layout, i, row->cells, 1, row->chip);

		if (amount > 0 && row->cells[i].value > 0 &&
		    row->cells[i].coverage == row->cells[layout->column[i].inputs[0]].coverage &&
		    amount == 2 * layout_evaluate(layout, i, row->cells, 2, row->chip))
			return amount / (double)row->cells[i].value;
	}
	return row->seconds;
}
