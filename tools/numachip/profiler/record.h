/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROFILER_RECORD_H
#define PROFILER_RECORD_H

#include "live/session.h"
#include "target/destination.h"

#define RECORD_LETTERS JOB_LETTERS DESTINATION_LETTERS "I:r:"
/* clang-format off */
#define RECORD_OPTIONS                                   \
	JOB_OPTIONS, DESTINATION_OPTIONS, PINNED_OPTION, \
	{ "interval", required_argument, NULL, 'I' },    \
	{ "repeat", required_argument, NULL, 'r' },      \
	{ "help", no_argument, NULL, 'h' }
#define RECORD_HELP                                                                       \
	"  -I, --interval MS       read the chips every MS milliseconds (default: 100)\n" \
	"  -r, --repeat N          run COMMAND N times\n"                                 \
	JOB_HELP PINNED_HELP
/* clang-format on */

/* What is 0 has its default. */
struct record_options {
	struct job job;
	struct destination file;
	int64_t interval_ns;
	int repeat;
	bool is_pinned;
};

/* Takes any of RECORD_OPTIONS, and returns false for others. */
bool record_option(struct record_options *options, int option, const char *value);
/* The arguments that are left are the command. */
void record_prepare(struct record_options *options, int argc, char **argv);
/* Returns the command's status. */
int record(struct record_options *options);

#endif
