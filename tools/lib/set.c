// SPDX-License-Identifier: GPL-2.0
/* Choosing what a set counts. A call that fails changes nothing. */
#include <stdlib.h>
#include <string.h>

#include "set.h"

int numachip_set_new(const struct numachip_machine *machine, struct numachip_set **created)
{
	int chips = numachip_machine_chips(machine);
	struct numachip_set *set = calloc(1, sizeof(*set) + chips * sizeof(bool));

	if (!set)
		return out_of_memory();
	set->machine = machine;
	set->chip_count = chips;
	set->has_chip = memset(set + 1, true, chips);
	set->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	*created = set;
	return 0;
}

void numachip_set_free(struct numachip_set *set)
{
	if (!set)
		return;
	numachip_set_stop(set);
	regions_free(set);
	free(set->open);
	free(set);
}

static int check_not_started(const struct numachip_set *set)
{
	return set->open ? fail(EBUSY, "a set cannot change once it has started") : 0;
}

/* Like strsep() at commas, but not those between the slashes of numachip/a,b/. */
static char *next_item(char **list)
{
	char *item = *list, *c = item;

	for (bool inside = false; *c && (inside || *c != ','); c++)
		inside ^= *c == '/';
	*list = *c ? c + 1 : NULL;
	*c = '\0';
	return trim(item);
}

static int add_event(struct plan *plan, const char *text)
{
	struct event event;

	return event_parse(text, &event) ?: plan_add_event(plan, &event);
}

static int add_metric_or_group(struct plan *plan, const struct numachip_catalog *catalog,
			       const char *name)
{
	struct suggestion suggestion = { name };
	struct event event;
	bool found = false;

	for (int i = 0; i < catalog->count; i++) {
		const struct numachip_metric *metric = catalog->metrics[i];
		int result;

		if (strcasecmp(metric->name, name) != 0 && !numachip_metric_in_group(metric, name))
			continue;
		found = true;
		result = plan_add_metric(plan, metric);
		if (result)
			return result;
	}
	if (found)
		return 0;

	if (!*name)
		return fail(EINVAL, "a metric's name is missing");
	if (!event_parse(name, &event))
		return fail(ENOENT, "'%s' is an event, not a metric", name);
	suggest_metrics(&suggestion, catalog);
	for (int i = 0; i < catalog->group_count; i++)
		suggest(&suggestion, catalog->groups[i]);
	return fail_unknown("metric or group", &suggestion);
}

/* The list is of metrics if there is a @catalog, and otherwise of events. */
static int add_list(struct numachip_set *set, const struct numachip_catalog *catalog,
		    const char *list)
{
	struct plan *plan = &set->plan;
	const struct plan_mark mark = plan_mark(plan);
	char *copy = strdup(list), *rest = copy;
	int result = copy ? check_not_started(set) : out_of_memory();

	while (!result && rest) {
		const char *item = next_item(&rest);

		result = catalog ? add_metric_or_group(plan, catalog, item) : add_event(plan, item);
		if (result)
			plan_undo(plan, &mark);
	}
	free(copy);
	return result;
}

int numachip_set_add_events(struct numachip_set *set, const char *events)
{
	return add_list(set, NULL, events);
}

int numachip_set_add_metrics(struct numachip_set *set, const struct numachip_catalog *catalog,
			     const char *metrics_and_groups)
{
	return add_list(set, catalog, metrics_and_groups);
}

static int check_chips(const struct numachip_set *set, const char *chips)
{
	const char *rest = chips;
	long first, last;
	int more;

	while ((more = next_range(&rest, &first, &last)) > 0)
		if (last >= set->chip_count)
			return fail(ERANGE, "there is no chip %ld: the chips are 0 to %d", last,
				    set->chip_count - 1);
	if (more < 0 || !*chips)
		return fail(EINVAL, "chips are 'all' or a list such as 0,2-3, not '%s'", chips);
	return 0;
}

int numachip_set_select_chips(struct numachip_set *set, const char *chips)
{
	bool all = !strcasecmp(chips, "all");
	int result = check_not_started(set) ?: all ? 0 : check_chips(set, chips);
	long first, last;

	if (result)
		return result;
	memset(set->has_chip, all, set->chip_count);
	while (next_range(&chips, &first, &last) > 0)
		memset(set->has_chip + first, true, last - first + 1);
	return 0;
}

int numachip_set_has_chip(const struct numachip_set *set, int chip)
{
	return chip >= 0 && chip < set->chip_count && set->has_chip[chip];
}

const char *numachip_set_event(const struct numachip_set *set, int event)
{
	if (event < 0 || event >= set->plan.event_count)
		return NULL;
	return set->plan.events[event].event.name;
}

const struct numachip_metric *numachip_set_metric(const struct numachip_set *set, int metric)
{
	if (metric < 0 || metric >= set->plan.metric_count)
		return NULL;
	return set->plan.metrics[metric].metric;
}
