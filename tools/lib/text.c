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
