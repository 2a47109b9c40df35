// SPDX-License-Identifier: GPL-2.0
/* numachip analyze: record and report in one step. */
#include <sys/mman.h>

#include "profiler/record.h"
#include "report/report.h"
#include "commands.h"

/* clang-format off */
static const char help[] =
	"Usage: numachip analyze [OPTION...] -- COMMAND [ARG...]\n"
	"Run COMMAND, and say what slowed it and which code is to blame. The report\n"
	"goes to standard error, and the status is COMMAND's.\n\n"
	RECORD_HELP
	"  -o, --output FILE       keep the recording in FILE, for numachip diff\n"
	PATTERN_HELP LOG_FD_HELP
	"      --json              write one JSON object; without --log-fd, COMMAND's\n"
	"                          output goes to standard error\n"
	"\nExamples:\n"
	"  numachip analyze -- ./solver\n"
	"  numachip analyze -p 1234 --duration 10\n";
/* clang-format on */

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
	static const struct option long_options[] = {
		RECORD_OPTIONS,
		{ "json", no_argument, NULL, OPTION_OWN },
		{ 0 },
	};
	struct record_options options = { 0 };
	struct destination log = { 0 };
	bool as_json = false;
	int option, status;

	while ((option = next_option(argc, argv, RECORD_LETTERS, long_options, help)) >= 0) {
		if (option == OPTION_LOG_FD)
			destination_option(&log, option, optarg);
		else
			as_json |= !record_option(&options, option, optarg);
	}
	record_prepare(&options, argc, argv);
	destination_part_from(&log, &options.job, !as_json);
	if (!options.file.path)
		options.file.path = open_scratch_file();
	else if (!destination_is_plain(&options.file))
		fatal(EXIT_USAGE, "%s is no plain file, so it could not be read back",
		      options.file.path);
	destination_stream(&log);

	status = record(&options);
	report(log.stream, options.file.path, as_json);
	destination_close(&log);
	destination_close(&options.file);
	return status;
}
