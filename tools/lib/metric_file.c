// SPDX-License-Identifier: GPL-2.0
/*
 * Reading perf's JSON format for metrics. Jansson parses one entry at a time,
 * because it does not say on which line of a whole file a value stood.
 */
#include <ctype.h>
#include <iconv.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/text.h"
#include "catalog.h"

#define MAX_TEXT 2048
#define MAX_UNIT 40

struct reader {
	const char *path, *at, *end;
	int line;
	/* The entry that starts at @at, and its length. */
	json_t *entry;
	size_t length;
	/* This pass takes the entries that have an EventName, and no others. */
	bool wants_events;
};

#define fail_at(reader, line, format, ...) \
	fail(EINVAL, "%s:%d: " format, (reader)->path, line, ##__VA_ARGS__)

/* Lines end in LF, CRLF or CR. */
static int line_at(const struct reader *reader, const char *place)
{
	int line = reader->line;

	for (const char *c = reader->at; c < place; c++)
		line += *c == '\n' || (*c == '\r' && (c + 1 == reader->end || c[1] != '\n'));
	return line;
}

static void advance(struct reader *reader, size_t length)
{
	reader->line = line_at(reader, reader->at + length);
	reader->at += length;
}

/* Skip white space, and then @token if that is next. */
static bool take(struct reader *reader, char token)
{
	while (reader->at < reader->end && isspace((unsigned char)*reader->at))
		advance(reader, 1);
	if (reader->at == reader->end || *reader->at != token)
		return false;
	advance(reader, 1);
	return true;
}

static int line_of_key(const struct reader *reader, const char *key)
{
	size_t length = strlen(key);

	for (const char *c = reader->at; c + length + 2 <= reader->at + reader->length; c++)
		if (*c == '"' && c[length + 1] == '"' && !strncasecmp(c + 1, key, length))
			return line_at(reader, c);
	return reader->line;
}

/* Copy the text under @key, in any letter case. Without a @fallback, it has to be there. */
static int copy_field(const struct reader *reader, const char *key, const char *fallback,
		      char **copy)
{
	const char *name, *text = NULL;
	json_t *value;

	json_object_foreach(reader->entry, name, value) {
		if (strcasecmp(name, key) != 0 || json_is_null(value))
			continue;
		if (text || !json_is_string(value))
			return fail_at(reader, line_of_key(reader, key), "%s must be one string",
				       key);
		text = json_string_value(value);
	}
	if (!text)
		text = fallback;
	if (!text)
		return fail_at(reader, reader->line, "this entry has no %s", key);
	if (strlen(text) > MAX_TEXT)
		return fail_at(reader, line_of_key(reader, key), "%s is longer than %d bytes", key,
			       MAX_TEXT);

	*copy = strdup(text);
	if (!*copy)
		return out_of_memory();
	text = trim(*copy);
	memmove(*copy, text, strlen(text) + 1);
	/* The text will be shown on terminals. */
	replace_controls(*copy, ' ');
	return 0;
}

static int check_name(const struct reader *reader, const struct numachip_catalog *catalog,
		      const struct numachip_metric *metric)
{
	static const char *const keywords[] = { "duration_time", "min", "max", "d_ratio", "if",
						"else",		 "mask" };
	const char *name = metric->name;
	const struct numachip_metric *other = catalog_find(catalog, name);
	bool is_taken =
		other && (metric->is_optional || !(other->yields_name || other->is_optional));
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_."
				     "0123456789");

	if (!length || name[length] || length >= NAME_SIZE || strchr("0123456789.", *name))
		return fail_at(reader, metric->line,
			       "a name is a letter and up to %d letters, digits, '_' and '.',"
			       " not '%.80s'",
			       NAME_SIZE - 2, name);
	for (size_t i = 0; i < sizeof(keywords) / sizeof(*keywords); i++)
		is_taken |= !strcasecmp(name, keywords[i]);
	if (is_taken || catalog_reserves_group(catalog, name) ||
	    event_is_named(catalog->model, name))
		return fail_at(reader, metric->line, "the name '%s' is taken", name);
	return 0;
}

/* "100%" or "1e-6MB/s": a factor, and then the unit. */
static int split_scale(const struct reader *reader, struct numachip_metric *metric)
{
	size_t length = parse_decimal(metric->unit, &metric->scale);
	const char *unit = trim(metric->unit + length);

	if (!*metric->unit) {
		metric->scale = 1;
		return 0;
	}
	if (!length || metric->scale <= 0 || strpbrk(unit, ",\"\\") || strlen(unit) > MAX_UNIT)
		return fail_at(reader, line_of_key(reader, "ScaleUnit"),
			       "ScaleUnit must be a factor and a unit of up to %d bytes with no"
			       " comma, quote or backslash, such as '100%%', not '%.60s'",
			       MAX_UNIT, metric->unit);
	memmove(metric->unit, unit, strlen(unit) + 1);
	return 0;
}

static const json_t *find_key(const struct reader *reader, const char *wanted)
{
	const char *key;
	json_t *value;

	json_object_foreach(reader->entry, key, value)
		if (!strcasecmp(key, wanted))
			return value;
	return NULL;
}

static bool has_key(const struct reader *reader, const char *wanted)
{
	return find_key(reader, wanted);
}

