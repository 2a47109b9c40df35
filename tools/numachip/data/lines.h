/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a file, whichever way they end. */
#ifndef DATA_LINES_H
#define DATA_LINES_H

#include "source.h"

#define MAX_LINE_MIB 64

struct lines {
	struct source source;
	char *buffer;
	/* What has been read and not yet handed out lies from @start to @end. */
	size_t size, start, end;
	/* That of the line last handed out, as an editor counts them; and the newlines passed. */
	long number, newlines;
	bool is_drained;
	/* By the latest byte-order mark of UTF-16. */
	bool is_big_endian;
};

/* Takes over @fd. */
void lines_open(struct lines *lines, int fd);
/* The next line that is not empty, or NULL. It may hold zeros, and is followed by one. */
char *lines_next(struct lines *lines, size_t *length);
void lines_close(struct lines *lines);

#endif
