// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "lines.h"
#include "parser.h"
#include "reader.h"

#define MAX_TRIES 8

struct reader {
	struct reading *reading;
	struct parser parser;
	struct document document;
	long lines, damaged, first_damaged, unknown;
	bool has_header, has_cut_run, ends_in_damage;
	/* Why it has stopped early, and what the file looks like if it is no recording. */
	const char *refusal, *other_format;
};

static void end_run(struct reader *reader)
{
	struct reading *reading = reader->reading;
	struct run *run = &reader->parser.run;

	reader->has_header |= run->subject.columns;
	reader->has_cut_run |= run->subject.columns && !run->has_ended;
	if (run->intervals && !reader->refusal) {
		slices_finish(&run->slices);
		reading->runs++;
		if (reading->keeper)
			reading->keeper->end_run(reading->keeper->data, run);
		reader->refusal = reading->take_run(reading->data, run);
	}
	run_free(run);
	row_free(&reader->parser.row);
	reader->parser = (struct parser){ reading->catalog, reading->keeper };
}

/* Returns false if the object is not one of ours. */
static bool take_object(struct reader *reader, struct value line, enum outcome *outcome)
{
	enum outcome (*parse)(struct parser * parser, struct value line) = parse_record_line;

	if (!is_present(member(line, "record"))) {
		if (!is_present(member(line, "version")) || !is_present(member(line, "chip")))
			return false;
		parse = parse_stat_line;
	}
	*outcome = parse(&reader->parser, line);
	if (*outcome == LINE_STARTS_RUN) {
		end_run(reader);
		*outcome = reader->refusal ? LINE_TAKEN : parse(&reader->parser, line);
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

static enum outcome take_line(struct reader *reader, const char *line, size_t length)
{
	const char *end = line + length, *start = memchr(line, '{', length);
	enum outcome outcome = LINE_TAKEN;

	reader->ends_in_damage = false;
	for (int tries = 0; start && tries < MAX_TRIES; tries++) {
		struct value object = document_parse(&reader->document, start, end - start);

		if (take_object(reader, object, &outcome))
			return outcome;
		if (!is_present(object) && looks_like_ours(start))
			outcome = LINE_DAMAGED;
		start = find_start(start + 1, end);
	}
	/* Only a line that is no whole object can have been cut. */
	reader->ends_in_damage = outcome == LINE_DAMAGED;
	return outcome;
}

static const char *recognise(const char *line, size_t length)
{
	if (strstr(line, "run,time,seconds,chip,"))
		return "it is CSV, which has too little for a report; use --json in its place";
	if (!strncmp(line, "\xff\xfe", 2) || !strncmp(line, "\xfe\xff", 2))
		return "it is UTF-16 text; convert it with iconv -f utf-16 -t utf-8";
	if (!strncmp(line, "PERFILE2", 8))
		return "it is a recording of perf's; read it with perf report";
	if (length == 1 && *line == '{')
		return "its JSON is spread over many lines; join them with jq -c";
	return NULL;
}

static void read_lines(struct reader *reader, struct lines *lines)
{
	const char *line;
	size_t length;

	while (!reader->refusal && (line = lines_next(lines, &length))) {
		enum outcome outcome = take_line(reader, line, length);

		reader->lines += strcmp(line, "\xef\xbb\xbf") != 0 && line[strspn(line, " \t")];
		if (!reader->other_format && reader->lines < 100)
			reader->other_format = recognise(line, length);
		reader->unknown += outcome == LINE_IS_UNKNOWN;
		if (outcome == LINE_DAMAGED && !reader->damaged++)
			reader->first_damaged = lines->number;
		if (outcome == LINE_IS_NEWER || outcome == LINE_PASSES_LIMIT)
			end_run(reader);
		if (outcome == LINE_IS_NEWER)
			reader->refusal =
				"it is of a later version of the format; upgrade numachip";
		if (outcome == LINE_PASSES_LIMIT)
			reader->refusal =
				"it has more chips, events or sites than the limits in numachip.data(5)";
	}
}

static const char *why_no_runs(const struct reader *reader)
{
	if (reader->damaged > reader->ends_in_damage)
		return "its lines are damaged, or their first is missing";
	if (reader->has_header || reader->damaged)
		return "it is cut off before the end of its first interval";
	if (reader->other_format)
		return reader->other_format;
	if (!reader->lines)
		return "it is empty";
	return "it is no recording of numachip record, nor of numachip stat --json";
}

static void describe_problem(const struct reader *reader, const char *stop)
{
	struct reading *reading = reader->reading;
	size_t size = sizeof(reading->problem), used = 0;
	/* A cut leaves half a line. */
	long damaged = reader->damaged - reader->ends_in_damage;

	if (!reading->runs) {
		snprintf(reading->problem, size, "%s", stop ? stop : why_no_runs(reader));
		return;
	}
	if (stop)
		used = snprintf(reading->problem, size,
				"%s, so only what comes before that is read", stop);
	else if (reader->has_cut_run || reader->ends_in_damage)
		used = snprintf(reading->problem, size,
				"a run in it is cut off, and is read up to the cut");
	if (damaged)
		used += snprintf(reading->problem + used, size - used,
				 "%sdamaged lines left out: %ld, from line %ld on",
				 used ? "; " : "", damaged, reader->first_damaged);
	if (reader->unknown)
		snprintf(reading->problem + used, size - used,
			 "%slines of an unknown type left out: %ld", used ? "; " : "",
			 reader->unknown);
}

void read_runs(struct reading *reading, int fd)
{
	struct reader reader = { .reading = reading,
				 .parser = { reading->catalog, reading->keeper } };
	struct lines lines;

	lines_open(&lines, fd);
	read_lines(&reader, &lines);
	end_run(&reader);
	describe_problem(&reader, reader.refusal ? reader.refusal : lines.problem);
	lines_close(&lines);
	document_free(&reader.document);
}
