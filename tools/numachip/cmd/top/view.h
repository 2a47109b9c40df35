/* SPDX-License-Identifier: GPL-2.0 */
/* What numachip top has on the screen, which a pause keeps there. */
#ifndef TOP_VIEW_H
#define TOP_VIEW_H

#include "processes.h"
#include "live/session.h"
#include "output/output.h"

#define LEVELS 8
#define HISTORY 16

enum order {
	WORST_FIRST,
	BEST_FIRST,
	BY_CHIP,
	ORDERS,
};

struct view {
	const struct session *session;
	const struct schema *schema;
	/* The latest intervals, newest first, of which @length are there so far. */
	struct interval history[HISTORY];
	int length, chips;
	struct processes processes;
	bool shows_processes, has_interference;
	char notice[256], *why_multiplexed, *findings;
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

/* Put the meter's latest interval in front of the others. */
void view_add_interval(struct view *view);
void view_free(struct view *view);

static inline const struct row *view_row(const struct view *view, int row)
{
	return &view->history->rows[row];
}

/* Whether the latest value is scaled up from a part of the time. */
bool view_is_estimate(const struct view *view, int row, int column);
/* Write the latest value, or "idle". Returns the length. */
int view_format(char text[VALUE_TEXT_SIZE], const struct view *view, int row, int column);
/* Over all chips, in that many of the latest intervals. */
struct scale view_scale(const struct view *view, int column, int intervals);
/* From 0 up to LEVELS, or -1 for a value that is not known. */
int heat_level(struct scale scale, const struct view *view, int age, int row, int column);
/* The chips' rows by the chosen value, with the idle and the unknown ones last. Free the result. */
int *view_sorted_rows(const struct view *view, enum order order);

#endif