/* perf's files have their flags in quotes. */
static bool has_flag(const struct reader *reader, const char *key)
{
	const json_t *value = find_key(reader, key);
	const char *text = json_string_value(value);

	if (text)
		return !strcmp(text, "1") || !strcasecmp(text, "true") || !strcasecmp(text, "yes");
	return json_is_true(value) || json_number_value(value) == 1;
}

static int read_metric(const struct reader *reader, const struct numachip_catalog *catalog,
		       struct numachip_metric *metric)
{
	/* An event's metric is called after it unless it has a name of its own. */
	const char *name_key =
		reader->wants_events && !has_key(reader, "MetricName") ? "EventName" : "MetricName";
	const struct {
		const char *key, *fallback;
		char **copy;
	} fields[] = {
		{ name_key, NULL, &metric->name },
		{ "MetricExpr", NULL, &metric->expression },
		{ "MetricGroup", "", &metric->groups },
		{ "ScaleUnit", "", &metric->unit },
		{ "BriefDescription", "", &metric->summary },
	};
	int result;

	metric->higher_is_better = has_flag(reader, "HigherIsBetter");
	metric->line = line_of_key(reader, name_key);
	metric->expression_line = line_of_key(reader, "MetricExpr");
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
		result = copy_field(reader, fields[i].key, fields[i].fallback, fields[i].copy);
		if (result)
			return result;
	}

	result = copy_field(reader, "PublicDescription", metric->summary, &metric->description);
	if (result)
		return result;
	result = check_name(reader, catalog, metric);
	if (result)
		return result;
	return split_scale(reader, metric);
}

static int add_entry(const struct reader *reader, struct numachip_catalog *catalog)
{
	bool is_event = has_key(reader, "EventName");
	struct numachip_metric *metric;
	int result;

	if (is_event != reader->wants_events || (is_event && !has_key(reader, "MetricExpr")))
		return 0;

	metric = calloc(1, sizeof(*metric));
	if (!metric)
		return out_of_memory();
	metric->is_optional = is_event;
	result = read_metric(reader, catalog, metric);
	if (!result && catalog_add_metric(catalog, metric))
		result = fail_at(reader, reader->line, "%s", numachip_error());
	if (!result)
		return 0;

	if (is_event && metric->name)
		catalog_refuse(catalog, metric->name);
	numachip_metric_free(metric);
	return is_event ? 0 : result;
}

static int parse_entry(struct reader *reader, struct numachip_catalog *catalog)
{
	json_error_t error;
	int result;

	if (reader->at == reader->end || *reader->at != '{')
		return fail_at(reader, reader->line, "expected '{', to start a metric");

	reader->entry = json_loadb(reader->at, reader->end - reader->at,
				   JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
	reader->length = error.position;
	if (!reader->entry)
		return fail_at(reader, line_at(reader, reader->at + error.position), "%s%s",
			       error.text,
			       json_error_code(&error) == json_error_invalid_utf8 ?
				       "; save the file as UTF-8" :
				       "");

	result = add_entry(reader, catalog);
	json_decref(reader->entry);
	advance(reader, reader->length);
	return result;
}

static int parse_list(struct numachip_catalog *catalog, struct reader reader)
{
	if (!take(&reader, '['))
		return fail_at(&reader, reader.line, "expected '[', to start a list of metrics");

	while (!take(&reader, ']')) {
		int result = parse_entry(&reader, catalog);

		if (result)
			return result;
		if (!take(&reader, ',') && (reader.at == reader.end || *reader.at != ']'))
			return fail_at(&reader, reader.line, "expected ',' or ']' after a metric");
	}

	/* DOS tools may end a file with Ctrl-Z. */
	while (take(&reader, '\x1a'))
		;
	if (reader.at != reader.end)
		return fail_at(&reader, reader.line, "there is more after the list of metrics");
	return 0;
}

/* Metrics that come with an event go last, so that they never take another's name. */
static int parse_utf8(struct numachip_catalog *catalog, const char *path, const char *text,
		      size_t size)
{
	struct reader reader = { path, text, text + size, 1 };
	int result;

	if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
		reader.at += 3;
	result = parse_list(catalog, reader);
	if (result)
		return result;
	reader.wants_events = true;
	return parse_list(catalog, reader);
}

/* What Notepad calls Unicode, and what PowerShell's ">" writes. */
static int parse_utf16(struct numachip_catalog *catalog, const char *path, const char *text,
		       size_t size)
{
	size_t room = 2 * size;
	char *converted = malloc(room), *in = (char *)text, *out = converted;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	int result;

	if (!converted || (intptr_t)converter == -1 ||
	    iconv(converter, &in, &size, &out, &room) == (size_t)-1)
		result = fail(EINVAL, "%s:1: cannot read this as UTF-16; save it as UTF-8", path);
	else
		result = parse_utf8(catalog, path, converted, out - converted);

	if ((intptr_t)converter != -1)
		iconv_close(converter);
	free(converted);
	return result;
}

int metric_file_parse(struct numachip_catalog *catalog, const char *path, const char *text,
		      size_t size)
{
	if (size > MAX_FILE_SIZE)
		return fail(EFBIG, "%s: a file of metrics can be at most 1 MiB", path);
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return parse_utf16(catalog, path, text, size);
	return parse_utf8(catalog, path, text, size);
}
