// SPDX-License-Identifier: GPL-2.0
/* The lines of "numachip stat --json", one for each chip and interval: see numachip(1). */
#include <math.h>
#include <string.h>

#include "output/output.h"
#include "parser.h"

#define MAX_UNIT 31

static bool has_keys(struct value object, const struct column *column, int count)
{
	for_each_item(key, object)
		if (!count-- || !is_text(key, column++->name))
			return false;
	return !count;
}

static bool has_same_columns(const struct subject *subject, struct value line)
{
	return has_keys(member(line, "metrics"), subject->column, subject->metrics) &&
	       has_keys(member(line, "counts"), subject->column + subject->metrics,
			subject->columns - subject->metrics);
}

static bool add_columns(struct parser *parser, struct value line)
{
	struct run *run = &parser->run;

	for_each_item(key, member(line, "metrics"))
		if (!run_add_column(run, text_of(key), false))
			return false;
	for_each_item(key, member(line, "counts"))
		if (!run_add_column(run, text_of(key), true))
			return false;
	if (!has_same_columns(&run->subject, line))
		return false;
	parser->row = row_new(run->subject.columns);
	return true;
}

static void parse_units(struct subject *subject, struct value units)
{
	for (int i = 0; i < subject->metrics; i++) {
		struct column *column = &subject->column[i];
		struct value entry = member(units, column->name);
		double scale = number_of(member(entry, "scale"));
		char *unit = text_of(member(entry, "unit"));

		if (!unit || strlen(unit) > MAX_UNIT || isnan(scale)) {
			free(unit);
			continue;
		}
		free((char *)column->unit);
		column->unit = unit;
		column->scale = scale;
	}
}

