// SPDX-License-Identifier: GPL-2.0
/* numachip report: what a recording says. */
#include <fcntl.h>
#include <limits.h>
#include <math.h>

#include "common/format.h"
#include "common/text.h"
#include "diagnosis/thresholds.h"
#include "output/exports.h"
#include "output/report.h"
#include "commands.h"

static const struct usage report_usage = {
	"numachip report",
	"[FILE]",
	"Say what slowed a recorded program, and which code is to blame. FILE is from numachip record (default: " DEFAULT_RECORDING
	") or numachip stat --json; - is standard input. This needs no driver and no privilege.",
	"  numachip report\n"
	"  numachip report --html slow.html\n"
	"  numachip report --source --time 2,5\n"
	"  numachip report --folded | flamegraph.pl >misses.svg\n"
	"  numachip report --json before.data | jq '.findings[0].functions'",
};

static void print_thresholds(void)
{
	for (const struct threshold *row = thresholds; row < thresholds + THRESHOLDS; row++) {
		printf("%g%s.\n", row->value * row->scale, row->meaning);
		print_wrapped(stdout, 4, 4, 80, "%s", row->reason);
	}
}

static bool parse_seconds(const char *text, size_t length, double *seconds)
{
	return !length ||
	       (strspn(text, "0123456789.") == length && parse_decimal(text, seconds) == length);
}

/* As for perf report, either end may be left out. */
static void take_time(const struct option_spec *option, const char *text)
{
	struct selection *selection = option->target;
	size_t length = strcspn(text, ",");

	selection->from = 0;
	selection->to = INFINITY;
	if (!text[length] || !parse_seconds(text, length, &selection->from) ||
	    !parse_seconds(text + length + 1, strlen(text + length + 1), &selection->to))
		fatal(EXIT_USAGE,
		      "--time takes seconds as START,END, such as 1.5,4 or 10, or ,2; not '%s'",
		      text);
	if (selection->from >= selection->to)
		fatal(EXIT_USAGE, "--time %s does not end after its start", text);
}

static void take_chip_list(const struct option_spec *option, const char *text)
{
	const char *rest = text;
	long first, last;
	int result;

	do
		result = next_range(&rest, &first, &last);
	while (result > 0);
	if (result < 0 || !*text)
		fatal(EXIT_USAGE, "-c takes a list of chips, such as 0,2-3; not '%s'", text);
	*(const char **)option->target = text;
}

struct report_options {
	bool as_json, as_folded, as_trace, as_csv, shows_source, wants_thresholds;
	const char *page, *weight, *output;
	int gates;
	struct selection selection;
};

static void check_options(const struct report_options *chosen)
{
	if (chosen->as_json + chosen->as_folded + chosen->as_trace + chosen->as_csv +
		    !!chosen->page >
	    1)
		fatal(EXIT_USAGE, "choose one of --json, --html, --folded, --trace and --csv");
	if (chosen->weight && !chosen->as_folded)
		fatal(EXIT_USAGE, "--weight is for --folded");
	if (chosen->weight && strcmp(chosen->weight, "misses") != 0 &&
	    strcmp(chosen->weight, "cpu") != 0)
		fatal(EXIT_USAGE, "--weight takes misses or cpu, not '%s'", chosen->weight);
	if (chosen->shows_source && (chosen->as_folded || chosen->as_trace || chosen->as_csv))
		fatal(EXIT_USAGE, "--source is for the text and for --json");
	if (chosen->page && (chosen->output || chosen->gates))
		fatal(EXIT_USAGE,
		      "--html names its own file, and does not go with -o or --fail-on");
	if (chosen->gates & GATE_REGRESSION)
		fatal(EXIT_USAGE,
		      "a regression takes two recordings; use numachip diff --fail-on regression");
}

static void write_report(FILE *out, struct analysis *analysis, const char *path,
			 const struct report_options *chosen)
{
	if (chosen->as_folded) {
		export_folded(out, analysis, path,
			      chosen->weight && !strcmp(chosen->weight, "cpu"));
	} else if (chosen->as_trace) {
		export_trace(out, analysis, path);
	} else if (chosen->as_csv) {
		export_csv(out, analysis, path);
	} else {
		analysis_read_file(analysis, path);
		(chosen->as_json ? print_report_json : print_report)(out, analysis,
								     chosen->shows_source);
	}
}

