// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/json_value.h"
#include "reduction.h"

static void add_row(void *step, const struct kept_run *run, const struct row *row)
{
	if (row->chip != NUMACHIP_TOTAL)
		step_add_row(step, &run->layout, row);
}

static bool ends_step(const struct reduction *reduction, const struct history *history)
{
	double seconds = reduction->step_seconds;
	const struct kept_interval *next;

	if (reduction->next == reduction->end || seconds == 0)
		return true;
	next = history_at(history, reduction->next);
	return next->run != reduction->step.run ||
	       floor(next->end / seconds) != floor(reduction->step.end / seconds);
}

bool reduction_advance(struct reduction *reduction, const struct history *history, FILE *out)
{
	struct step *step = &reduction->step;
	const struct kept_interval *interval;
	const struct layout *layout;

	if (reduction->next >= reduction->end)
		return false;
	interval = history_at(history, reduction->next);
	layout = &history->runs[interval->run].layout;
	if (interval->run != step->run) {
		step_free(step);
		step->run = interval->run;
	}
	step_add_interval(step, interval->start, interval->end);
	history_visit(history, reduction->next++, add_row, step);

	if (ends_step(reduction, history)) {
		print_json(out, step_tree(step, layout, &reduction->choice));
		step_clear(step, layout);
	}
	return true;
}

void reduction_free(struct reduction *reduction)
{
	step_free(&reduction->step);
}
