// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "lines.h"
#include "parser.h"

#define MAX_TRIES 8
/* A program may have printed a few odd bytes, but no gzip member is shorter than this. */
#define MIN_BINARY_BYTES 20

struct reader {
	struct recording *recording;
	run_handler *handle;
	void *data;
	struct parser parser;
	struct document document;
	long lines, damaged, first_damaged, unknown;
	bool has_header, has_cut_run, ends_in_damage;
	/* What has been passed over since the last object of ours, and whether it had a zero. */
	size_t gap_bytes;
	bool is_gap_binary;
	/* The bytes in all such gaps that had one. */
	size_t binary_bytes;
	/* What the file or a part of it is, if not a recording. */
	const char *other_format;
	bool is_newer;
};

static bool has_stopped(const struct reader *reader)
{
	return reader->is_newer || reader->parser.limit;
}

static void end_run(struct reader *reader)
{
	const struct run *run = reader->parser.run;
	const char *limit;

	reader->has_header |= run->schema->columns;
	reader->has_cut_run |= run->schema->columns && !run->has_ended;
	parser_end_run(&reader->parser, reader->handle, reader->data);
	limit = reader->parser.limit;
	parser_begin_run(&reader->parser, reader->recording);
	reader->parser.limit = limit;
}

/* Returns false if the object is not one of ours. */
static bool take_object(struct reader *reader, struct value line, enum outcome *outcome)
{
	enum outcome (*parse)(struct parser * parser, struct value line) = parse_record_line;

	if (!is_present(member(line, "record"))) {
		if (!is_present(member(line, "version")) ||
		    !(is_present(member(line, "chip")) || is_present(member(line, "mark"))))
			return false;
		parse = parse_stat_line;
	}
	*outcome = parse(&reader->parser, line);
	if (*outcome == LINE_STARTS_RUN) {
		end_run(reader);
		*outcome = has_stopped(reader) ? LINE_TAKEN : parse(&reader->parser, line);
	}
	return true;
}

/* Where a line of ours may begin, after what the recorded program has printed. */
static const char *find_start(const char *from, const char *end)
{
	for (; (from = memchr(from, '{', end - from)); from++)
		if (!strncmp(from, "{\"record\"", 9) || !strncmp(from, "{\"version\"", 10))
			return from;
	return NULL;
}

static bool looks_like_ours(const char *start)
{
	return !strncmp(start, "{\"record\":\"", 11) || !strncmp(start, "{\"version\":1,\"r", 15);
}

/* @text ends with a zero. */
static const char *recognise(const char *text)
{
	if (strstr(text, "run,time,seconds,chip,"))
		return "is CSV, which has too little for a report; use --json in its place";
	if (!strncmp(text, "PERFILE2", 8))
		return "is a recording of perf's; read it with perf report";
	if (strstr(text, "\"record\": \"run\"") || strstr(text, "\"metric_coverage\": {"))
		return "has its JSON spread over many lines; join them with jq -c";
	return NULL;
}

static void pass_over(struct reader *reader, const char *from, const char *to)
{
	reader->gap_bytes += to - from;
	reader->is_gap_binary |= memchr(from, '\0', to - from) != NULL;
}

static void end_gap(struct reader *reader)
{
	if (reader->is_gap_binary && reader->gap_bytes >= MIN_BINARY_BYTES)
		reader->binary_bytes += reader->gap_bytes;
	reader->gap_bytes = 0;
	reader->is_gap_binary = false;
}

static void note_outcome(struct reader *reader, enum outcome outcome, long line_number)
{
	reader->unknown += outcome == LINE_IS_UNKNOWN;
	reader->is_newer |= outcome == LINE_IS_NEWER;
	if (outcome == LINE_DAMAGED && !has_stopped(reader) && !reader->damaged++)
		reader->first_damaged = line_number;
}

/* Take the first object of ours in @text, and return what follows it. */
static const char *take_first(struct reader *reader, const char *text, const char *end,
			      long line_number)
{
	const char *start = memchr(text, '{', end - text);
	bool is_broken = false;

	for (int tries = 0; start && tries < MAX_TRIES; tries++) {
		struct value object = document_parse(&reader->document, start, end - start);
		enum outcome outcome;

		if (!parser_check(&reader->parser, !reader->document.is_too_large,
				  STRINGIFY(MAX_VALUES) " values in a line"))
			return end;
		if (take_object(reader, object, &outcome)) {
			pass_over(reader, text, start);
			end_gap(reader);
			if (is_broken)
				note_outcome(reader, LINE_DAMAGED, line_number);
			note_outcome(reader, outcome, line_number);
			return start + reader->document.length;
		}
		is_broken |= !is_present(object) && looks_like_ours(start);
		start = find_start(start + 1, end);
	}

	/* Only a line that is no whole object can have been cut. */
	reader->ends_in_damage = is_broken;
	if (is_broken)
		note_outcome(reader, LINE_DAMAGED, line_number);
	else if (!reader->other_format)
		reader->other_format = recognise(text);
	pass_over(reader, text, end);
	return end;
}

