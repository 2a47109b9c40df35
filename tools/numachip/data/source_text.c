// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "common/alloc.h"
#include "common/text.h"
#include "source_text.h"

#define TAB_WIDTH 8

static char *clean_lines(char *rest)
{
	char *text = NULL;
	size_t size;
	FILE *out = check_allocation(open_memstream(&text, &size));

	while (rest && *rest) {
		char *line = strsep(&rest, "\n");

		line[strcspn(line, "\r")] = '\0';
		while (line) {
			int length = fprintf(out, "%s", replace_controls(strsep(&line, "\t"), '?'));

			fprintf(out, "%*s", line ? TAB_WIDTH - length % TAB_WIDTH : 0, "");
		}
		fputc('\n', out);
	}
	return check_allocation(fclose(out) ? NULL : text);
}

/* The path is a program's own word, and may be that of a device. */
char *read_source(const char *path, struct stat *status, uint32_t *checksum)
{
	char *bytes, *text = NULL;
	ssize_t size;
	int fd;

	if (stat(path, status))
		return NULL;
	if (!S_ISREG(status->st_mode) || !status->st_size || status->st_size > MAX_SOURCE_BYTES) {
		errno = status->st_size > MAX_SOURCE_BYTES ? EFBIG : ENODATA;
		return NULL;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;
	bytes = alloc_array(status->st_size + 1, 1);
	size = read(fd, bytes, status->st_size);
	if (size >= 0 && !fstat(fd, status)) {
		*checksum = crc32_z(0, (const Bytef *)bytes, size);
		text = clean_lines(bytes);
	}
	close(fd);
	free(bytes);
	return text;
}
