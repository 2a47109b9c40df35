// SPDX-License-Identifier: GPL-2.0
/*
 * libnumachip-sde: the counters as PAPI's software-defined events,
 * sde:::numachip::NAME for the machine and sde:::numachip::NAME.chipN for a chip.
 * Link or preload it. An event takes a counter when PAPI first reads it.
 */
#include <numachip.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <sde_lib.h>

struct counter {
	int event, chip;
	struct numachip_set *set;
	struct numachip_sample *samples[2];
	long long total;
	bool warned;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct numachip_machine *machine;
static struct counter *counters;

static void close_counter(struct counter *counter)
{
	numachip_sample_free(counter->samples[0]);
	numachip_sample_free(counter->samples[1]);
	numachip_set_free(counter->set);
	counter->samples[0] = counter->samples[1] = NULL;
	counter->set = NULL;
}

static int open_counter(struct counter *counter)
{
	char chip[16] = "all";
	int result;

	if (counter->chip != NUMACHIP_TOTAL)
		snprintf(chip, sizeof(chip), "%d", counter->chip);
	result = numachip_set_new(machine, &counter->set);
	result = result ?:
			  numachip_set_add_events(counter->set, numachip_event_name(counter->event));
	result = result ?: numachip_set_select_chips(counter->set, chip);
	result = result ?: numachip_set_start(counter->set);
	result = result ?: numachip_sample_new(counter->set, &counter->samples[0]);
	result = result ?: numachip_sample_new(counter->set, &counter->samples[1]);
	if (result)
		close_counter(counter);
	return result;
}

/* Scaling each stretch on its own keeps the total from ever going back. */
static int update(struct counter *counter)
{
	struct numachip_sample *before = counter->samples[0], *now = counter->samples[1];
	int result = numachip_sample_read(now);
	uint64_t count = 0;

	if (result)
		return result;
	numachip_sample_subtract(before, now, before);
	result = numachip_sample_count(before, NUMACHIP_TOTAL, 0, &count);
	if (result) {
		/* Leave this stretch to be estimated with the next. */
		numachip_sample_subtract(before, now, before);
		return result;
	}
	counter->total += (long long)count;
	counter->samples[0] = now;
	counter->samples[1] = before;
	return 0;
}

static long long read_counter(void *data)
{
	struct counter *counter = data;
	long long total;

	pthread_mutex_lock(&lock);
	/* PAPI gives a counter no way to fail. */
	if ((counter->set ? update(counter) : open_counter(counter)) && !counter->warned) {
		fprintf(stderr, "numachip: PAPI's count of %s is too low: %s\n",
			numachip_event_name(counter->event), numachip_error());
		counter->warned = true;
	}
	total = counter->total;
	pthread_mutex_unlock(&lock);
	return total;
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

/* PAPI accepts any name of an event, known or not, so say at once if none can count. */
__attribute__((constructor)) static void register_counters(void)
{
	struct counter trial = { .chip = NUMACHIP_TOTAL };
	int events = 0, each;
	papi_handle_t library;

	if (numachip_machine_open(&machine) || open_counter(&trial)) {
		fprintf(stderr, "numachip: no events for PAPI: %s\n", numachip_error());
		return;
	}
	close_counter(&trial);

	while (numachip_event_name(events))
		events++;
	each = 1 + numachip_machine_chips(machine);
	counters = calloc(events * each + 1, sizeof(*counters));
	if (!counters) {
		perror("numachip: no events for PAPI");
		return;
	}

	library = papi_sde_init("numachip");
	for (int i = 0; i < events * each; i++) {
		counters[i] =
			(struct counter){ .event = i / each, .chip = NUMACHIP_TOTAL + i % each };
		register_counter(library, &counters[i]);
	}
}
