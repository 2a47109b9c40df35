/* SPDX-License-Identifier: GPL-2.0 */
/* The one reader of the files of "numachip record" and "numachip stat --json". */
#ifndef DATA_READER_H
#define DATA_READER_H

#include "selection.h"
#include "source_text.h"
#include "store.h"

/* numachip.data(5) states these, and the limits on a line. */
#define MAX_CHIPS 4096
#define MAX_COLUMNS 2048
#define MAX_SITES 1000000
#define MAX_FRAMES 1000000
#define MAX_PROCESSES 250000
#define MAX_DATA 250000
#define MAX_REGIONS 4096
#define MAX_RUNS 1000000
#define MAX_SCHEMAS 256
#define MAX_NAMES_MIB 64
#define MAX_COMMAND_MIB 8
#define MAX_FILE_COLUMNS 8192
/* Of chips times columns: in one run, in all schemas, and in the runs that a dashboard shows. */
#define MAX_RUN_CELLS 131072
#define MAX_FILE_CELLS 500000
#define MAX_SHOWN_CELLS 150000

enum stack_detail {
	NO_STACKS,
	/* The selected CPU time by stack and process alone, which stays exact in a longer run. */
	STACK_TOTALS,
	STACKS_OVER_TIME,
};

/* It starts as zeros, but for what is asked of the reader. It owns the schemas and the strings of
 * all that is read from the file. */
struct recording {
	/* Those of the models that it has. */
	struct numachip_catalog *catalogs[CHIP_MODELS];
	void *names;
	size_t name_bytes;
	struct schema *schemas[MAX_SCHEMAS];
	long schema_cells[MAX_SCHEMAS], cells;
	int schema_count, columns;
	long runs;
	/* What is wrong with the file, or empty. With no runs, it says why there are none. */
	char problem[512];
	/* The text of the source files that it holds. */
	struct source_text *sources;
	size_t source_count, source_room;

	/* The reader passes over the runs that this leaves out, and only counts them. */
	struct selection selection;
	long runs_left_out;
	enum stack_detail stacks;
	/* If this is set, it gets each interval as the file has it. */
	void (*on_interval)(void *listener, const struct interval *interval);
	void *listener;

	/* With this set, the intervals of the first runs are also kept for the dashboard. */
	bool keeps_history;
	struct store history;
	long history_cells;
};

/* Gets each run that has an interval, with a lean store of those, which it may empty. */
typedef void run_handler(void *data, struct run *run, struct store *intervals);

/* Takes over @fd. */
void read_recording(struct recording *recording, int fd, run_handler *handle, void *data);
void recording_free(struct recording *recording);

#endif
