/* SPDX-License-Identifier: GPL-2.0 */
/* Recording the chips' counts over time, beside what the program was doing. */
#ifndef PROFILER_RECORDER_H
#define PROFILER_RECORDER_H

#include "target/destination.h"
#include "ibs.h"

struct record_options {
	struct job job;
	struct destination file;
	long interval_ms, repeat, op_rate;
	bool is_pinned, ignores_heap, keeps_source, wants_vmstat;
};

/* Returns the command's status. */
int record(struct record_options *options);

#endif
