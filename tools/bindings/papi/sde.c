// SPDX-License-Identifier: GPL-2.0
/*
 * libnumachip-sde: the counters as PAPI's software-defined events,
 * sde:::numachip::NAME for the machine and sde:::numachip::NAME.chipN for a chip.
 * Link or preload it. An event takes a counter when PAPI first reads it.
 *
 * PAPI gives a counter no way to fail or to qualify its value, so that goes to standard error.
 */
#include <numachip.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sde_lib.h>

#include "../../common/text.h"

#define PREFIX "numachip::"

/* libsde has these for PAPI's own use, and declares them in no header. */
int sde_ti_get_num_reg_events(void) __attribute__((weak));
char *sde_ti_get_event_name(int id) __attribute__((weak));

/* One event on one chip. The machine's event and the chip's own share it. */
struct source {
	struct source *next;
	int chip;
	struct numachip_set *set;
	struct numachip_meter *meter;
	bool has_failed;
};

/* What PAPI reads. */
struct counter {
	int event, chip;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct numachip_machine *machine;
static struct counter *counters;
/* A list for each event. */
static struct source **sources;
/* The chips that have events of their own, and how many of libsde's names have been checked. */
static int named_chips, checked_names;

static void close_source(struct source *source)
{
	numachip_meter_free(source->meter);
	numachip_set_free(source->set);
	source->meter = NULL;
	source->set = NULL;
}

static int open_source(struct source *source, int event)
{
	int result = numachip_set_new(machine, &source->set);

	if (!result)
		result = numachip_set_add_events(source->set, numachip_event_name(event));
	if (!result && source->chip != NUMACHIP_TOTAL)
		result = numachip_set_select_chip_numbers(source->set, &source->chip, 1);
	if (!result)
		result = numachip_set_start(source->set);
	if (!result)
		result = numachip_meter_new(source->set, &source->meter);
	if (result)
		close_source(source);
	return result;
}

/* NULL if there is no memory. */
static struct source *find_source(int event, int chip)
{
	struct source **link = &sources[event];

	while (*link && (*link)->chip != chip)
		link = &(*link)->next;
	if (!*link) {
		*link = calloc(1, sizeof(**link));
		/* A chip that has only just appeared is announced like one that has returned. */
		if (*link)
			**link = (struct source){ .chip = chip, .has_failed = chip >= named_chips };
	}
	return *link;
}

static void tell(int event, const char *text)
{
	fprintf(stderr, "numachip: PAPI's %s: %s\n", numachip_event_name(event), text);
}

static uint64_t read_source(int event, int chip)
{
	struct source *source = find_source(event, chip);
	uint64_t count = 0;
	const char *notice;
	char text[64];
	bool fails;

	if (!source) {
		tell(event, "out of memory");
		return 0;
	}

	fails = source->meter ? numachip_meter_read(source->meter) : open_source(source, event);
	snprintf(text, sizeof(text), "chip %d is counted from now on", chip);
	if (fails != source->has_failed)
		tell(event, fails ? numachip_error() : text);
	source->has_failed = fails;
	if (!source->meter)
		return 0;

	while ((notice = numachip_meter_notice(source->meter, NUMACHIP_ANY_CAUSE)))
		tell(event, notice);
	numachip_sample_count(numachip_meter_total(source->meter), chip, 0, &count);
	return count;
}

static void check_name(const char *typed)
{
	char name[128], *chip;
	int event;

	snprintf(name, sizeof(name), "%s", typed);
	chip = strchr(name, '.');
	if (chip)
		*chip++ = '\0';
	event = numachip_event_find(name);

	fprintf(stderr,
		"numachip: PAPI reads sde:::" PREFIX "%s%s%s as -1: ", replace_controls(name, '?'),
		chip ? "." : "", chip ? replace_controls(chip, '?') : "");
	if (event < 0)
		fprintf(stderr, "%s\n", numachip_error());
	else
		fprintf(stderr, "write %s, alone or with .chip0 to .chip%d\n",
			numachip_event_name(event), named_chips - 1);
}

/* PAPI accepts any name, and adds it to libsde's after ours. This is the only trace of a slip. */
static void check_names(void)
{
	if (!sde_ti_get_num_reg_events || !sde_ti_get_event_name)
		return;
	while (checked_names < sde_ti_get_num_reg_events()) {
		const char *name = sde_ti_get_event_name(checked_names++);

		if (name && !strncmp(name, PREFIX, strlen(PREFIX)))
			check_name(name + strlen(PREFIX));
	}
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static long long read_counter(void *data)
{
	const struct counter *counter = data;
	uint64_t count = 0;

	take_lock();
	check_names();
	numachip_machine_refresh(machine);
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		if (counter->chip == NUMACHIP_TOTAL || counter->chip == chip)
			count += read_source(counter->event, chip);
	release_lock();
	return (long long)count;
}

/* A program whose only names are wrong never calls read_counter(). */
static void check_names_at_exit(void)
{
	take_lock();
	check_names();
	release_lock();
}

static void register_counter(papi_handle_t library, struct counter *counter)
{
	char name[96];

	snprintf(name, sizeof(name), counter->chip == NUMACHIP_TOTAL ? "%s" : "%s.chip%d",
		 numachip_event_name(counter->event), counter->chip);
	papi_sde_register_counter_cb(library, name, PAPI_SDE_RO | PAPI_SDE_DELTA,
				     PAPI_SDE_long_long, read_counter, counter);
	papi_sde_describe_counter(library, name, numachip_event_description(counter->event));
}

__attribute__((constructor)) static void register_counters(void)
{
	struct source trial = { .chip = NUMACHIP_TOTAL };
	int events = numachip_event_count(), each;
	papi_handle_t library;

	if (numachip_machine_open(&machine) || open_source(&trial, 0)) {
		fprintf(stderr, "numachip: no events for PAPI: %s\n", numachip_error());
		return;
	}
	close_source(&trial);

	named_chips = numachip_machine_chips(machine);
	each = 1 + named_chips;
	counters = calloc(events * each, sizeof(*counters));
	sources = calloc(events, sizeof(void *));
	if (!counters || !sources) {
		perror("numachip: no events for PAPI");
		return;
	}

	library = papi_sde_init("numachip");
	for (int i = 0; i < events * each; i++) {
		counters[i] =
			(struct counter){ .event = i / each, .chip = NUMACHIP_TOTAL + i % each };
		register_counter(library, &counters[i]);
	}
	if (sde_ti_get_num_reg_events)
		checked_names = sde_ti_get_num_reg_events();
	pthread_atfork(take_lock, release_lock, release_lock);
	atexit(check_names_at_exit);
}
