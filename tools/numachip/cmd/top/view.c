// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "view.h"

void view_add_interval(struct view *view)
{
	struct interval oldest = view->history[HISTORY - 1];

	if (view->chips != view->session->run.chip_count)
		view->length = 0;
	view->length = MIN(view->length + 1, HISTORY);
	view->chips = view->session->run.chip_count;
	memmove(view->history + 1, view->history, (HISTORY - 1) * sizeof(oldest));
	*view->history = oldest;
	session_fill(view->session, view->history, numachip_meter_interval(view->session->meter));
}

void view_free(struct view *view)
{
	for (int age = 0; age < HISTORY; age++)
		interval_free(&view->history[age]);
	processes_free(&view->processes);
	free(view->why_multiplexed);
	free(view->findings);
}

bool view_is_estimate(const struct view *view, int row, int column)
{
	double coverage = view_row(view, row)->cells[column].coverage;

	return coverage > 0 && coverage < 1;
}

static bool is_idle(const struct view *view, int age, int row, int column)
{
	return row_is_idle(&view->history[age].rows[row], &view->schema->column[column]);
}

int view_format(char text[VALUE_TEXT_SIZE], const struct view *view, int row, int column)
{
	const struct cell *cell = &view_row(view, row)->cells[column];

	if (is_idle(view, 0, row, column))
		return sprintf(text, "idle");
	return format_value(text, &view->schema->column[column], cell->value, cell->coverage);
}

/* NaN if there is none to judge the chip by. */
static long double value_of(const struct view *view, int age, int row, int column)
{
	return is_idle(view, age, row, column) ? NAN :
						 view->history[age].rows[row].cells[column].value;
}

struct scale view_scale(const struct view *view, int column, int intervals)
{
	const struct column *what = &view->schema->column[column];
	/* A share that is good throughout must not be stretched until its least good looks bad. */
	long double highest = strcmp(what->unit, "%") ? NAN : 100 / what->scale;

	for (int age = 0; age < MIN(intervals, view->length); age++)
		for (int row = 0; row < view->chips; row++)
			highest = fmaxl(highest, value_of(view, age, row, column));
	return what->higher_is_better ? (struct scale){ highest, 0 } : (struct scale){ 0, highest };
}

int heat_level(struct scale scale, const struct view *view, int age, int row, int column)
{
	long double value = value_of(view, age, row, column);
	long double heat = (value - scale.best) / (scale.worst - scale.best);

	if (isnan(value) && !is_idle(view, age, row, column))
		return -1;
	return heat > 0 && isfinite(heat) ? (int)fminl(LEVELS * heat, LEVELS - 1) : 0;
}

struct sorting {
	const struct view *view;
	bool highest_first;
};

static int compare_rows(const void *first, const void *second, void *data)
{
	const struct sorting *sorting = data;
	int a = *(const int *)first, b = *(const int *)second;
	long double x = value_of(sorting->view, 0, a, sorting->view->column);
	long double y = value_of(sorting->view, 0, b, sorting->view->column);

	if (!isnan(x) != !isnan(y))
		return isnan(x) ? 1 : -1;
	if (isnan(x) || x == y)
		return a - b;
	return (x > y) == sorting->highest_first ? -1 : 1;
}

int *view_sorted_rows(const struct view *view, enum order order)
{
	bool higher_is_better = view->schema->column[view->column].higher_is_better;
	struct sorting sorting = { view, (order == BEST_FIRST) == higher_is_better };
	int *rows = alloc_array(view->chips, sizeof(*rows));

	for (int row = 0; row < view->chips; row++)
		rows[row] = row;
	if (order != BY_CHIP)
		qsort_r(rows, view->chips, sizeof(*rows), compare_rows, &sorting);
	return rows;
}
