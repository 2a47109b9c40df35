// SPDX-License-Identifier: GPL-2.0
/* The protocol of the vendor's nc_stat_d. A request is 48 bytes that mean nothing to us. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "serve.h"

#define REQUEST_SIZE 48
#define MAX_QUEUED_REQUESTS 16

enum counter {
	HIT,
	MISS,
	IN,
	OUT,
	PROBES_IN,
	PROBES_OUT,
	COUNTERS,
};

const char vendor_events[] = "rem_hreq_ctag_hit,rem_hreq_ctag_miss,cave_in_nonposted,"
			     "cave_out_nonposted,cave_in_probe,cave_out_probe";

/* Everything is little-endian. */
struct reply {
	uint32_t chips, cores;
	char core_counter_names[2][20];
	struct record {
		uint64_t hit, miss, total_hit, total_miss;
		uint64_t in, out, total_in, total_out;
		uint64_t total_probes_in, total_probes_out;
	} records[];
};

_Static_assert(sizeof(struct reply) == 48 && sizeof(struct record) == 80, "there is no padding");

static size_t queued_requests(const struct client *client)
{
	return evbuffer_get_length(bufferevent_get_input(client->stream)) / REQUEST_SIZE;
}

/* The reply waits for the next interval, so that it is never older than the request. */
static void vendor_read(struct client *client)
{
	if (queued_requests(client) > MAX_QUEUED_REQUESTS) {
		client_close(client);
	} else if (queued_requests(client) && !client->waiting) {
		client->waiting = true;
		if (!evbuffer_get_length(bufferevent_get_output(client->stream)))
			client_set_deadline(client, 0);
	}
}

static void find_events(const struct session *session, int *events)
{
	const char *rest = vendor_events;

	for (int counter = 0; counter < COUNTERS; counter++) {
		int length = (int)strcspn(rest, ",");
		char name[32];

		snprintf(name, sizeof(name), "%.*s", length, rest);
		events[counter] = (int)or_exit(numachip_set_find_event(session->set, name));
		rest += length + 1;
	}
}

/* @record is what this client was sent last time, and all zero the first time. */
static void update_record(struct record *record, const struct numachip_sample *total, int chip,
			  const int *events)
{
	/* The protocol has no way to say "not counted", so that stays 0. */
	uint64_t totals[COUNTERS] = { 0 };

	for (int i = 0; i < COUNTERS; i++)
		numachip_sample_count(total, chip, events[i], &totals[i]);

	*record = (struct record){
		.hit = htole64(totals[HIT] - le64toh(record->total_hit)),
		.miss = htole64(totals[MISS] - le64toh(record->total_miss)),
		.total_hit = htole64(totals[HIT]),
		.total_miss = htole64(totals[MISS]),
		.in = htole64(totals[IN] - le64toh(record->total_in)),
		.out = htole64(totals[OUT] - le64toh(record->total_out)),
		.total_in = htole64(totals[IN]),
		.total_out = htole64(totals[OUT]),
		.total_probes_in = htole64(totals[PROBES_IN]),
		.total_probes_out = htole64(totals[PROBES_OUT]),
	};
}

static size_t reply_size(uint32_t chips)
{
	return sizeof(struct reply) + chips * sizeof(struct record);
}

static void vendor_tick(struct client *client)
{
	const struct session *session = &client->server->session;
	int chips = session->run.chip_count, events[COUNTERS];
	struct reply *reply = client->state;
	size_t size = reply_size(chips);

	if (!client->waiting || !client_begin_reply(client))
		return;
	reply = grow_array(reply, reply ? reply_size(le32toh(reply->chips)) : 0, size, 1);
	client->state = reply;

	*reply = (struct reply){ htole32(chips), 0, { "PAPI_L1_NAV", "PAPI_L1_NAV" } };
	find_events(session, events);
	while (queued_requests(client)) {
		for (int row = 0; row < chips; row++)
			update_record(&reply->records[row], numachip_meter_total(session->meter),
				      session->run.chips[row].number, events);
		bufferevent_write(client->stream, reply, size);
		evbuffer_drain(bufferevent_get_input(client->stream), REQUEST_SIZE);
	}
	client->waiting = false;
}

const struct protocol vendor_protocol = {
	.first_kind = CLIENT_VENDOR,
	.read = vendor_read,
	.tick = vendor_tick,
};
