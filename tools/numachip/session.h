/* SPDX-License-Identifier: GPL-2.0 */
/* From the options that say what to count, to a table of values. */
#ifndef SESSION_H
#define SESSION_H

#include "cli.h"

#define OPTION_METRIC_FILE 0x100
/* The first value that a subcommand may give to a long option of its own. */
#define OPTION_OWN 0x101

#define SESSION_LETTERS "e:M:c:"
/* clang-format off */
#define SESSION_OPTIONS                                                 \
	{ "events", required_argument, NULL, 'e' },                     \
	{ "metrics", required_argument, NULL, 'M' },                    \
	{ "chips", required_argument, NULL, 'c' },                      \
	{ "metric-file", required_argument, NULL, OPTION_METRIC_FILE }, \
	{ "help", no_argument, NULL, 'h' }
/* clang-format on */
#define SESSION_HELP                                                                     \
	"  -e, --events LIST       events: names, or numachip/TERMS/ as for perf\n"      \
	"  -M, --metrics LIST      metrics and groups (default, without -e: overview)\n" \
	"  -c, --chips LIST        chips, such as 0,2-3 (default: all)\n"                \
	"      --metric-file FILE  add the metrics in FILE, in perf's JSON format\n"

/* A metric or an event. */
struct column {
	const char *name, *unit, *summary;
	double scale;
	bool is_event;
};

/* With a coverage of 0 it was not counted. Otherwise a NaN is n/a. */
struct cell {
	/* Wide enough for any 64-bit count. */
	long double value;
	double coverage;
};

struct session {
	/* The values of -e, -M and --metric-file, in order. */
	struct request {
		int option;
		const char *value;
	} * requests;
	int request_count;
	const char *chip_list;
	/* Counted on top of what was asked for. */
	const char *required_events;

	struct numachip_machine *machine;
	struct numachip_catalog *catalog;
	struct numachip_set *set;
	int64_t *interference;

	/* The chosen chips, and last NUMACHIP_TOTAL. */
	int rows, *chips;
	/* The metrics, and then the events. */
	int columns, metrics;
	struct column *column;
};

/* Returns false if @option is not one of SESSION_OPTIONS. */
bool session_option(struct session *session, int option, const char *value);
void session_load_catalog(struct session *session);
void session_start(struct session *session);
/* Stop counting, warn of interference, and free everything. */
void session_end(struct session *session);

struct numachip_sample *session_sample(const struct session *session);
/* rows * columns cells, a row at a time. */
struct cell *session_cells(const struct session *session);
void session_evaluate(const struct session *session, const struct numachip_sample *sample,
		      struct cell *cells);
/* How many times another tool has been caught writing to @chip since the start. */
int64_t session_interference(const struct session *session, int chip);

/* Write @cell for people: "35.2%", "n/a", "not counted". Returns the length. */
#define CELL_TEXT_SIZE 64
int format_cell(char text[CELL_TEXT_SIZE], const struct column *column, struct cell cell);

#endif
