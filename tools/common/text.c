// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "text.h"

char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* The length of the UTF-8 character at @text, which goes into @code; 0 if it is not valid. */
static size_t decode(const unsigned char *text, unsigned int *code)
{
	static const unsigned int least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = 0;

	*code = *text;
	if (*code < 0x80)
		return 1;
	while (length < 5 && *text & 0x80 >> length)
		length++;
	if (length < 2 || length > 4)
		return 0;

	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return length;
}

char *replace_controls(char *text, char replacement)
{
	const char *in = text;
	char *out = text;

	while (*in) {
		unsigned int code;
		size_t length = decode((const unsigned char *)in, &code);

		if (!length || code < ' ' || (code >= 0x7f && code < 0xa0)) {
			*out++ = replacement;
			in += length ? length : 1;
			continue;
		}
		while (length--)
			*out++ = *in++;
	}
	*out = '\0';
	return text;
}

int read_text(char *buffer, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	ssize_t length;
	va_list args;
	int fd, error;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	buffer[0] = '\0';
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, buffer, size - 1);
	error = errno;
	close(fd);
	if (length < 0)
		return -error;

	buffer[length - (length && buffer[length - 1] == '\n')] = '\0';
	return 0;
}

size_t parse_decimal(const char *text, double *value)
{
	/* glibc allocates nothing for this locale, so it cannot fail. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	char *end;

	*value = strtod_l(text, &end, plain);
	freelocale(plain);
	return isfinite(*value) ? (size_t)(end - text) : 0;
}

static bool take_number(const char **text, long *number)
{
	char *end;

	*text += strspn(*text, " ");
	if (!isdigit((unsigned char)**text))
		return false;
	*number = strtol(*text, &end, 10);
	*text = end + strspn(end, " ");
	return true;
}

int next_range(const char **list, long *first, long *last)
{
	if (!**list)
		return 0;
	if (!take_number(list, first))
		return -1;

	*last = *first;
	if (**list == '-') {
		++*list;
		if (!take_number(list, last) || *last < *first)
			return -1;
	}
	if (**list == ',' && (*list)[1])
		++*list;
	else if (**list)
		return -1;
	return 1;
}

bool list_has(const char *list, int number)
{
	long first, last;

	while (next_range(&list, &first, &last) > 0)
		if (number >= first && number <= last)
			return true;
	return false;
}

void number_list_add(struct number_list *list, int number)
{
	size_t length = strlen(list->text);

	if (length > sizeof(list->text) - sizeof(",-2147483648--2147483648"))
		return;

	if (list->count && number == list->range_last + 1) {
		sprintf(list->text + list->range_offset, "%d-%d", list->range_first, number);
	} else {
		if (list->count)
			list->text[length++] = ',';
		list->range_offset = length;
		list->range_first = number;
		sprintf(list->text + length, "%d", number);
	}
	list->range_last = number;
	list->count++;
}
