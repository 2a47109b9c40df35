// SPDX-License-Identifier: GPL-2.0
/* "numachip report --csv". */
#include "exports.h"
#include "output.h"

struct chooser {
	const struct interval *interval;
	const struct selection *selection;
};

struct csv_export {
	struct output output;
	const struct selection *selection;
	struct interval chosen;
};

static bool is_chosen(const void *data, int chip)
{
	const struct chooser *chooser = data;
	bool has_process = !chooser->selection->pid;

	for (size_t i = 0; !has_process && i < chooser->interval->histograms[SAMPLES].count; i++) {
		const struct sample_count *sample =
			&chooser->interval->histograms[SAMPLES].items[i];
		const struct run_process *process =
			&chooser->interval->run->processes[sample->process];

		has_process = sample->chip == chip && process->pid == chooser->selection->pid &&
			      process->program != OUTSIDE;
	}
	return has_process && selects_chip(chooser->selection, chip);
}

bool take_selected(struct interval *into, const struct interval *from,
		   const struct selection *selection)
{
	const struct schema *schema = from->run->schema;

	if (!selects_span(selection, from->start - from->run->origin,
			  from->end - from->run->origin))
		return false;
	interval_copy(into, from, is_chosen, &(struct chooser){ from, selection });
	/* A gain also makes up for earlier intervals, and is not what stat has printed. */
	for_each_row(row, into)
		for (int i = schema->metrics; i < schema->columns; i++)
			row->cells[i].gain = (double)row->cells[i].value;
	interval_evaluate(into);
	return into->row_count;
}

static void write_interval(void *listener, const struct interval *interval)
{
	struct csv_export *export = listener;

	if (!take_selected(&export->chosen, interval, export->selection))
		return;
	interval_add_total(&export->chosen, NULL);
	export->output.run = (int)(export->selection->run ?: interval->run->index + 1);
	write_csv(&export->output, &export->chosen, NULL);
	export->output.intervals_written++;
}

void export_csv(FILE *out, struct analysis *analysis, const char *path)
{
	struct csv_export export = { { out }, &analysis->recording.selection };

	analysis->recording.on_interval = write_interval;
	analysis->recording.listener = &export;
	analysis_read_file(analysis, path);
	analysis->recording.listener = NULL;
	interval_free(&export.chosen);
}
