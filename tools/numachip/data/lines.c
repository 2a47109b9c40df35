// SPDX-License-Identifier: GPL-2.0
#include <iconv.h>

#include "common/alloc.h"
#include "lines.h"

#define CHUNK (1 << 13)
/* None of our lines is shorter. */
#define MIN_UTF16_LINE 32
#define MAX_LINE ((size_t)MAX_LINE_MIB << 20)

void lines_open(struct lines *lines, int fd)
{
	*lines = (struct lines){ .size = CHUNK + 1, .buffer = alloc_array(1, CHUNK + 1) };
	source_open(&lines->source, fd);
}

static void fill(struct lines *lines)
{
	size_t kept = lines->end - lines->start, count;

	if (kept > MAX_LINE)
		lines->source.limit = STRINGIFY(MAX_LINE_MIB) " MiB for a line";
	if (lines->start)
		memmove(lines->buffer, lines->buffer + lines->start, kept);
	if (kept + CHUNK >= lines->size) {
		lines->size = MIN(2 * lines->size, MAX_LINE + 3 * CHUNK);
		lines->buffer = check_allocation(realloc(lines->buffer, lines->size));
	}
	lines->start = 0;
	lines->end = kept;

	count = source_read(&lines->source, lines->buffer + kept, CHUNK);
	lines->end += count;
	lines->is_drained = !count;
	if (lines->source.limit)
		lines->end = 0;
}

static size_t length_of_line(const char *text, size_t size)
{
	const char *end = memchr(text, '\n', size);

	if (end)
		size = end - text;
	end = memchr(text, '\r', size);
	return end ? (size_t)(end - text) : size;
}

/*
 * PowerShell's ">" and Notepad write UTF-16. Files get joined, so this goes a line at a time, from
 * the brace that begins its JSON. No such line is longer in UTF-8, unless it is mostly not ours.
 */
static void convert_utf16(struct lines *lines, char *line, size_t *length)
{
	char *from = memmem(line, *length, "{\0\"", 3), *converted, *to;
	size_t left, room = *length;
	iconv_t converter;

	if (!strncmp(line, "\xff\xfe", 2) || !strncmp(line, "\xfe\xff", 2))
		lines->is_big_endian = *line == '\xfe';
	if (!from || *length < MIN_UTF16_LINE || (lines->is_big_endian && from-- == line))
		return;
	converter = iconv_open("UTF-8", lines->is_big_endian ? "UTF-16BE" : "UTF-16LE");
	if ((intptr_t)converter == -1)
		fatal(EXIT_FAILURE, "cannot convert from UTF-16: %m");
	left = line + *length - from;
	to = converted = check_allocation(malloc(room));
	iconv(converter, &from, &left, &to, &room);
	*length = to - converted;
	*(char *)mempcpy(line, converted, *length) = '\0';
	iconv_close(converter);
	free(converted);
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
		if (strlen(line) < *length)
			convert_utf16(lines, line, length);
		if (*length)
			return line;
	}
}

void lines_close(struct lines *lines)
{
	source_close(&lines->source);
	free(lines->buffer);
}
