// SPDX-License-Identifier: GPL-2.0
/* Eight counters a chip that behave as the vendor's did, each backed by a perf event. */
#include <numachip.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "holder.h"

#define COUNTERS 8

struct running {
	struct numachip_set *set;
	struct numachip_meter *meter;
};

struct counter {
	bool is_selected;
	uint32_t select, bit;
	/* Its set is not NULL while it counts. */
	struct running running;
	/* What it had counted when it was last stopped. */
	bool has_count;
	struct reading kept;
	/* It has been cleared, selected or started since this holder began. */
	bool is_known;
};

static struct numachip_machine *machine;
static struct counter (*counters)[COUNTERS];
static int chips;
static bool has_lost_predecessor, has_been_used;

static struct counter *counter_at(int index)
{
	return &counters[index / COUNTERS][index % COUNTERS];
}

static bool is_counting(void)
{
	for (int i = 0; i < chips * COUNTERS; i++)
		if (counter_at(i)->running.set)
			return true;
	return false;
}

bool bank_is_clear(void)
{
	for (int i = 0; i < chips * COUNTERS; i++)
		if (counter_at(i)->is_selected || counter_at(i)->has_count)
			return false;
	return !is_counting();
}

void bank_update(void)
{
	for (int i = 0; i < chips * COUNTERS; i++)
		if (counter_at(i)->running.set)
			numachip_meter_read(counter_at(i)->running.meter);
}

static bool fail_as_library_did(struct reply *reply)
{
	reply_fail(reply, NUMACHIP_ERR_FAILED, "%s", numachip_error());
	return false;
}

/* While nothing counts, the driver can be reloaded, and has to be looked up again. */
static bool find_chips(struct reply *reply)
{
	/* Pages that are never touched cost nothing. */
	if (!counters)
		counters = calloc(MAX_CHIPS, sizeof(*counters));
	if (!counters) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, "out of memory");
		return false;
	}

	if (is_counting()) {
		numachip_machine_refresh(machine);
	} else {
		numachip_machine_close(machine);
		machine = NULL;
		if (numachip_machine_open(&machine))
			return fail_as_library_did(reply);
	}
	chips = numachip_machine_chips(machine);
	return true;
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

/* Call end_running() even if this fails. */
static int begin_running(struct running *running, int chip, uint32_t select, uint32_t bit)
{
	char event[64];
	int result = numachip_set_new(machine, &running->set);

	snprintf(event, sizeof(event), "numachip/select=%u,mask=%u,compare=%u/", select, 1U << bit,
		 1U << bit);
	if (!result)
		result = numachip_set_add_events(running->set, event);
	if (!result)
		result = numachip_set_select_chip_numbers(running->set, &chip, 1);
	if (!result)
		result = numachip_set_start(running->set);
	if (!result)
		result = numachip_meter_new(running->set, &running->meter);
	return result;
}

static void end_running(struct running *running)
{
	numachip_meter_free(running->meter);
	numachip_set_free(running->set);
	*running = (struct running){ 0 };
}

/* A counter that is masked again may count another signal, on top of what it has kept. */
static int read_counter(const struct counter *counter, struct reading *reading)
{
	const struct numachip_sample *total;
	uint64_t count = 0;
	int result;

	*reading = counter->has_count ? counter->kept : (struct reading){ .coverage = 1 };
	if (!counter->running.set)
		return 0;
	result = numachip_meter_read(counter->running.meter);
	if (result)
		return result;

	/* If it was not counted at all, that shows as a coverage of 0. */
	total = numachip_meter_total(counter->running.meter);
	numachip_sample_count(total, NUMACHIP_TOTAL, 0, &count);
	reading->value += count;
	reading->coverage =
		MIN(reading->coverage, numachip_sample_coverage(total, NUMACHIP_TOTAL, 0));
	reading->causes |= numachip_sample_causes(total, NUMACHIP_TOTAL);
	reading->is_lost = numachip_sample_ends_lost(total, NUMACHIP_TOTAL);
	return 0;
}

/* What the chip's registers would hold if this user's counters were the only ones. */
static uint32_t select_register(int chip)
{
	uint32_t value = 0;

	for (int i = 0; i < COUNTERS; i++)
		value |= counters[chip][i].select << 4 * i;
	return value;
}

