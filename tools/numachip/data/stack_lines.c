// SPDX-License-Identifier: GPL-2.0
/* The stacks of an interval's samples. */
#include "record_lines.h"

#define FRAME_COLUMN 6
#define MAX_LATEST_STACKS 100000

/* One of the stacks with which a thread was in a function, drawn from the latest interval that had
 * any. */
struct latest_stack {
	uint64_t key;
	double time, samples;
	int frame;
};

/* The recording has one copy of each name. */
static uint64_t key_of(const struct run *run, uint32_t thread, uint32_t site)
{
	return (uintptr_t)own_site_of(run, site)->function * 0x9e3779b97f4a7c15 + thread;
}

static void note_stack(struct parser *parser, const struct sample_count *count, int frame)
{
	struct latest_stack *latest;

	if (parser->latest_stacks.count == MAX_LATEST_STACKS)
		map_clear(&parser->latest_stacks, free);
	latest = map_get(&parser->latest_stacks, key_of(parser->run, count->thread, count->site),
			 sizeof(*latest));
	latest->samples = (latest->time == parser->interval.end ? latest->samples : 0) +
			  (double)count->amount;
	latest->time = parser->interval.end;
	if (rand_r(&parser->seed) * latest->samples <= (double)count->amount * RAND_MAX)
		latest->frame = frame;
}

int find_latest_stack(const struct parser *parser, const struct access *access)
{
	const struct latest_stack *latest =
		map_find(&parser->latest_stacks, key_of(parser->run, access->thread, access->site));

	return latest ? latest->frame : 0;
}

void parse_stack(struct parser *parser, struct value row, const struct sample_count *count)
{
	const struct selection *selection = &parser->recording->selection;
	struct run *run = parser->run;
	struct weight weight = { run->seconds,
				 parser->interval.end,
				 (double)count->amount * run->sample_period,
				 (float)count->amount,
				 (short)count->chip,
				 ANY,
				 count->process };
	struct value item = first_item(row);
	int frame;

	for (int i = 0; i < FRAME_COLUMN; i++)
		item = next_item(item);
	frame = find_frame(run, index_of(item));
	weight.key = frame > 0 ? frame : -1 - (int)count->site;
	if (parser->recording->stacks == STACK_TOTALS) {
		if (!selects_span(selection, weight.start, weight.end) ||
		    !selects_chip(selection, weight.chip))
			return;
		weight.start = weight.end = 0;
		weight.chip = ANY;
		weight.pid = selection->pid ? weight.pid : run->processes[weight.pid].namesake;
	} else if (frame > 0) {
		note_stack(parser, count, frame);
	}
	breakdown_add(&run->cpu_time, weight);
}
