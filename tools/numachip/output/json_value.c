// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/alloc.h"
#include "json_value.h"

json_t *json_number_or_null(long double value)
{
	if (fabsl(value) < 0x1p63 && value == (json_int_t)value)
		return json_integer((json_int_t)value);
	return isfinite((double)value) ? json_real((double)value) : json_null();
}

json_t *json_text_or_null(const char *text)
{
	json_t *string = json_string(text);

	return string ? string : json_null();
}

json_t *span_to_json(double start, double end)
{
	return json_pack("[oo]", json_number_or_null(start), json_number_or_null(end));
}

void print_members(FILE *out, const char *before, json_t *object, const char *after)
{
	fputs(before, out);
	json_dumpf(check_allocation(object), out,
		   JSON_EMBED | JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	fputs(after, out);
	json_decref(object);
}

void print_json(FILE *out, json_t *object)
{
	print_members(out, "{", object, "}\n");
}

json_t *marks_to_json(const struct mark *marks, int count, double origin)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(list, json_pack("{so so}", "time",
						      json_number_or_null(origin + marks[i].time),
						      "text", json_text_or_null(marks[i].text)));
	return list;
}
