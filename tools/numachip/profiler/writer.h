/* SPDX-License-Identifier: GPL-2.0 */
/* The file of a recording, and its lines of JSON. One thread at a time may write. */
#ifndef PROFILER_WRITER_H
#define PROFILER_WRITER_H

#include <zlib.h>

#include "target/destination.h"

struct writer {
	const struct destination *destination;
	gzFile file;
	/* If there is a recording already, we write beside it until the command has started. */
	char *real_path, *draft_path;
	/* That one stays locked. */
	int old_fd;
	/* The errno of a write that has failed, for writer_check() to tell. */
	_Atomic int error;
};

/* Text that is being put together. */
struct line {
	FILE *out;
	char *text;
	size_t size;
};

void writer_open(struct writer *writer, struct destination *destination);
/* One of these follows: the command has started, or it will not. */
void writer_commit(struct writer *writer);
void writer_abandon(struct writer *writer);
/* Get all lines so far into the file, so that a run that is killed keeps them. */
void writer_flush(struct writer *writer);
/* Exit if a write has failed. */
void writer_check(const struct writer *writer);
void writer_close(struct writer *writer);

/* Returns the stream to print the other members to, each with a comma before it. */
FILE *begin_line(struct line *line, const char *type);
void end_line(struct writer *writer, struct line *line);
static inline const char *boolean_text(bool value)
{
	return value ? "true" : "false";
}

/* Print @before and a JSON string; or nothing, if @text is NULL. */
void print_string(FILE *out, const char *before, const char *text);

#endif
