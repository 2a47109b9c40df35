// SPDX-License-Identifier: GPL-2.0
/* The lines of "numachip record": see numachip.data(5). */
#include <math.h>
#include <time.h>

#include "record_lines.h"

/* A region with this many spans, or its share of the second, has its short gaps closed. */
#define MAX_SPANS 512
#define MAX_RUN_SPANS 65536
/* A baseline that is shorter than this gives no rate. */
#define MIN_BASELINE_SECONDS 1e-3
static bool has_events_of(struct value events, const struct numachip_metric *metric)
{
	const char *name;

	for (int i = 0; (name = numachip_metric_event(metric, i)); i++) {
		bool is_found = false;

		for_each_item(event, events)
			is_found |= is_text(event, name);
		if (!is_found)
			return false;
	}
	return true;
}

static bool add_columns(struct parser *parser, struct value events)
{
	for (const char *const *name = parser->draft.model->recorded_metrics; *name; name++) {
		const struct numachip_metric *metric =
			find_metric(parser_catalog(parser, parser->draft.model), *name);

		if (has_events_of(events, metric))
			schema_add_metric(&parser->draft, metric)->is_derived = true;
	}
	for_each_item(event, events)
		if (!parser_add_column(parser, event, true))
			return false;
	return parser->draft.columns > parser->draft.metrics;
}

/* Runs are averaged if their commands are the same, so no part may be left out. */
static char *join_words(struct value words)
{
	char *text = NULL;
	size_t size;
	FILE *out = check_allocation(open_memstream(&text, &size));

	for_each_item(item, words) {
		char *word = whole_text_of(item);
		const char *quote = word && (!*word || strpbrk(word, " ;&|")) ? "'" : "";

		fprintf(out, "%s%s%s%s", ftell(out) ? " " : "", quote, word ? word : "?", quote);
		free(word);
	}
	return check_allocation(fclose(out) ? NULL : text);
}

static enum outcome parse_run(struct parser *parser, struct value line)
{
	struct value chips = member(line, "chips");
	int version = index_of(member(line, "version"));
	const char *model = kept_text(parser, line, "model");
	struct run *run = parser->run;
	struct tm start = { 0 };

	if (run->schema->columns)
		return LINE_STARTS_RUN;
	if (version > RECORD_VERSION)
		return LINE_IS_NEWER;
	if (!parser_check(parser, line.document->length <= MAX_COMMAND_MIB << 20,
			  STRINGIFY(MAX_COMMAND_MIB) " MiB for a run's first line"))
		return LINE_TAKEN;
	if (model)
		parser->draft.model = find_model(model);
	run->sample_period = amount_of(member(line, "sample_period"));
	if (version < 1 || !count_items(chips) || !(run->sample_period > 0) ||
	    !add_columns(parser, member(line, "events"))) {
		parser_drop_columns(parser);
		return LINE_DAMAGED;
	}

	parser->interval.is_lean = true;
	parser->draft.command = parser_keep(parser, join_words(member(line, "command")));
	run->start = kept_text(parser, line, "start");
	if (run->start && strptime(run->start, "%Y-%m-%dT%H:%M:%SZ", &start))
		run->clock = (double)timegm(&start);
	run->host = kept_text(parser, line, "host");
	run->is_attached = is_true(member(line, "attached"));
	run->has_numa_balancing = is_true(member(line, "numa_balancing"));
	run->lacks_page_sizes = !is_true(member(line, "page_sizes"));
	run->sites = alloc_array(++run->site_count, sizeof(*run->sites));
	*run->sites = (struct code_site){ -1, .caller = -1 };
	run->processes = alloc_array(++run->process_count, sizeof(*run->processes));
	*run->processes = (struct run_process){ -1, -1, -1 };
	run->frames = alloc_array(++run->frame_count, sizeof(*run->frames));
	*run->frames = (struct call_frame){ -1, .parent = -1 };
	run->data = alloc_array(++run->data_count, sizeof(*run->data));
	*run->data = (struct run_data){ -1, .site = -1, .caller = -1 };
	run->op_rate = MAX(index_of(member(line, "op_rate")), 0);
	run->sees_others = version > 1;
	run->is_whole_machine = run->sees_others && is_true(member(line, "all"));
	for_each_item(item, chips) {
		struct run_chip *chip = parser_add_chip(parser, run->chip_count);

		if (!chip)
			break;
		chip->cpus = parser_keep(parser, whole_text_of(member(item, "cpus")));
	}
	return LINE_TAKEN;
}

static bool parse_region(struct parser *parser, struct value line)
{
	struct region region = { index_of(member(line, "region")),
				 kept_text(parser, line, "name") };
	struct run *run = parser->run;
	int count = run->region_count;

	if (!region.name || region.number < (count ? run->regions[count - 1].number + 1 : 0) ||
	    !parser_check(parser, region.number < MAX_REGIONS,
			  STRINGIFY(MAX_REGIONS) " regions in a run"))
		return false;
	run->regions = grow_array(run->regions, count, count + 1, sizeof(region));
	run->regions[run->region_count++] = region;
	return true;
}

