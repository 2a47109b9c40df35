// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "message.h"
#include "options.h"
#include "suggest.h"

long parse_number(const char *text, const char *what, long min, long max)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || value < min || value > max)
		fatal(EXIT_USAGE, "%s must be a whole number from %ld to %ld, not '%s'", what, min,
		      max, text);
	return value;
}

static void reject_option(const char *typed, const struct option *options)
{
	char name[64];
	struct suggestion suggestion = { name };
	int starts = 0;

	if (strncmp(typed, "--", 2) != 0)
		fatal(EXIT_USAGE, "no option '-%c'; see --help", optopt);

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
	for (; options->name; options++) {
		suggest(&suggestion, options->name);
		starts += !strncmp(options->name, name, strlen(name));
	}
	if (starts > 1)
		fatal(EXIT_USAGE, "several options start with '--%s'; see --help", name);
	if (suggestion.nearest && !strcmp(name, suggestion.nearest))
		fatal(EXIT_USAGE, "--%s takes no value", name);
	fatal(EXIT_USAGE, "no option '--%s'; %s", name,
	      advise(&suggestion, "--", "see --help").text);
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
		fatal(EXIT_USAGE, "%s needs a value", typed);
	if (option == '?')
		reject_option(typed, options);
	return option;
}

int next_option_or_file(int argc, char **argv, const struct option *options, const char *help,
			struct file_arguments *files)
{
	bool options_ended = false;

	while (optind < argc) {
		const char *word = argv[optind];

		if (!options_ended && !strcmp(word, "--"))
			options_ended = true;
		else if (!options_ended && word[0] == '-' && word[1])
			return next_option(argc, argv, "", options, help);
		else if (files->count++ < MAX_FILE_ARGUMENTS)
			files->paths[files->count - 1] = word;
		optind++;
	}
	return -1;
}

void expect_no_arguments(int argc, char **argv)
{
	if (optind < argc)
		fatal(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
}
