// SPDX-License-Identifier: GPL-2.0
/* Event names and terms, written as perf takes them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/text.h"
#include "events.h"

#define EVENT(number, name, description)                                   \
	{                                                                  \
		VMSTAT_PREFIX #name, description, VMSTAT_CONFIG | (number) \
	}

const struct named_event vmstat_events[VMSTAT_EVENTS] = {
	EVENT(0, numa_hit, "Pages that were allocated on these nodes as intended"),
	EVENT(1, numa_miss, "Pages that were allocated on these nodes as another was full"),
	EVENT(2, numa_foreign, "Pages that were meant for these nodes, but went elsewhere"),
	EVENT(3, numa_interleave, "Pages that interleaving put on these nodes"),
	EVENT(4, numa_local, "Pages that were allocated on the node of the CPU that asked"),
	EVENT(5, numa_other, "Pages that were allocated on these nodes for a CPU of another"),
	EVENT(6, numa_pte_updates, "Whole machine: pages that NUMA balancing marked for a fault"),
	EVENT(7, numa_hint_faults, "Whole machine: faults on those pages"),
	EVENT(8, numa_hint_faults_local, "Whole machine: such faults on a page that lay well"),
	EVENT(9, numa_pages_migrated, "Whole machine: pages that NUMA balancing moved"),
	EVENT(10, pgmigrate_success, "Whole machine: pages that were moved for any reason"),
};

const char *numachip_vmstat_name(int event)
{
	return event >= 0 && event < VMSTAT_EVENTS ? vmstat_events[event].name : NULL;
}

const char *numachip_vmstat_description(int event)
{
	return event >= 0 && event < VMSTAT_EVENTS ? vmstat_events[event].description : NULL;
}

const struct named_event *named_event(const struct model *model, int event)
{
	static const struct named_event none;

	return event >= 0 && event < model->event_count ? &model->events[event] : &none;
}

const char *numachip_event_name(int event)
{
	return named_event(local_model(), event)->name;
}

const char *numachip_event_description(int event)
{
	return named_event(local_model(), event)->description;
}

int numachip_event_count(void)
{
	return local_model()->event_count;
}

static int find_named(const struct named_event *events, int count, const char *name)
{
	for (int i = 0; i < count; i++)
		if (!strcasecmp(name, events[i].name))
			return i;
	return -1;
}

bool event_is_named(const struct model *model, const char *name)
{
	return find_named(model->events, model->event_count, name) >= 0;
}

void suggest_events(const struct model *model, struct suggestion *suggestion)
{
	for (int i = 0; i < model->event_count; i++)
		suggest(suggestion, model->events[i].name);
}

static int find_event(const struct model *model, const char *name)
{
	struct suggestion suggestion = { name };
	int event = find_named(model->events, model->event_count, name);

	if (event >= 0)
		return event;
	for (const struct model *other = models; other < models + MODELS; other++)
		if (event_is_named(other, name))
			return fail(ENOENT, "'%s' is an event of %s, and these chips are %s", name,
				    other->name, model->name);
	suggest_events(model, &suggestion);
	for (int i = 0; i < VMSTAT_EVENTS; i++)
		suggest(&suggestion, vmstat_events[i].name);
	return fail_unknown("event", &suggestion);
}

int numachip_event_find(const char *name)
{
	return find_event(local_model(), name);
}

static int parse_value(const char *name, const char *text, uint64_t bits, uint64_t *config)
{
	int shift = __builtin_ctzll(bits);
	char *end;
	uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((unsigned char)*text) || *end || value > bits >> shift)
		return fail(EINVAL, "%s must be a number from 0 to %d, not '%s'", name,
			    (int)(bits >> shift), text);
	*config |= value << shift;
	return 0;
}

/* @given has the bits that earlier terms decided. perf would OR them, which surprises. */
static int parse_term(const struct model *model, char *text, uint64_t *config, uint64_t *given)
{
	char *value = text;
	const char *name = trim(strsep(&value, "="));
	struct suggestion suggestion = { name };
	int event;

	for (const struct term *term = model->terms; term->name; term++) {
		if (value)
			suggest(&suggestion, term->name);
		if (strcasecmp(name, term->name) != 0)
			continue;
		if (*given & term->bits)
			return fail(EINVAL, "%s is set twice%s", term->name,
				    model->inverting_bit ?
					    "; to count a signal's low clocks, add inv" :
					    "");
		*given |= term->bits;
		return parse_value(name, value ? trim(value) : "1", term->bits, config);
	}
	if (value)
		return fail_unknown("term", &suggestion);

	event = find_event(model, name);
	if (event < 0)
		return event;
	if (*given & ~model->inverting_bit)
		return fail(EINVAL, "%s can be added to the name '%s'",
			    model->inverting_bit ? "only inv" : "nothing", name);
	*given |= ~model->inverting_bit;
	*config |= model->events[event].config;
	return 0;
}

