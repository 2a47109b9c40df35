// SPDX-License-Identifier: GPL-2.0
/* What is above and below the chips: the header, and the chosen chip's values and processes. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "screen.h"

#define NOTICE_NS (10 * SECOND)
#define MAX_PROCESSES 5
#define VALUE_WIDTH 12

static void draw_scale(const struct view *view)
{
	static const char *const orders[ORDERS] = { "worst first", "best first", "by chip" };
	const struct column *column = &view->schema->column[view->column];
	struct scale scale = view_scale(view, view->column, 1);
	char best[VALUE_TEXT_SIZE], worst[VALUE_TEXT_SIZE];
	int x = format_value(best, column, scale.best, 1) + 1;

	format_value(worst, column, scale.worst, 1);
	put(2, 0, A_NORMAL, "%s", best);
	for (int level = 0; level < LEVELS; level++, x += 2)
		put(2, x, heat_colour(level), "%c%c", heat_mark(level), heat_mark(level));
	put(2, x + 1, A_NORMAL, "%s%s%s%s", worst, column->higher_is_better ? "  low is bad" : "",
	    view->is_table ? "  sorted " : "", view->is_table ? orders[view->order] : "");
}

static void draw_causes(const struct view *view)
{
	int x = 0;

	for_each_cause(cause) {
		struct number_list list = { 0 };
		char *chips, *text;

		for (int row = 0; row < view->chips; row++)
			if (view_row(view, row)->causes & cause)
				number_list_add(&list, view_row(view, row)->chip);
		if (!list.count)
			continue;
		chips = format_chip_list(&list);
		text = xasprintf("%s%s: %s", x ? "; " : "", numachip_cause_name(cause), chips);
		put(HEADER_LINES - 1, x, A_NORMAL, "%s", text);
		x += (int)strlen(text);
		free(text);
		free(chips);
	}
	if (!x && now_ns() < view->notice_ns + NOTICE_NS)
		put(HEADER_LINES - 1, 0, A_NORMAL, "%s", view->notice);
}

static void draw_header(const struct view *view)
{
	const struct column *column = &view->schema->column[view->column];
	char total[VALUE_TEXT_SIZE];

	view_format(total, view, view->chips, view->column);
	put(0, 0, A_BOLD, "%s (%d/%d)  total %s%s%s", column->name, view->column + 1,
	    view->schema->columns, total, view->is_paused ? "  PAUSED" : "",
	    view->has_interference ? "  ANOTHER TOOL WROTE THE REGISTERS" : "");
	put(1, 0, A_NORMAL, "%s", column->summary);
	draw_scale(view);
	if (SHOWS_FINDINGS)
		put(3, 0, A_BOLD, "%s", view->findings);
	draw_causes(view);
}

static void draw_chip(const struct view *view, int y)
{
	const struct session *session = view->session;
	int chip = view_row(view, view->selected)->chip;
	char value[VALUE_TEXT_SIZE];

	view_format(value, view, view->selected, view->column);
	put(y, 0, A_BOLD, "chip %d: %s  id 0x%03x  NUMA nodes %s  CPUs %s", chip, value,
	    numachip_chip_id(session->machine, chip), numachip_chip_nodes(session->machine, chip),
	    numachip_chip_cpus(session->machine, chip));
}

/* These draw from line @y up to line @end, and return the next free one. */
static int draw_values(const struct view *view, int y, int end)
{
	const struct schema *schema = view->schema;
	int longest = 0, width, across;

	for (int i = 0; i < schema->columns; i++)
		longest = MAX(longest, (int)strlen(schema->column[i].name));
	width = longest + 1 + VALUE_WIDTH + 3;
	across = MAX((COLS + 2) / width, 1);

	for (int i = 0; i < schema->columns && y + i / across < end; i++) {
		char value[VALUE_TEXT_SIZE];

		view_format(value, view, view->selected, i);
		put(y + i / across, i % across * width, A_NORMAL, "%-*s %*s%s", longest,
		    schema->column[i].name, VALUE_WIDTH, value,
		    view_is_estimate(view, view->selected, i) ? "~" : "");
	}
	return y + howmany(schema->columns, across);
}

static void draw_processes(struct view *view, int y, int end)
{
	struct processes *all = &view->processes;
	int chip = view_row(view, view->selected)->chip;

	end = MIN(end, y + 1 + MAX_PROCESSES);
	if (!view->shows_processes || y + 1 >= end)
		return;
	put(y++, 0, A_BOLD, "%8s  %6s  %s  %s", "PID", "CPU", "remote pages", "busiest processes");
	for (int i = 0; i < all->count && y < end; i++) {
		const struct busy_process *process = &all->items[i];
		char remote[16] = "?";
		double share;

		if (process->chip != chip)
			continue;
		share = processes_remote_share(all, process);
		if (!isnan(share))
			snprintf(remote, sizeof(remote), "%.0f%%", 100 * share);
		put(y++, 0, A_NORMAL, "%8d  %5.0f%%  %12s  %s", process->pid, 100 * process->cpus,
		    remote, process->name);
	}
}

/* Returns the first line that it takes, above the keys. */
static int draw_explanation(const struct view *view, int first_free)
{
	const char *text = view->why_multiplexed;
	int y = LINES - 1 - (text ? (int)howmany(strlen(text), COLS) : 0);

	if (!text || y < first_free)
		return LINES - 1;
	mvaddstr(y, 0, text);
	return y;
}

void draw(struct view *view)
{
	/* Under the chips are a blank line, the chosen one and the keys. */
	int lines = LINES - HEADER_LINES - 3, y, end;

	erase();
	if (!view->length) {
		put(0, 0, A_NORMAL, "Counting...");
	} else if (lines < 1) {
		put(0, 0, A_NORMAL, "The window is too small.");
	} else {
		draw_header(view);
		if (view->is_table)
			y = draw_table(view, MAX(lines - MAX_PROCESSES - 1, lines / 2));
		else
			y = draw_map(view, lines);
		draw_chip(view, y + 1);
		y += 2;
		end = draw_explanation(view, y);
		draw_processes(view, view->is_table ? y : draw_values(view, y, end) + 1, end);
		put(LINES - 1, 0, A_NORMAL,
		    "q quit  Tab value  arrows chip  h worst  %s  Space pause  ~ inexact",
		    view->is_table ? "t map  s sort" : "t table");
	}
	refresh();
}
