// SPDX-License-Identifier: GPL-2.0
/* Event names and terms, written as perf takes them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/text.h"
#include "events.h"

#define NUMACHIP_EVENT(name, select, mask, compare, description) \
	{ #name, description, NUMACHIP_CONFIG(select, mask, compare) },

static const struct {
	const char *name, *description;
	uint64_t config;
} named[] = {
#include <linux/numachip_events.h>
};

#define NAMED_EVENTS ((int)(sizeof(named) / sizeof(*named)))

static const struct {
	const char *name;
	uint64_t bits;
} terms[] = {
	{ "select", NUMACHIP_CONFIG_SELECT },
	{ "mask", NUMACHIP_CONFIG_MASK },
	{ "compare", NUMACHIP_CONFIG_COMPARE },
	{ "inv", NUMACHIP_CONFIG_INV },
};

const char *numachip_event_name(int event)
{
	return event >= 0 && event < NAMED_EVENTS ? named[event].name : NULL;
}

const char *numachip_event_description(int event)
{
	return event >= 0 && event < NAMED_EVENTS ? named[event].description : NULL;
}

int numachip_event_count(void)
{
	return NAMED_EVENTS;
}

static int find_named(const char *name)
{
	for (int i = 0; i < NAMED_EVENTS; i++)
		if (!strcasecmp(name, named[i].name))
			return i;
	return -1;
}

int numachip_event_find(const char *name)
{
	struct suggestion suggestion = { name };
	int event = find_named(name);

	if (event >= 0)
		return event;
	suggest_events(&suggestion);
	return fail_unknown("event", &suggestion);
}

void suggest_events(struct suggestion *suggestion)
{
	for (int i = 0; i < NAMED_EVENTS; i++)
		suggest(suggestion, named[i].name);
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
static int parse_term(char *term, uint64_t *config, uint64_t *given)
{
	char *value = term;
	const char *name = trim(strsep(&value, "="));
	struct suggestion suggestion = { name };
	int event;

	for (size_t i = 0; i < sizeof(terms) / sizeof(*terms); i++) {
		if (value)
			suggest(&suggestion, terms[i].name);
		if (strcasecmp(name, terms[i].name) != 0)
			continue;
		if (*given & terms[i].bits)
			return fail(EINVAL,
				    "%s is set twice; to count a signal's low clocks, add inv",
				    terms[i].name);
		*given |= terms[i].bits;
		return parse_value(name, value ? trim(value) : "1", terms[i].bits, config);
	}
	if (value)
		return fail_unknown("term", &suggestion);

	event = numachip_event_find(name);
	if (event < 0)
		return event;
	if (*given & ~(uint64_t)NUMACHIP_CONFIG_INV)
		return fail(EINVAL, "only inv can be added to the name '%s'", name);
	*given |= NUMACHIP_CONFIG_SELECT | NUMACHIP_CONFIG_MASK | NUMACHIP_CONFIG_COMPARE;
	*config |= named[event].config;
	return 0;
}

/* One name for each config, however it was typed, in a form that parses again. */
static void name_event(struct event *event)
{
	unsigned int config = event->config;
	const char *inv = config & NUMACHIP_CONFIG_INV ? ",inv" : "";

	config &= ~NUMACHIP_CONFIG_INV;
	snprintf(event->name, sizeof(event->name), "select=0x%x,mask=0x%02x,compare=0x%02x%s",
		 config & 7, config >> 8 & 0xff, config >> 16 & 0xff, inv);
	for (int i = 0; i < NAMED_EVENTS; i++)
		if (named[i].config == config)
			snprintf(event->name, sizeof(event->name), "%s%s", named[i].name, inv);
}

int event_parse(const char *text, struct event *event)
{
	static const char prefix[] = "numachip/";
	char copy[2 * NAME_SIZE], *rest;
	uint64_t given = 0;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return fail(EINVAL, "the event '%.40s...' is too long", text);
	rest = trim(copy);
	if (!strncasecmp(rest, prefix, strlen(prefix))) {
		rest += strlen(prefix);
		if (!*rest || rest[strlen(rest) - 1] != '/')
			return fail(EINVAL, "the event '%s' must end with '/'", text);
		rest[strlen(rest) - 1] = '\0';
	}

	event->config = 0;
	while (rest) {
		char *term = trim(strsep(&rest, ","));
		int result = *term ? parse_term(term, &event->config, &given) :
				     fail(EINVAL, "an event's name is missing");

		if (result)
			return result;
	}
	if (!(event->config & NUMACHIP_CONFIG_MASK))
		return fail(EINVAL,
			    "'%s' has a mask of 0, which counts nothing; in a list, write terms as"
			    " numachip/TERM,TERM/",
			    text);
	name_event(event);
	return 0;
}

int numachip_event_parse(const char *text, uint64_t *config)
{
	struct event event;
	int result = event_parse(text, &event);

	if (!result)
		*config = event.config;
	return result;
}

bool event_is_named(const char *name)
{
	return find_named(name) >= 0;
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

	if (index >= 0 || group->size == NUMACHIP_COUNTERS)
		return index;
	group->events[group->size] = *event;
	return group->size++;
}
