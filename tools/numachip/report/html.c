// SPDX-License-Identifier: GPL-2.0
/* "numachip report --html": the dashboard and a recording's data, in one file. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "dashboard/assets.h"
#include "history/outline.h"
#include "history/reduction.h"
#include "history/replay.h"
#include "output/json_value.h"
#include "target/destination.h"
#include "report.h"

#define DOCTYPE "<!DOCTYPE html>"
/* In the page, these lie around the tags that load its other files. */
#define FIRST_MARK "<!-- assets -->"
#define LAST_MARK "<!-- end of assets -->"

/* About as many numbers as make a file that can still be sent by mail. */
#define MAX_NUMBERS 1e6
/* For each column: an interval has a value and a count, and a longer step up to five numbers. */
#define INTERVAL_NUMBERS 2
#define STEP_NUMBERS 5

/* "report --html numachip.data" is an easy slip, and would destroy the recording. */
static void check_is_page(const char *path)
{
	char start[sizeof(DOCTYPE)] = "";
	struct stat file;
	FILE *in;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size)
		return;
	in = fopen(path, "re");
	if (!in)
		fatal(EXIT_FAILURE, "cannot read %s: %m", path);
	if (!fgets(start, sizeof(start), in) || strcasecmp(start, DOCTYPE) != 0)
		fatal(EXIT_USAGE,
		      "%s is not a web page, and is left as it is: it does not begin with %s; use: numachip report --html PAGE FILE",
		      path, DOCTYPE);
	fclose(in);
}

static double choose_step(const struct history *history)
{
	double cells = 0, widest = 0, seconds = 0;

	for (const struct kept_run *run = history->runs; run <= last_run(history); run++) {
		double width = (double)run->layout.drawn * run->whole.chip_count;

		cells += width * (double)run->whole.intervals;
		seconds += run->whole.end - run->whole.start;
		widest = fmax(widest, width);
	}
	if (INTERVAL_NUMBERS * cells <= MAX_NUMBERS)
		return 0;
	return seconds / ceil(MAX_NUMBERS / (STEP_NUMBERS * widest));
}

static void print_data(FILE *out, const struct replay *replay)
{
	struct reduction reduction = { .end = replay->history.end,
				       .step_seconds = choose_step(&replay->history) };

	print_json(out, json_pack("{so so so}", "state", replay_tree(replay), "catalog",
				  catalog_tree(replay->catalog), "findings",
				  report_tree(&replay->study)));
	while (reduction_advance(&reduction, &replay->history, out))
		;
	reduction_free(&reduction);
}

/* In JSON a "<" can only be in a string, where no name of a function may end the element. */
static ssize_t write_escaped(void *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			fputc(text[i], out);
	return (ssize_t)size;
}

static void print_data_element(FILE *out, const struct replay *replay)
{
	FILE *escaped = fopencookie(out, "w", (cookie_io_functions_t){ .write = write_escaped });

	if (!escaped)
		fatal(EXIT_FAILURE, "out of memory");
	fputs("<script id=\"data\" type=\"application/x-ndjson\">", out);
	print_data(escaped, replay);
	fclose(escaped);
	fputs("</script>\n", out);
}

/* The modules become one, in which each finds what it would have imported. */
static void print_without_imports(FILE *out, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		if (strncmp(text, "import ", 7) != 0)
			fprintf(out, "%.*s\n", (int)length, text);
		text += length + !!text[length];
	}
}

static void print_assets(FILE *out, enum asset_type type, const char *before, const char *after)
{
	fputs(before, out);
	for (const struct asset *asset = assets; asset->path; asset++)
		if (asset->type == type)
			print_without_imports(out, asset->text);
	fputs(after, out);
}

static void print_page(FILE *out, const struct replay *replay)
{
	const char *page = assets->text;

	fwrite(page, 1, strstr(page, FIRST_MARK) - page, out);
	fputs("<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
	      " img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	print_assets(out, ASSET_STYLE, "<style>\n", "</style>\n");
	print_assets(out, ASSET_SCRIPT, "<script>\n", "</script>\n");
	print_data_element(out, replay);
	print_assets(out, ASSET_MODULE, "<script type=\"module\">\n", "</script>");
	fputs(strstr(page, LAST_MARK) + strlen(LAST_MARK), out);
}

void report_html(const char *page_path, const char *path)
{
	struct destination destination = { .is_private = true };
	struct replay replay;
	FILE *out;

	if (strcmp(page_path, "-") != 0)
		destination_choose(&destination, BY_PATH, page_path);
	if (destination.path && destination_is_plain(&destination))
		check_is_page(page_path);
	replay_init(&replay, path);
	study_file(&replay.study, path, &replay.keeper);

	out = destination_stream(&destination);
	destination_empty(&destination);
	print_page(out, &replay);
	destination_close(&destination);
	replay_free(&replay);
}
