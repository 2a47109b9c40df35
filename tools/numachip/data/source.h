/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a file of which any parts may be gzipped. Unlike gzread(), this keeps all that comes
 * before a cut, and goes on with whatever has been appended after it.
 */
#ifndef DATA_SOURCE_H
#define DATA_SOURCE_H

#include <stdbool.h>
#include <zlib.h>

/* A file may unpack to this much, and to this many times its size on top. */
#define FREE_UNPACKED_MIB 16
#define MAX_UNPACKED_RATIO 500

struct source {
	int fd;
	z_stream stream;
	unsigned char input[1 << 15];
	bool is_in_member;
	/* Some compressed data has been passed over. */
	bool is_damaged;
	size_t packed_bytes, unpacked_bytes;
	/* Why its end could not be read, and the limit that it has passed; or NULL. */
	const char *problem, *limit;
};

/* Takes over @fd. */
void source_open(struct source *source, int fd);
/* Returns 0 only at the end. */
size_t source_read(struct source *source, char *buffer, size_t size);
void source_close(struct source *source);

#endif
