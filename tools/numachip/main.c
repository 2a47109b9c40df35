// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/suggest.h"
#include "cli.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "list", list_main, "show the chips, events, metrics and groups" },
	{ "stat", stat_main, "count while a command runs" },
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
	errx(EXIT_USAGE, "no command '%s'; the nearest is '%s'", argv[0], suggestion.nearest);
}

int main(int argc, char **argv)
{
	int status;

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
