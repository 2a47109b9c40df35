/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a command line with argp. An option's one entry in a table gives its parsing and its
 * help, and the completion and the test of the man pages read that help. These functions exit,
 * with a message, on a mistake.
 */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include <stdbool.h>

struct option_spec;
typedef void option_handler(const struct option_spec *option, const char *value);

/* A table of these ends with one that has no name. @letter is 0 if there is no short form. */
struct option_spec {
	int letter;
	const char *name, *argument, *help;
	option_handler *take;
	void *target;
	long min, max;
};

option_handler take_flag, take_text, take_number;

/* The targets are a bool, a const char * and a long. */
/* clang-format off */
#define OPT_FLAG(letter, name, target, help) { letter, name, NULL, help, take_flag, target }
#define OPT_TEXT(letter, name, argument, target, help) \
	{ letter, name, argument, help, take_text, target }
#define OPT_NUMBER(letter, name, argument, target, min, max, help) \
	{ letter, name, argument, help, take_number, target, min, max }
#define OPT_CALL(letter, name, argument, take, target, help) \
	{ letter, name, argument, help, take, target }
/* clang-format on */

struct usage {
	/* With no @arguments, any that are given are refused. */
	const char *name, *arguments, *description, *examples;
	/* The first argument begins a command, whose options are not ours. */
	bool runs_command;
};

/* Returns the arguments that are no options, in a list that ends with NULL. */
char **parse_options(int argc, char **argv, const struct usage *usage,
		     const struct option_spec *options);
/* @what names the value in the message. */
long parse_number(const char *text, const char *what, long min, long max);

#endif
