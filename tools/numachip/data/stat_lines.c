// SPDX-License-Identifier: GPL-2.0
/* The lines of "numachip stat --json", one for each chip and interval: see numachip-stat(1). */
#include <math.h>

#include "parser.h"

#define MAX_UNIT 40

static bool has_keys(struct value object, const struct column *column, int count)
{
	for_each_item(key, object)
		if (!count-- || !is_text(key, column++->name))
			return false;
	return !count;
}

static bool has_same_columns(const struct schema *schema, struct value line)
{
	return has_keys(member(line, "metrics"), schema->column, schema->metrics) &&
	       has_keys(member(line, "counts"), schema->column + schema->metrics,
			schema->columns - schema->metrics);
}

static bool add_columns(struct parser *parser, struct value line)
{
	for_each_item(key, member(line, "metrics"))
		if (!parser_add_column(parser, key, false))
			return false;
	for_each_item(key, member(line, "counts"))
		if (!parser_add_column(parser, key, true))
			return false;
	return has_same_columns(&parser->draft, line);
}

/* The value of the key @name, if that is the next; or else a missing one. */
static struct value take_member(struct value *key, const char *name)
{
	struct value value = first_item(*key);

	if (!is_text(*key, name))
		return (struct value){ 0 };
	*key = next_item(*key);
	return value;
}

/* A total's line has what is the same for all chips, in the order of the metrics. */
static void describe_columns(struct parser *parser, struct value line)
{
	struct value units = first_item(member(line, "units")),
		     formulas = first_item(member(line, "formulas"));
	const char *model = parser_keep(parser, text_of(member(line, "model")));

	if (model)
		parser->draft.model = find_model(model);
	for (int i = 0; i < parser->draft.metrics; i++) {
		struct column *column = &parser->draft.column[i];
		struct value entry = take_member(&units, column->name);
		double scale = number_of(member(entry, "scale"));
		const char *unit = parser_keep(parser, text_of(member(entry, "unit")));

		column->recorded_formula =
			parser_keep(parser, whole_text_of(take_member(&formulas, column->name)));
		if (unit && strlen(unit) <= MAX_UNIT && !isnan(scale)) {
			column->unit = unit;
			column->scale = scale;
		}
	}
}

/* All objects of a line have their keys in the same order. */
static void parse_values(struct cell *cells, int count, struct value values, struct value coverages,
			 double (*parse)(struct value value))
{
	struct value value = first_item(values), coverage = first_item(coverages);

	for (int i = 0; i < count; i++) {
		cells[i].value = parse(first_item(value));
		cells[i].coverage = fmin(amount_of(first_item(coverage)), 1);
		value = next_item(value);
		coverage = next_item(coverage);
	}
}

/* @object is a line, or its summary. */
static void parse_cells(struct cell *cells, const struct schema *schema, struct value object)
{
	parse_values(cells, schema->metrics, member(object, "metrics"),
		     member(object, "metric_coverage"), number_of);
	parse_values(cells + schema->metrics, schema->columns - schema->metrics,
		     member(object, "counts"), member(object, "coverage"), amount_of);
}

/* What the totals have gained is the interval's only if the chip's last line is there too. */
static void find_gains(struct parser *parser, struct row *row, struct value totals)
{
	const struct schema *schema = parser->run->schema;
	struct row *last = interval_row(&parser->totals, row->chip);
	bool follows = !is_after_gap(parser->interval.end, row->seconds, last->seconds);
	struct cell *earlier = last->cells;
	struct value item = first_item(totals);

	for (int i = schema->metrics; i < schema->columns; i++, item = next_item(item)) {
		double total = amount_of(first_item(item)), before = (double)earlier[i].total;
		double count = (double)row->cells[i].value;

		row->cells[i].gain = follows && total >= before ? total - before : count;
		earlier[i].total = isnan(total) ? fmax(before, 0) + fmax(count, 0) : total;
	}
	last->seconds = parser->interval.end;
}

static void parse_row(struct parser *parser, struct value line, int chip, double seconds)
{
	struct row *row = interval_row(&parser->interval, chip);
	struct value totals = member(line, "totals");

	row->seconds = seconds;
	parse_cells(row->cells, parser->run->schema, line);
	find_gains(parser, row, totals);
	for_each_item(name, member(line, "causes"))
		for_each_cause(cause)
			row->causes |= is_text(name, numachip_cause_name(cause)) ? cause : 0;
	parser->is_first_release = !is_present(totals);
}

