/* SPDX-License-Identifier: GPL-2.0 */
/* What numachip top has on the screen, which a pause keeps there. */
#ifndef TOP_VIEW_H
#define TOP_VIEW_H

#include "output/cell.h"
#include "processes.h"

#define LEVELS 8
#define HISTORY 16

enum order {
	WORST_FIRST,
	BEST_FIRST,
	BY_CHIP,
	ORDERS,
};

struct view_cell {
	struct cell cell;
	bool is_idle;
};

struct view {
	const struct session *session;
	/* The latest intervals, newest first. Each has a row for each chip, and the total. */
	struct view_cell *history[HISTORY];
	int *causes, chips;
	struct processes processes;
	bool shows_processes, has_interference;
	char notice[256], *why_multiplexed;
	int64_t notice_ns;

	/* The value that colours the chips, and the row of the chosen chip. */
	int column, selected;
	bool is_paused, is_table;
	enum order order;
	/* These follow the choice, to keep it in the window. */
	int per_line, first_line, first_column;
};

/* The values at the cool and at the hot end of the colours. */
struct scale {
	long double best, worst;
};

/* The value to start with. */
int view_first_column(const struct session *session);
/* Put the meter's latest interval in front of the others. */
void view_add_interval(struct view *view);
void view_free(struct view *view);

static inline struct view_cell view_cell(const struct view *view, int age, int row, int column)
{
	return view->history[age][row * view->session->columns + column];
}

/* Write the latest value, or "idle". Returns the length. */
int view_format(char text[CELL_TEXT_SIZE], const struct view *view, int row, int column);
/* Over all chips, in that many of the latest intervals. */
struct scale view_scale(const struct view *view, int column, int intervals);
/* From 0 up to LEVELS, or -1 for a value that is not known. */
int heat_level(struct scale scale, struct view_cell shown);
/* The chips' rows by the chosen value, with the idle and the unknown ones last. Free the result. */
int *view_sorted_rows(const struct view *view, enum order order);

#endif
