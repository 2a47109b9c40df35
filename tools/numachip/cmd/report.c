// SPDX-License-Identifier: GPL-2.0
/* numachip report, and numachip diff: what recordings say. */
#include "common/format.h"
#include "diagnosis/thresholds.h"
#include "output/report.h"
#include "commands.h"

static const struct usage report_usage = {
	"numachip report",
	"[FILE]",
	"Say what slowed a recorded program, and which code is to blame. FILE is from numachip record (default: " DEFAULT_RECORDING
	") or numachip stat --json; - is standard input. This needs no driver and no privilege.",
	"  numachip report\n"
	"  numachip report --html slow.html\n"
	"  numachip report --json before.data | jq '.findings[0].functions'",
};

static const struct usage diff_usage = {
	"numachip diff",
	"BEFORE AFTER",
	"Compare two recordings: elapsed time, each metric less the idle baseline, and the findings. A verdict needs several runs in each, from numachip record -r.",
	"  numachip record -r 5 -o before.data -- ./solver\n"
	"  numachip record -r 5 -o after.data -- ./solver-fixed\n"
	"  numachip diff before.data after.data",
};

static void print_thresholds(void)
{
	for (const struct threshold *row = thresholds; row < thresholds + THRESHOLDS; row++) {
		printf("%g%s.\n", row->value * row->scale, row->meaning);
		print_wrapped(stdout, 4, 4, 80, "%s", row->reason);
	}
}

int report_main(int argc, char **argv)
{
	bool as_json = false, wants_thresholds = false;
	const char *page = NULL;
	const struct option_spec options[] = {
		OPT_FLAG(0, "json", &as_json, "write one JSON object"),
		OPT_TEXT(0, "html", "PAGE", &page,
			 "write the dashboard to PAGE, which needs no server"),
		OPT_FLAG(0, "thresholds", &wants_thresholds,
			 "print the numbers that decide a finding, with reasons"),
		{ 0 },
	};
	char **files = parse_options(argc, argv, &report_usage, options);
	const char *path = *files ? *files : DEFAULT_RECORDING;

	if (*files && files[1])
		fatal(EXIT_USAGE, "give one file; numachip diff compares two");
	if (as_json && page)
		fatal(EXIT_USAGE, "choose one of --json and --html");
	if (wants_thresholds)
		print_thresholds();
	else if (page)
		report_html(page, path);
	else
		report(stdout, path, as_json);
	return EXIT_SUCCESS;
}

int diff_main(int argc, char **argv)
{
	bool as_json = false;
	const struct option_spec options[] = {
		OPT_FLAG(0, "json", &as_json, "write one JSON object"),
		{ 0 },
	};
	char **files = parse_options(argc, argv, &diff_usage, options);

	if (!files[0] || !files[1] || files[2])
		fatal(EXIT_USAGE, "give two recordings: the one before, and the one after");
	report_difference(files, as_json);
	return EXIT_SUCCESS;
}