/* "report -o numachip.data" is an easy slip, and would destroy a recording. */
static void check_is_no_recording(const struct destination *destination)
{
	int fd = destination_is_plain(destination) ? open(destination->path, O_RDONLY | O_CLOEXEC) :
						     -1;
	struct analysis found = { 0 };

	if (fd < 0)
		return;
	analysis_read(&found, fd);
	if (found.count)
		fatal(EXIT_USAGE,
		      "%s is a recording, and is left as it is; use: numachip report -o OUTPUT FILE",
		      destination->path);
	analysis_free(&found);
}

/* What the file held stays there until the whole result can take its place. */
static void write_to_file(struct analysis *analysis, const char *path,
			  const struct report_options *chosen)
{
	struct destination destination = { .is_private = true };
	char buffer[BUFSIZ];
	FILE *draft, *out;

	destination_choose(&destination, BY_PATH, chosen->output);
	check_is_no_recording(&destination);
	draft = tmpfile();
	if (!draft)
		fatal(EXIT_FAILURE, "cannot make a temporary file: %m");
	write_report(draft, analysis, path, chosen);
	check_output(draft, "a temporary file");
	rewind(draft);
	out = destination_stream(&destination);
	destination_empty(&destination);
	for (size_t size; (size = fread(buffer, 1, sizeof(buffer), draft));)
		fwrite(buffer, 1, size, out);
	destination_close(&destination);
	fclose(draft);
}

static int report(const char *path, const struct report_options *chosen)
{
	struct analysis analysis = { .recording.selection = chosen->selection };
	int status;

	if (chosen->output && strcmp(chosen->output, "-") != 0)
		write_to_file(&analysis, path, chosen);
	else
		write_report(stdout, &analysis, path, chosen);
	fflush(stdout);
	status = chosen->gates ? gate_on_findings(&analysis, path) : EXIT_SUCCESS;
	analysis_free(&analysis);
	return status;
}

int report_main(int argc, char **argv)
{
	struct report_options chosen = { 0 };
	struct selection *selection = &chosen.selection;
	const struct option_spec options[] = {
		OPT_FLAG(0, "json", &chosen.as_json, "write one JSON object"),
		OPT_TEXT(0, "html", "PAGE", &chosen.page,
			 "write the dashboard to PAGE, which needs no server"),
		OPT_FLAG(0, "folded", &chosen.as_folded,
			 "write a line for each stack, for flame graphs"),
		OPT_TEXT(0, "weight", "WHAT", &chosen.weight,
			 "weigh those by misses (default), or by cpu time"),
		OPT_FLAG(0, "trace", &chosen.as_trace, "write Trace Event JSON, for Perfetto"),
		OPT_FLAG(0, "csv", &chosen.as_csv, "write the intervals, as stat --csv does"),
		OPT_TEXT('o', "output", "FILE", &chosen.output, "write to FILE"),
		OPT_FLAG(0, "source", &chosen.shows_source,
			 "show the source around each blamed line"),
		OPT_CALL(0, "time", "RANGE", take_time, selection,
			 "use only these seconds of each run, such as 1.5,4"),
		OPT_CALL('c', "chips", "LIST", take_chip_list, &selection->chips,
			 "show only these chips, such as 0,2-3"),
		OPT_NUMBER('p', "pid", "PID", &selection->pid, 1, INT_MAX,
			   "show only this process"),
		OPT_NUMBER(0, "run", "N", &selection->run, 1, MAX_RUNS,
			   "use only the file's Nth run"),
		OPT_CALL(0, "fail-on", "WHAT", take_gates, &chosen.gates,
			 "with finding, exit with 3 if there is one"),
		OPT_FLAG(0, "thresholds", &chosen.wants_thresholds,
			 "print the numbers that decide a finding, with reasons"),
		{ 0 },
	};
	char **files = parse_options(argc, argv, &report_usage, options);
	const char *path = *files ? *files : DEFAULT_RECORDING;

	if (*files && files[1])
		fatal(EXIT_USAGE, "give one file; numachip diff compares two");
	check_options(&chosen);
	if (chosen.wants_thresholds)
		print_thresholds();
	else if (chosen.page)
		report_html(chosen.page, path, selection);
	else
		return report(path, &chosen);
	return EXIT_SUCCESS;
}
