// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <search.h>

#include "parser.h"

#define MAX_NAME 63
/* What the tree of names takes for each. */
#define NAME_OVERHEAD 64
/* The budgets of the stores: one run's for its diagnosis, and all runs' for the dashboard. */
#define RUN_BYTES (24 << 20)
#define HISTORY_BYTES (MAX_STORE_MIB << 20)
/* A schema or a run takes as much as this many more chips and columns would. */
#define EXTRA_CELLS 4
/* A marked region takes as much as this many cells, and a cell as much as that much text. */
#define REGION_CELLS 16
#define CELL_BYTES 64
#define GAP_FACTOR 1.5
#define GAP_SECONDS 0.01

bool parser_check(struct parser *parser, bool is_within, const char *limit)
{
	if (!is_within && !parser->limit)
		parser->limit = limit;
	return is_within;
}

const char *parser_keep(struct parser *parser, char *text)
{
	struct recording *recording = parser->recording;
	char **kept;

	if (!text)
		return NULL;
	kept = check_allocation(tsearch(text, &recording->names, (comparison_fn_t)strcmp));
	if (*kept == text)
		recording->name_bytes += strlen(text) + NAME_OVERHEAD;
	else
		free(text);
	parser_check(parser, recording->name_bytes <= MAX_NAMES_MIB << 20,
		     STRINGIFY(MAX_NAMES_MIB) " MiB of names");
	return *kept;
}

struct column *parser_add_column(struct parser *parser, struct value name, bool is_event)
{
	const char *text = parser_keep(parser, text_of(name));

	if (!parser_check(parser, parser->draft.columns < MAX_COLUMNS,
			  STRINGIFY(MAX_COLUMNS) " events and metrics") ||
	    !text || strlen(text) > MAX_NAME)
		return NULL;
	return schema_add(&parser->draft, text, is_event);
}

bool parser_add_mark(struct parser *parser, double time, struct value text)
{
	struct mark mark = { fmax(time - parser->run->origin, 0),
			     parser_keep(parser, text_of(text)) };
	struct run *run = parser->run;

	if (isnan(time) || !mark.text ||
	    !parser_check(parser, run->mark_count < MAX_MARKS,
			  STRINGIFY(MAX_MARKS) " marks in a run"))
		return false;
	run->marks = grow_array(run->marks, run->mark_count, run->mark_count + 1, sizeof(mark));
	run->marks[run->mark_count++] = mark;
	return true;
}

/* An unknown model gets the first one's, in which none of its events is found. */
const struct numachip_catalog *parser_catalog(struct parser *parser, const struct chip_model *model)
{
	bool is_second = model == &numachip2;
	struct numachip_catalog **catalog = &parser->recording->catalogs[is_second];

	if (!*catalog)
		or_exit(numachip_catalog_new_for(is_second ? numachip2.name : numachip1.name,
						 catalog));
	return *catalog;
}

void parser_drop_columns(struct parser *parser)
{
	schema_free(&parser->draft);
	parser->draft.model = &numachip1;
}

struct run_chip *parser_add_chip(struct parser *parser, int chip)
{
	if (!parser_check(parser, chip < MAX_CHIPS, STRINGIFY(MAX_CHIPS) " chips") ||
	    !parser_check(
		    parser, (chip + 1) * parser->run->schema->columns <= MAX_RUN_CELLS,
		    STRINGIFY(MAX_RUN_CELLS) " for a run's chips times its events and metrics"))
		return NULL;
	return run_chip(parser->run, chip);
}

static long cells_of(const struct run *run, int chips)
{
	return (long)(chips + EXTRA_CELLS) * (run->schema->columns + EXTRA_CELLS) +
	       (long)REGION_CELLS * run->region_count;
}

