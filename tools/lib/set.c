// SPDX-License-Identifier: GPL-2.0
/* Choosing what a set counts. A call that fails changes nothing. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../common/clock.h"
#include "../common/list.h"
#include "../common/text.h"
#include "catalog.h"
#include "import.h"
#include "machine.h"
#include "set.h"

/* Of an imported machine, only what its exporter counts can be chosen. */
static bool can_count(const struct numachip_set *set, int chip)
{
	const struct import *import = machine_import(set->setup.machine);

	return !import || import->chips[chip].total;
}

static void choose_all_chips(struct numachip_set *set)
{
	for (int chip = 0; chip < set->capacity; chip++)
		set->is_chosen[chip] = can_count(set, chip);
}

static void fix_groups(struct plan *plan, const struct import *import)
{
	plan->is_fixed = true;
	plan->group_count = import->group_count;
	memcpy(plan->groups, import->groups, sizeof(plan->groups));
}

int numachip_set_new(const struct numachip_machine *machine, struct numachip_set **created)
{
	int capacity = machine_capacity(machine);
	struct numachip_set *set = calloc(1, sizeof(*set) + capacity * sizeof(bool));

	if (!set)
		return out_of_memory();
	set->setup.machine = machine;
	set->setup.plan.model = machine_model(machine);
	set->setup.plan.counters =
		MIN(numachip_machine_counters(machine), machine_model(machine)->max_group_events);
	set->capacity = capacity;
	set->is_chosen = (bool *)(set + 1);
	choose_all_chips(set);
	if (machine_import(machine))
		fix_groups(&set->setup.plan, machine_import(machine));
	pthread_mutex_init(&set->lock, NULL);
	*created = set;
	return 0;
}

void numachip_set_open_with(struct numachip_set *set, numachip_opener *opener, void *data)
{
	set->setup.opener = opener;
	set->setup.opener_data = data;
}

static int check_not_started(const struct numachip_set *set)
{
	return set->chips ? fail(EBUSY, "a set cannot change once it has started") : 0;
}

int numachip_set_pin(struct numachip_set *set)
{
	int result = check_not_started(set);

	if (!result)
		set->setup.is_pinned = true;
	return result;
}

int set_check_started(const struct numachip_set *set)
{
	return set->chips ? 0 : fail(EINVAL, "the set has not been started");
}

int set_check_readable(struct numachip_set *set)
{
	bool is_stopped;

	pthread_mutex_lock(&set->lock);
	is_stopped = set->state == SET_STOPPED;
	pthread_mutex_unlock(&set->lock);
	return is_stopped ? fail(EINVAL, "the set has been stopped") : set_check_started(set);
}