/* @interval is left empty if that fails. */
static bool parse_chips(struct interval *interval, const struct run *run, struct value chips)
{
	interval_reset(interval, run);
	for_each_item(numbers, chips) {
		struct value item = first_item(numbers);
		double seconds = next_amount(&item) / 1e6;
		int causes = next_index(&item), i = run->schema->metrics;
		double coverage = next_amount(&item) / 100;
		struct row *row = interval_row(interval, MIN(interval->row_count, run->chip_count));

		row->seconds = seconds;
		row->causes = causes & NUMACHIP_ANY_CAUSE;
		for (; i < run->schema->columns && is_present(item); i++) {
			row->cells[i].value = row->cells[i].gain = next_amount(&item);
			/* A count's coverage can be too small for a whole percent. */
			row->cells[i].coverage = fmax(coverage, 0.001);
		}
		if (isnan(seconds) || causes < 0 || !(coverage <= 1) || i < run->schema->columns ||
		    row->chip == run->chip_count) {
			interval->row_count = 0;
			break;
		}
	}
	if (interval->row_count < run->chip_count)
		interval->row_count = 0;
	return interval->row_count;
}

static bool parse_baseline(struct run *run, struct value chips)
{
	bool is_whole;

	if (!run->baseline)
		run->baseline = alloc_array(1, sizeof(*run->baseline));
	is_whole = parse_chips(run->baseline, run, chips);
	for_each_row(row, run->baseline)
		row->causes |= row->seconds < MIN_BASELINE_SECONDS ? NUMACHIP_LOST : 0;
	return is_whole;
}

enum row_form {
	SAMPLE_ROW,
	OTHER_ROW,
	TOUCH_ROW
};

/* Version 1 names no process. Without -a, a first touch is the target's. */
static bool parse_count(const struct run *run, struct value row, enum row_form form,
			struct sample_count *count)
{
	struct value item = first_item(row);
	int chip = next_index(&item), thread = 0, migrations = 0;
	int site = form == OTHER_ROW ? 0 : find_site(run, next_index(&item));
	int process = form == OTHER_ROW ? find_process(run, next_index(&item)) : 0;
	double amount = next_amount(&item);

	if (form == SAMPLE_ROW) {
		thread = next_index(&item);
		migrations = next_index(&item);
	}
	if (form == SAMPLE_ROW ? run->sees_others : form == TOUCH_ROW && run->is_whole_machine)
		process = find_process(run, next_index(&item));
	if (chip < 0 || chip >= run->chip_count || site < 0 || process < 0 ||
	    !(amount >= 1 && amount < 0x1p53) || thread < 0 || migrations < 0 ||
	    (form == OTHER_ROW) != (run->processes[process].program == OUTSIDE))
		return false;
	*count = (struct sample_count){ chip, process, thread, site, migrations, (uint64_t)amount };
	return true;
}

static bool parse_histogram(struct parser *parser, struct value rows, enum row_form form)
{
	struct interval *interval = &parser->interval;
	struct run *run = parser->run;
	struct sample_count count;
	bool is_whole = true;

	for_each_item(row, rows) {
		if (!parse_count(run, row, form, &count)) {
			is_whole = false;
			continue;
		}
		histogram_add(&interval->histograms[form == TOUCH_ROW ? TOUCHES : SAMPLES], count);
		if (form == SAMPLE_ROW && parser->recording->stacks)
			parse_stack(parser, row, &count);
		if (form == SAMPLE_ROW)
			interval->rows[count.chip].cpu_seconds +=
				(double)count.amount * run->sample_period;
		else if (form == TOUCH_ROW && !run->sees_others)
			run->chips[count.chip].pages += (double)count.amount;
	}
	return is_whole;
}

static void close_gaps(struct region *region, double seconds)
{
	int kept = 1;

	for (int i = 1; i < region->span_count; i++)
		if (region->spans[i].start - region->spans[kept - 1].end <= seconds)
			region->spans[kept - 1].end = region->spans[i].end;
		else
			region->spans[kept++] = region->spans[i];
	region->span_count = kept;
}

static void add_span(struct region *region, struct span span, int max_spans)
{
	int count = region->span_count;

	if (count && region->spans[count - 1].end >= span.start) {
		region->spans[count - 1].end = span.end;
		return;
	}
	region->spans = grow_array(region->spans, count, count + 1, sizeof(span));
	region->spans[region->span_count++] = span;
	if (region->span_count >= max_spans)
		close_gaps(region, 2 * span.end / max_spans);
}

