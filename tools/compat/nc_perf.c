// SPDX-License-Identifier: GPL-2.0
/* nc_perf: the vendor's command, on top of the driver. */
#include <numachip.h>
#include <stdlib.h>
#include <string.h>

#include "../common/message.h"
#include "../common/options.h"
#include "../common/suggest.h"
#include "holder.h"

#define COMMANDS (VERB_READ + 1)

static const struct command {
	const char *name;
	bool takes_select, takes_bit;
	const char *summary;
} commands[COMMANDS] = {
	[VERB_CLEAR] = { "-counter-clear", false, false, "Stop a counter and set it to zero." },
	[VERB_SELECT] = { "-counter-select", true, false, "Choose a counter's group of signals." },
	[VERB_MASK] = { "-counter-mask", false, true,
			"Choose one signal of it, and start counting." },
	[VERB_START] = { "-counter-start", true, true, "Clear, select and mask in one step." },
	[VERB_STOP] = { "-counter-stop", false, false, "Stop a counter, and keep its count." },
	[VERB_READ] = { "-counter-read", false, false, "Print a counter's count." },
};

static void print_synopsis(FILE *out, const struct command *command)
{
	fprintf(out, "nc_perf %s NODE|all COUNTER%s%s\n", command->name,
		command->takes_select ? " SELECT" : "", command->takes_bit ? " BIT" : "");
}

static void print_help(FILE *out, const struct command *only)
{
	for (const struct command *command = commands; command < commands + COMMANDS; command++) {
		if (only && command != only)
			continue;
		print_synopsis(out, command);
		fprintf(out, "    %s\n", command->summary);
	}
	if (!only)
		fputs("nc_perf help [VERB]\n"
		      "    Describe a verb, with the signals that it can choose.\n\n"
		      "NODE numbers the chips from 0. COUNTER, SELECT and BIT are from 0 to 7. Counters\n"
		      "run on between commands, until they are cleared. See also nc_perf(1).\n\n"
		      "Example:\n"
		      "  nc_perf -counter-start all 0 1 6; sleep 1; nc_perf -counter-read all 0\n",
		      out);
}

static void print_signals(void)
{
	puts("\nSELECT  BIT  signal");
	for (int i = 0; numachip_event_name(i); i++) {
		uint64_t config = 0;

		if (!numachip_event_parse(numachip_event_name(i), &config) && config >> 16)
			printf("%6d  %3d  %s\n", (int)(config & 7), __builtin_ctzll(config >> 16),
			       numachip_event_description(i));
	}
}

static const struct command *find_command(const char *name)
{
	struct suggestion suggestion = { name };

	for (const struct command *command = commands; command < commands + COMMANDS; command++) {
		if (!strcmp(name, command->name))
			return command;
		suggest(&suggestion, command->name);
	}
	fatal(EXIT_USAGE, "no verb '%s'; %s", name,
	      advise(&suggestion, "", "see: nc_perf help").text);
}

static struct request parse_request(int argc, char **argv)
{
	const struct command *command = find_command(argv[1]);
	struct request request = { .verb = command - commands, .chip = ALL_CHIPS };

	if (argc != 4 + command->takes_select + command->takes_bit) {
		fputs("nc_perf: usage: ", stderr);
		print_synopsis(stderr, command);
		exit(EXIT_USAGE);
	}

	if (strcmp(argv[2], "all") != 0)
		request.chip =
			(int)parse_number(argv[2], "the node, unless 'all',", 0, MAX_CHIPS - 1);
	request.counter = parse_number(argv[3], "the counter", 0, 7);
	if (command->takes_select)
		request.select = parse_number(argv[4], "the select", 0, 7);
	if (command->takes_bit)
		request.bit = parse_number(argv[argc - 1], "the bit", 0, 7);
	return request;
}

static int print_readings(const struct request *request, const struct reply *reply)
{
	int status = EXIT_SUCCESS;

	for (int i = 0; i < (int)reply->count; i++) {
		int chip = request->chip == ALL_CHIPS ? i : request->chip;

		if (reply->readings[i].coverage == 0) {
			warning("counter %u of node %d was not counted; run: numachip doctor",
				request->counter, chip);
			status = EXIT_FAILURE;
			continue;
		}
		warn_unless_exact(&reply->readings[i], chip, request->counter);
		print_count(chip, request->counter, reply->readings[i].value);
	}
	return status;
}

static int run(int argc, char **argv)
{
	struct request request = parse_request(argc, argv);
	struct reply *reply = holder_ask(request);
	int status = EXIT_SUCCESS;

	if (!reply || reply->error) {
		warning("%s", reply ? reply->message : "out of memory");
		status = EXIT_FAILURE;
	} else if (request.verb == VERB_READ) {
		status = print_readings(&request, reply);
	} else if (request.verb == VERB_CLEAR && request.chip == ALL_CHIPS) {
		puts("counter_clear_all");
	}
	free(reply);
	return status;
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	if (argc < 2) {
		print_help(stderr, NULL);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], HOLDER_OPTION))
		return holder_main();

	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help")) {
		const struct command *command = argc > 2 ? find_command(argv[2]) : NULL;

		print_help(stdout, command);
		if (command && (command->takes_select || command->takes_bit))
			print_signals();
	} else {
		status = run(argc, argv);
	}
	check_output(stdout, "standard output");
	return status;
}