static bool share_schema(struct parser *parser)
{
	struct recording *recording = parser->recording;
	struct run *run = parser->run;

	while (run->group < recording->schema_count &&
	       !schema_matches(recording->schemas[run->group], &parser->draft))
		run->group++;
	if (!parser_check(parser, run->group < MAX_SCHEMAS,
			  STRINGIFY(MAX_SCHEMAS) " different commands") ||
	    !parser_check(parser, recording->runs < MAX_RUNS, STRINGIFY(MAX_RUNS) " runs"))
		return false;
	if (run->group == recording->schema_count) {
		struct schema *schema;

		recording->columns += parser->draft.columns;
		if (!parser_check(
			    parser, recording->columns <= MAX_FILE_COLUMNS,
			    STRINGIFY(MAX_FILE_COLUMNS) " events and metrics in all commands"))
			return false;
		schema = alloc_array(1, sizeof(*schema));
		*schema = parser->draft;
		parser->draft = (struct schema){ 0 };
		schema_finish(schema, parser_catalog(parser, schema->model), run->chip_count);
		recording->schemas[recording->schema_count++] = schema;
	}
	run->schema = recording->schemas[run->group];
	return true;
}

/* The means of a schema's runs take memory for every chip that any of them has. */
static bool has_room_for_means(struct parser *parser)
{
	struct recording *recording = parser->recording;
	const struct run *run = parser->run;
	long *cells = &recording->schema_cells[run->group];
	long more = MAX(cells_of(run, run->chips[run->chip_count - 1].number) - *cells, 0);

	*cells += more;
	recording->cells += more;
	return parser_check(parser, recording->cells <= MAX_FILE_CELLS,
			    STRINGIFY(MAX_FILE_CELLS) " values in the tables of all commands");
}

/* A run follows the one before on the dashboard's axis. The first keeps its own times. */
static void show_run(struct parser *parser)
{
	struct recording *recording = parser->recording;
	struct store *history = &recording->history;
	struct run *run = parser->run;

	parser->is_shown = recording->keeps_history && history->run_count == run->index &&
			   recording->history_cells < MAX_SHOWN_CELLS;
	if (!parser->is_shown)
		return;
	history->max_bytes = MAX(history->max_bytes, HISTORY_BYTES);
	run->zero = history->end ? store_span(history, history->end - 1).end - run->origin : 0;
	store_add_run(history, run);
}

/*
 * Upgrade a line of the first release's stat. Those name no causes, and give all chips the same
 * seconds, but a chip's own seconds follow from any metric that is a rate. No file of an earlier
 * release names its chip model, or has formulas, so those are numachip1 and the built-in ones.
 */
static void upgrade_row(struct row *row, const struct schema *schema)
{
	double seconds = row->seconds;

	for (int i = schema->metrics; i < schema->columns; i++)
		row->causes |=
			!row->causes && row->cells[i].coverage < 1 ? NUMACHIP_MULTIPLEXED : 0;
	for (int i = 0; i < schema->metrics; i++) {
		const struct formula *formula = &schema->column[i].formula;
		double amount = row_evaluate(&(struct row){ .seconds = 1, row->cells }, formula, 1);

		if (amount > 0 && row->cells[i].value > 0 &&
		    row->cells[i].coverage == row->cells[formula->inputs[0]].coverage &&
		    amount == 2 * row_evaluate(&(struct row){ .seconds = 2, row->cells }, formula,
					       1)) {
			seconds = amount / (double)row->cells[i].value;
			break;
		}
	}
	row->seconds = seconds;
}

/* Chips are read one after another, so their seconds say only roughly when an interval began. */
bool is_after_gap(double end, double seconds, double end_before)
{
	return end - GAP_FACTOR * seconds > end_before + GAP_SECONDS;
}

static void place_interval(struct parser *parser)
{
	struct interval *interval = &parser->interval;
	double before = parser->store.added ? parser->end : parser->run->origin, seconds = 0;

	for_each_row(row, interval)
		seconds = fmax(seconds, row->seconds);
	interval->start =
		is_after_gap(interval->end, seconds, before) ? interval->end - seconds : before;
	parser->end = interval->end;
	parser->has_gap |=
		interval->start > before || (parser->store.added && parser->run->origin > 0);
	/* A summary also covers the intervals that are missing, so it cannot be used. */
	if (parser->has_gap && parser->run_number == 1 && parser->run->stated)
		parser->run->stated->row_count = 0;
}

