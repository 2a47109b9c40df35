// SPDX-License-Identifier: GPL-2.0
/* The lines of "numachip record": see numachip.data(5). */
#include <math.h>
#include <string.h>

#include "parser.h"

/* What the chips' table shows of such a file, as far as it has the events. */
static const char *const metrics[] = {
	"remote_bandwidth", "remote_cache_hit_ratio", "invalidation_rate",
	"downgrade_rate",   "fabric_request_rate",
};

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
	struct run *run = &parser->run;

	for (int i = 0; i < ARRAY_SIZE(metrics); i++) {
		const struct numachip_metric *metric = numachip_catalog_metric(
			parser->catalog, numachip_catalog_find_metric(parser->catalog, metrics[i]));
		struct column *column;

		if (!has_events_of(events, metric))
			continue;
		run_add_column(run, xstrdup(metrics[i]), false);
		column = &run->subject.column[run->subject.columns - 1];
		column->scale = numachip_metric_scale(metric);
		free((char *)column->unit);
		column->unit = xstrdup(numachip_metric_unit(metric));
	}
	for_each_item(event, events)
		if (!run_add_column(run, text_of(event), true))
			return false;
	if (run->subject.columns == run->subject.metrics)
		return false;
	parser->row = row_new(run->subject.columns);
	return true;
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
	struct value chips = member(line, "chips"), events = member(line, "events");
	int version = index_of(member(line, "version")), chip = 0;
	struct run *run = &parser->run;

	if (run->subject.columns)
		return LINE_STARTS_RUN;
	if (version > RECORD_VERSION)
		return LINE_IS_NEWER;
	if (count_items(chips) > MAX_CHIPS ||
	    count_items(events) > MAX_COLUMNS - ARRAY_SIZE(metrics))
		return LINE_PASSES_LIMIT;
	run->sample_period = amount_of(member(line, "sample_period"));
	if (version < 1 || !count_items(chips) || !(run->sample_period > 0) ||
	    !add_columns(parser, events)) {
		run_free(run);
		return LINE_DAMAGED;
	}

	run->subject.command = join_words(member(line, "command"));
	run->start = text_of(member(line, "start"));
	run->host = text_of(member(line, "host"));
	run->is_attached = is_true(member(line, "attached"));
	run->has_numa_balancing = is_true(member(line, "numa_balancing"));
	run->lacks_page_sizes = !is_true(member(line, "page_sizes"));
	for_each_item(item, chips)
		run_chip(run, chip++)->cpus = whole_text_of(member(item, "cpus"));
	return LINE_TAKEN;
}

static enum outcome parse_site(struct run *run, struct value line)
{
	int number = index_of(member(line, "site")), caller = index_of(member(line, "caller"));
	int count = run->site_count;

	if (number >= MAX_SITES)
		return LINE_PASSES_LIMIT;
	if (number < count)
		return LINE_DAMAGED;

	/* The gap that a damaged line has left stays, as sites with no name. */
	run->site_count = number + 1;
	run->sites = grow_array(run->sites, count, run->site_count, sizeof(*run->sites));
	for (int i = count; i < number; i++)
		run->sites[i].caller = -1;
	run->sites[number] = (struct code_site){
		.function = text_of(member(line, "function")),
		.object = text_of(member(line, "object")),
		.file = text_of(member(line, "file")),
		.line = index_of(member(line, "line")),
		.caller = caller < number ? caller : -1,
	};
	return LINE_TAKEN;
}

/* Take the next of an array's numbers. */
static double next_amount(struct value *item)
{
	double amount = amount_of(*item);

	*item = next_item(*item);
	return amount;
}

static int next_index(struct value *item)
{
	int index = index_of(*item);

	*item = next_item(*item);
	return index;
}

typedef void row_handler(struct parser *parser, struct row *row);

static void take_baseline(struct parser *parser, struct row *row)
{
	run_set_baseline(&parser->run, row->chip, row->seconds, row->causes, row->cells);
}

static void take_counts(struct parser *parser, struct row *row)
{
	const struct row_source source = { parser->run.seconds, 0, NAN, .lacks_metrics = true };

	run_add_counts(&parser->run, row->chip, row->seconds, row->causes, row->cells);
	if (parser->keeper)
		parser->keeper->keep_row(parser->keeper->data, &parser->run, row, &source);
}

