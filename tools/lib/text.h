/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_TEXT_H
#define LIB_TEXT_H

#include <stddef.h>

/* Strip white space from both ends, in place. */
char *trim(char *text);
/* Read a short file, without its last newline. Returns 0 or -errno, and sets no message. */
int read_text(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Read a number with a decimal point, whatever the locale. Returns its length, or 0. */
size_t parse_decimal(const char *text, double *value);
/* Step through a list like "0-3,8". Returns 1 for a range, 0 at the end, -1 for junk. */
int next_range(const char **list, long *first, long *last);

#endif
