/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a command line. These functions exit, with a message, on a mistake. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include <getopt.h>

/* The long options that subcommands share. Their own begin with the last. */
enum {
	OPTION_METRIC_FILE = 0x100,
	OPTION_PINNED,
	OPTION_CONNECT,
	OPTION_CGROUP,
	OPTION_DURATION,
	OPTION_PATTERN,
	OPTION_LOG_FD,
	OPTION_OWN,
};

/* getopt_long() that deals with --help itself. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *help);

#define MAX_FILE_ARGUMENTS 2

/* All are counted, and the first are kept. */
struct file_arguments {
	const char *paths[MAX_FILE_ARGUMENTS];
	int count;
};

/* The same for a subcommand that runs no command, and so takes options after its files too. */
int next_option_or_file(int argc, char **argv, const struct option *options, const char *help,
			struct file_arguments *files);
void expect_no_arguments(int argc, char **argv);
long parse_number(const char *text, const char *what, long min, long max);

#endif
