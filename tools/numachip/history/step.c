// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "output/json_value.h"
#include "step.h"

/* One column of one chip. */
struct step_cell {
	/* An event's running total, before the first interval and after the last; or NaN. */
	long double total_before, total_after;
	double low, high, last;
	/* The sum of the values times their seconds, and of those seconds. */
	double area, seconds;
	union {
		/* An event's counts. */
		double sum;
		/* A ratio's worst value, of those that were not idle. */
		double worst;
	};
};

struct step_chip {
	/* NULL until the chip has a row. */
	struct step_cell *cells;
	long rows;
	double seconds;
	int causes;
};

void step_add_interval(struct step *step, double start, double end)
{
	if (!step->intervals++)
		step->start = start;
	step->end = end;
}

static void clear_cells(struct step_cell *cells, int count)
{
	for (int i = 0; i < count; i++)
		cells[i] = (struct step_cell){
			.total_before = cells[i].total_after,
			.total_after = NAN,
			.low = NAN,
			.high = NAN,
			.last = NAN,
			.sum = NAN,
		};
}

static struct step_chip *find_chip(struct step *step, const struct layout *layout, int number)
{
	struct step_chip *chip;

	if (number >= step->chip_count) {
		step->chips = grow_array(step->chips, step->chip_count, number + 1, sizeof(*chip));
		step->chip_count = number + 1;
	}
	chip = &step->chips[number];
	if (!chip->cells) {
		chip->cells = alloc_array(layout->drawn, sizeof(*chip->cells));
		for (int i = 0; i < layout->drawn; i++)
			chip->cells[i].total_after = NAN;
		clear_cells(chip->cells, layout->drawn);
	}
	return chip;
}

static void add_count(struct step_cell *cell, const struct row *row, int column, bool is_first)
{
	double count = (double)row->cells[column].value;

	if (is_first && isnan(cell->total_before))
		cell->total_before = row->totals[column] - (isnan(count) ? 0 : count);
	cell->total_after = row->totals[column];
	if (!isnan(count))
		cell->sum = isnan(cell->sum) ? count : cell->sum + count;
}

static double worse_of(const struct kept_column *column, double a, double b)
{
	return numachip_metric_higher_is_better(column->metric) ? fmin(a, b) : fmax(a, b);
}

void step_add_row(struct step *step, const struct layout *layout, const struct row *row)
{
	struct step_chip *chip = find_chip(step, layout, row->chip);
	bool is_wrong = row->causes & NUMACHIP_INTERFERENCE;

	for (int i = 0; i < layout->drawn; i++) {
		struct step_cell *cell = &chip->cells[i];

		/* What another tool has spoiled is marked, and not drawn. */
		cell->last = is_wrong ? NAN : layout_value(layout, i, row);
		if (!isnan(cell->last)) {
			cell->low = fmin(cell->low, cell->last);
			cell->high = fmax(cell->high, cell->last);
			cell->area += cell->last * row->seconds;
			cell->seconds += row->seconds;
		}
		if (layout->column[i].is_event)
			add_count(cell, row, i, !chip->rows);
		else if (layout->column[i].is_ratio && !layout_is_idle(layout, i, row))
			cell->worst = worse_of(&layout->column[i], cell->worst, cell->last);
		/* A run's first line may have no total yet. */
		if (step->begins_run && isnan(cell->total_before))
			cell->total_before = 0;
	}
	chip->rows++;
	chip->seconds += row->seconds;
	chip->causes |= row->causes;
}

void step_clear(struct step *step, const struct layout *layout)
{
	step->intervals = 0;
	for (struct step_chip *chip = step->chips; chip && chip < step->chips + step->chip_count;
	     chip++) {
		if (chip->rows)
			clear_cells(chip->cells, layout->drawn);
		*chip = (struct step_chip){ chip->cells };
	}
}

void step_free(struct step *step)
{
	for (int i = 0; i < step->chip_count; i++)
		free(step->chips[i].cells);
	free(step->chips);
	*step = (struct step){ 0 };
}

static double time_mean(const struct step_cell *cell)
{
	return cell->seconds > 0 ? cell->area / cell->seconds : NAN;
}

