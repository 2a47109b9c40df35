// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "common/alloc.h"
#include "common/text.h"
#include "tokens.h"

#define MAX_DEPTH 16
#define MAX_TEXT 4096
#define BATCH 512
#define FIRST_BYTES 64

static const jsmntok_t *token_at(const struct document *document, int at)
{
	return (const jsmntok_t *)document->tokens + at;
}

static bool is_too_deep(const struct document *document, int at)
{
	for (int depth = 0; at >= 0; at = token_at(document, at)->parent)
		if (++depth > MAX_DEPTH)
			return true;
	return false;
}

/* Memory that is never written costs nothing, so this does not clear it. */
static bool reserve(struct document *document, int count)
{
	document->is_too_large = count > MAX_VALUES + BATCH;
	if (count > document->capacity && !document->is_too_large) {
		document->capacity = MIN(2 * count, MAX_VALUES + BATCH);
		document->tokens = check_allocation(
			reallocarray(document->tokens, document->capacity, sizeof(jsmntok_t)));
		document->next = check_allocation(
			reallocarray(document->next, document->capacity, sizeof(int)));
	}
	return !document->is_too_large;
}

/* In parts, as jsmn does not stop after the object, and its time grows with the depth squared. */
static int tokenize(struct document *document, size_t length)
{
	size_t part = MIN(2 * document->length + FIRST_BYTES, length);
	jsmn_parser parser;
	bool has_more;

	jsmn_init(&parser);
	do {
		int result;

		if (!reserve(document, (int)parser.toknext + BATCH))
			return 0;
		result = jsmn_parse(&parser, document->text, part, document->tokens,
				    parser.toknext + BATCH);
		has_more =
			result == JSMN_ERROR_NOMEM || (result != JSMN_ERROR_INVAL && part < length);
		if (result != JSMN_ERROR_NOMEM)
			part = MIN(4 * part, length);
	} while (has_more && token_at(document, 0)->end <= 0 &&
		 !is_too_deep(document, parser.toksuper));
	return parser.toknext && token_at(document, 0)->end > 0 ? (int)parser.toknext : 0;
}

struct value document_parse(struct document *document, const char *text, size_t length)
{
	int count;

	document->text = text;
	count = *text == '{' ? tokenize(document, length) : 0;
	document->length = count ? token_at(document, 0)->end : 0;
	for (int i = 0; i < count; i++)
		document->next[i] = i + 1;
	for (int i = count - 1; i > 0; i--) {
		int parent = token_at(document, i)->parent;

		if (parent >= 0)
			document->next[parent] = MAX(document->next[parent], document->next[i]);
	}
	return (struct value){ document, 0, count ? document->next[0] : 0 };
}

void document_free(struct document *document)
{
	free(document->tokens);
	free(document->next);
}

int count_items(struct value parent)
{
	int count = 0;

	for_each_item(item, parent)
		count++;
	return count;
}

/* NULL unless the value is of this type. */
static const char *characters(struct value value, jsmntype_t type, size_t *length)
{
	const jsmntok_t *token = is_present(value) ? token_at(value.document, value.at) : NULL;

	if (!token || token->type != type)
		return NULL;
	*length = token->end - token->start;
	return value.document->text + token->start;
}

static bool has_characters(struct value value, const char *text, size_t text_length)
{
	size_t length;
	const char *start = characters(value, JSMN_STRING, &length);

	return start && length == text_length && !memcmp(start, text, length);
}

bool is_text(struct value value, const char *text)
{
	return has_characters(value, text, strlen(text));
}

struct value member(struct value object, const char *key)
{
	size_t length = strlen(key);

	for_each_item(item, object)
		if (has_characters(item, key, length))
			return first_item(item);
	return (struct value){ 0 };
}

double number_of(struct value value)
{
	size_t length, digits = 0;
	const char *start = characters(value, JSMN_PRIMITIVE, &length);
	uint64_t whole = 0;
	double number;
	char *end;

	if (!start)
		return NAN;
	/* Most are whole numbers, for which strtod() is slow. */
	for (; digits < 19 && start[digits] >= '0' && start[digits] <= '9'; digits++)
		whole = 10 * whole + (start[digits] - '0');
	if (digits == length)
		return (double)whole;
	number = strtod(start, &end);
	return end == start + length && isfinite(number) ? number : NAN;
}

double amount_of(struct value value)
{
	double number = number_of(value);

	return number >= 0 && number <= 0x1p64 ? number : NAN;
}

int index_of(struct value value)
{
	double number = amount_of(value);

	return number <= INT_MAX && number == (int)number ? (int)number : -1;
}

bool is_true(struct value value)
{
	size_t length;
	const char *start = characters(value, JSMN_PRIMITIVE, &length);

	return start && *start == 't';
}

static char *copy_text(struct value value, int limit)
{
	size_t length;
	const char *start = characters(value, JSMN_STRING, &length);
	json_t *string = start ? json_loadb(start - 1, length + 2, JSON_DECODE_ANY, NULL) : NULL;
	char *text = string ? xasprintf("%.*s", limit, json_string_value(string)) : NULL;

	json_decref(string);
	return text ? replace_controls(text, '?') : NULL;
}

char *text_of(struct value value)
{
	return copy_text(value, MAX_TEXT);
}

char *whole_text_of(struct value value)
{
	return copy_text(value, INT_MAX);
}