/* One name for each config, however it was typed, in a form that parses again. */
static int name_event(const struct model *model, struct event *event)
{
	unsigned int config = event->config & ~model->inverting_bit;
	const char *inv = event->config & model->inverting_bit ? ",inv" : "";

	for (int i = 0; i < model->event_count; i++) {
		if (model->events[i].config == config) {
			snprintf(event->name, sizeof(event->name), "%s%s", model->events[i].name,
				 inv);
			return 0;
		}
	}
	if (model->has_fixed_counters)
		return fail(EINVAL, "a %s has no counter %#x", model->name, config);
	snprintf(event->name, sizeof(event->name), "select=0x%x,mask=0x%02x,compare=0x%02x%s",
		 config & 7, config >> 8 & 0xff, config >> 16 & 0xff, inv);
	return 0;
}

/* Takes "PMU/" and "/" off @terms, if it has them. */
static int unwrap(const struct model *model, char **terms, const char *text)
{
	for (const struct model *each = models; each < models + MODELS; each++) {
		size_t length = strlen(each->pmu);

		if (strncasecmp(*terms, each->pmu, length) != 0 || (*terms)[length] != '/')
			continue;
		if (each != model)
			return fail(EINVAL, "the PMU of these chips is %s, not %s", model->pmu,
				    each->pmu);
		*terms += length + 1;
		if (!**terms || (*terms)[strlen(*terms) - 1] != '/')
			return fail(EINVAL, "the event '%s' must end with '/'", text);
		(*terms)[strlen(*terms) - 1] = '\0';
	}
	return 0;
}

int event_parse(const struct model *model, const char *text, struct event *event)
{
	char copy[2 * NAME_SIZE], *rest;
	uint64_t given = 0;
	int result, counter;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return fail(EINVAL, "the event '%.40s...' is too long", text);
	rest = trim(copy);
	counter = find_named(vmstat_events, VMSTAT_EVENTS, rest);
	if (counter >= 0) {
		event->config = vmstat_events[counter].config;
		snprintf(event->name, sizeof(event->name), "%s", vmstat_events[counter].name);
		return 0;
	}

	event->config = 0;
	result = unwrap(model, &rest, text);
	while (!result && rest) {
		char *term = trim(strsep(&rest, ","));

		result = *term ? parse_term(model, term, &event->config, &given) :
				 fail(EINVAL, "an event's name is missing");
	}
	if (result)
		return result;
	if (model->mask_bits && !(event->config & model->mask_bits))
		return fail(EINVAL,
			    "'%s' has a mask of 0, which counts nothing; in a list, write terms as"
			    " numachip/TERM,TERM/",
			    text);
	return name_event(model, event);
}

int numachip_event_parse(const char *text, uint64_t *config)
{
	struct event event;
	int result = event_parse(local_model(), text, &event);

	if (!result && is_vmstat(&event))
		return fail(EINVAL, "%s is the kernel's counter, and no event of perf's",
			    event.name);
	if (!result)
		*config = event.config;
	return result;
}

int event_group_find(const struct event_group *group, uint64_t config)
{
	for (int i = 0; i < group->size; i++)
		if (group->events[i].config == config)
			return i;
	return -1;
}

int event_group_add(struct event_group *group, const struct event *event)
{
	int index = event_group_find(group, event->config);

	if (index >= 0 || group->size == MAX_GROUP_EVENTS)
		return index;
	group->events[group->size] = *event;
	return group->size++;
}
