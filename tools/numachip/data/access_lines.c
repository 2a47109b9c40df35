// SPDX-License-Identifier: GPL-2.0
/* The samples of ops in an interval's line. */
#include <math.h>

#include "record_lines.h"

/* No sample stands for more ops, and none has a longer latency. */
#define MAX_OPS 1e15
#define MAX_LATENCY_NS 1e9

static bool parse_ops(struct run *run, struct value row)
{
	struct value item = first_item(row);
	int chip = next_index(&item);
	double samples = next_amount(&item), ops = next_amount(&item),
	       unsampled = next_amount(&item);

	if (chip < 0 || chip >= run->chip_count || isnan(samples + ops + unsampled))
		return false;
	run->chips[chip].op_samples += samples;
	run->chips[chip].ops += ops;
	run->chips[chip].unsampled_seconds += unsampled * run->sample_period;
	return true;
}

static bool parse_place(struct parser *parser, struct value item, struct access *access)
{
	const struct run *run = parser->run;
	int thread = next_index(&item), site = find_site(run, next_index(&item));
	int data = find_data(run, next_index(&item)), toucher = find_site(run, next_index(&item));
	double block = next_amount(&item), born = next_amount(&item), size = next_amount(&item),
	       offset = next_amount(&item);
	double physical = next_amount(&item);
	int width = next_index(&item);

	if (thread < 0 || site < 0 || data < 0 ||
	    !(block + born + size + offset + physical < 0x1p62) || width < 0)
		return false;
	access->thread = thread;
	access->site = site;
	access->frame = find_latest_stack(parser, access);
	access->data = data;
	access->toucher = MAX(toucher, 0);
	access->block = (uint64_t)block;
	access->born = (float)(born / 1e3);
	access->size = (uint64_t)size;
	access->offset = (uint64_t)offset;
	access->physical = (uint64_t)physical;
	access->width = MIN(width, LINE_BYTES);
	access->member = parser_keep(parser, text_of(item));
	return true;
}

static bool parse_access(struct parser *parser, struct value row)
{
	struct run *run = parser->run;
	struct value item = first_item(row);
	int samples = next_index(&item);
	double ops = next_amount(&item), ns = next_amount(&item);
	int chip = next_index(&item), home = next_index(&item);
	bool is_nobodys = number_of(item) == -1;
	int number = next_index(&item), process = is_nobodys ? 0 : find_process(run, number);
	int flags = next_index(&item);
	struct access access = {
		.time = (float)((run->seconds + parser->interval.end) / 2),
		.ops = (float)fmin(ops, MAX_OPS),
		.latency = (float)(fmin(ns / MAX(samples, 1), MAX_LATENCY_NS) / 1e9),
		.samples = samples,
		.chip = chip,
		.home = home,
		.flags = flags & ACCESS_FLAGS,
		.process = process,
	};

	if (samples < 1 || !(ops >= 1) || isnan(ns) || chip < 0 || chip >= run->chip_count ||
	    home < 0 || home >= run->chip_count || process < 0 || flags < 0)
		return false;
	if (process && run->processes[process].program != OUTSIDE &&
	    !parse_place(parser, item, &access))
		return false;
	access_list_add(&run->accesses, access);
	return true;
}

bool parse_accesses(struct parser *parser, struct value line)
{
	bool is_whole = true;

	for_each_item(row, member(line, "ops"))
		is_whole &= parse_ops(parser->run, row);
	for_each_item(row, member(line, "accesses"))
		is_whole &= parse_access(parser, row);
	return is_whole;
}
