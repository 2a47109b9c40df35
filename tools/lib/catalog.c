// SPDX-License-Identifier: GPL-2.0
/* The known metrics and their groups, by number and by name. */
#include <stdlib.h>
#include <string.h>

#include "catalog.h"

/* Not tolower(), which depends on the program's locale. A longer name is cut short. */
static const char *make_key(char key[NAME_SIZE + 1], const char *name)
{
	int length = 0;

	for (; name[length] && length < NAME_SIZE; length++) {
		char c = name[length];

		key[length] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
	}
	key[length] = '\0';
	return key;
}

static json_t *look_up(const json_t *table, const char *name)
{
	char key[NAME_SIZE + 1];

	return json_object_get(table, make_key(key, name));
}

static int enter(json_t *table, const char *name, json_t *value)
{
	char key[NAME_SIZE + 1];

	return json_object_set_new_nocheck(table, make_key(key, name), value) ? out_of_memory() : 0;
}

struct numachip_catalog *catalog_create(const struct model *model)
{
	struct numachip_catalog *catalog = calloc(1, sizeof(*catalog));

	if (!catalog)
		return NULL;
	catalog->model = model;
	catalog->metric_numbers = json_object();
	catalog->group_names = json_object();
	catalog->refusals = json_object();
	if (catalog->metric_numbers && catalog->group_names && catalog->refusals)
		return catalog;
	numachip_catalog_free(catalog);
	return NULL;
}

void numachip_catalog_free(struct numachip_catalog *catalog)
{
	if (!catalog)
		return;
	catalog_prune(catalog, 0, 0);
	json_decref(catalog->metric_numbers);
	json_decref(catalog->group_names);
	json_decref(catalog->refusals);
	free(catalog);
}

int catalog_add_metric(struct numachip_catalog *catalog, struct numachip_metric *metric)
{
	if (catalog->count - catalog->builtin_count == MAX_USER_METRICS)
		return fail(E2BIG, "there are more than %d metrics", MAX_USER_METRICS);
	if (enter(catalog->metric_numbers, metric->name, json_integer(catalog->count)))
		return out_of_memory();
	catalog->metrics[catalog->count++] = metric;
	return 0;
}

static int add_group(struct numachip_catalog *catalog, const char *name, bool reserves_name)
{
	const json_t *known = look_up(catalog->group_names, name);
	char *copy;

	if (known)
		return enter(catalog->group_names, name,
			     json_boolean(reserves_name || json_is_true(known)));
	if (catalog->group_count == MAX_GROUPS)
		return fail(E2BIG, "there are more than %d groups", MAX_GROUPS);

	copy = strdup(name);
	if (!copy || enter(catalog->group_names, name, json_boolean(reserves_name))) {
		free(copy);
		return out_of_memory();
	}
	catalog->groups[catalog->group_count++] = copy;
	return 0;
}

int catalog_add_groups(struct numachip_catalog *catalog, const struct numachip_metric *metric)
{
	const char *groups = metric->groups;
	char name[NAME_SIZE];
	int result = 0;

	while (!result && next_group(&groups, name))
		result = add_group(catalog, name, !metric->is_optional);
	return result;
}

void catalog_refuse(struct numachip_catalog *catalog, const char *name)
{
	enter(catalog->refusals, name, json_string_nocheck(numachip_error()));
}

void catalog_prune(struct numachip_catalog *catalog, int count, int group_count)
{
	char key[NAME_SIZE + 1];
	int kept = 0;

	while (catalog->group_count > group_count) {
		char *name = catalog->groups[--catalog->group_count];

		json_object_del(catalog->group_names, make_key(key, name));
		free(name);
	}

	json_object_clear(catalog->metric_numbers);
	for (int i = 0; i < catalog->count; i++) {
		struct numachip_metric *metric = catalog->metrics[i];

		if (i >= count || metric->error) {
			numachip_metric_free(metric);
			continue;
		}
		enter(catalog->metric_numbers, metric->name, json_integer(kept));
		catalog->metrics[kept++] = metric;
	}
	catalog->count = kept;
}

struct numachip_metric *catalog_find(const struct numachip_catalog *catalog, const char *name)
{
	const json_t *number = look_up(catalog->metric_numbers, name);

	return number ? catalog->metrics[json_integer_value(number)] : NULL;
}

bool catalog_reserves_group(const struct numachip_catalog *catalog, const char *name)
{
	const json_t *known = look_up(catalog->group_names, name);

	return json_is_true(known);
}

int catalog_fail_unknown(const struct numachip_catalog *catalog, const char *kind,
			 struct suggestion *suggestion)
{
	const json_t *refusal = look_up(catalog->refusals, suggestion->typed);

	if (refusal)
		return fail(EINVAL, "%s", json_string_value(refusal));
	for (int i = 0; i < catalog->count; i++)
		suggest(suggestion, catalog->metrics[i]->name);
	return fail_unknown(kind, suggestion);
}

int numachip_catalog_metric_count(const struct numachip_catalog *catalog)
{
	return catalog->count;
}

int numachip_catalog_find_metric(const struct numachip_catalog *catalog, const char *name)
{
	const json_t *number = look_up(catalog->metric_numbers, name);

	if (!number)
		return catalog_fail_unknown(catalog, "metric", &(struct suggestion){ name });
	return (int)json_integer_value(number);
}

const struct numachip_metric *numachip_catalog_metric(const struct numachip_catalog *catalog,
						      int metric)
{
	return metric >= 0 && metric < catalog->count ? catalog->metrics[metric] : NULL;
}

const char *numachip_catalog_group(const struct numachip_catalog *catalog, int group)
{
	return group >= 0 && group < catalog->group_count ? catalog->groups[group] : NULL;
}

const char *numachip_catalog_event_name(const struct numachip_catalog *catalog, int event)
{
	return named_event(catalog->model, event)->name;
}

const char *numachip_catalog_event_description(const struct numachip_catalog *catalog, int event)
{
	return named_event(catalog->model, event)->description;
}
