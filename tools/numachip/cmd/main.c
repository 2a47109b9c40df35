// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/suggest.h"
#include "commands.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "list", list_main, "show the chips, events, metrics and groups" },
	{ "stat", stat_main, "count while a command runs" },
	{ "analyze", analyze_main, "say why a command is slow, and which code is to blame" },
	{ "record", record_main, "record counts and samples, for report and diff" },
	{ "mark", mark_main, "put a label on the time line of a recording" },
	{ "report", report_main, "show a recording, with its findings" },
	{ "diff", diff_main, "tell whether a fix has worked, from two recordings" },
	{ "top", top_main, "watch a heat map of the chips" },
	{ "contention", contention_main, "measure what other programs cost this one" },
	{ "serve", serve_main, "serve a dashboard, and metrics for Prometheus" },
	{ "doctor", doctor_main, "find out why nothing counts" },
};

static void print_help(FILE *stream)
{
	fputs("Usage: numachip COMMAND [OPTION...]\n"
	      "Show what the NumaChips of this machine are doing.\n\n",
	      stream);
	for (int i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-12s%s\n", commands[i].name, commands[i].summary);
	fputs("\nExamples:\n"
	      "  numachip analyze -- ./solver\n"
	      "  numachip stat -- ./solver\n"
	      "  numachip top -M coherence\n\n"
	      "Each command takes --help. See also numachip(1).\n",
	      stream);
}

static int run(int argc, char **argv)
{
	struct suggestion suggestion = { argv[0] };

	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--version")) {
		printf("numachip %s\n", numachip_version());
		return EXIT_SUCCESS;
	}

	for (int i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
		suggest(&suggestion, commands[i].name);
	}
	fatal(EXIT_USAGE, "no command '%s'; %s", argv[0],
	      advise(&suggestion, "", "see --help").text);
}

/* Otherwise one of our own files would get that number, and with it our messages. */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	int status;

	fill_closed_streams();
	if (!strcmp(program_invocation_short_name, "nc_stat_d"))
		return nc_stat_d_main(argc, argv);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	status = run(argc - 1, argv + 1);
	check_output(stdout, "standard output");
	return status;
}
