/* SPDX-License-Identifier: GPL-2.0 */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define LIST_SIZE 4096

/* Strip white space from both ends, in place. */
char *trim(char *text);
/* Replace control codes, C1 too, and bytes that are not UTF-8, in place. Returns @text. */
char *replace_controls(char *text, char replacement);
/* Read a short file, without its last newline. Returns 0 or -errno, and sets no message. */
int read_text(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Read a number with a decimal point, whatever the locale. Returns its length, or 0. */
size_t parse_decimal(const char *text, double *value);
/* Step through a list like "0-3,8". Returns 1 for a range, 0 at the end, -1 for junk. */
int next_range(const char **list, long *first, long *last);
bool list_has(const char *list, int number);

/* Builds such a list, from zeros and from numbers that go up. One that is too long is cut. */
struct number_list {
	char text[LIST_SIZE];
	int count, range_first, range_last;
	size_t range_offset;
};

void number_list_add(struct number_list *list, int number);

#endif
