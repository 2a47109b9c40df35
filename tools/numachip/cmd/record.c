// SPDX-License-Identifier: GPL-2.0
/* numachip record, and numachip analyze, which records and reports in one step. */
#include <sys/mman.h>
#include <unistd.h>

#include "output/report.h"
#include "profiler/recorder.h"
#include "commands.h"

static const struct usage record_usage = {
	"numachip record",
	"-- COMMAND [ARG...]",
	"Record the chips' counts while COMMAND runs, with its functions and its pages, for numachip report and numachip diff. The status is COMMAND's.",
	"  numachip record -- ./solver\n"
	"  numachip record -r 5 -o before.data -- ./solver\n"
	"  numachip record -p 1234 --duration 10\n"
	"  numachip record -a --duration 60",
	.runs_command = true,
};

static const struct usage analyze_usage = {
	"numachip analyze",
	"-- COMMAND [ARG...]",
	"Run COMMAND, and say what slowed it and which code is to blame. The report goes to standard error, and the status is COMMAND's.",
	"  numachip analyze -- ./solver\n"
	"  numachip analyze -p 1234 --duration 10\n"
	"  numachip analyze -a --duration 10",
	.runs_command = true,
};

/* clang-format off */
#define RECORD_OPTIONS(options)								\
	OPT_NUMBER('I', "interval", "MS", &(options)->interval_ms, 10, 3600000,		\
		   "read the chips every MS milliseconds (default: 100)"),		\
	OPT_NUMBER('r', "repeat", "N", &(options)->repeat, 1, 1000, "run COMMAND N times"), \
	OPT_NUMBER('F', "freq", "N", &(options)->op_rate, 0, 16000,			\
		   "sample N ops a second on each busy CPU, or none with 0 (default: 2000)"), \
	OPT_FLAG(0, "no-heap", &(options)->ignores_heap,				\
		 "preload no library into COMMAND, and so name no heap blocks"),	\
	OPT_FLAG(0, "source", &(options)->keeps_source,					\
		 "keep the text of the program's source files in the recording"),	\
	OPT_FLAG(0, "vmstat", &(options)->wants_vmstat,					\
		 "also record the kernel's NUMA counters"),				\
	OPT_FLAG('a', "all-cpus", &(options)->job.is_whole_machine,			\
		 "follow every process on the machine"),				\
	JOB_OPTIONS(&(options)->job), PINNED_OPTION(options)
/* clang-format on */

static const struct record_options defaults = { .interval_ms = 100,
						.op_rate = DEFAULT_OP_RATE,
						.file.is_private = true };

static void prepare(struct record_options *options, char **command)
{
	options->job.command = *command ? command : NULL;
	if (options->job.is_whole_machine && job_is_followed(&options->job))
		fatal(EXIT_USAGE,
		      "-a follows every process, so it does not go with -p or --cgroup");
	if (!*command && !job_is_followed(&options->job) && !options->job.is_whole_machine)
		fatal(EXIT_USAGE, "give a command after --, or -a, or -p PID, or --cgroup PATH");
	job_prepare(&options->job, (int)options->repeat);
}

int record_main(int argc, char **argv)
{
	struct record_options chosen = defaults;
	struct destination *file = &chosen.file;
	const struct option_spec options[] = {
		RECORD_OPTIONS(&chosen),
		FILE_OPTIONS(file, "write to FILE (default: " DEFAULT_RECORDING ")"),
		LOG_FD_OPTION(file),
		{ 0 },
	};
	int status;

	prepare(&chosen, parse_options(argc, argv, &record_usage, options));
	if (!file->path)
		file->path = xstrdup(DEFAULT_RECORDING);
	/* One byte of the command's would damage the compressed data. */
	if (destination_is_standard_output(file))
		chosen.job.flags = SPAWN_ASIDE;

	status = record(&chosen);
	if (isatty(STDERR_FILENO) && !file->is_inherited)
		warning("wrote %s; see it with: numachip report %s", file->path, file->path);
	destination_close(file);
	return status;
}

/* A file with no name leaves nothing behind, however we end. */
static char *open_scratch_file(void)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd < 0)
		fatal(EXIT_FAILURE, "cannot make room for the recording: %m");
	return xasprintf("/proc/self/fd/%d", fd);
}

int analyze_main(int argc, char **argv)
{
	struct record_options chosen = defaults;
	struct destination log = { 0 }, *file = &chosen.file;
	struct analysis analysis = { 0 };
	bool as_json = false;
	const struct option_spec options[] = {
		RECORD_OPTIONS(&chosen),
		FILE_OPTIONS(file, "keep the recording in FILE, for numachip diff"),
		LOG_FD_OPTION(&log),
		OPT_FLAG(
			0, "json", &as_json,
			"write one JSON object; without --log-fd, COMMAND's output goes to standard error"),
		{ 0 },
	};
	int status;

	prepare(&chosen, parse_options(argc, argv, &analyze_usage, options));
	destination_part_from(&log, &chosen.job, !as_json);
	if (!file->path)
		file->path = open_scratch_file();
	else if (!destination_is_plain(file))
		fatal(EXIT_USAGE, "%s is no plain file, so it could not be read back", file->path);
	destination_stream(&log);

	status = record(&chosen);
	analysis_read_file(&analysis, file->path);
	(as_json ? print_report_json : print_report)(log.stream, &analysis, chosen.keeps_source);
	analysis_free(&analysis);
	destination_close(&log);
	destination_close(file);
	return status;
}