static void read_lines(struct reader *reader, struct lines *lines)
{
	const char *line;
	size_t length;

	while (!has_stopped(reader) && (line = lines_next(lines, &length))) {
		const char *end = line + length;

		reader->lines += strcmp(line, "\xef\xbb\xbf") != 0 && line[strspn(line, " \t")];
		reader->ends_in_damage = false;
		/* Where files have been joined, the first may have lacked its last newline. */
		while (line < end && !has_stopped(reader))
			line = take_first(reader, line, end, lines->number);
	}
	end_gap(reader);
}

__attribute__((format(printf, 2, 3))) static void add_problem(struct recording *recording,
							      const char *format, ...)
{
	size_t used = strlen(recording->problem);
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	snprintf(recording->problem + used, sizeof(recording->problem) - used, "%s%s",
		 used ? "; " : "", text);
	free(text);
}

static void say_why_no_runs(const struct reader *reader, const struct source *source)
{
	struct recording *recording = reader->recording;

	if (recording->runs_left_out)
		add_problem(recording, "it has no run %ld, as its last is run %ld",
			    recording->selection.run, recording->runs_left_out);
	else if (source->is_damaged)
		add_problem(recording, "its compressed data is damaged");
	else if (reader->damaged > reader->ends_in_damage)
		add_problem(recording, "its lines are damaged, or their first is missing");
	else if (reader->has_header || reader->damaged)
		add_problem(recording, "it is cut off before the end of its first interval");
	else if (reader->other_format)
		add_problem(recording, "it %s", reader->other_format);
	else if (!reader->lines)
		add_problem(recording, "it is empty");
	else
		add_problem(recording,
			    "it is not a recording of numachip record or numachip stat --json");
}

static void say_what_is_left_out(const struct reader *reader, const struct source *source,
				 const char *stop)
{
	struct recording *recording = reader->recording;
	/* A cut leaves half a line. */
	long damaged = reader->damaged - reader->ends_in_damage;

	if (stop)
		add_problem(recording, "%s, so only what comes before that is read", stop);
	else if (reader->has_cut_run || reader->ends_in_damage)
		add_problem(recording, "a run in it is cut off, and is read up to the cut");
	if (source->is_damaged)
		add_problem(recording, "some of its compressed data is damaged, and is left out");
	else if (reader->binary_bytes)
		add_problem(recording,
			    "binary data left out, which may be a damaged recording: %zu bytes",
			    reader->binary_bytes);
	if (damaged)
		add_problem(recording, "damaged lines left out: %ld, from line %ld on", damaged,
			    reader->first_damaged);
	if (reader->unknown)
		add_problem(recording, "lines of an unknown type left out: %ld", reader->unknown);
	if (reader->other_format)
		add_problem(recording, "a part is left out, as it %s", reader->other_format);
}

/* Why the file has not been read to its end, to be freed; or NULL. */
static char *why_stopped(const struct reader *reader, const struct lines *lines)
{
	const char *limit = reader->parser.limit ? reader->parser.limit : lines->source.limit;

	if (reader->is_newer)
		return xstrdup("it is of a later version of the format; upgrade numachip");
	if (limit)
		return xasprintf("it exceeds the limit of %s (see the limits in numachip.data(5))",
				 limit);
	return lines->source.problem ? xstrdup(lines->source.problem) : NULL;
}

void read_recording(struct recording *recording, int fd, run_handler *handle, void *data)
{
	struct reader reader = { recording, handle, data };
	struct lines lines;
	char *stop;

	parser_begin_run(&reader.parser, recording);
	lines_open(&lines, fd);
	read_lines(&reader, &lines);
	/* The last run's diagnosis can use this memory. */
	lines_close(&lines);
	document_free(&reader.document);
	end_run(&reader);
	run_free(reader.parser.run);

	stop = why_stopped(&reader, &lines);
	if (recording->runs)
		say_what_is_left_out(&reader, &lines.source, stop);
	else if (stop)
		add_problem(recording, "%s", stop);
	else
		say_why_no_runs(&reader, &lines.source);
	free(stop);
}

void recording_free(struct recording *recording)
{
	for (int i = 0; i < recording->history.run_count; i++)
		run_free((struct run *)recording->history.runs[i]);
	store_free(&recording->history);
	for (int i = 0; i < recording->schema_count; i++) {
		schema_free(recording->schemas[i]);
		free(recording->schemas[i]);
	}
	free(recording->sources);
	tdestroy(recording->names, free);
	for (int i = 0; i < CHIP_MODELS; i++)
		numachip_catalog_free(recording->catalogs[i]);
}
