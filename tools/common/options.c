// SPDX-License-Identifier: GPL-2.0
#include <argp.h>
#include <ctype.h>

#include "alloc.h"
#include "options.h"
#include "suggest.h"

/* An option with no letter has its place in the table, plus this, as its key for argp. */
#define FIRST_LONG_KEY 0x100

struct parsing {
	const struct usage *usage;
	const struct option_spec *options;
	/* Where the word stands that argp reads next, and how many arguments there have been. */
	int next, arguments;
};

long parse_number(const char *text, const char *what, long min, long max)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || value < min || value > max)
		fatal(EXIT_USAGE, "%s must be a whole number from %ld to %ld, not '%s'", what, min,
		      max, text);
	return value;
}

void take_flag(const struct option_spec *option, const char *value)
{
	*(bool *)option->target = true;
}

void take_text(const struct option_spec *option, const char *value)
{
	*(const char **)option->target = value;
}

void take_number(const struct option_spec *option, const char *value)
{
	char *name =
		option->letter ? xasprintf("-%c", option->letter) : xasprintf("--%s", option->name);

	*(long *)option->target = parse_number(value, name, option->min, option->max);
	free(name);
}

/* argp's own messages offer no nearest name, and would pass control codes on to the terminal. */
static void reject_option(const char *typed, const struct argp_option *options)
{
	const struct argp_option *found = NULL;
	char name[64];
	struct suggestion suggestion = { name };
	bool is_long = typed[1] == '-';

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
	for (; options->name; options++) {
		suggest(&suggestion, options->name);
		if (is_long ? strncmp(options->name, name, strlen(name)) != 0 :
			      options->key != typed[1])
			continue;
		if (found)
			fatal(EXIT_USAGE, "several options start with '--%s'; see --help", name);
		found = options;
	}
	if (found && found->arg)
		fatal(EXIT_USAGE, "%s needs a value", typed);
	if (found)
		fatal(EXIT_USAGE, "--%s takes no value", found->name);
	if (!is_long)
		fatal(EXIT_USAGE, "no option '%.2s'; see --help", typed);
	fatal(EXIT_USAGE, "no option '--%s'; %s", name,
	      advise(&suggestion, "--", "see --help").text);
}

/* The arguments move to the front of the list, over words that have been read. */
static void take_argument(struct parsing *parsing, struct argp_state *state, char *word)
{
	if (!parsing->usage->arguments)
		fatal(EXIT_USAGE, "unexpected argument '%s'; see --help", word);
	state->argv[parsing->arguments++] = word;
	while (parsing->usage->runs_command && state->next < state->argc)
		state->argv[parsing->arguments++] = state->argv[state->next++];
}

static error_t on_key(int key, char *value, struct argp_state *state)
{
	struct parsing *parsing = state->input;
	const struct argp_option *options = state->root_argp->options;

	if (key == 'h') {
		state->flags &= ~ARGP_NO_ERRS;
		state->name = (char *)parsing->usage->name;
		argp_state_help(state, stdout,
				ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG);
		check_output(stdout, "standard output");
		exit(EXIT_SUCCESS);
	}
	if (key == ARGP_KEY_ERROR)
		reject_option(state->argv[parsing->next], options);
	if (key == ARGP_KEY_ARG)
		take_argument(parsing, state, value);
	for (int i = 0; options[i].name; i++)
		if (options[i].key == key)
			parsing->options[i].take(&parsing->options[i], value);
	parsing->next = MAX(state->next, 1);
	return 0;
}

static char *drop_note_on_arguments(int key, const char *text, void *input)
{
	return key == ARGP_KEY_HELP_DUP_ARGS_NOTE ? NULL : (char *)text;
}

char **parse_options(int argc, char **argv, const struct usage *usage,
		     const struct option_spec *options)
{
	char *text = xasprintf("%s\vExamples:\n%s", usage->description, usage->examples);
	struct argp argp = { NULL, on_key, usage->arguments, text, NULL, drop_note_on_arguments };
	struct parsing parsing = { usage, options };
	struct argp_option *table;
	int count = 0;

	while (options[count].name)
		count++;
	argp.options = table = alloc_array(count + 2, sizeof(*table));
	/* With a group each, they keep their order in the help. */
	for (int i = 0; i < count; i++)
		table[i] = (struct argp_option){
			options[i].name, options[i].letter ? options[i].letter : FIRST_LONG_KEY + i,
			options[i].argument, .doc = options[i].help, .group = i + 1
		};
	table[count] = (struct argp_option){ "help", 'h', .doc = "print this", .group = -1 };

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER | ARGP_NO_ERRS | ARGP_NO_HELP, NULL, &parsing);
	argv[parsing.arguments] = NULL;
	free(table);
	free(text);
	return argv;
}