static uint32_t mask_register(const struct counter *counter)
{
	return counter->running.set ? 0x101U << counter->bit : 0;
}

static bool report(const struct request *request, int chip, struct reply *reply)
{
	const struct counter *counter = &counters[chip][request->counter];
	struct reading *reading = &reply->readings[reply->count++];

	if (request->verb == VERB_GET_SELECT) {
		*reading = (struct reading){ .value = select_register(chip), .coverage = 1 };
	} else if (request->verb == VERB_GET_MASK) {
		*reading = (struct reading){ .value = mask_register(counter), .coverage = 1 };
	} else if (read_counter(counter, reading)) {
		return fail_as_library_did(reply);
	}
	reading->has_no_history = request->verb == VERB_READ && !has_been_used;
	return true;
}

/* Do all that can fail, and nothing that cannot be undone. An event that is opened goes in @next.
 */
static bool prepare(const struct request *request, int chip, struct reply *reply,
		    struct running *next)
{
	struct counter *counter = &counters[chip][request->counter];
	struct numachip_set *set = counter->running.set;
	enum verb verb = request->verb;
	int result = 0;

	if (has_lost_predecessor && !counter->is_known &&
	    (verb == VERB_READ || verb == VERB_MASK)) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, COUNTS_WERE_LOST);
		return false;
	}
	if (verb_reports(verb))
		return report(request, chip, reply);
	if ((verb == VERB_SELECT && (counter->is_selected || set)) || (verb == VERB_MASK && set)) {
		reply_fail(reply, NUMACHIP_ERR_BUSY,
			   "counter %u of node %d is busy; clear it first", request->counter, chip);
		return false;
	}

	if (verb == VERB_MASK)
		result = begin_running(next, chip, counter->select, request->bit);
	if (verb == VERB_START) {
		/* A ninth event, even for a moment, would have all of the chip's multiplexed. */
		if (set)
			numachip_set_pause(set);
		result = begin_running(next, chip, request->select, request->bit);
	}
	return !result || fail_as_library_did(reply);
}

static void undo(struct counter *counter, struct running *next)
{
	bool was_paused = next->set && counter->running.set;

	end_running(next);
	if (was_paused && numachip_set_resume(counter->running.set)) {
		end_running(&counter->running);
		counter->has_count = true;
		counter->kept = (struct reading){ .coverage = 0 };
	}
}

static void stop(struct counter *counter)
{
	struct reading reading;

	counter->is_selected = false;
	if (!counter->running.set)
		return;
	numachip_set_stop(counter->running.set);
	read_counter(counter, &reading);
	end_running(&counter->running);
	counter->kept = reading;
	counter->kept.is_lost = false;
	counter->has_count = true;
}

static void commit(const struct request *request, struct counter *counter, struct running *next)
{
	enum verb verb = request->verb;

	if (verb == VERB_STOP)
		stop(counter);
	if (verb == VERB_RESTART) {
		counter->has_count = false;
		if (counter->running.set)
			numachip_meter_reset(counter->running.meter);
	}
	if (verb == VERB_CLEAR || verb == VERB_START) {
		end_running(&counter->running);
		*counter = (struct counter){ .is_known = true };
	}
	if (verb == VERB_SELECT || verb == VERB_START) {
		counter->is_selected = counter->is_known = true;
		counter->select = request->select;
	}
	if (next->set) {
		counter->running = *next;
		counter->bit = request->bit;
		counter->is_known = true;
		*next = (struct running){ 0 };
	}
	has_been_used |= counter->is_known;
}

void bank_apply(const struct request *request, struct reply *reply)
{
	static struct running next[MAX_CHIPS];
	bool all = request->chip == ALL_CHIPS, ready = true;
	int first = all ? 0 : request->chip, count;

	has_lost_predecessor |= request->follows_loss;
	if (!check_request(request, reply))
		return;
	count = all ? chips : 1;

	for (int i = 0; i < count && ready; i++)
		ready = prepare(request, first + i, reply, &next[i]);
	for (int i = 0; i < count; i++) {
		struct counter *counter = &counters[first + i][request->counter];

		if (ready)
			commit(request, counter, &next[i]);
		else
			undo(counter, &next[i]);
	}
}
