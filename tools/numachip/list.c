// SPDX-License-Identifier: GPL-2.0
/* numachip list: what there is to count. */
#include <stdlib.h>
#include <string.h>

#include "../lib/suggest.h"
#include "session.h"

static const char help[] =
	"Usage: numachip list [OPTION...] [chips|events|metrics|groups]...\n"
	"Show the chips, and what can be counted on them. Only chips needs the driver.\n\n"
	"      --metric-file FILE  add the metrics in FILE, in perf's JSON format\n"
	"      --names             print names alone, one a line\n\n"
	"Examples:\n"
	"  numachip list chips\n"
	"  numachip list --metric-file mine.json metrics\n";

#define INDENT 4

static bool names_only;

/* Print @text in indented lines of at most 80 columns. */
static void print_paragraph(const char *text)
{
	while (*text) {
		int length = (int)strnlen(text, 80 - INDENT), cut = length;

		while (text[length] && cut && text[cut] != ' ')
			cut--;
		length = cut ?: (int)strcspn(text, " ");
		printf("%*s%.*s\n", INDENT, "", length, text);
		text += length + strspn(text + length, " ");
	}
}

static int list_chips(struct session *session)
{
	struct numachip_machine *machine;

	if (numachip_machine_open(&machine)) {
		fflush(stdout);
		warnx("%s", numachip_error());
		return EXIT_FAILURE;
	}

	if (!names_only)
		printf("chip  id     reader  %-12s  CPUs\n", "NUMA nodes");
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++) {
		const char *nodes = numachip_chip_nodes(machine, chip);
		int reader = numachip_chip_reader(machine, chip);
		char reader_text[16] = "none";

		if (reader >= 0)
			sprintf(reader_text, "%d", reader);
		if (names_only)
			printf("%d\n", chip);
		else
			printf("%4d  0x%03x  %6s  %-12s  %s\n", chip,
			       numachip_chip_id(machine, chip), reader_text, *nodes ? nodes : "-",
			       numachip_chip_cpus(machine, chip));
	}
	numachip_machine_close(machine);
	return EXIT_SUCCESS;
}

static int list_events(struct session *session)
{
	for (int i = 0; numachip_event_name(i); i++) {
		if (names_only)
			puts(numachip_event_name(i));
		else
			printf("%-33s %s\n", numachip_event_name(i), numachip_event_description(i));
	}
	return EXIT_SUCCESS;
}

static int list_metrics(struct session *session)
{
	const struct numachip_metric *metric;

	for (int i = 0; (metric = numachip_catalog_metric(session->catalog, i)); i++) {
		puts(numachip_metric_name(metric));
		if (names_only)
			continue;
		print_paragraph(numachip_metric_description(metric));
		printf("%*s= %s\n", INDENT, "", numachip_metric_expression(metric));
	}
	return EXIT_SUCCESS;
}

static int list_groups(struct session *session)
{
	const struct numachip_metric *metric;
	const char *group;

	for (int i = 0; (group = numachip_catalog_group(session->catalog, i)); i++) {
		puts(group);
		for (int j = 0; (metric = numachip_catalog_metric(session->catalog, j)); j++)
			if (!names_only && numachip_metric_in_group(metric, group))
				printf("%*s%-24s %s\n", INDENT, "", numachip_metric_name(metric),
				       numachip_metric_summary(metric));
	}
	return EXIT_SUCCESS;
}

static const struct section {
	const char *name, *title;
	int (*print)(struct session *session);
} sections[] = {
	{ "chips", "Chips", list_chips },
	{ "events", "Events, for -e", list_events },
	{ "metrics", "Metrics, for -M", list_metrics },
	{ "groups", "Groups of metrics, for -M", list_groups },
};

static const struct section *find_section(const char *name)
{
	struct suggestion suggestion = { name };

	for (int i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!strcasecmp(name, sections[i].name))
			return &sections[i];
		suggest(&suggestion, sections[i].name);
	}
	errx(EXIT_USAGE, "there is no list of '%s'; the nearest is '%s'", name, suggestion.nearest);
}

int list_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "metric-file", required_argument, NULL, OPTION_METRIC_FILE },
		{ "names", no_argument, NULL, OPTION_OWN },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const struct section **chosen = allocate(argc + ARRAY_SIZE(sections), sizeof(void *));
	struct session session = { 0 };
	int count = 0, status = EXIT_SUCCESS;

	while (optind < argc) {
		int option = next_option(argc, argv, "", options, help);

		if (option >= 0)
			names_only |= !session_option(&session, option, optarg);
		else if (optind < argc)
			chosen[count++] = find_section(argv[optind++]);
	}
	for (bool all = !count; all && count < ARRAY_SIZE(sections); count++)
		chosen[count] = &sections[count];

	session_load_catalog(&session);
	for (int i = 0; i < count; i++) {
		if (count > 1 && !names_only)
			printf("%s%s:\n\n", i ? "\n" : "", chosen[i]->title);
		status |= chosen[i]->print(&session);
	}
	session_end(&session);
	free(chosen);
	return status;
}
