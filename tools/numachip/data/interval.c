// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "interval.h"

static const struct cell blank_cell = { NAN, NAN, 0, NAN, 0, 0, NAN, NAN, NAN, NAN };

static void free_cells(struct interval *interval)
{
	while (interval->array_count)
		free(interval->cell_arrays[--interval->array_count]);
}

void interval_reset(struct interval *interval, const struct run *run)
{
	int width = run->schema->columns + MAX_ADDED_COLUMNS;

	if (width != interval->array_width)
		free_cells(interval);
	interval->array_width = width;
	interval->run = run;
	interval->timestamp = NAN;
	interval->merged = interval->row_count = 0;
	interval->dropped_samples = interval->faulted_bytes = 0;
	for (int type = 0; type < HISTOGRAMS; type++)
		interval->histograms[type].count = 0;
}

struct row *interval_row(struct interval *interval, int chip)
{
	int count = interval->row_count;
	struct row *row =
		find_or_add_chip(&interval->rows, &interval->row_count, sizeof(*row), chip);
	bool is_new = count == interval->array_count;
	int first = 0, end = interval->array_width;

	if (row->cells)
		return row;
	if (is_new) {
		interval->cell_arrays =
			grow_array(interval->cell_arrays, count, count + 1, sizeof(void *));
		interval->cell_arrays[interval->array_count++] =
			alloc_array(end, sizeof(*row->cells));
	} else if (interval->is_lean) {
		/* Its metrics are still blank, and clearing cells is much of a report's time. */
		first = interval->run->schema->metrics;
		end = interval->run->schema->columns;
	}
	row->cells = interval->cell_arrays[count];
	for (int i = first; i < end; i++)
		row->cells[i] = blank_cell;
	return row;
}

void interval_copy(struct interval *into, const struct interval *from,
		   bool (*is_wanted)(const void *data, int chip), const void *data)
{
	interval_reset(into, from->run);
	into->start = from->start;
	into->end = from->end;
	into->merged = from->merged;
	into->is_lean = from->is_lean;
	for_each_row(row, from) {
		struct row *copy;
		struct cell *cells;

		if (row->chip == NUMACHIP_TOTAL || (is_wanted && !is_wanted(data, row->chip)))
			continue;
		copy = interval_row(into, row->chip);
		cells = memcpy(copy->cells, row->cells, into->array_width * sizeof(*cells));
		*copy = *row;
		copy->cells = cells;
	}
}

void interval_free(struct interval *interval)
{
	free_cells(interval);
	free(interval->cell_arrays);
	free(interval->rows);
	for (int type = 0; type < HISTOGRAMS; type++)
		free(interval->histograms[type].items);
	*interval = (struct interval){ 0 };
}

double row_evaluate(const struct row *row, const struct formula *formula, int sources)
{
	double counts[MAX_GROUP_EVENTS];

	for (int i = 0; i < formula->input_count; i++) {
		const struct cell *cell = &row->cells[formula->inputs[i]];

		/* In a merged row, each event may have been counted for a different time. */
		if (!row->intervals)
			counts[i] = (double)cell->value;
		else
			counts[i] = cell->seconds > 0 ? cell->sum * (row->seconds / cell->seconds) :
							NAN;
		if (isnan(counts[i]))
			return NAN;
	}
	return formula->metric ?
		       numachip_metric_evaluate(formula->metric, counts, row->seconds, sources, 0) :
		       NAN;
}

bool row_is_idle(const struct row *row, const struct column *column)
{
	double counts = 0;

	for (int i = 0; column->is_ratio && i < column->formula.input_count; i++)
		counts += (double)row->cells[column->formula.inputs[i]].value;
	return column->is_ratio && counts < IDLE_RATE * row->seconds;
}

double cell_rate(const struct cell *cell)
{
	return cell->seconds > 0 ? cell->sum / cell->seconds : NAN;
}

static void make_unusable(struct row *row)
{
	row->unusable_intervals = row->intervals;
	row->usable_seconds = 0;
	memset(row->roles, 0, sizeof(row->roles));
}

