/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of numachip.data(5) that come from the meter and the markers. */
#ifndef PROFILER_COUNT_LINES_H
#define PROFILER_COUNT_LINES_H

#include "live/session.h"
#include "sampling.h"
#include "writer.h"

/* For each region on each chip, what has been printed. It starts as zeros, but for the markers. */
struct region_progress {
	/* NULL for a program that we have not started. */
	struct numachip_markers *markers;
	int regions;
	struct printed_region {
		int64_t microseconds, passes;
	} * printed;
};

void write_run(struct writer *writer, int number, const struct job *job, int64_t interval_ns,
	       const struct session *session, const struct sampling_plan *plan);
/* The meter's latest interval, as the idle baseline. */
void write_baseline(struct writer *writer, const struct session *session);
/* Begin the line of the meter's latest interval. */
void begin_interval(struct line *line, const struct session *session,
		    struct region_progress *progress);
/* Write the regions from @first on that are before @end. */
void write_regions(struct writer *writer, struct numachip_markers *markers, int first, int end);

#endif