/* Each event may have been counted for a different time, so a formula is given their rates. */
static double mean_of(const struct layout *layout, const struct step_chip *chip, int column)
{
	const struct kept_column *own = &layout->column[column];
	double rates[NUMACHIP_COUNTERS];

	if (chip->rows == 1)
		return chip->cells[column].last;
	if (!own->input_count)
		return time_mean(&chip->cells[column]);
	for (int i = 0; i < own->input_count; i++) {
		rates[i] = time_mean(&chip->cells[own->inputs[i]]);
		if (isnan(rates[i]))
			return NAN;
	}
	return numachip_metric_evaluate(own->metric, rates, 1, 1, layout->chips);
}

enum part {
	LOW,
	HIGH,
	MEAN,
	LAST,
	COUNTS,
	WORST,
	PARTS,
};

static long double part_of(enum part part, const struct layout *layout,
			   const struct step_chip *chip, int column)
{
	const struct step_cell *cell = &chip->cells[column];
	long double gain = cell->total_after - cell->total_before;

	switch (part) {
	case LOW:
		return cell->low;
	case HIGH:
		return cell->high;
	case MEAN:
		return mean_of(layout, chip, column);
	case LAST:
		return cell->last;
	case WORST:
		return cell->worst;
	default:
		/* The first release wrote no running totals. */
		return gain >= 0 ? gain : cell->sum;
	}
}

static bool is_chosen(const struct choice *choice, const char *name)
{
	for (int i = 0; i < choice->count; i++)
		if (!strcmp(choice->names[i], name))
			return true;
	return !choice->count;
}

/* Otherwise the column's low or high is its worst. */
static bool is_worst_when_idle(const struct step *step, const struct layout *layout, int column)
{
	for (int chip = 0; layout->column[column].is_ratio && chip < step->chip_count; chip++) {
		const struct step_cell *cell =
			step->chips[chip].rows ? &step->chips[chip].cells[column] : NULL;

		if (cell && !isnan(cell->low) &&
		    cell->worst != worse_of(&layout->column[column], cell->low, cell->high))
			return true;
	}
	return false;
}

static json_t *part_tree(enum part part, const struct step *step, const struct layout *layout,
			 const struct choice *choice)
{
	json_t *columns = json_object();

	for (int i = 0; i < layout->drawn; i++) {
		json_t *values;

		if (!is_chosen(choice, layout->column[i].name) ||
		    (part == COUNTS && !layout->column[i].is_event) ||
		    (part == WORST && !is_worst_when_idle(step, layout, i)))
			continue;
		values = json_array();
		for (int chip = 0; chip < step->chip_count; chip++)
			if (step->chips[chip].rows)
				json_array_append_new(
					values, json_number_or_null(part_of(
							part, layout, &step->chips[chip], i)));
		json_object_set_new(columns, layout->column[i].name, values);
	}
	return columns;
}

static bool has_part(const struct step *step, const struct choice *choice, enum part part)
{
	if (part == WORST)
		return true;
	if (choice->count && part != LOW && part != HIGH)
		return false;
	/* One interval's low is its high, mean and last as well. */
	return step->intervals > 1 || part == LOW || part == COUNTS;
}

json_t *step_tree(const struct step *step, const struct layout *layout, const struct choice *choice)
{
	static const char *const names[PARTS] = {
		"low", "high", "mean", "last", "counts", "worst"
	};
	json_t *chips = json_array(), *causes = json_array(), *seconds = json_array();
	json_t *tree = json_pack("{si so so sI so so}", "run", step->run, "start",
				 json_number_or_null(step->start), "end",
				 json_number_or_null(step->end), "intervals",
				 (json_int_t)step->intervals, "chips", chips, "causes", causes);

	for (int chip = 0; chip < step->chip_count; chip++) {
		if (!step->chips[chip].rows)
			continue;
		json_array_append_new(chips, json_integer(chip));
		json_array_append_new(causes, json_integer(step->chips[chip].causes));
		if (!choice->count)
			json_array_append_new(seconds,
					      json_number_or_null(step->chips[chip].seconds));
	}
	if (!choice->count)
		json_object_set(tree, "seconds", seconds);
	json_decref(seconds);

	for (enum part part = 0; part < PARTS; part++)
		if (has_part(step, choice, part))
			json_object_set_new(tree, names[part],
					    part_tree(part, step, layout, choice));
	return tree;
}
