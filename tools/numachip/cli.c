// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "../lib/suggest.h"
#include "cli.h"

int64_t check(int64_t result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", numachip_error());
	return result;
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ?: 1, size);

	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

long parse_number(const char *text, const char *what, long min, long max)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || value < min || value > max)
		errx(EXIT_USAGE, "%s must be a whole number from %ld to %ld, not '%s'", what, min,
		     max, text);
	return value;
}

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

int line_width(FILE *stream)
{
	struct winsize size;

	return !ioctl(fileno(stream), TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 100;
}

void check_output(FILE *stream, const char *name)
{
	if (fflush(stream) || ferror(stream))
		err(EXIT_FAILURE, "cannot write to %s", name);
}

static void reject_option(const char *typed, const struct option *options)
{
	char name[64];
	struct suggestion suggestion = { name };
	int starts = 0;

	if (strncmp(typed, "--", 2) != 0)
		errx(EXIT_USAGE, "no option '-%c'; see --help", optopt);

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
	for (; options->name; options++) {
		suggest(&suggestion, options->name);
		starts += !strncmp(options->name, name, strlen(name));
	}
	if (starts > 1)
		errx(EXIT_USAGE, "several options start with '--%s'; see --help", name);
	if (suggestion.nearest && !strcmp(name, suggestion.nearest))
		errx(EXIT_USAGE, "--%s takes no value", name);
	errx(EXIT_USAGE, "no option '--%s'; the nearest is '--%s'", name, suggestion.nearest);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *help)
{
	const char *typed = argv[optind];
	char all_letters[32];
	int option;

	/* Options end at the first word that is not one: the rest is a command's. */
	snprintf(all_letters, sizeof(all_letters), "+:h%s", letters);
	option = getopt_long(argc, argv, all_letters, options, NULL);

	if (option == 'h') {
		fputs(help, stdout);
		check_output(stdout, "standard output");
		exit(EXIT_SUCCESS);
	}
	if (option == ':')
		errx(EXIT_USAGE, "%s needs a value", typed);
	if (option == '?')
		reject_option(typed, options);
	return option;
}

void expect_no_arguments(int argc, char **argv)
{
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
}