void row_mark_interference(struct row *row, const struct schema *schema)
{
	row->causes |= NUMACHIP_INTERFERENCE;
	make_unusable(row);
	for (struct cell *cell = row->cells; cell < row->cells + schema->all_columns; cell++) {
		cell->low = cell->high = cell->last = cell->worst = NAN;
		cell->sum = cell->seconds = 0;
	}
}

/* Returns whether they are usable. */
static bool evaluate_roles(struct row *row, const struct schema *schema)
{
	/* A chip that was added late has exact counts for the time that they cover. */
	double min_coverage = row->causes == NUMACHIP_MOVED ? 0 : MIN_USABLE_COVERAGE;

	for (enum role role = 0; role < DIAGNOSIS_ROLES; role++) {
		const struct formula *formula = &schema->roles[role].formula;

		row->roles[role] = formula->metric ? row_evaluate(row, formula, 1) : 0;
		if (isnan(row->roles[role]))
			return false;
		for (int i = 0; i < formula->input_count; i++)
			if (row->cells[formula->inputs[i]].coverage < min_coverage)
				return false;
	}
	return !(row->causes & NUMACHIP_LOST);
}

static void begin_metric(struct row *row, const struct column *column, struct cell *cell)
{
	cell->last =
		column->is_derived ? row_evaluate(row, &column->formula, 1) : (double)cell->value;
	cell->low = cell->high = cell->last;
	cell->worst = column->is_ratio && !row_is_idle(row, column) ? cell->last : NAN;
}

static void begin_event(struct cell *cell, double seconds)
{
	bool is_counted = !isnan((double)cell->value);

	cell->sum = is_counted ? (double)cell->value : 0;
	cell->seconds = is_counted ? seconds : 0;
	cell->coverage = is_counted ? cell->coverage : 0;
	cell->low = cell->high = cell->last = cell_rate(cell);
	cell->value = cell->gain;
}

/* Turn a plain interval into one that is merged from itself alone. */
static void begin_merging(struct interval *interval)
{
	const struct schema *schema = interval->run->schema;

	if (interval->row_count && interval->rows[interval->row_count - 1].chip == NUMACHIP_TOTAL)
		interval->row_count--;
	if (interval->merged)
		return;
	interval->merged = 1;
	for_each_row(row, interval) {
		bool is_usable = evaluate_roles(row, schema);

		for (int i = 0; !interval->is_lean && i < schema->all_columns; i++)
			if (!schema->column[i].is_event)
				begin_metric(row, &schema->column[i], &row->cells[i]);
		for (int i = schema->metrics; i < schema->columns; i++)
			begin_event(&row->cells[i], row->seconds);
		row->intervals = 1;
		row->usable_seconds = row->seconds;
		if (!is_usable)
			make_unusable(row);
		if (row->causes & NUMACHIP_INTERFERENCE)
			row_mark_interference(row, schema);
	}
}

/* @share is that of @from in the time of both. */
static void merge_counts(struct cell *into, const struct cell *from, double share)
{
	if (!isnan((double)from->value))
		into->value = isnan((double)into->value) ? from->value : into->value + from->value;
	into->coverage += share * (from->coverage - into->coverage);
	into->sum += from->sum;
	into->seconds += from->seconds;
}

static void merge_extremes(struct cell *into, const struct cell *from, const struct column *column,
			   bool is_later)
{
	into->low = fmin(into->low, from->low);
	into->high = fmax(into->high, from->high);
	into->worst = (column->higher_is_better ? fmin : fmax)(into->worst, from->worst);
	if (is_later)
		into->last = from->last;
}

static void merge_row(struct interval *interval, const struct row *from, bool is_later)
{
	const struct schema *schema = interval->run->schema;
	struct row *into = interval_row(interval, from->chip);
	double share = into->seconds > 0 ? from->seconds / (into->seconds + from->seconds) : 1;

	for (int i = schema->metrics; i < schema->columns; i++)
		merge_counts(&into->cells[i], &from->cells[i], share);
	for (int i = 0; !interval->is_lean && i < schema->all_columns; i++)
		merge_extremes(&into->cells[i], &from->cells[i], &schema->column[i],
			       is_later || !into->intervals);
	for (enum role role = 0; role < DIAGNOSIS_ROLES; role++)
		into->roles[role] += from->roles[role];
	into->causes |= from->causes;
	into->seconds += from->seconds;
	into->cpu_seconds += from->cpu_seconds;
	into->pages = fmax(into->pages, from->pages);
	into->intervals += from->intervals;
	into->unusable_intervals += from->unusable_intervals;
	into->usable_seconds += from->usable_seconds;
}

