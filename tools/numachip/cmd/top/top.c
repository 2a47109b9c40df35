// SPDX-License-Identifier: GPL-2.0
/* numachip top: the chips, live, as a heat map or a table. */
#include <sys/param.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "common/clock.h"
#include "diagnosis/episodes.h"
#include "live/multiplexing.h"
#include "screen.h"

static const struct usage usage = {
	"numachip top",
	NULL,
	"Show the chips live, as a heat map or a table in which bad is hot, with the busiest processes of one."
	" Tab and Shift-Tab choose the value, the arrows a chip, and h the worst chip. t shows the table, s sorts it, Space pauses and q quits.",
	"  numachip top -M contention -I 500\n"
	"  numachip top --connect 9747 -c own",
};

/* While waiting for a key, we look this often for the daemon's reply and for a signal. */
#define LOOK_MS 100

struct top {
	struct session session;
	struct job job;
	struct view view;
	struct episodes episodes;
	/* For when the screen is given back. */
	FILE *notices;
};

static void move_selection(struct view *view, int step)
{
	int *rows = view_sorted_rows(view, view->is_table ? view->order : BY_CHIP), place = 0;

	while (rows[place] != view->selected)
		place++;
	if (place + step >= 0 && place + step < view->chips)
		view->selected = rows[place + step];
	free(rows);
}

static void select_first(struct view *view, enum order order)
{
	int *rows = view_sorted_rows(view, order);

	view->selected = rows[0];
	free(rows);
}

static void change_column(struct view *view, int step)
{
	view->column = (view->column + view->schema->columns + step) % view->schema->columns;
}

static void handle_key(struct view *view, int key)
{
	int step = key == KEY_LEFT || key == KEY_UP || key == KEY_BTAB ? -1 : 1;
	bool is_sideways = key == KEY_LEFT || key == KEY_RIGHT;

	if (key == '\t' || key == KEY_BTAB || (is_sideways && view->is_table))
		change_column(view, step);
	else if (key == 't')
		view->is_table = !view->is_table;
	else if (key == 's' && view->is_table)
		view->order = (view->order + 1) % ORDERS;
	else if (!view->length)
		return;
	else if (is_sideways)
		move_selection(view, step);
	else if (key == KEY_UP || key == KEY_DOWN)
		move_selection(view, view->is_table ? step : step * view->per_line);
	else if (key == 'h')
		select_first(view, WORST_FIRST);
	else if (key == ' ')
		view->is_paused = !view->is_paused;
}

static void show_interval(struct top *top)
{
	struct view *view = &top->view;
	bool is_first = !view->length;

	view_add_interval(view);
	free(view->findings);
	view->findings = episodes_describe(&top->episodes);
	if (is_first && view->is_table)
		select_first(view, view->order);
	if (view->shows_processes)
		processes_update(&view->processes);

	if (!(view_row(view, view->chips)->causes & NUMACHIP_MULTIPLEXED)) {
		free(view->why_multiplexed);
		view->why_multiplexed = NULL;
	} else if (!view->why_multiplexed) {
		view->why_multiplexed = explain_multiplexing(&top->session);
	}
}

static void end_interval(struct top *top)
{
	struct numachip_meter *meter = top->session.meter;
	struct view *view = &top->view;
	const char *notice;

	session_read(&top->session);
	episodes_add(&top->episodes, &top->session.latest);
	/* A new chip changes the map, so even a paused one is drawn afresh. */
	if (!view->is_paused || view->chips != top->session.run.chip_count)
		show_interval(top);
	view->has_interference =
		numachip_sample_causes(numachip_meter_total(meter), NUMACHIP_TOTAL) &
		NUMACHIP_INTERFERENCE;

	while ((notice = numachip_meter_notice(meter, RARE_CAUSES))) {
		snprintf(view->notice, sizeof(view->notice), "%s", notice);
		view->notice_ns = now_ns();
		if (isatty(STDERR_FILENO))
			fprintf(top->notices, "numachip: %s\n", notice);
		else
			warning("%s", notice);
	}
}

static bool goes_on(struct top *top, int key)
{
	return key != 'q' && key != ('C' & 0x1f) && isatty(STDIN_FILENO) &&
	       !job_is_over(&top->job) && !top->session.daemon.problem;
}

static void watch(struct top *top)
{
	char *notices = NULL;
	int key = KEY_RESIZE;
	SCREEN *screen;
	size_t size;

	top->notices = check_allocation(open_memstream(&notices, &size));
	screen = screen_open();

	while (goes_on(top, key)) {
		bool is_due = session_is_due(&top->session);

		handle_key(&top->view, key);
		session_follow_cpus(&top->session);
		if (is_due)
			end_interval(top);
		if (is_due || key != ERR)
			draw(&top->view);
		timeout((int)MIN(MAX(top->session.deadline_ns - now_ns(), 0) / MS + 1, LOOK_MS));
		key = getch();
	}

	screen_close();
	delscreen(screen);
	if (!fclose(top->notices))
		fputs(notices, stderr);
	free(notices);
}

int top_main(int argc, char **argv)
{
	struct top top = { .view.per_line = 1 };
	long interval_ms = 1000;
	const struct option_spec options[] = {
		EVENT_OPTIONS(&top.session),
		PINNED_OPTION(&top.session),
		CONNECT_OPTION(&top.session),
		JOB_OPTIONS(&top.job),
		OPT_NUMBER('I', "interval", "MS", &interval_ms, 10, MAX_INTERVAL_MS,
			   "update every MS milliseconds (default: 1000)"),
		OPT_FLAG(0, "table", &top.view.is_table, "start with the table"),
		{ 0 },
	};
	bool has_lost_daemon;

	parse_options(argc, argv, &usage, options);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		fatal(EXIT_USAGE,
		      "top needs a terminal; for a file or a pipe, use: numachip stat -I 1000");

	job_prepare(&top.job, 1);
	top.session.job = &top.job;
	top.session.wants_findings = true;
	session_start(&top.session);
	top.view.session = &top.session;
	top.view.schema = &top.session.schema;
	top.view.column = MAX(top.session.schema.roles[ROLE_BANDWIDTH].column, 0);
	top.view.processes.machine = top.session.machine;
	top.view.shows_processes = !top.session.daemon.address || top.session.daemon.is_local;
	if (top.view.shows_processes)
		processes_update(&top.view.processes);

	session_begin(&top.session, interval_ms * MS);
	job_start(&top.job);
	watch(&top);

	has_lost_daemon = top.session.daemon.problem;
	view_free(&top.view);
	episodes_free(&top.episodes);
	session_end(&top.session);
	job_free(&top.job);
	return has_lost_daemon ? EXIT_FAILURE : EXIT_SUCCESS;
}
