// SPDX-License-Identifier: GPL-2.0
/* The calls of pcounter_test.h. */
#include <math.h>
#include <pcounter_test.h>

#include "../common/message.h"
#include "holder.h"

/* The select and the bit of each of count_api_start()'s counters. */
static const uint32_t api_signals[][2] = { { 1, 6 }, { 1, 5 }, { 6, 3 }, { 6, 2 } };

#define API_COUNTERS (sizeof(api_signals) / sizeof(*api_signals))

static nc_error_t report(nc_error_t error)
{
	if (error)
		warning("%s: %s", numachip_strerror(error), numachip_user_error());
	return error;
}

/* This calls none of the public names here, which a program may well have taken for its own. */
static nc_error_t apply(enum verb verb, struct numachip_context **all, uint32_t count,
			uint32_t counter, uint32_t select, uint32_t bit)
{
	nc_error_t error = NUMACHIP_ERR_OK;

	for (uint32_t i = 0; i < count && !error; i++) {
		struct numachip_context *context = all ? all[i] : NULL;

		if (verb == VERB_SELECT)
			numachip_select_pcounter(context, counter, select, &error);
		else if (verb == VERB_MASK)
			numachip_mask_pcounter(context, counter, bit, &error);
		else if (verb == VERB_CLEAR)
			numachip_clear_pcounter(context, counter, &error);
		else if (verb == VERB_RESTART)
			numachip_restart_pcounter(context, counter, &error);
		else if (verb == VERB_STOP)
			numachip_stop_pcounter(context, counter, &error);
		else
			numachip_start_pcounter(context, counter, select, bit, &error);
	}
	return report(error);
}

nc_error_t counter_select(struct numachip_context *context, uint32_t counter, uint32_t select)
{
	return apply(VERB_SELECT, &context, 1, counter, select, 0);
}

nc_error_t counter_mask(struct numachip_context *context, uint32_t counter, uint32_t bit)
{
	return apply(VERB_MASK, &context, 1, counter, 0, bit);
}

nc_error_t counter_clear(struct numachip_context *context, uint32_t counter)
{
	return apply(VERB_CLEAR, &context, 1, counter, 0, 0);
}

nc_error_t counter_restart(struct numachip_context *context, uint32_t counter)
{
	return apply(VERB_RESTART, &context, 1, counter, 0, 0);
}

nc_error_t counter_stop(struct numachip_context *context, uint32_t counter)
{
	return apply(VERB_STOP, &context, 1, counter, 0, 0);
}

nc_error_t counter_start(struct numachip_context *context, uint32_t counter, uint32_t select,
			 uint32_t bit)
{
	return apply(VERB_START, &context, 1, counter, select, bit);
}

nc_error_t counter_select_all(struct numachip_context **all, uint32_t count, uint32_t counter,
			      uint32_t select)
{
	return apply(VERB_SELECT, all, count, counter, select, 0);
}

nc_error_t counter_mask_all(struct numachip_context **all, uint32_t count, uint32_t counter,
			    uint32_t bit)
{
	return apply(VERB_MASK, all, count, counter, 0, bit);
}

nc_error_t counter_clear_all(struct numachip_context **all, uint32_t count, uint32_t counter)
{
	return apply(VERB_CLEAR, all, count, counter, 0, 0);
}

nc_error_t counter_restart_all(struct numachip_context **all, uint32_t count, uint32_t counter)
{
	return apply(VERB_RESTART, all, count, counter, 0, 0);
}

nc_error_t counter_stop_all(struct numachip_context **all, uint32_t count, uint32_t counter)
{
	return apply(VERB_STOP, all, count, counter, 0, 0);
}

nc_error_t counter_start_all(struct numachip_context **all, uint32_t count, uint32_t counter,
			     uint32_t select, uint32_t bit)
{
	return apply(VERB_START, all, count, counter, select, bit);
}

uint64_t counter_read(struct numachip_context *context, uint32_t counter)
{
	nc_error_t error;
	uint64_t count = numachip_get_pcounter(context, counter, &error);

	report(error);
	return count;
}

void counter_print_all(struct numachip_context **all, uint32_t count, uint32_t counter)
{
	for (uint32_t i = 0; i < count; i++) {
		nc_error_t error;
		uint64_t value = numachip_get_pcounter(all ? all[i] : NULL, counter, &error);

		if (report(error))
			return;
		print_count((int)i, counter, value);
	}
}

nc_error_t count_api_start(struct numachip_context **all, uint32_t count)
{
	nc_error_t error = NUMACHIP_ERR_OK;

	for (uint32_t i = 0; i < API_COUNTERS && !error; i++)
		error = apply(VERB_START, all, count, i, api_signals[i][0], api_signals[i][1]);
	return error;
}

nc_error_t count_api_stop(struct numachip_context **all, uint32_t count)
{
	nc_error_t error = NUMACHIP_ERR_OK;

	for (uint32_t i = 0; i < API_COUNTERS && !error; i++)
		error = apply(VERB_STOP, all, count, i, 0, 0);
	return error;
}

void count_api_read_rcache2(struct numachip_context *context, uint32_t miss_counter,
			    uint32_t hit_counter, double *miss_rate, double *hit_rate,
			    uint64_t *total, uint64_t *misses, uint64_t *hits, nc_error_t *error)
{
	nc_error_t result;

	*misses = numachip_get_pcounter(context, miss_counter, &result);
	*hits = result ? 0 : numachip_get_pcounter(context, hit_counter, &result);
	if (report(result))
		*misses = 0;

	*total = *misses + *hits;
	*miss_rate = *total ? 100 * (double)*misses / (double)*total : NAN;
	*hit_rate = *total ? 100 * (double)*hits / (double)*total : NAN;
	if (error)
		*error = result;
}

void count_api_read_rcache(struct numachip_context *context, uint32_t miss_counter,
			   uint32_t hit_counter, double *miss_rate, double *hit_rate,
			   uint64_t *total, nc_error_t *error)
{
	uint64_t misses, hits;

	count_api_read_rcache2(context, miss_counter, hit_counter, miss_rate, hit_rate, total,
			       &misses, &hits, error);
}
