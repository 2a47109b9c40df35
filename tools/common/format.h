/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and paragraphs as text. */
#ifndef COMMON_FORMAT_H
#define COMMON_FORMAT_H

#include <stdio.h>

#include "list.h"

struct short_text {
	char text[32];
};

/* "1.5 GB" and "2.1 million". */
struct short_text format_bytes(double bytes);
struct short_text format_count(double count);
/* Finishes @list, and returns "chip 2" or "chips 0-1,3", to be freed. */
char *format_chip_list(struct number_list *list);

/* Print in lines of at most @width columns. The first is indented by @first, the rest by @rest. */
void print_wrapped(FILE *out, int first, int rest, int width, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
/* A number for programs, or @missing for a NaN. */
void print_number(FILE *out, long double value, const char *missing);

#endif
