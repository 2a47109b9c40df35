// SPDX-License-Identifier: GPL-2.0
/* numachip report: why a recorded program was slow. */
#include "cmd/commands.h"
#include "diagnosis/thresholds.h"
#include "output/format.h"
#include "output/json_value.h"
#include "report.h"

static const char help[] =
	"Usage: numachip report [OPTION...] [FILE]\n"
	"Say what slowed a recorded program, and which code is to blame. FILE is from\n"
	"numachip record (default: " DEFAULT_RECORDING ") or numachip stat --json; - is standard\n"
	"input. This needs no driver and no privilege.\n\n"
	"      --json              write one JSON object\n"
	"      --html PAGE         write the dashboard to PAGE, which needs no server\n"
	"      --thresholds        print the numbers that decide a finding, with reasons\n\n"
	"Examples:\n"
	"  numachip report\n"
	"  numachip report --html slow.html\n"
	"  numachip report --json before.data | jq '.findings[0].functions'\n";

enum {
	OPTION_JSON = OPTION_OWN,
	OPTION_HTML,
	OPTION_THRESHOLDS
};

static void print_thresholds(void)
{
	for (const struct threshold *row = thresholds; row < thresholds + THRESHOLDS; row++) {
		printf("%g%s.\n", row->value * row->scale, row->meaning);
		print_wrapped(stdout, 4, 4, 80, "%s", row->reason);
	}
}

static void print_series(FILE *out, const struct study *study, int index)
{
	const struct series *series = &study->series[index];
	const char *command = series->subject.command;

	if (study->count > 1)
		fprintf(out, "%s== %d of %d: %s\n\n", index ? "\n" : "", index + 1, study->count,
			command ? command : "numachip stat");
	print_verdict(out, series);
	print_tables(out, series);
	if (command)
		fprintf(out, "\nRecorded at %s on %s: %s\n", series->start ? series->start : "?",
			series->host ? series->host : "?", command);
}

void report(FILE *out, const char *path, bool as_json)
{
	struct study study;

	study_file(&study, path, NULL);
	if (as_json)
		print_json(out, report_tree(&study));
	for (int i = 0; !as_json && i < study.count; i++)
		print_series(out, &study, i);
	study_free(&study);
}

int report_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "html", required_argument, NULL, OPTION_HTML },
		{ "thresholds", no_argument, NULL, OPTION_THRESHOLDS },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct file_arguments files = { { DEFAULT_RECORDING } };
	const char *page_path = NULL;
	bool as_json = false;
	int option;

	while ((option = next_option_or_file(argc, argv, options, help, &files)) >= 0) {
		if (option == OPTION_THRESHOLDS) {
			print_thresholds();
			return 0;
		}
		if (option == OPTION_HTML)
			page_path = optarg;
		else
			as_json = true;
	}
	if (files.count > 1)
		fatal(EXIT_USAGE, "give one file; numachip diff compares two");
	if (as_json && page_path)
		fatal(EXIT_USAGE, "choose one of --json and --html");
	if (page_path)
		report_html(page_path, files.paths[0]);
	else
		report(stdout, files.paths[0], as_json);
	return 0;
}