static bool parse_region_times(struct parser *parser, struct value rows)
{
	struct histogram *times = &parser->interval.histograms[REGION_TIMES];
	struct run *run = parser->run;
	bool is_whole = true;

	if (!run->regions)
		return !count_items(rows);
	for_each_item(row, rows) {
		struct value item = first_item(row);
		int chip = next_index(&item), number = next_index(&item);
		double seconds = next_amount(&item) / 1e6, passes = next_amount(&item);
		struct region *region = bsearch(&number, run->regions, run->region_count,
						sizeof(*region), compare_numbers);

		if (chip < 0 || !region || !(seconds < 1e9) || isnan(passes)) {
			is_whole = false;
			continue;
		}
		region->passes += passes;
		region->latest_seconds = fmax(region->latest_seconds, seconds);
		histogram_add(times, (struct sample_count){ .site = region - run->regions });
	}
	histogram_compact(times);
	for_each_count(time, times) {
		struct region *region = &run->regions[time->site];

		time->amount = llround(1e6 * region->latest_seconds);
		if (time->amount)
			add_span(region, (struct span){ run->seconds, parser->interval.end },
				 MIN(MAX_SPANS, MAX_RUN_SPANS / run->region_count));
		region->seconds += region->latest_seconds;
		region->latest_seconds = 0;
	}
	return is_whole;
}

/*
 * Between two counts of the pages, version 1 adds first touches to the last. A count is lower
 * than before if memory has been freed, which the interval may still have used.
 */
static void parse_pages(struct parser *parser, struct value pages)
{
	struct run *run = parser->run;
	bool are_counted = count_items(pages) >= run->chip_count;
	struct value item = first_item(pages);
	double all = 0;

	for (int i = 0; i < run->chip_count; i++) {
		double bytes = are_counted ? fmax(next_amount(&item), 0) : run->chips[i].pages;

		parser->interval.rows[i].pages = fmax(run->chips[i].pages, bytes);
		all += run->chips[i].pages = bytes;
	}
	if (all <= run->peak_pages)
		return;
	run->peak_pages = all;
	run->peak_time = parser->interval.end;
	for (int i = 0; i < run->chip_count; i++)
		run->chips[i].peak_pages = run->chips[i].pages;
}

static bool parse_interval(struct parser *parser, struct value line)
{
	struct interval *interval = &parser->interval;
	bool is_whole;

	interval->end = amount_of(member(line, "time"));
	if (!(interval->end >= parser->run->seconds) ||
	    !parse_chips(interval, parser->run, member(line, "chips")))
		return false;
	is_whole = parse_histogram(parser, member(line, "samples"), SAMPLE_ROW);
	is_whole &= parse_histogram(parser, member(line, "others"), OTHER_ROW);
	is_whole &= parse_histogram(parser, member(line, "touches"), TOUCH_ROW);
	is_whole &= parse_region_times(parser, member(line, "regions"));
	is_whole &= parse_accesses(parser, line);
	parse_pages(parser, member(line, "pages"));
	interval->dropped_samples = fmax(amount_of(member(line, "lost")), 0);
	interval->faulted_bytes = fmax(amount_of(member(line, "faulted")), 0);
	parser_end_interval(parser);
	return is_whole;
}

enum outcome parse_record_line(struct parser *parser, struct value line)
{
	struct value type = member(line, "record");
	struct run *run = parser->run;
	bool is_whole = true;

	if (is_text(type, "run"))
		return parse_run(parser, line);
	if (!run->schema->command || run->has_ended)
		return LINE_DAMAGED;

	if (is_text(type, "site")) {
		is_whole = parse_site(parser, line);
	} else if (is_text(type, "interval")) {
		is_whole = parse_interval(parser, line);
	} else if (is_text(type, "process")) {
		is_whole = parse_process(parser, line);
	} else if (is_text(type, "data")) {
		is_whole = parse_data(parser, line);
	} else if (is_text(type, "frame")) {
		is_whole = !parser->recording->stacks || parse_frame(parser, line);
	} else if (is_text(type, "source")) {
		is_whole = parse_source(parser, line);
	} else if (is_text(type, "name")) {
		is_whole = parse_name(parser, line);
	} else if (is_text(type, "region")) {
		is_whole = parse_region(parser, line);
	} else if (is_text(type, "mark")) {
		is_whole = parser_add_mark(parser, amount_of(member(line, "time")),
					   member(line, "text"));
	} else if (is_text(type, "baseline")) {
		is_whole = parse_baseline(run, member(line, "chips"));
	} else if (is_text(type, "end")) {
		run->has_ended = true;
		run->is_interrupted = is_true(member(line, "interrupted"));
		run->is_ibs_held = is_true(member(line, "ibs_held"));
		run->status = index_of(member(line, "status"));
		run->cpu_seconds = amount_of(member(line, "cpu_seconds"));
		run->running_processes = MAX(index_of(member(line, "running")), 0);
		run->hidden_processes = MAX(index_of(member(line, "hidden")), 0);
	} else {
		return LINE_IS_UNKNOWN;
	}
	return is_whole ? LINE_TAKEN : LINE_DAMAGED;
}
