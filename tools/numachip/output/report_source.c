// SPDX-License-Identifier: GPL-2.0
/* The source around a finding's lines. */
#include <errno.h>

#include "report.h"

#define CONTEXT_LINES 3
#define MAX_LINE_LENGTH 200
#define MIN_SHARE 0.01

/* Returns its text, to be freed; or NULL, with @why_not. */
static char *find_text(const struct code_site *at, const struct recording *recording,
		       const char **why_not)
{
	uint32_t checksum = 0;
	struct stat status;
	char *text;

	*why_not = "the recorder could not read it, or found it newer than the program";
	if (!at->checksum)
		return NULL;
	for (size_t i = 0; i < recording->source_count; i++)
		if (recording->sources[i].file == at->file &&
		    recording->sources[i].checksum == at->checksum)
			return xstrdup(recording->sources[i].text);
	text = read_source(at->file, &status, &checksum);
	*why_not = text ? "it has changed since the recording; record --source keeps a copy" :
		   errno == EACCES ? "it may not be read here; record --source keeps a copy" :
				     "it is not here; record --source keeps a copy";
	if (checksum == at->checksum)
		return text;
	free(text);
	return NULL;
}

static bool is_shown_line(const struct details *details, int index)
{
	return details->lines[index].remark || share_of_line(details, index) >= MIN_SHARE;
}

/* @wanted is of the finding's lines that lie in this text. */
static json_t *excerpt_to_json(char *text, const struct details *details, const bool *is_wanted)
{
	json_t *list = json_array();

	for (int number = 1; text && *text; number++) {
		const char *line = strsep(&text, "\n");
		size_t length = strnlen(line, MAX_LINE_LENGTH);
		bool is_near = false;

		for (int i = 0; i < details->line_count; i++)
			is_near |= is_wanted[i] &&
				   abs(details->lines[i].at.line - number) <= CONTEXT_LINES;
		/* A character of several bytes is not cut in two. */
		while (length && (line[length] & 0xc0) == 0x80)
			length--;
		if (is_near)
			json_array_append_new(list, json_pack("{si so?}", "line", number, "text",
							      json_stringn(line, length)));
	}
	return list;
}

json_t *source_to_json(const struct finding *finding, const struct recording *recording)
{
	const struct details *details = &finding->details;
	bool is_done[ARRAY_SIZE(details->lines)] = { 0 };
	json_t *files = json_array();

	for (int first = 0; first < details->line_count; first++) {
		const struct code_site *at = &details->lines[first].at;
		bool is_wanted[ARRAY_SIZE(details->lines)] = { 0 };
		const char *why_not;
		char *text;

		if (is_done[first] || !is_shown_line(details, first))
			continue;
		for (int i = first; i < details->line_count; i++)
			is_done[i] |= is_wanted[i] =
				details->lines[i].at.file == at->file &&
				details->lines[i].at.checksum == at->checksum &&
				is_shown_line(details, i);
		text = find_text(at, recording, &why_not);
		json_array_append_new(
			files, json_pack("{so so so}", "file", json_text_or_null(at->file),
					 "why_not", json_text_or_null(text ? NULL : why_not),
					 "lines", excerpt_to_json(text, details, is_wanted)));
		free(text);
	}
	return files;
}

static void print_line(FILE *out, const struct details *details, const char *file, int number,
		       const char *text)
{
	struct short_text label = { "" };

	for (int i = 0; i < details->line_count; i++) {
		const struct blamed_line *line = &details->lines[i];

		if (line->at.line != number || strcmp(line->at.file, file) != 0)
			continue;
		if (share_of_line(details, i) >= MIN_SHARE)
			sprintf(label.text, "%.0f%%", 100 * share_of_line(details, i));
		else if (line->remark)
			snprintf(label.text, sizeof(label.text), "%s", line->remark);
	}
	fprintf(out, "  %11s %5d |%s%s\n", label.text, number, text && *text ? " " : "",
		text ?: "");
}

void print_source(FILE *out, const struct finding *finding, const struct recording *recording)
{
	json_t *files = source_to_json(finding, recording), *file, *line;
	size_t i, at;

	if (!json_array_size(files) && finding->functions.count)
		fputs("  No source: the code has no line numbers. Build it with -g.\n", out);
	json_array_foreach(files, i, file) {
		const char *path = json_string_value(json_object_get(file, "file")) ?: "?";
		const char *why_not = json_string_value(json_object_get(file, "why_not"));
		int before = 0;

		if (why_not)
			print_wrapped(out, 2, 4, REPORT_WIDTH, "No source for %s: %s.", path,
				      why_not);
		else
			fprintf(out, "\n  %s\n", path);
		json_array_foreach(json_object_get(file, "lines"), at, line) {
			int number = (int)json_integer_value(json_object_get(line, "line"));

			if (before && number > before + 1)
				fprintf(out, "  %17s\n", "...");
			print_line(out, &finding->details, path, before = number,
				   json_string_value(json_object_get(line, "text")));
		}
		fputs(why_not ? "" : "\n", out);
	}
	json_decref(files);
}
