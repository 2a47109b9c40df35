/* SPDX-License-Identifier: GPL-2.0 */
/* For the commands whose --json is one object. */
#ifndef OUTPUT_JSON_VALUE_H
#define OUTPUT_JSON_VALUE_H

#include <jansson.h>

#include "data/run.h"

/* These give null for a NaN, for NULL and for what is not UTF-8. */
json_t *json_number_or_null(long double value);
json_t *json_text_or_null(const char *text);
json_t *span_to_json(double start, double end);
/* Print it on one line, and free it. */
void print_json(FILE *out, json_t *object);
/* The same without its braces, for an object that is too large to be built whole. */
void print_members(FILE *out, const char *before, json_t *object, const char *after);

json_t *marks_to_json(const struct mark *marks, int count, double origin);

#endif
