// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "query.h"

static const char *next_field(const char *field)
{
	field += strcspn(field, "&");
	return field + !!*field;
}

/* Where the field's value begins, or NULL if it has another name. */
static const char *value_of(const char *field, const char *name)
{
	size_t length = strcspn(field, "=&");

	if (length != strlen(name) || strncmp(field, name, length) != 0)
		return NULL;
	return field + length + (field[length] == '=');
}

bool query_has(const char *query, const char *name)
{
	for (; *query; query = next_field(query))
		if (value_of(query, name))
			return true;
	return false;
}

/* False if it does not fit, or has a bad escape. */
static bool decode(const char *value, char *text, size_t size)
{
	for (; *value && *value != '&'; value++, text++) {
		if (!--size)
			return false;
		*text = (char)(*value == '+' ? ' ' : *value);
		if (*value != '%')
			continue;
		if (!isxdigit((unsigned char)value[1]) || !isxdigit((unsigned char)value[2]))
			return false;
		*text = (char)strtol((char[]){ value[1], value[2], 0 }, NULL, 16);
		if (!*text)
			return false;
		value += 2;
	}
	*text = '\0';
	return true;
}

/* True for a field of another name. */
static bool take_seconds(const char *field, const char *name, double *seconds)
{
	const char *value = value_of(field, name);
	char text[64], *end;

	if (!value)
		return true;
	if (!decode(value, text, sizeof(text)))
		return false;
	*seconds = strtod(text, &end);
	return *text && !*end && isfinite(*seconds);
}

const char *history_query_parse(const char *text, struct history_query *query)
{
	struct choice *choice = &query->choice;

	*query = (struct history_query){ -INFINITY, INFINITY };
	for (; *text; text = next_field(text)) {
		const char *column = value_of(text, "column");

		if (!take_seconds(text, "since", &query->since))
			return "since takes a number of seconds, as in a line's time";
		if (!take_seconds(text, "until", &query->until))
			return "until takes a number of seconds, as in a line's time";
		if (!take_seconds(text, "step", &query->step) || query->step < 0)
			return "step takes a number of seconds, from 0 up";
		if (column && choice->count == MAX_CHOSEN)
			return "There are too many columns; name none to get them all";
		if (column &&
		    !decode(column, choice->names[choice->count++], sizeof(*choice->names)))
			return "column takes the name of a metric or an event";
	}
	return query->since > query->until ? "until is before since" : NULL;
}
