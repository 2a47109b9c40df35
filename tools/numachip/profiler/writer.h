/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the lines of numachip.data(5). Each is flushed, so a run that is killed keeps them. */
#ifndef PROFILER_WRITER_H
#define PROFILER_WRITER_H

#include <zlib.h>

#include "live/session.h"
#include "target/destination.h"
#include "profile.h"

struct writer {
	const struct destination *destination;
	gzFile file;
	/* If there is a recording already, we write beside it until the command has started. */
	char *real_path, *draft_path;
	/* That one stays locked. */
	int old_fd;
	int sites_written, regions_written;
	/* For each region on each chip: what has been written, and what there was at the last read.
	 */
	struct marks_so_far {
		struct mark {
			int64_t microseconds, passes;
		} written, latest;
	} * marks;
};

struct run_header {
	int number;
	char **command;
	bool is_attached;
	int64_t interval_ns;
};

void writer_open(struct writer *writer, struct destination *destination);
/* One of these follows: the command has started, or it will not. */
void writer_commit(struct writer *writer);
void writer_abandon(struct writer *writer);
void writer_close(struct writer *writer);

void write_run(struct writer *writer, const struct run_header *run, const struct session *session,
	       const struct profile *profile);
/* The meter's latest interval, as the idle baseline. */
void write_baseline(struct writer *writer, const struct session *session, int chips);
/* Call this right after the meter's read, as the samples may then take long to name. */
void writer_read_marks(struct writer *writer, const struct profile *profile);
/* The meter's latest interval with the profile, which is emptied. @pages may be NULL. */
void write_interval(struct writer *writer, const struct session *session, struct profile *profile,
		    const uint64_t *pages);
void write_end(struct writer *writer, int status, bool is_interrupted);

#endif