void interval_merge(struct interval *into, struct interval *from)
{
	bool is_empty = !into->row_count, is_later = is_empty || from->end >= into->end;

	if (!is_empty)
		begin_merging(into);
	begin_merging(from);
	into->is_lean = from->is_lean;
	for_each_row(row, from)
		merge_row(into, row, is_later);
	for (int type = 0; type < HISTOGRAMS; type++)
		histogram_merge(&into->histograms[type], &from->histograms[type]);
	into->dropped_samples += from->dropped_samples;
	into->faulted_bytes += from->faulted_bytes;
	into->merged += from->merged;
	into->start = is_empty ? from->start : fmin(into->start, from->start);
	if (is_later) {
		into->end = from->end;
		into->timestamp = from->timestamp;
	}
}

/* Every metric over a span is worked out here. Without a formula, only one interval has a value. */
static void evaluate_metrics(struct row *row, const struct schema *schema, int sources)
{
	for (int i = 0; i < schema->all_columns; i++) {
		const struct formula *formula = &schema->column[i].formula;
		struct cell *cell = &row->cells[i];

		if (schema->column[i].is_event)
			continue;
		if (row->intervals == 1 && !isnan(cell->last))
			cell->value = cell->last;
		else
			cell->value = has_span_value(&schema->column[i]) ?
					      row_evaluate(row, formula, sources) :
					      NAN;
		cell->coverage = NAN;
		for (int input = 0; input < formula->input_count; input++)
			cell->coverage =
				fmin(cell->coverage, row->cells[formula->inputs[input]].coverage);
	}
}

void interval_evaluate(struct interval *interval)
{
	begin_merging(interval);
	for_each_row(row, interval)
		evaluate_metrics(row, interval->run->schema, 1);
}

/* A chip that never counted an event leaves its total unknown. */
static struct cell add_up(const struct interval *interval, int column, double idle_rate)
{
	const struct row *total = &interval->rows[interval->row_count - 1];
	struct cell sum = blank_cell;
	double rate = 0, seconds = 0;

	sum.value = 0;
	for (const struct row *row = interval->rows; row < total; row++) {
		if (row->cells[column].coverage == 0)
			return blank_cell;
		sum.value += row->cells[column].value;
		sum.coverage += row->cells[column].coverage * row->seconds;
		rate += cell_rate(&row->cells[column]);
		seconds += row->seconds;
	}
	sum.value = fmaxl(sum.value - idle_rate * interval->run->seconds, 0);
	sum.coverage /= seconds;
	sum.seconds = total->seconds;
	sum.sum = (rate < idle_rate ? 0 : rate - idle_rate) * sum.seconds;
	return sum;
}

void interval_add_total(struct interval *interval, const struct interval *baseline)
{
	const struct schema *schema = interval->run->schema;
	struct row *total = interval_row(interval, NUMACHIP_TOTAL);
	int chips = interval->row_count - 1;

	*total = (struct row){ NUMACHIP_TOTAL, .cells = total->cells };
	for (const struct row *row = interval->rows; row < total; row++) {
		total->causes |= row->causes;
		total->seconds += row->seconds / chips;
		total->intervals += row->intervals;
		total->unusable_intervals += row->unusable_intervals;
	}
	for (int i = schema->metrics; i < schema->columns; i++) {
		double idle_rate = 0;

		for (int at = 0; baseline && at < baseline->row_count; at++)
			if (!baseline->rows[at].unusable_intervals)
				idle_rate += fmax(cell_rate(&baseline->rows[at].cells[i]), 0);
		total->cells[i] = add_up(interval, i, idle_rate);
	}
	evaluate_metrics(total, schema, chips);
}
