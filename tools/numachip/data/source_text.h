/* SPDX-License-Identifier: GPL-2.0 */
/* A program's source files, as the recorder and the report both read them. */
#ifndef DATA_SOURCE_TEXT_H
#define DATA_SOURCE_TEXT_H

#include <stdint.h>
#include <sys/stat.h>

#define MAX_SOURCE_BYTES (1 << 20)

struct source_text {
	const char *file;
	/* The CRC-32 of its bytes. */
	uint32_t checksum;
	/* Each line ends with a newline, and has no tabs or other control codes. */
	const char *text;
};

/* Returns such a text, to be freed, or NULL with errno set. */
char *read_source(const char *path, struct stat *status, uint32_t *checksum);

#endif
