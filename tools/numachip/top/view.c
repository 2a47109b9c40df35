// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "view.h"

static void forget_history(struct view *view)
{
	for (int age = 0; age < HISTORY; age++) {
		free(view->history[age]);
		view->history[age] = NULL;
	}
}

void view_add_interval(struct view *view)
{
	const struct session *session = view->session;
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);
	struct cell *cells = allocate(session->rows * session->columns, sizeof(*cells));

	if (view->chips != session->rows - 1)
		forget_history(view);
	free(view->history[HISTORY - 1]);
	memmove(view->history + 1, view->history, (HISTORY - 1) * sizeof(void *));
	view->history[0] = cells;

	free(view->causes);
	view->causes = allocate(session->rows, sizeof(*view->causes));
	view->chips = session->rows - 1;
	for (int row = 0; row < session->rows; row++) {
		view->causes[row] = numachip_sample_causes(interval, session->chips[row]);
		for (int i = 0; i < session->columns; i++)
			cells[row * session->columns + i] = cell_of(session, interval, row, i);
	}
}

void view_free(struct view *view)
{
	forget_history(view);
	processes_free(&view->processes);
	free(view->causes);
	free(view->why_multiplexed);
}

struct scale view_scale(const struct view *view, int column, int intervals)
{
	const struct column *what = &view->session->column[column];
	long double lowest = NAN, highest = NAN;

	for (int age = 0; age < intervals && view->history[age]; age++) {
		for (int row = 0; row < view->chips; row++) {
			lowest = fminl(lowest, view_cell(view, age, row, column).value);
			highest = fmaxl(highest, view_cell(view, age, row, column).value);
		}
	}
	if (!what->higher_is_better)
		return (struct scale){ 0, highest };
	/* A share can be no better than the whole. */
	return (struct scale){ strcmp(what->unit, "%") ? highest :
							 fmaxl(highest, 100 / what->scale),
			       lowest };
}

int heat_level(struct scale scale, struct cell cell)
{
	long double heat = (cell.value - scale.best) / (scale.worst - scale.best);

	if (isnan(cell.value))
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
	long double x = view_cell(sorting->view, 0, a, sorting->view->column).value;
	long double y = view_cell(sorting->view, 0, b, sorting->view->column).value;

	if (!isnan(x) != !isnan(y))
		return isnan(x) ? 1 : -1;
	if (isnan(x) || x == y)
		return a - b;
	return (x > y) == sorting->highest_first ? -1 : 1;
}

int *view_sorted_rows(const struct view *view, enum order order)
{
	bool higher_is_better = view->session->column[view->column].higher_is_better;
	struct sorting sorting = { view, (order == BEST_FIRST) == higher_is_better };
	int *rows = allocate(view->chips, sizeof(*rows));

	for (int row = 0; row < view->chips; row++)
		rows[row] = row;
	if (order != BY_CHIP)
		qsort_r(rows, view->chips, sizeof(*rows), compare_rows, &sorting);
	return rows;
}
