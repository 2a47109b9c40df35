// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <numachip.h>
#include <stdio.h>
#include <stdlib.h>

#include "holder.h"

struct numachip_device {
	int chip;
};

struct numachip_context {
	int chip;
};

static __thread char message[512];

const char *numachip_user_error(void)
{
	return message;
}

char *numachip_strerror(nc_error_t error)
{
	switch (error) {
	case NUMACHIP_ERR_OK:
		return "NUMACHIP_ERR_OK";
	case NUMACHIP_ERR_INVALID_PARAMETER:
		return "NUMACHIP_ERR_INVALID_PARAMETER";
	case NUMACHIP_ERR_BUSY:
		return "NUMACHIP_ERR_BUSY";
	case NUMACHIP_ERR_FAILED:
		return "NUMACHIP_ERR_FAILED";
	}
	return "NUMACHIP_UNKNOWN_ERROR";
}

static nc_error_t fail(nc_error_t error, const char *text)
{
	snprintf(message, sizeof(message), "%s", text);
	return error;
}

struct numachip_device **numachip_get_device_list(int *count)
{
	struct numachip_device **list, *devices;
	struct numachip_machine *machine;
	int chips = numachip_machine_open(&machine);

	if (count)
		*count = 0;
	if (chips) {
		fail(NUMACHIP_ERR_FAILED, numachip_error());
		errno = -chips;
		return NULL;
	}
	chips = numachip_machine_chips(machine);
	numachip_machine_close(machine);

	/* The devices follow the list, in one block. */
	list = calloc(1, (chips + 1) * sizeof(void *) + chips * sizeof(*devices));
	if (!list) {
		fail(NUMACHIP_ERR_FAILED, "out of memory");
		return NULL;
	}
	devices = (struct numachip_device *)(list + chips + 1);
	for (int i = 0; i < chips; i++) {
		devices[i].chip = i;
		list[i] = &devices[i];
	}
	if (count)
		*count = chips;
	return list;
}

void numachip_free_device_list(struct numachip_device **list)
{
	free(list);
}

struct numachip_context *numachip_open_device(struct numachip_device *device)
{
	struct numachip_context *context = device ? malloc(sizeof(*context)) : NULL;

	if (context)
		context->chip = device->chip;
	else
		fail(NUMACHIP_ERR_FAILED, device ? "out of memory" : "the device is NULL");
	return context;
}

int numachip_close_device(struct numachip_context *context)
{
	free(context);
	return 0;
}

static nc_error_t judge(const struct reply *reply, const struct request *request, uint64_t *value)
{
	if (!reply)
		return fail(NUMACHIP_ERR_FAILED, "out of memory");
	if (reply->error)
		return fail(reply->error, reply->message);
	if (!verb_reports(request->verb))
		return NUMACHIP_ERR_OK;
	if (reply->readings->coverage == 0)
		return fail(NUMACHIP_ERR_FAILED,
			    "the counter was not counted; run: numachip doctor");

	warn_unless_exact(reply->readings, request->chip, request->counter);
	*value = reply->readings->value;
	return NUMACHIP_ERR_OK;
}

static uint64_t call(const struct numachip_context *context, struct request request,
		     nc_error_t *error)
{
	struct reply *reply = NULL;
	uint64_t value = 0;
	nc_error_t result;

	if (context) {
		request.chip = context->chip;
		reply = holder_ask(request);
		result = judge(reply, &request, &value);
	} else {
		result = fail(NUMACHIP_ERR_INVALID_PARAMETER, "the context is NULL");
	}
	if (error)
		*error = result;
	free(reply);
	return value;
}

void numachip_clear_pcounter(struct numachip_context *context, uint32_t counter, nc_error_t *error)
{
	call(context, (struct request){ .verb = VERB_CLEAR, .counter = counter }, error);
}

void numachip_select_pcounter(struct numachip_context *context, uint32_t counter, uint32_t select,
			      nc_error_t *error)
{
	call(context, (struct request){ .verb = VERB_SELECT, .counter = counter, .select = select },
	     error);
}

void numachip_mask_pcounter(struct numachip_context *context, uint32_t counter, uint32_t bit,
			    nc_error_t *error)
{
	call(context, (struct request){ .verb = VERB_MASK, .counter = counter, .bit = bit }, error);
}

void numachip_stop_pcounter(struct numachip_context *context, uint32_t counter, nc_error_t *error)
{
	call(context, (struct request){ .verb = VERB_STOP, .counter = counter }, error);
}

uint64_t numachip_get_pcounter(struct numachip_context *context, uint32_t counter,
			       nc_error_t *error)
{
	return call(context, (struct request){ .verb = VERB_READ, .counter = counter }, error);
}

void numachip_start_pcounter(struct numachip_context *context, uint32_t counter, uint32_t select,
			     uint32_t bit, nc_error_t *error)
{
	call(context,
	     (struct request){
		     .verb = VERB_START, .counter = counter, .select = select, .bit = bit },
	     error);
}

void numachip_fullstart_pcounter(struct numachip_context *context, uint32_t counter,
				 uint32_t select, uint32_t bit, nc_error_t *error)
{
	numachip_start_pcounter(context, counter, select, bit, error);
}

void numachip_all_start_pcounter(struct numachip_context **all, uint32_t count, uint32_t counter,
				 uint32_t select, uint32_t bit, nc_error_t *error)
{
	nc_error_t result = NUMACHIP_ERR_OK;

	for (uint32_t i = 0; i < count && !result; i++)
		numachip_start_pcounter(all ? all[i] : NULL, counter, select, bit, &result);
	if (error)
		*error = result;
}

void numachip_restart_pcounter(struct numachip_context *context, uint32_t counter,
			       nc_error_t *error)
{
	call(context, (struct request){ .verb = VERB_RESTART, .counter = counter }, error);
}

uint32_t numachip_get_pcounter_select(struct numachip_context *context, uint32_t counter,
				      nc_error_t *error)
{
	return call(context, (struct request){ .verb = VERB_GET_SELECT, .counter = counter },
		    error);
}

uint32_t numachip_get_pcounter_mask(struct numachip_context *context, uint32_t counter,
				    nc_error_t *error)
{
	return call(context, (struct request){ .verb = VERB_GET_MASK, .counter = counter }, error);
}
