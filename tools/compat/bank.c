// SPDX-License-Identifier: GPL-2.0
/* Eight counters a chip that behave as the vendor's did, each backed by a perf event. */
#include <numachip.h>
#include <stdio.h>
#include <stdlib.h>

#include "holder.h"

#define COUNTERS 8

struct counter {
	bool selected;
	uint32_t select, bit;
	/* Not NULL while it counts. */
	struct numachip_set *set;
	/* It has given up its event, for a start that may yet fail. */
	bool paused;
	/* What it had counted when it was last stopped, and the least coverage of that. */
	bool has_count;
	struct reading kept;
};

static struct numachip_machine *machine;
static struct counter (*counters)[COUNTERS];
static int chips, running;

bool bank_is_clear(void)
{
	for (int i = 0; i < chips * COUNTERS; i++) {
		const struct counter *counter = &counters[i / COUNTERS][i % COUNTERS];

		if (counter->selected || counter->set || counter->has_count)
			return false;
	}
	return true;
}

static bool fail_as_library_did(struct reply *reply)
{
	reply_fail(reply, NUMACHIP_ERR_FAILED, "%s", numachip_error());
	return false;
}

/* While nothing counts, the driver can be reloaded, and has to be looked up again. */
static bool find_chips(struct reply *reply)
{
	if (!running) {
		numachip_machine_close(machine);
		machine = NULL;
		if (numachip_machine_open(&machine))
			return fail_as_library_did(reply);
	}
	chips = numachip_machine_chips(machine);
	/* Pages that are never touched cost nothing. */
	counters = counters ?: calloc(MAX_CHIPS, sizeof(*counters));
	if (!counters) {
		chips = 0;
		reply_fail(reply, NUMACHIP_ERR_FAILED, "out of memory");
	}
	return counters;
}

static bool check_range(struct reply *reply, const char *what, int64_t value, int64_t count)
{
	if (value < 0 || value >= count)
		reply_fail(reply, NUMACHIP_ERR_INVALID_PARAMETER,
			   "the %s must be from 0 to %lld, not %lld", what, (long long)count - 1,
			   (long long)value);
	return !reply->error;
}

static bool check_request(const struct request *request, struct reply *reply)
{
	return check_range(reply, "verb", request->verb, VERBS) &&
	       check_range(reply, "counter", request->counter, COUNTERS) &&
	       check_range(reply, "select", request->select, 8) &&
	       check_range(reply, "bit", request->bit, 8) && find_chips(reply) &&
	       (request->chip == ALL_CHIPS || check_range(reply, "node", request->chip, chips));
}

static int open_event(int chip, uint32_t select, uint32_t bit, struct numachip_set **set)
{
	char event[64], number[16];
	int result;

	snprintf(event, sizeof(event), "numachip/select=%u,mask=%u,compare=%u/", select, 1U << bit,
		 1U << bit);
	snprintf(number, sizeof(number), "%d", chip);
	result = numachip_set_new(machine, set) ?: numachip_set_add_events(*set, event);
	return result ?: numachip_set_select_chips(*set, number) ?: numachip_set_start(*set);
}

static int read_counter(const struct counter *counter, struct reading *reading)
{
	struct numachip_sample *sample = NULL;
	uint64_t count = 0;
	double coverage;
	int result;

	*reading = counter->has_count ? counter->kept : (struct reading){ 0, 1 };
	if (!counter->set)
		return 0;

	result = numachip_sample_new(counter->set, &sample) ?: numachip_sample_read(sample);
	if (!result) {
		/* If it was not counted at all, that shows as a coverage of 0. */
		numachip_sample_count(sample, NUMACHIP_TOTAL, 0, &count);
		coverage = numachip_sample_coverage(sample, NUMACHIP_TOTAL, 0);
		reading->value += count;
		reading->coverage = coverage < reading->coverage ? coverage : reading->coverage;
	}
	numachip_sample_free(sample);
	return result;
}

/* A ninth event, even for a moment, would make all of the chip's take turns. */
static int pause_counter(struct counter *counter)
{
	struct reading reading;
	int result = counter->set ? read_counter(counter, &reading) : 0;

	if (result || !counter->set)
		return result;
	numachip_set_free(counter->set);
	counter->set = NULL;
	running--;
	counter->kept = reading;
	counter->has_count = counter->paused = true;
	return 0;
}

static void resume_counter(struct counter *counter, int chip)
{
	if (!counter->paused)
		return;
	counter->paused = false;
	if (!open_event(chip, counter->select, counter->bit, &counter->set)) {
		running++;
		return;
	}
	numachip_set_free(counter->set);
	counter->set = NULL;
	counter->kept.coverage = 0;
}

/* Do all that can fail, and nothing that cannot be undone. An event that is opened goes in @set. */
static bool prepare(const struct request *request, int chip, struct reply *reply,
		    struct numachip_set **set)
{
	struct counter *counter = &counters[chip][request->counter];
	enum verb verb = request->verb;
	int result = 0;

	if ((verb == VERB_SELECT && (counter->selected || counter->set)) ||
	    (verb == VERB_MASK && counter->set)) {
		reply_fail(reply, NUMACHIP_ERR_BUSY,
			   "counter %u of node %d is busy; clear it first", request->counter, chip);
		return false;
	}

	if (verb == VERB_MASK)
		result = open_event(chip, counter->select, request->bit, set);
	else if (verb == VERB_START)
		result = pause_counter(counter) ?:
				 open_event(chip, request->select, request->bit, set);
	else if (verb == VERB_READ || verb == VERB_STOP)
		result = read_counter(counter, &reply->readings[reply->count++]);
	return !result || fail_as_library_did(reply);
}

static void commit(const struct request *request, struct counter *counter, struct numachip_set *set,
		   struct reading reading)
{
	enum verb verb = request->verb;

	if (verb == VERB_CLEAR || verb == VERB_START || verb == VERB_STOP) {
		bool keep = verb == VERB_STOP && (counter->set || counter->has_count);

		running -= counter->set != NULL;
		numachip_set_free(counter->set);
		*counter = (struct counter){ .select = verb == VERB_STOP ? counter->select : 0,
					     .has_count = keep,
					     .kept = reading };
	}
	if (verb == VERB_SELECT || verb == VERB_START) {
		counter->selected = true;
		counter->select = request->select;
	}
	if (set) {
		counter->set = set;
		counter->bit = request->bit;
		running++;
	}
}

void bank_apply(const struct request *request, struct reply *reply)
{
	static struct numachip_set *sets[MAX_CHIPS];
	bool all = request->chip == ALL_CHIPS, ready = true;
	int first = all ? 0 : request->chip, count;

	if (!check_request(request, reply))
		return;
	count = all ? chips : 1;

	for (int i = 0; i < count && ready; i++)
		ready = prepare(request, first + i, reply, &sets[i]);
	for (int i = 0; i < count; sets[i++] = NULL) {
		struct counter *counter = &counters[first + i][request->counter];

		if (ready) {
			commit(request, counter, sets[i], reply->readings[i]);
		} else {
			numachip_set_free(sets[i]);
			resume_counter(counter, first + i);
		}
	}
}
