// SPDX-License-Identifier: GPL-2.0
#include "output/json_value.h"
#include "report/report.h"
#include "findings.h"

/* A report's own slices may take more memory than the daemon has to spare. */
#define MAX_SLICES 512

void inquiry_begin(struct inquiry *inquiry, const struct history *history, int64_t first,
		   int64_t end)
{
	const struct layout *layout;

	*inquiry = (struct inquiry){ .run.has_ended = true };
	if (first >= end)
		return;
	inquiry->start = history_at(history, first)->start;
	inquiry->end = history_at(history, end - 1)->end;
	if (end - first > MAX_SLICES)
		inquiry->run.slices.least_seconds = (inquiry->end - inquiry->start) / MAX_SLICES;

	layout = &history->runs[history_at(history, first)->run].layout;
	for (int i = 0; i < layout->columns; i++) {
		if (!run_add_column(&inquiry->run, xstrdup(layout->column[i].name),
				    layout->column[i].is_event)) {
			run_free(&inquiry->run);
			return;
		}
	}
}

static void add_row(void *run, const struct kept_run *kept, const struct row *row)
{
	if (row->chip != NUMACHIP_TOTAL)
		run_add_counts(run, row->chip, row->seconds, row->causes, row->cells);
}

void inquiry_add(struct inquiry *inquiry, const struct history *history, int64_t number)
{
	if (!inquiry->run.subject.columns)
		return;
	run_begin_interval(&inquiry->run, history_at(history, number)->end - inquiry->start);
	history_visit(history, number, add_row, &inquiry->run);
}

json_t *inquiry_finish(struct inquiry *inquiry, const struct history *history)
{
	struct study study = { 0 };
	json_t *tree;

	if (inquiry->run.intervals)
		study_run(&study, history->catalog, &inquiry->run);
	tree = report_tree(&study);
	json_object_set_new(tree, "start", json_number_or_null(inquiry->start));
	json_object_set_new(tree, "end", json_number_or_null(inquiry->end));
	study_free(&study);
	return tree;
}

void inquiry_free(struct inquiry *inquiry)
{
	run_free(&inquiry->run);
}
