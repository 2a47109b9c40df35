// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/alloc.h"
#include "lines.h"

#define CHUNK (1 << 13)

void lines_open(struct lines *lines, int fd)
{
	*lines = (struct lines){ .size = CHUNK + 1, .buffer = alloc_array(1, CHUNK + 1) };
	source_open(&lines->source, fd);
}

static void fill(struct lines *lines)
{
	size_t kept = lines->end - lines->start, count;

	if (kept > (size_t)MAX_LINE_MIB << 20) {
		lines->problem =
			"a line is longer than the limit of " STRINGIFY(MAX_LINE_MIB) " MiB";
		lines->is_drained = true;
		lines->start = lines->end;
		return;
	}
	if (lines->start)
		memmove(lines->buffer, lines->buffer + lines->start, kept);
	if (kept + CHUNK >= lines->size) {
		lines->buffer = grow_array(lines->buffer, lines->size, 2 * lines->size, 1);
		lines->size *= 2;
	}
	lines->start = 0;
	lines->end = kept;

	count = source_read(&lines->source, lines->buffer + kept, CHUNK);
	lines->end += count;
	lines->is_drained = !count;
	if (!count)
		lines->problem = lines->source.problem;
}

static size_t length_of_line(const char *text, size_t size)
{
	const char *end = memchr(text, '\n', size);

	if (end)
		size = end - text;
	end = memchr(text, '\r', size);
	return end ? (size_t)(end - text) : size;
}

char *lines_next(struct lines *lines, size_t *length)
{
	*length = 0;
	for (;;) {
		char *line = lines->buffer + lines->start;
		size_t left = lines->end - lines->start;

		if (!left && lines->is_drained)
			return NULL;
		*length += length_of_line(line + *length, left - *length);
		if (*length == left && !lines->is_drained) {
			fill(lines);
			continue;
		}
		lines->start += *length + (*length < left);
		lines->number = lines->newlines + 1;
		lines->newlines += *length < left && line[*length] == '\n';
		line[*length] = '\0';
		if (*length)
			return line;
	}
}

void lines_close(struct lines *lines)
{
	source_close(&lines->source);
	free(lines->buffer);
}
