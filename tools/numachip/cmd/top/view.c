// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "output/idle.h"
#include "view.h"

static void forget_history(struct view *view)
{
	for (int age = 0; age < HISTORY; age++) {
		free(view->history[age]);
		view->history[age] = NULL;
	}
}

int view_first_column(const struct session *session)
{
	return MAX(numachip_set_find_metric(session->set, "remote_bandwidth"), 0);
}

/* @cells has one row, with its events filled in. */
static bool is_idle(const struct session *session, const struct view_cell *cells, int column,
		    double seconds)
{
	const struct numachip_metric *metric = numachip_set_metric(session->set, column);
	long double counts = 0;
	const char *event;

	for (int i = 0; (event = numachip_metric_event(metric, i)); i++)
		counts += cells[session->metrics + numachip_set_find_event(session->set, event)]
				  .cell.value;
	return counts < IDLE_RATE * seconds && metric_is_ratio(metric);
}

static void fill_row(struct view_cell *cells, const struct session *session, int row)
{
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);
	double seconds = numachip_sample_chip_seconds(interval, session->chips[row]);

	for (int i = 0; i < session->columns; i++)
		cells[i].cell = cell_of(session, interval, row, i);
	for (int i = 0; i < session->metrics; i++)
		cells[i].is_idle = is_idle(session, cells, i, seconds);
}

void view_add_interval(struct view *view)
{
	const struct session *session = view->session;
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);
	struct view_cell *cells = alloc_array(session->rows * session->columns, sizeof(*cells));

	if (view->chips != session->rows - 1)
		forget_history(view);
	free(view->history[HISTORY - 1]);
	memmove(view->history + 1, view->history, (HISTORY - 1) * sizeof(void *));
	view->history[0] = cells;

	free(view->causes);
	view->causes = alloc_array(session->rows, sizeof(*view->causes));
	view->chips = session->rows - 1;
	for (int row = 0; row < session->rows; row++) {
		view->causes[row] = numachip_sample_causes(interval, session->chips[row]);
		fill_row(&cells[row * session->columns], session, row);
	}
}

void view_free(struct view *view)
{
	forget_history(view);
	processes_free(&view->processes);
	free(view->causes);
	free(view->why_multiplexed);
}

int view_format(char text[CELL_TEXT_SIZE], const struct view *view, int row, int column)
{
	struct view_cell shown = view_cell(view, 0, row, column);

	if (shown.is_idle)
		return sprintf(text, "idle");
	return format_cell(text, &view->session->column[column], shown.cell);
}

/* NaN if there is none to judge the chip by. */
static long double value_of(struct view_cell shown)
{
	return shown.is_idle ? NAN : shown.cell.value;
}

struct scale view_scale(const struct view *view, int column, int intervals)
{
	const struct column *what = &view->session->column[column];
	/* A share that is good throughout must not be stretched until its least good looks bad. */
	long double highest = strcmp(what->unit, "%") ? NAN : 100 / what->scale;

	for (int age = 0; age < intervals && view->history[age]; age++)
		for (int row = 0; row < view->chips; row++)
			highest = fmaxl(highest, value_of(view_cell(view, age, row, column)));
	return what->higher_is_better ? (struct scale){ highest, 0 } : (struct scale){ 0, highest };
}

int heat_level(struct scale scale, struct view_cell shown)
{
	long double heat = (value_of(shown) - scale.best) / (scale.worst - scale.best);

	if (isnan(shown.cell.value) && !shown.is_idle)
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
	long double x = value_of(view_cell(sorting->view, 0, a, sorting->view->column));
	long double y = value_of(view_cell(sorting->view, 0, b, sorting->view->column));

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
	int *rows = alloc_array(view->chips, sizeof(*rows));

	for (int row = 0; row < view->chips; row++)
		rows[row] = row;
	if (order != BY_CHIP)
		qsort_r(rows, view->chips, sizeof(*rows), compare_rows, &sorting);
	return rows;
}
