// SPDX-License-Identifier: GPL-2.0
/* numachip list: what there is to count. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/format.h"
#include "common/suggest.h"
#include "live/session.h"
#include "commands.h"

static const struct usage usage = {
	"numachip list",
	"[chips|events|vmstat|metrics|groups [NAME...]]...",
	"Show the chips, and what can be counted on them. Only chips needs the driver. A NAME may be a glob, and after metrics, a group.",
	"  numachip list chips\n"
	"  numachip list metrics retry_ratio\n"
	"  numachip list --metric-file mine.json metrics",
};

#define INDENT 4

static bool names_only;

/* A section to print, and the names in it to keep, or none for all. */
struct choice {
	const struct section *section;
	char **names;
	int name_count;
};

static bool is_named(const char *wanted, const char *name, const struct numachip_metric *metric)
{
	return !fnmatch(wanted, name, FNM_CASEFOLD) ||
	       (metric && numachip_metric_in_group(metric, wanted));
}

static bool is_kept(const struct choice *choice, const char *name,
		    const struct numachip_metric *metric)
{
	for (int i = 0; i < choice->name_count; i++)
		if (is_named(choice->names[i], name, metric))
			return true;
	return !choice->name_count;
}

static int list_chips(struct session *session, const struct choice *choice)
{
	struct numachip_machine *machine;

	if (numachip_machine_open(&machine)) {
		fflush(stdout);
		warning("%s", numachip_error());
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

static void print_event(const struct session *session, const struct choice *choice,
			const char *name)
{
	if (!is_kept(choice, name, NULL))
		return;
	if (names_only)
		puts(name);
	else
		printf("%-33s %s\n", name, describe_event(session->catalog, name));
}

static int list_events(struct session *session, const struct choice *choice)
{
	for (int i = 0; numachip_catalog_event_name(session->catalog, i); i++)
		print_event(session, choice, numachip_catalog_event_name(session->catalog, i));
	return EXIT_SUCCESS;
}

static int list_vmstat(struct session *session, const struct choice *choice)
{
	for (int i = 0; numachip_vmstat_name(i); i++)
		print_event(session, choice, numachip_vmstat_name(i));
	return EXIT_SUCCESS;
}

static int list_metrics(struct session *session, const struct choice *choice)
{
	const struct numachip_metric *metric;

	for (int i = 0; (metric = numachip_catalog_metric(session->catalog, i)); i++) {
		if (!is_kept(choice, numachip_metric_name(metric), metric))
			continue;
		puts(numachip_metric_name(metric));
		if (names_only)
			continue;
		print_wrapped(stdout, INDENT, INDENT, 80, "%s",
			      numachip_metric_description(metric));
		printf("%*s= %s\n", INDENT, "", numachip_metric_expression(metric));
	}
	return EXIT_SUCCESS;
}

static int list_groups(struct session *session, const struct choice *choice)
{
	const struct numachip_metric *metric;
	const char *group;

	for (int i = 0; (group = numachip_catalog_group(session->catalog, i)); i++) {
		if (!is_kept(choice, group, NULL))
			continue;
		puts(group);
		for (int j = 0; (metric = numachip_catalog_metric(session->catalog, j)); j++)
			if (!names_only && numachip_metric_in_group(metric, group))
				printf("%*s%-24s %s\n", INDENT, "", numachip_metric_name(metric),
				       numachip_metric_summary(metric));
	}
	return EXIT_SUCCESS;
}

static const char *vmstat_name(const struct numachip_catalog *catalog, int event)
{
	return numachip_vmstat_name(event);
}

static const char *metric_name(const struct numachip_catalog *catalog, int number)
{
	const struct numachip_metric *metric = numachip_catalog_metric(catalog, number);

	return metric ? numachip_metric_name(metric) : NULL;
}

static const struct section {
	const char *name, *title;
	int (*print)(struct session *session, const struct choice *choice);
	const char *(*name_of)(const struct numachip_catalog *catalog, int number);
} sections[] = {
	{ "chips", "Chips", list_chips },
	{ "events", "Events, for -e", list_events, numachip_catalog_event_name },
	{ "vmstat", "The kernel's NUMA counters, for -e", list_vmstat, vmstat_name },
	{ "metrics", "Metrics, for -M", list_metrics, metric_name },
	{ "groups", "Groups of metrics, for -M", list_groups, numachip_catalog_group },
};

/* Take one argument, and return how many choices there are then. */
static int take_word(struct choice *choices, int count, char *word)
{
	struct choice *last = count ? &choices[count - 1] : NULL;
	struct suggestion suggestion = { word };

	for (int i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!strcasecmp(word, sections[i].name)) {
			choices[count].section = &sections[i];
			return count + 1;
		}
		suggest(&suggestion, sections[i].name);
	}
	if (!last || !last->section->name_of)
		fatal(EXIT_USAGE, "there is no list of '%s'; %s", word,
		      advise(&suggestion, "", "there are chips, events, vmstat, metrics and groups")
			      .text);
	last->names = grow_array(last->names, last->name_count, last->name_count + 1, sizeof(word));
	last->names[last->name_count++] = word;
	return count;
}

static void check_name(const struct numachip_catalog *catalog, const struct section *section,
		       const char *wanted)
{
	struct suggestion suggestion = { wanted };
	const char *name;

	for (int i = 0; (name = section->name_of(catalog, i)); i++) {
		bool is_metric = section->name_of == metric_name;

		if (is_named(wanted, name, is_metric ? numachip_catalog_metric(catalog, i) : NULL))
			return;
		suggest(&suggestion, name);
	}
	for (int i = 0; i < ARRAY_SIZE(sections); i++)
		suggest(&suggestion, sections[i].name);
	fatal(EXIT_USAGE, "there is no '%s' among the %s; %s", wanted, section->name,
	      advise(&suggestion, "", "leave it out to see all").text);
}

int list_main(int argc, char **argv)
{
	struct session session = { 0 };
	const char *model = NULL;
	const struct option_spec options[] = {
		METRIC_FILE_OPTION(&session),
		OPT_TEXT(0, "model", "MODEL", &model,
			 "numachip1 or numachip2 (default: this machine's)"),
		OPT_FLAG(0, "names", &names_only, "print names alone, one a line"),
		{ 0 },
	};
	struct choice *chosen = alloc_array(argc + ARRAY_SIZE(sections), sizeof(*chosen));
	int count = 0, status = EXIT_SUCCESS;

	for (char **word = parse_options(argc, argv, &usage, options); *word; word++)
		count = take_word(chosen, count, *word);
	for (bool all = !count; all && count < ARRAY_SIZE(sections); count++)
		chosen[count].section = &sections[count];

	session_load_catalog(&session, model ?: numachip_local_model());
	for (int i = 0; i < count; i++)
		for (int name = 0; name < chosen[i].name_count; name++)
			check_name(session.catalog, chosen[i].section, chosen[i].names[name]);
	for (int i = 0; i < count; i++) {
		if (count > 1 && !names_only)
			printf("%s%s:\n\n", i ? "\n" : "", chosen[i].section->title);
		status |= chosen[i].section->print(&session, &chosen[i]);
		free(chosen[i].names);
	}
	session_end(&session);
	free(chosen);
	return status;
}
