// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <time.h>

#include "common/text.h"
#include "output/json_value.h"
#include "outline.h"
#include "replay.h"

static double parse_clock(const char *text)
{
	struct tm parts = { 0 };

	return text && strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts) ? (double)timegm(&parts) : NAN;
}

static struct kept_run *enter_run(struct replay *replay, const struct run *run)
{
	const struct subject *subject = &run->subject;

	if (!replay->is_in_run) {
		struct layout layout =
			layout_new(subject->column, subject->metrics, subject->columns,
				   run->chip_count, replay->catalog);

		history_begin_run(&replay->history, layout)->clock = parse_clock(run->start);
		replay->is_in_run = true;
		replay->time = replay->timestamp = NAN;
		replay->origin = 0;
	}
	return last_run(&replay->history);
}

static void complete(const struct layout *layout, struct row *row, const struct row_source *source)
{
	for (int i = 0; source->lacks_metrics && i < layout->metrics; i++)
		row->cells[i] = (struct cell){
			layout_evaluate(layout, i, row->cells, row->seconds, row->chip), 1
		};
	if (source->shares_seconds)
		row->seconds = layout_true_seconds(layout, row);
}

static void keep_row(void *data, const struct run *run, struct row *row,
		     const struct row_source *source)
{
	struct replay *replay = data;
	struct kept_run *kept;

	if (row->chip == NUMACHIP_TOTAL) {
		if (source->time == replay->time)
			replay->timestamp = source->timestamp;
		return;
	}
	kept = enter_run(replay, run);
	if (source->time != replay->time) {
		history_end_interval(&replay->history, replay->time, replay->seconds,
				     replay->timestamp);
		replay->time = source->time;
		replay->seconds = 0;
		replay->timestamp = NAN;
	}
	replay->seconds = fmax(replay->seconds, row->seconds);
	replay->origin = source->origin;
	complete(&kept->layout, row, source);
	history_add_row(&replay->history, row);
}

static void end_run(void *data, const struct run *run)
{
	struct replay *replay = data;
	struct kept_run *kept = enter_run(replay, run);

	history_end_interval(&replay->history, replay->time, replay->seconds, replay->timestamp);
	replay->is_in_run = false;
	kept->origin = kept->zero + replay->origin;

	/* The units come only with a total's line. */
	for (int i = 0; i < run->subject.metrics; i++) {
		free(kept->layout.column[i].unit);
		kept->layout.column[i].unit = xstrdup(run->subject.column[i].unit);
		kept->layout.column[i].scale = run->subject.column[i].scale;
	}
	for (int chip = 0; run->subject.command && chip < run->chip_count; chip++)
		history_name_cpus(kept, chip, run->chips[chip].cpus);
	kept->command = run->subject.command ? xstrdup(run->subject.command) : NULL;
	kept->marks = marks_copy(&run->marks);
}

void replay_init(struct replay *replay, const char *path)
{
	*replay = (struct replay){
		.name = strcmp(path, "-") ? basename(path) : "standard input",
		.keeper = { keep_row, end_run, replay },
	};
	or_exit(numachip_catalog_new(&replay->catalog));
	replay->history.catalog = replay->catalog;
}

void replay_free(struct replay *replay)
{
	study_free(&replay->study);
	history_free(&replay->history);
	numachip_catalog_free(replay->catalog);
}

json_t *replay_tree(const struct replay *replay)
{
	const char *damage = replay->study.reading.problem;
	char *problem = xasprintf("%s%s%s", replay->why_stale,
				  *replay->why_stale && *damage ? "; " : "", damage);
	char *name = replace_controls(xstrdup(replay->name), '?');
	json_t *tree = outline_tree(&replay->history);

	json_object_set_new(tree, "file", json_text_or_null(name));
	json_object_set_new(tree, "problem", json_text_or_null(*problem ? problem : NULL));
	free(problem);
	free(name);
	return tree;
}
