// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "import.h"

#define MAX_CHIPS 8192
#define MAX_ERRNO 4095
/* This leaves room to add up the counts of all chips. */
#define MAX_NUMBER (INT64_MAX / 2)

struct numbers {
	const json_t *list;
	size_t next;
	bool is_damaged;
};

static uint64_t take(struct numbers *numbers, json_int_t most)
{
	const json_t *item = json_array_get(numbers->list, numbers->next++);
	json_int_t value = json_integer_value(item);

	if (json_is_integer(item) && value >= 0 && value <= most)
		return value;
	numbers->is_damaged = true;
	return 0;
}

static bool parse_tally(struct tally *tally, const json_t *list, const struct import *import)
{
	struct numbers numbers = { list };

	tally->online_ns = take(&numbers, MAX_NUMBER);
	tally->lost_ns = take(&numbers, MAX_NUMBER);
	tally->reads = take(&numbers, MAX_NUMBER);
	tally->interference = take(&numbers, MAX_NUMBER);
	tally->error = (int)take(&numbers, MAX_ERRNO);
	tally->is_newcomer = take(&numbers, 1);
	for (int i = 0; i < import->group_count; i++) {
		struct group_tally *group = &tally->groups[i];

		group->running_ns = take(&numbers, MAX_NUMBER);
		group->waiting_ns = take(&numbers, MAX_NUMBER);
		for (int member = 0; member < import->groups[i].size; member++) {
			group->counted[member] = take(&numbers, MAX_NUMBER);
			group->totals[member] = take(&numbers, MAX_NUMBER);
		}
	}
	return !numbers.is_damaged && numbers.next == json_array_size(list);
}

static bool parse_group(const struct model *model, struct event_group *group, const json_t *names)
{
	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		struct event event;

		if (!name || event_parse(model, name, &event) ||
		    event_group_add(group, &event) != (int)i)
			return false;
	}
	return group->size;
}

static char *copy_list(const char *text)
{
	return text[strspn(text, "0123456789,-")] ? NULL : strdup(text);
}

static bool parse_chip(struct imported_chip *chip, json_t *object)
{
	const char *cpus, *nodes;

	if (json_unpack(object, "{si ss ss}", "id", &chip->id, "cpus", &cpus, "nodes", &nodes))
		return false;
	chip->cpus = copy_list(cpus);
	chip->nodes = copy_list(nodes);
	return chip->id >= 0 && chip->cpus && chip->nodes;
}

static bool parse_parts(struct import *import, json_t *root)
{
	const char *model = json_string_value(json_object_get(root, "model"));
	json_t *groups, *chips, *tallies;
	json_int_t ns;

	import->model = model ? model_find(model) : models;

	if (json_unpack(root, "{sI si so so so}", "ns", &ns, "counters", &import->counters,
			"groups", &groups, "chips", &chips, "tallies", &tallies) ||
	    !import->model || ns < 0 || json_array_size(groups) - 1 >= MAX_SET_GROUPS ||
	    json_array_size(chips) - 1 >= (size_t)import->capacity)
		return false;
	import->ns = ns;
	import->group_count = (int)json_array_size(groups);
	import->chip_count = (int)json_array_size(chips);

	for (int i = 0; i < import->group_count; i++)
		if (!parse_group(import->model, &import->groups[i], json_array_get(groups, i)))
			return false;
	for (int i = 0; i < import->capacity; i++) {
		struct imported_chip *chip = &import->chips[i];
		const json_t *tally = json_array_get(tallies, i);

		if (i < import->chip_count && !parse_chip(chip, json_array_get(chips, i)))
			return false;
		if (json_is_null(tally))
			continue;
		chip->total = calloc(1, tally_size(import->group_count));
		if (!chip->total || !parse_tally(chip->total, tally, import))
			return false;
	}
	return true;
}

int import_parse(const char *text, struct import **parsed)
{
	json_t *root = json_loads(text, 0, NULL);
	json_int_t format = json_integer_value(json_object_get(root, "format"));
	size_t capacity = json_array_size(json_object_get(root, "tallies"));
	struct import *import = NULL;
	bool is_whole = false;

	if (format == EXPORT_FORMAT && capacity <= MAX_CHIPS)
		import = calloc(1, sizeof(*import) + capacity * sizeof(*import->chips));
	if (import) {
		import->capacity = (int)capacity;
		is_whole = parse_parts(import, root);
	}
	json_decref(root);
	if (is_whole) {
		*parsed = import;
		return 0;
	}

	import_free(import);
	if (format > EXPORT_FORMAT)
		return fail(EPROTO, "the totals are in a later format; upgrade libnumachip");
	return fail(EINVAL, "the totals are cut off or damaged");
}

/* A running total never falls. */
static bool tally_continues(const struct tally *later, const struct tally *earlier, int groups)
{
	bool holds = later->online_ns >= earlier->online_ns && later->lost_ns >= earlier->lost_ns;

	for (int i = 0; i < groups; i++) {
		const struct group_tally *end = &later->groups[i], *start = &earlier->groups[i];

		holds &= end->running_ns >= start->running_ns &&
			 end->waiting_ns >= start->waiting_ns;
		for (int member = 0; member < MAX_GROUP_EVENTS; member++)
			holds &= end->counted[member] >= start->counted[member] &&
				 end->totals[member] >= start->totals[member];
	}
	return holds;
}

static bool has_same_events(const struct event_group *a, const struct event_group *b)
{
	for (int i = 0; i < a->size; i++)
		if (event_group_find(b, a->events[i].config) != i)
			return false;
	return a->size == b->size;
}

bool import_continues(const struct import *later, const struct import *earlier)
{
	if (later->model != earlier->model || later->ns < earlier->ns ||
	    later->capacity != earlier->capacity || later->chip_count < earlier->chip_count ||
	    later->group_count != earlier->group_count)
		return false;
	for (int i = 0; i < later->group_count; i++)
		if (!has_same_events(&later->groups[i], &earlier->groups[i]))
			return false;
	for (int i = 0; i < later->capacity; i++) {
		const struct tally *end = later->chips[i].total, *start = earlier->chips[i].total;

		if (end && start ? !tally_continues(end, start, later->group_count) : end || start)
			return false;
	}
	return true;
}

void import_free(struct import *import)
{
	for (int i = 0; import && i < import->capacity; i++) {
		free(import->chips[i].cpus);
		free(import->chips[i].nodes);
		free(import->chips[i].total);
	}
	free(import);
}
