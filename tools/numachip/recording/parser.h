/* SPDX-License-Identifier: GPL-2.0 */
/* From the lines of either kind of recording to runs. */
#ifndef RECORDING_PARSER_H
#define RECORDING_PARSER_H

#include "keeper.h"
#include "tokens.h"

enum outcome {
	LINE_TAKEN,
	/* It begins another run. Give it again, with an empty one. */
	LINE_STARTS_RUN,
	LINE_DAMAGED,
	/* Types of line may be added without a new version. */
	LINE_IS_UNKNOWN,
	/* These two end the reading. */
	LINE_IS_NEWER,
	LINE_PASSES_LIMIT,
};

/* All of it is zero at the start of a run, but for the catalog and the keeper. */
struct parser {
	const struct numachip_catalog *catalog;
	const struct row_keeper *keeper;
	struct run run;
	/* Room for a chip's line. */
	struct row row;
	/* For "numachip stat", whose clock goes on from one run to the next. */
	int run_number, last_chip;
	double origin, time;
	long interval_count;
	bool has_summary;
};

enum outcome parse_record_line(struct parser *parser, struct value line);
enum outcome parse_stat_line(struct parser *parser, struct value line);

#endif
