// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "suggest.h"

#define LONGEST 64

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, LONGEST), row[LONGEST + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;

	for (size_t i = 0; a[i] && i < LONGEST; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			bool differ =
				tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
			size_t cost = smaller(diagonal + differ, smaller(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = cost;
		}
	}
	return row[length];
}

void suggest(struct suggestion *suggestion, const char *known)
{
	size_t distance = LONGEST * edit_distance(suggestion->typed, known);

	/* Part of a name, such as "ctag_miss", is as good as a slip of one or two keys. */
	if (strlen(suggestion->typed) > 2 && strcasestr(known, suggestion->typed))
		distance = smaller(distance, LONGEST + strlen(known));

	if (!suggestion->nearest || distance < suggestion->distance) {
		suggestion->nearest = known;
		suggestion->distance = distance;
	}
}