int64_t set_elapsed_ns(const struct numachip_set *set)
{
	if (set->state != SET_COUNTING)
		return set->earlier_ns;
	return set->earlier_ns + now_ns() - set->resumed_ns;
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

static bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

static bool matches(const char *glob, const char *name)
{
	return !fnmatch(glob, name, FNM_CASEFOLD);
}

static int add_event(struct plan *plan, const char *text)
{
	struct event event;
	int result = event_parse(plan->model, text, &event);

	return result ? result : plan_add_event(plan, &event);
}

/* The kernel's counters match only a glob that begins as their names do. */
static int add_matching_events(struct plan *plan, const char *glob)
{
	bool is_kernels = !strncasecmp(glob, VMSTAT_PREFIX, strlen(VMSTAT_PREFIX) - 1);
	int found = 0, result = 0;
	const char *name;

	for (int i = 0; !result && (name = is_kernels ? numachip_vmstat_name(i) :
							named_event(plan->model, i)->name);
	     i++) {
		char in_full[2 * NAME_SIZE];

		snprintf(in_full, sizeof(in_full), "%s/%s/", plan->model->pmu, name);
		if (!matches(glob, name) && !matches(glob, in_full))
			continue;
		found++;
		result = add_event(plan, name);
	}
	return found ? result : fail(ENOENT, "no event matches '%.80s'", glob);
}

static int explain_unknown_metric(const struct numachip_catalog *catalog, const char *name)
{
	struct suggestion suggestion = { name };
	struct event event;

	if (!*name)
		return fail(EINVAL, "a metric's name is missing");
	if (is_glob(name))
		return fail(ENOENT, "no metric matches '%.80s'", name);
	if (!event_parse(catalog->model, name, &event))
		return fail(ENOENT, "'%s' is an event, not a metric", name);
	for (int i = 0; i < catalog->group_count; i++)
		suggest(&suggestion, catalog->groups[i]);
	return catalog_fail_unknown(catalog, "metric or group", &suggestion);
}

static int add_metric_or_group(struct plan *plan, const struct numachip_catalog *catalog,
			       const char *name)
{
	bool found = false;

	for (int i = 0; i < catalog->count; i++) {
		const struct numachip_metric *metric = catalog->metrics[i];
		int result;

		if (!matches(name, metric->name) && !numachip_metric_in_group(metric, name))
			continue;
		/* A file's metric has taken this one's name. */
		if (catalog_find(catalog, metric->name) != metric)
			continue;
		found = true;
		result = plan_add_metric(plan, metric);
		if (result)
			return result;
	}
	/* A file may have a metric or a group of that name. */
	if (!found && !strcasecmp(name, "all"))
		return add_metric_or_group(plan, catalog, "*");
	return found ? 0 : explain_unknown_metric(catalog, name);
}

/* The list is of metrics if there is a @catalog, and otherwise of events. */
static int add_list(struct numachip_set *set, const struct numachip_catalog *catalog,
		    const char *list)
{
	struct plan *plan = &set->setup.plan;
	const struct plan_mark mark = plan_mark(plan);
	char *copy = strdup(list), *rest = copy;
	int result = copy ? check_not_started(set) : out_of_memory();

	while (!result && rest) {
		const char *item = next_item(&rest);

		if (catalog)
			result = add_metric_or_group(plan, catalog, item);
		else
			result = (is_glob(item) ? add_matching_events : add_event)(plan, item);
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
	if (catalog->model != set->setup.plan.model)
		return fail(EINVAL, "the metrics are for %s, and the chips are %s",
			    catalog->model->name, set->setup.plan.model->name);
	return add_list(set, catalog, metrics_and_groups);
}

int set_check_chip(const struct numachip_set *set, long chip)
{
	int chips = numachip_machine_chips(set->setup.machine);

	if (chip < 0 || chip >= chips)
		return fail(ERANGE, "there is no chip %ld: the chips are 0 to %d", chip, chips - 1);
	if (!can_count(set, (int)chip))
		return fail(ENODATA, "chip %ld is not counted", chip);
	return 0;
}

static int check_chip_list(const struct numachip_set *set, const char *chips)
{
	const char *rest = chips;
	long first, last;
	int more;

	while ((more = next_range(&rest, &first, &last)) > 0) {
		for (; last >= first; last--) {
			int result = set_check_chip(set, last);

			if (result)
				return result;
		}
	}
	if (more < 0 || !*chips)
		return fail(EINVAL, "chips are 'all' or a list such as 0,2-3, not '%s'", chips);
	return 0;
}

int numachip_set_select_chips(struct numachip_set *set, const char *chips)
{
	bool all = !strcasecmp(chips, "all");
	int result = check_not_started(set);
	long first, last;

	if (!result && !all)
		result = check_chip_list(set, chips);
	if (result)
		return result;

	memset(set->is_chosen, false, set->capacity);
	if (all)
		choose_all_chips(set);
	while (next_range(&chips, &first, &last) > 0)
		memset(set->is_chosen + first, true, last - first + 1);
	return 0;
}

int numachip_set_select_chip_numbers(struct numachip_set *set, const int *chips, int count)
{
	int result = check_not_started(set);

	if (!result && count < 1)
		result = fail(EINVAL, "a set needs at least one chip");
	for (int i = 0; i < count && !result; i++)
		result = set_check_chip(set, chips[i]);
	if (result)
		return result;

	memset(set->is_chosen, false, set->capacity);
	for (int i = 0; i < count; i++)
		set->is_chosen[chips[i]] = true;
	return 0;
}

static bool lists_meet(const char *a, const char *b)
{
	long first, last, other_first, other_last;

	while (next_range(&a, &first, &last) > 0)
		for (const char *rest = b; next_range(&rest, &other_first, &other_last) > 0;)
			if (first <= other_last && other_first <= last)
				return true;
	return false;
}

int set_find_chips(const struct numachip_set *set, const char *cpus, int **found)
{
	const struct numachip_machine *machine = set->setup.machine;
	const char *rest = cpus;
	int count = 0, more;
	long first, last;

	while ((more = next_range(&rest, &first, &last)) > 0)
		;
	if (more < 0)
		return fail(EINVAL, "CPUs are a list such as 0,8-15, not '%s'", cpus);
	*found = calloc(set->capacity, sizeof(**found));
	if (!*found)
		return out_of_memory();
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		if (lists_meet(cpus, numachip_chip_cpus(machine, chip)))
			(*found)[count++] = chip;
	return count;
}

int numachip_set_select_cpus(struct numachip_set *set, const char *cpus)
{
	int *chips = NULL, result = set_find_chips(set, cpus, &chips);

	if (!result)
		result = fail(ERANGE, "no chip has any of the CPUs '%s'", cpus);
	else if (result > 0)
		result = numachip_set_select_chip_numbers(set, chips, result);
	free(chips);
	return result;
}

int numachip_set_has_chip(const struct numachip_set *set, int chip)
{
	return chip >= 0 && chip < numachip_machine_chips(set->setup.machine) &&
	       set->is_chosen[chip];
}

int numachip_set_event_count(const struct numachip_set *set)
{
	return set->setup.plan.event_count;
}

int numachip_set_group_count(const struct numachip_set *set)
{
	return plan_turns(&set->setup.plan);
}

int numachip_set_metric_count(const struct numachip_set *set)
{
	return set->setup.plan.metric_count;
}

const char *numachip_set_event(const struct numachip_set *set, int event)
{
	if (event < 0 || event >= set->setup.plan.event_count)
		return NULL;
	return set->setup.plan.events[event].event.name;
}

const struct numachip_metric *numachip_set_metric(const struct numachip_set *set, int metric)
{
	if (metric < 0 || metric >= set->setup.plan.metric_count)
		return NULL;
	return set->setup.plan.metrics[metric].metric;
}

int numachip_set_find_event(const struct numachip_set *set, const char *text)
{
	struct event event;
	int result = event_parse(set->setup.plan.model, text, &event);

	if (result)
		return result;
	result = plan_find_event(&set->setup.plan, event.config);
	return result < 0 ? fail(ENOENT, "the set has no event '%s'", event.name) : result;
}

int numachip_set_find_metric(const struct numachip_set *set, const char *name)
{
	const struct plan *plan = &set->setup.plan;

	for (int i = 0; i < plan->metric_count; i++)
		if (!strcasecmp(plan->metrics[i].metric->name, name))
			return i;
	return fail(ENOENT, "the set has no metric '%s'", name);
}
