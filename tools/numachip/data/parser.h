/* SPDX-License-Identifier: GPL-2.0 */
/* What the reader shares with the parsers of the two kinds of line. */
#ifndef DATA_PARSER_H
#define DATA_PARSER_H

#include "reader.h"
#include "tokens.h"

enum outcome {
	LINE_TAKEN,
	/* It begins another run. Give it again, with an empty one. */
	LINE_STARTS_RUN,
	LINE_DAMAGED,
	/* Types of line may be added without a new version. */
	LINE_IS_UNKNOWN,
	/* This ends the reading. */
	LINE_IS_NEWER,
};

/* One run that is being read. */
struct parser {
	struct recording *recording;
	struct run *run;
	/* The run's schema until its first interval ends, when it becomes a shared one. */
	struct schema draft;
	/* The interval that lines are adding to, and where the one before ended. */
	struct interval interval;
	double end;
	struct store store;
	bool is_shown, has_gap, is_left_out;
	/* The limit that the file has passed, which ends the reading; or NULL. */
	const char *limit;
	/* For stack_lines.c. */
	struct map latest_stacks;
	unsigned int seed;

	/* For "numachip stat", whose clock goes on from one run to the next. */
	int run_number, last_chip;
	bool has_summary, is_first_release;
	/* Each chip's latest running totals, with their time as the row's seconds. */
	struct interval totals;
};

void parser_begin_run(struct parser *parser, struct recording *recording);
/* Hand the run on if it has an interval, and free what the recording does not keep of it. */
void parser_end_run(struct parser *parser, run_handler *handle, void *data);
void run_free(struct run *run);

/* Returns false, after noting the @limit, unless the file @is_within it. */
bool parser_check(struct parser *parser, bool is_within, const char *limit);
/* The recording's one copy of @text, which is freed. Either may be NULL. */
const char *parser_keep(struct parser *parser, char *text);
/* These return NULL for a name that we would not write, or past a limit. */
struct column *parser_add_column(struct parser *parser, struct value name, bool is_event);
struct run_chip *parser_add_chip(struct parser *parser, int chip);
/* @time is as the intervals have it. Returns false if the mark is damaged, or one too many. */
bool parser_add_mark(struct parser *parser, double time, struct value text);
const struct numachip_catalog *parser_catalog(struct parser *parser,
					      const struct chip_model *model);
/* Forget the columns of a line that has turned out to be damaged. */
void parser_drop_columns(struct parser *parser);
/* Whether lines are missing between an interval and the one before. */
bool is_after_gap(double end, double seconds, double end_before);
/* Store the interval, if it has a row, and empty it. */
void parser_end_interval(struct parser *parser);

enum outcome parse_record_line(struct parser *parser, struct value line);
enum outcome parse_stat_line(struct parser *parser, struct value line);

#endif