void parser_end_interval(struct parser *parser)
{
	struct interval *interval = &parser->interval;
	struct run *run = parser->run;
	const struct recording *recording = parser->recording;

	if (interval->row_count && recording->selection.run &&
	    recording->selection.run != recording->runs + recording->runs_left_out + 1) {
		parser->is_left_out = true;
		parser->end = interval->end;
		interval_reset(interval, run);
	}
	if (!interval->row_count || parser->limit ||
	    (!parser->store.added && !share_schema(parser)) || !has_room_for_means(parser))
		return;
	if (!parser->store.added)
		show_run(parser);
	place_interval(parser);
	run_note_time(run, interval->end, interval->timestamp);
	for_each_row(row, interval) {
		if (parser->is_first_release)
			upgrade_row(row, run->schema);
		/* The driver may not have checked the counters since the baseline began. */
		if (run->baseline && row->causes & NUMACHIP_INTERFERENCE &&
		    interval->start < NUMACHIP_POLL_SECONDS)
			interval_row(run->baseline, row->chip)->causes |= NUMACHIP_INTERFERENCE;
	}
	parser_check(parser, store_add(&parser->store, interval, 0),
		     STRINGIFY(MAX_STORE_MIB) " MiB for a run's samples");
	if (parser->is_shown)
		store_add(&parser->recording->history, interval, run->zero);
	if (recording->on_interval)
		recording->on_interval(recording->listener, interval);
	interval_reset(interval, run);
}

void parser_begin_run(struct parser *parser, struct recording *recording)
{
	*parser = (struct parser){ recording, alloc_array(1, sizeof(*parser->run)),
				   .draft.model = &numachip1,
				   .store = { RUN_BYTES, .is_lean = true } };
	*parser->run =
		(struct run){ &parser->draft, recording->runs, .clock = NAN, .cpu_seconds = NAN };
}

static void free_interval(struct interval **interval)
{
	if (*interval)
		interval_free(*interval);
	free(*interval);
	*interval = NULL;
}

void run_free(struct run *run)
{
	for (int i = 0; i < run->region_count; i++)
		free(run->regions[i].spans);
	free(run->regions);
	free(run->marks);
	free(run->chips);
	free(run);
}

static size_t length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

/* The dashboard is sent each run's own copy of its texts. */
static long shown_cells(const struct run *run)
{
	size_t bytes = length_of(run->schema->command);

	for (int i = 0; i < run->schema->metrics; i++)
		bytes += length_of(run->schema->column[i].formula.postfix);
	for (int i = 0; i < run->chip_count; i++)
		bytes += length_of(run->chips[i].cpus);
	for (int i = 0; i < run->region_count; i++)
		bytes += strlen(run->regions[i].name) +
			 (size_t)CELL_BYTES * run->regions[i].span_count;
	for (int i = 0; i < run->mark_count; i++)
		bytes += strlen(run->marks[i].text) + CELL_BYTES;
	return cells_of(run, run->chip_count) + (long)(bytes / CELL_BYTES);
}

void parser_end_run(struct parser *parser, run_handler *handle, void *data)
{
	struct recording *recording = parser->recording;
	struct run *run = parser->run;

	parser_end_interval(parser);
	interval_free(&parser->interval);
	interval_free(&parser->totals);
	map_clear(&parser->latest_stacks, free);
	if (parser->store.added) {
		recording->runs++;
		handle(data, run, &parser->store);
	}
	recording->runs_left_out += parser->is_left_out;
	store_free(&parser->store);
	free_interval(&run->stated);
	free_interval(&run->baseline);
	free(run->sites);
	free(run->processes);
	free(run->data);
	free(run->accesses.items);
	free(run->frames);
	free(run->cpu_time.items);
	run->frames = NULL;
	run->cpu_time = (struct breakdown){ 0 };
	run->data = NULL;
	run->accesses = (struct access_list){ 0 };
	run->sites = NULL;
	run->processes = NULL;
	if (parser->is_shown)
		recording->history_cells += shown_cells(run);
	else
		run_free(run);
	schema_free(&parser->draft);
}