/* Keep what the line says of the whole run, which is more exact than what we can add up. */
static void parse_stated(struct parser *parser, struct value line, int chip)
{
	struct run *run = parser->run;
	struct value summary = member(line, "summary");
	bool is_of_this_run = index_of(member(summary, "runs")) == 1 && parser->run_number == 1;
	struct cell *cells;

	if (parser->store.added && !is_present(summary))
		return;
	cells = interval_row(run->stated, chip)->cells;
	parse_cells(cells, run->schema, is_of_this_run || parser->store.added ? summary : line);
	/* A summary of several runs is of use only for a metric that nothing else gives. */
	for (int i = 0; parser->store.added && !is_of_this_run && i < run->schema->columns; i++)
		if (run->schema->column[i].is_event || has_span_value(&run->schema->column[i]))
			cells[i].coverage = NAN;
}

static bool starts_run(const struct parser *parser, struct value line, int number, int chip,
		       double time, double seconds)
{
	double before = parser->interval.end;

	if (parser->run->schema->command || number != parser->run_number ||
	    !has_same_columns(parser->run->schema, line))
		return true;
	if (time == before)
		return (unsigned int)chip <= (unsigned int)parser->last_chip;
	/* A second recording's first interval reaches back to about 0. */
	return parser->has_summary || time < before || time - seconds < before / 10;
}

static bool begin_run(struct parser *parser, struct value line, int number, double time,
		      double seconds)
{
	struct run *run = parser->run;

	if (!add_columns(parser, line)) {
		parser_drop_columns(parser);
		return false;
	}
	parser->run_number = number;
	run->origin = number > 1 || time > 1.5 * seconds ? time - seconds : 0;
	run->stated = alloc_array(1, sizeof(*run->stated));
	interval_reset(run->stated, run);
	interval_reset(&parser->interval, run);
	interval_reset(&parser->totals, run);
	return true;
}

enum outcome parse_stat_line(struct parser *parser, struct value line)
{
	double time = amount_of(member(line, "time")), seconds = amount_of(member(line, "seconds"));
	int version = index_of(member(line, "version")), number = index_of(member(line, "run"));
	int chip = index_of(member(line, "chip"));
	struct run *run = parser->run;

	if (version > STAT_VERSION)
		return LINE_IS_NEWER;
	/* A region's lines repeat a part of the run's counts. */
	if (is_present(member(line, "region")))
		return LINE_TAKEN;
	if (is_present(member(line, "mark")))
		return run->schema->columns && parser_add_mark(parser, time, member(line, "mark")) ?
			       LINE_TAKEN :
			       LINE_DAMAGED;
	if (version < 1 || number < 0 || isnan(time + seconds) ||
	    !count_items(member(line, "counts")) ||
	    (chip < 0 && !is_text(member(line, "chip"), "total")))
		return LINE_DAMAGED;
	/* The daemon's stream begins with a run 0, which has all that came before. */
	number += !number;

	if (!run->schema->columns) {
		if (!begin_run(parser, line, number, time, seconds))
			return LINE_DAMAGED;
	} else if (starts_run(parser, line, number, chip, time, seconds)) {
		/* Of several runs with -I, only the last has a summary. */
		run->has_ended |= !run->schema->command && number - 1 == parser->run_number;
		return LINE_STARTS_RUN;
	} else if (time != parser->interval.end) {
		parser_end_interval(parser);
		run->stated->row_count = 0;
	}
	if (parser->limit || (chip != NUMACHIP_TOTAL && !parser_add_chip(parser, chip)))
		return LINE_TAKEN;

	parser->interval.end = time;
	parser->last_chip = chip;
	parser->has_summary = is_present(member(line, "summary"));
	if (chip != NUMACHIP_TOTAL)
		parse_row(parser, line, chip, seconds);
	else if (!parser->store.added)
		describe_columns(parser, line);
	if (chip == NUMACHIP_TOTAL)
		parser->interval.timestamp = amount_of(member(line, "timestamp"));
	parse_stated(parser, line, chip);
	run->has_ended = chip == NUMACHIP_TOTAL && (!parser->store.added || parser->has_summary) &&
			 !is_true(member(line, "ends_early"));
	return LINE_TAKEN;
}