/* All objects of a line have their keys in the same order. */
static void parse_cells(struct cell *cells, int count, struct value values, struct value coverages,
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

static void parse_counts(struct parser *parser, struct value object, const char *key)
{
	const struct subject *subject = &parser->run.subject;

	parse_cells(parser->row.cells + subject->metrics, subject->columns - subject->metrics,
		    member(object, key), member(object, "coverage"), amount_of);
}

static void parse_metrics(struct parser *parser, struct value object)
{
	parse_cells(parser->row.cells, parser->run.subject.metrics, member(object, "metrics"),
		    member(object, "metric_coverage"), number_of);
}

/* The first release named no causes, and put any gap in the coverage down to multiplexing. */
static int parse_causes(const struct parser *parser, struct value line)
{
	const struct subject *subject = &parser->run.subject;
	struct value names = member(line, "causes");
	int causes = 0;

	for_each_item(name, names)
		for_each_cause(cause)
			causes |= is_text(name, numachip_cause_name(cause)) ? cause : 0;
	for (int i = subject->metrics; !is_present(names) && i < subject->columns; i++)
		causes |= parser->row.cells[i].coverage < 1 ? NUMACHIP_MULTIPLEXED : 0;
	return causes;
}

static void state(struct total *total, struct cell cell)
{
	total->is_stated = true;
	total->stated = cell;
}

/* Keep what the line says of the whole run so far, which is better than what we can add up. */
static void parse_stated(struct parser *parser, struct value line, struct total *totals)
{
	const struct subject *subject = &parser->run.subject;
	struct value summary = member(line, "summary");
	bool is_of_this_run = index_of(member(summary, "runs")) == 1 && parser->run_number == 1;

	for (int i = 0; i < subject->columns; i++)
		totals[i].is_stated = false;

	if (is_of_this_run || parser->interval_count == 1) {
		parse_metrics(parser, is_of_this_run ? summary : line);
		parse_counts(parser, is_of_this_run ? summary : line, "counts");
		for (int i = 0; i < subject->columns; i++)
			state(&totals[i], parser->row.cells[i]);
		return;
	}
	if (is_present(member(line, "totals"))) {
		parse_counts(parser, line, "totals");
		for (int i = subject->metrics; i < subject->columns; i++)
			state(&totals[i], (struct cell){ parser->row.cells[i].value, NAN });
	}
	/* Of a user's own metric, the mean of all runs is all that can be known. */
	if (is_present(summary)) {
		parse_metrics(parser, summary);
		for (int i = 0; i < subject->metrics; i++)
			if (numachip_catalog_find_metric(parser->catalog, subject->column[i].name) <
			    0)
				state(&totals[i], parser->row.cells[i]);
	}
}

static void keep_row(struct parser *parser, struct value line, double seconds)
{
	struct value totals = member(line, "totals"), summary = member(line, "summary"), total;
	const struct row_source source = { parser->time, parser->origin,
					   amount_of(member(line, "timestamp")),
					   .shares_seconds = !is_present(totals) };
	const struct subject *subject = &parser->run.subject;
	struct row *row = &parser->row;

	parse_metrics(parser, line);
	parse_counts(parser, line, "counts");
	row->chip = parser->last_chip;
	row->seconds = seconds;
	row->causes = parse_causes(parser, line);

	/* The first release gave a run's totals only at its end. */
	if (!is_present(totals) && index_of(member(summary, "runs")) == 1)
		totals = member(summary, "counts");
	total = first_item(totals);
	for (int i = subject->metrics; i < subject->columns; i++, total = next_item(total))
		row->totals[i] = amount_of(first_item(total));
	parser->keeper->keep_row(parser->keeper->data, &parser->run, row, &source);
}

static bool starts_run(const struct parser *parser, struct value line, int number, int chip,
		       double time, double seconds)
{
	bool is_next_chip = parser->last_chip != NUMACHIP_TOTAL &&
			    (chip == NUMACHIP_TOTAL || chip > parser->last_chip);

	if (parser->run.subject.command || number != parser->run_number ||
	    !has_same_columns(&parser->run.subject, line))
		return true;
	if (time == parser->time)
		return !is_next_chip;
	/* A second recording's first interval reaches back to about 0. */
	return parser->has_summary || time < parser->time || time - seconds < parser->time / 10;
}

enum outcome parse_stat_line(struct parser *parser, struct value line)
{
	double time = amount_of(member(line, "time")), seconds = amount_of(member(line, "seconds"));
	int version = index_of(member(line, "version")), number = index_of(member(line, "run"));
	int chip = index_of(member(line, "chip"));
	struct run *run = &parser->run;

	if (version > JSON_VERSION)
		return LINE_IS_NEWER;
	/* A region's lines repeat a part of the run's counts. */
	if (is_present(member(line, "region")))
		return LINE_TAKEN;
	if (version < 1 || number < 0 || isnan(time + seconds) ||
	    !count_items(member(line, "counts")) ||
	    (chip < 0 && !is_text(member(line, "chip"), "total")))
		return LINE_DAMAGED;
	if (chip >= MAX_CHIPS)
		return LINE_PASSES_LIMIT;
	/* The daemon's stream begins with a run 0, which has all that came before. */
	number += !number;

	if (run->subject.columns && starts_run(parser, line, number, chip, time, seconds)) {
		/* Of several runs with -I, only the last has a summary. */
		run->has_ended |= !run->subject.command && number - 1 == parser->run_number;
		return LINE_STARTS_RUN;
	}
	if (!run->subject.columns) {
		if (!add_columns(parser, line)) {
			bool is_full = run->subject.columns == MAX_COLUMNS;

			run_free(run);
			return is_full ? LINE_PASSES_LIMIT : LINE_DAMAGED;
		}
		parser->run_number = number;
		parser->origin = number > 1 || time > 2 * seconds ? time - seconds : 0;
	}
	if (!parser->interval_count || time != parser->time) {
		run_begin_interval(run, time - parser->origin);
		parser->interval_count++;
	}
	parser->time = time;
	parser->last_chip = chip;
	parser->has_summary = is_present(member(line, "summary"));

	if (chip != NUMACHIP_TOTAL) {
		parse_counts(parser, line, "counts");
		run_add_counts(run, chip, seconds, parse_causes(parser, line), parser->row.cells);
	} else if (!run->all.totals) {
		parse_units(&run->subject, member(line, "units"));
	}
	if (parser->keeper && index_of(member(line, "run")))
		keep_row(parser, line, seconds);
	parse_stated(parser, line, run_chip(run, chip)->totals);
	run->has_ended = chip == NUMACHIP_TOTAL &&
			 (parser->interval_count == 1 || parser->has_summary) &&
			 !is_true(member(line, "ends_early"));
	return LINE_TAKEN;
}
