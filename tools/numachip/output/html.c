// SPDX-License-Identifier: GPL-2.0
/* "numachip report --html": the dashboard and a recording's data, in one file. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "dashboard/assets.h"
#include "target/destination.h"
#include "history_json.h"
#include "report.h"

#define DOCTYPE "<!DOCTYPE html>"
/* In the page, these lie around the tags that load its other files. */
#define FIRST_MARK "<!-- assets -->"
#define LAST_MARK "<!-- end of assets -->"

/* About as many numbers as make a file that can still be sent by mail. */
#define MAX_NUMBERS 1e6
/* For each column: an interval has a value and a count, and a merged one up to five numbers. */
#define INTERVAL_NUMBERS 2
#define MERGED_NUMBERS 5
/* What stands around a chip's numbers costs about as much as this many columns. */
#define MIN_COLUMNS 8
/* The page's code takes less than the rest of 20 MB. */
#define MAX_DATA_BYTES 19000000

struct page_data {
	char *text;
	const char *profile;
	const struct selection *view;
	size_t size;
	bool is_too_large;
};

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

/* The seconds into which intervals have to be merged, or 0. */
static double choose_step(const struct store *history)
{
	double widest = 0,
	       seconds = store_span(history, history->end - 1).end - store_span(history, 0).start;

	for (int i = 0; i < history->run_count; i++)
		widest = fmax(widest, MAX(history->runs[i]->schema->all_columns, MIN_COLUMNS) *
					      history->runs[i]->chip_count);
	if (INTERVAL_NUMBERS * widest * (double)history->added <= MAX_NUMBERS)
		return 0;
	return seconds / ceil(MAX_NUMBERS / (MERGED_NUMBERS * widest));
}

/* In JSON a "<" can only be in a string, where no name of a function may end the element. */
static ssize_t write_escaped(void *cookie, const char *text, size_t size)
{
	struct page_data *data = cookie;

	for (size_t i = 0; i < size && !(data->is_too_large |= data->size >= MAX_DATA_BYTES); i++)
		if (text[i] == '<')
			data->size += sprintf(data->text + data->size, "\\u003c");
		else
			data->text[data->size++] = text[i];
	return (ssize_t)size;
}

/* As in the page's URL. */
static json_t *view_to_json(const struct selection *view, const struct run *first)
{
	double origin = first->zero + first->origin;

	return json_pack("{so* so* ss* so*}", "from",
			 view->to > 0 ? json_real(origin + view->from) : NULL, "to",
			 view->to > 0 ? json_real(origin + fmin(view->to, first->seconds)) : NULL,
			 "chips", view->chips, "pid", view->pid ? json_integer(view->pid) : NULL);
}

/* Returns whether the first @runs runs fit, in steps of that many seconds. */
static bool make_data(struct page_data *data, struct analysis *analysis, const char *path, int runs,
		      double step)
{
	/* The page adds up a run's total by itself. */
	static const struct choice no_column = { .count = 1 }, all_columns;
	struct recording *recording = &analysis->recording;
	struct cursor cursor = { &recording->history, 0, recording->history.end, step };
	FILE *out = check_allocation(
		fopencookie(data, "w", (cookie_io_functions_t){ .write = write_escaped }));
	struct interval *interval;

	*data = (struct page_data){ data->text, data->profile, data->view };
	print_members(out, "{",
		      json_pack("{so so so}", "view",
				view_to_json(data->view, recording->history.runs[0]), "state",
				replay_to_json(recording, runs, &no_column, path, ""), "catalog",
				catalog_to_json(recording->schemas[0]->catalog)),
		      ",\"findings\":");
	print_analysis(out, analysis, findings_to_json(analysis, false), runs);
	fprintf(out, "}}\n%s", data->profile);
	while (!data->is_too_large && (interval = cursor_next(&cursor)) &&
	       interval->run->index < runs)
		print_json(out, interval_to_json(interval, &all_columns));
	cursor_free(&cursor);
	fclose(out);
	return !data->is_too_large;
}

/* Long names and many runs take room too, so the first try may not fit. */
static void fit_data(struct page_data *data, struct analysis *analysis, const char *path)
{
	const struct store *history = &analysis->recording.history;
	int runs = history->run_count;
	double step = choose_step(history);

	if (make_data(data, analysis, path, runs, step))
		return;
	if (step > 0 && make_data(data, analysis, path, runs, 4 * step))
		return;
	for (; runs; runs /= 4)
		if (make_data(data, analysis, path, runs, INFINITY))
			return;
	fatal(EXIT_FAILURE,
	      "%s has too many chips, columns or names for a page of 20 MB; use numachip serve --replay",
	      path);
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

static void print_page(FILE *out, const struct page_data *data)
{
	const char *page = assets->text;

	fwrite(page, 1, strstr(page, FIRST_MARK) - page, out);
	fputs("<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
	      " img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	print_assets(out, ASSET_STYLE, "<style>\n", "</style>\n");
	print_assets(out, ASSET_SCRIPT, "<script>\n", "</script>\n");
	fprintf(out, "<script id=\"data\" type=\"application/x-ndjson\">%.*s</script>\n",
		(int)data->size, data->text);
	print_assets(out, ASSET_MODULE, "<script type=\"module\">\n", "</script>");
	fputs(strstr(page, LAST_MARK) + strlen(LAST_MARK), out);
}

static void check_view(const struct analysis *analysis, const struct selection *view,
		       const char *path)
{
	bool has_process = !view->pid;

	check_selection(analysis, view, path);
	for (int i = 0; i < analysis->count; i++)
		for (size_t at = 0; at < analysis->groups[i].means.stacks.process_count; at++)
			has_process |=
				analysis->groups[i].means.stacks.processes[at].pid == view->pid;
	if (!has_process)
		fatal(EXIT_FAILURE, "the page of %s has no samples of process %ld", path,
		      view->pid);
	if (view->to > 0 && view->from >= analysis->recording.history.runs[0]->seconds)
		fatal(EXIT_FAILURE, "the first run of %s has no interval of that time", path);
}

void report_html(const char *page_path, const char *path, const struct selection *view)
{
	struct destination destination = { .is_private = true };
	struct analysis analysis = { .recording = { .selection.run = view->run,
						    .stacks = STACKS_OVER_TIME,
						    .keeps_history = true } };
	struct page_data data = { alloc_array(MAX_DATA_BYTES + sizeof("\\u003c"), 1),
				  .view = view };
	char *profile;
	FILE *out;

	if (strcmp(page_path, "-") != 0)
		destination_choose(&destination, BY_PATH, page_path);
	if (destination.path && destination_is_plain(&destination))
		check_is_page(page_path);
	analysis_read_file(&analysis, path);
	check_view(&analysis, view, path);
	data.profile = profile = format_profile(&analysis);
	fit_data(&data, &analysis, path);

	out = destination_stream(&destination);
	destination_empty(&destination);
	print_page(out, &data);
	destination_close(&destination);
	free(data.text);
	free(profile);
	analysis_free(&analysis);
}
