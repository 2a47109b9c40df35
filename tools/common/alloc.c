// SPDX-License-Identifier: GPL-2.0
#include "alloc.h"

void *check_allocation(void *memory)
{
	if (!memory)
		fatal(EXIT_FAILURE, "out of memory");
	return memory;
}

void *alloc_array(size_t count, size_t size)
{
	return check_allocation(calloc(MAX(count, 1), size));
}

void *grow_array(void *array, size_t count, size_t new_count, size_t size)
{
	char *grown;

	if (new_count <= count)
		return array;
	grown = check_allocation(reallocarray(array, new_count, size));
	memset(grown + count * size, 0, (new_count - count) * size);
	return grown;
}

void *reserve_item(void *array, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return array;
	*capacity = 2 * count + 4;
	return check_allocation(reallocarray(array, *capacity, size));
}

char *xstrdup(const char *text)
{
	return xasprintf("%s", text);
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		fatal(EXIT_FAILURE, "out of memory");
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}
