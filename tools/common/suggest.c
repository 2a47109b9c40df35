// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "suggest.h"

#define LONGEST 64
#define MAX_SLIPS 4

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Two letters that have changed places are one slip. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, LONGEST), rows[3][LONGEST + 1], i;

	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;

	for (i = 1; a[i - 1] && i <= LONGEST; i++) {
		size_t *row = rows[i % 3], *last = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			row[j] = smaller(last[j - 1] + !same(a[i - 1], b[j - 1]),
					 smaller(last[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				row[j] = smaller(row[j], older[j - 2] + 1);
		}
	}
	return rows[(i - 1) % 3][length];
}

void suggest(struct suggestion *suggestion, const char *known)
{
	size_t length = strlen(suggestion->typed), slips = edit_distance(suggestion->typed, known);
	size_t distance = LONGEST * slips;

	/* Part of a name, such as "ctag_miss", is as good as a slip of one or two keys. */
	if (length > 2 && strcasestr(known, suggestion->typed))
		distance = smaller(distance, LONGEST + strlen(known));
	else if (slips > smaller(length / 3, MAX_SLIPS))
		return;

	if (!suggestion->nearest || distance < suggestion->distance) {
		suggestion->nearest = known;
		suggestion->distance = distance;
	}
}

struct advice advise(const struct suggestion *suggestion, const char *prefix, const char *otherwise)
{
	struct advice advice;

	if (suggestion->nearest)
		snprintf(advice.text, sizeof(advice.text), "the nearest is '%s%s'", prefix,
			 suggestion->nearest);
	else
		snprintf(advice.text, sizeof(advice.text), "%s", otherwise);
	return advice;
}