static bool parse_chips(struct parser *parser, struct value chips, row_handler *handle)
{
	const struct subject *subject = &parser->run.subject;
	int chip = 0;

	for_each_item(row, chips) {
		struct value item = first_item(row);
		double seconds = next_amount(&item) / 1e6;
		int causes = next_index(&item);
		double coverage = next_amount(&item) / 100;

		if (isnan(seconds) || causes < 0 || !(coverage <= 1))
			return false;
		/* A count's coverage can be too small for a whole percent. */
		for (int i = subject->metrics; i < subject->columns; i++)
			parser->row.cells[i] =
				(struct cell){ next_amount(&item), fmax(coverage, 0.001) };
		parser->row.chip = chip++;
		parser->row.seconds = seconds;
		parser->row.causes = causes & NUMACHIP_ANY_CAUSE;
		handle(parser, &parser->row);
	}
	return true;
}

static bool parse_stays(struct run *run, struct value stays, bool are_samples)
{
	bool is_whole = true;

	for_each_item(row, stays) {
		struct value item = first_item(row);
		int chip = next_index(&item), site = next_index(&item);
		double amount = next_amount(&item);
		int thread = are_samples ? next_index(&item) : 0;
		int migrations = are_samples ? next_index(&item) : 0;

		if (chip < 0 || chip >= run->chip_count || site < 0 || site >= run->site_count ||
		    !(amount >= 1 && amount < 0x1p53) || thread < 0 || migrations < 0) {
			is_whole = false;
			continue;
		}
		(are_samples ? run_add_sample : run_add_touch)(
			run,
			(struct sample_count){ chip, thread, site, migrations, (uint64_t)amount });
	}
	return is_whole;
}

static bool parse_marks(struct run *run, struct value rows, double start)
{
	bool is_whole = true;

	for_each_item(row, rows) {
		struct value item = first_item(row);
		int chip = next_index(&item), region = next_index(&item);
		double seconds = next_amount(&item) / 1e6, passes = next_amount(&item);

		is_whole &= chip >= 0 && !isnan(seconds + passes) &&
			    marks_add(&run->marks, region, seconds, passes);
	}
	marks_end_interval(&run->marks, start, run->seconds);
	return is_whole;
}

static void parse_pages(struct run *run, struct value pages)
{
	double bytes[MAX_CHIPS];
	int count = 0;

	for_each_item(item, pages)
		if (count < run->chip_count)
			bytes[count++] = fmax(amount_of(item), 0);
	run_note_pages(run, count == run->chip_count ? bytes : NULL);
}

static bool parse_interval(struct parser *parser, struct value line)
{
	double time = amount_of(member(line, "time")),
	       lost = fmax(amount_of(member(line, "lost")), 0);
	struct value chips = member(line, "chips");
	struct run *run = &parser->run;
	double start = run->seconds;
	bool is_whole;

	if (!(time >= run->seconds) || count_items(chips) != run->chip_count)
		return false;
	run_begin_interval(run, time);
	is_whole = parse_chips(parser, chips, take_counts);
	is_whole &= parse_stays(run, member(line, "samples"), true);
	is_whole &= parse_stays(run, member(line, "touches"), false);
	is_whole &= parse_marks(run, member(line, "regions"), start);
	parse_pages(run, member(line, "pages"));
	run->lost_samples += lost;
	last_slice(&run->slices)->has_lost_samples |= lost > 0;
	return is_whole;
}

enum outcome parse_record_line(struct parser *parser, struct value line)
{
	struct value type = member(line, "record"), chips = member(line, "chips");
	struct run *run = &parser->run;
	bool is_whole = true;

	if (is_text(type, "run"))
		return parse_run(parser, line);
	if (!run->subject.command || run->has_ended)
		return LINE_DAMAGED;
	if (is_text(type, "site"))
		return parse_site(run, line);

	if (is_text(type, "interval")) {
		is_whole = parse_interval(parser, line);
	} else if (is_text(type, "region")) {
		is_whole = marks_name(&run->marks, index_of(member(line, "region")),
				      text_of(member(line, "name")));
	} else if (is_text(type, "baseline")) {
		is_whole = count_items(chips) == run->chip_count &&
			   parse_chips(parser, chips, take_baseline);
	} else if (is_text(type, "end")) {
		run->has_ended = true;
		run->is_interrupted = is_true(member(line, "interrupted"));
		run->status = index_of(member(line, "status"));
	} else {
		return LINE_IS_UNKNOWN;
	}
	return is_whole ? LINE_TAKEN : LINE_DAMAGED;
}
