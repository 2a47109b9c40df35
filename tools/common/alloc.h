/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays and strings. These functions exit, with a message, if there is no memory. */
#ifndef COMMON_ALLOC_H
#define COMMON_ALLOC_H

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "message.h"

#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof(*(array))))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define QUOTE(word) #word
#define STRINGIFY(macro) QUOTE(macro)

/* Returns @memory, unless it is NULL. */
void *check_allocation(void *memory);
/* These fill what is new with zeros. */
void *alloc_array(size_t count, size_t size);
void *grow_array(void *array, size_t count, size_t new_count, size_t size);
/* Makes room for one more item in an array that has @count of @capacity. Returns the array. */
void *reserve_item(void *array, size_t count, size_t *capacity, size_t size);
/* The next item of such an array, to be assigned to. */
#define APPEND(array, count, capacity)                                          \
	(*((array) = reserve_item(array, count, &(capacity), sizeof(*(array))), \
	   &(array)[(count)++]))
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *xvasprintf(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

#endif
