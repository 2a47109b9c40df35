/* SPDX-License-Identifier: GPL-2.0 */
/* numachip serve: one sampler, and clients that only ever see its latest results. */
#ifndef SERVE_H
#define SERVE_H

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "../session.h"

/* Seconds to send a first request, and to take a reply. */
#define CLIENT_PATIENCE 10

struct client;

struct protocol {
	/* There is new input. */
	void (*read)(struct client *client);
	/* There is a new sample. */
	void (*tick)(struct client *client);
	/* What a client past the limit is sent, if anything. */
	const char *refusal;
};

extern const struct protocol http_protocol, vendor_protocol;

struct sampler {
	struct session session;
	struct numachip_sample *before, *now;
	/* The latest interval, and the sum of them all. Sums of events never go down. */
	struct cell *latest, *totals;
	double time, seconds;
	/* For each total, the seconds since its event last had a turn. */
	double *missed;
};

/* Texts that are made at most once for each sample, however many clients want them. */
enum page {
	PAGE_METRICS,
	PAGE_LATEST,
	PAGE_TOTALS,
	PAGES,
};

struct server {
	struct event_base *base;
	struct sampler sampler;
	struct evbuffer *pages[PAGES];
	/* If this is set there is no sampler, and /stream is this file. */
	const char *replay_path;
	int replay_fd;

	LIST_HEAD(client_list, client) clients;
	int client_count, max_clients;
};

struct client {
	LIST_ENTRY(client) link;
	struct server *server;
	const struct protocol *protocol;
	struct bufferevent *stream;
	struct event *deadline;
	/* It gets no more than what is queued; or it waits for the next sample. */
	bool closing, waiting;
	/* It has sent all that it will. */
	bool at_end;
	/* The protocol's own, freed with the client. */
	void *state;
};

/* sampler.c */
void sampler_start(struct sampler *sampler);
void sampler_tick(struct sampler *sampler);
void sampler_end(struct sampler *sampler);
/* Append @page to @output, by reference. */
void server_add_page(struct server *server, enum page page, struct evbuffer *output);
void server_forget_pages(struct server *server);

/* client.c */
void client_accept(struct server *server, const struct protocol *protocol, int fd);
void client_close(struct client *client);
/* Close it unless it has made progress in this many seconds; 0 for no limit. */
void client_set_deadline(struct client *client, int seconds);
/* Call this before queueing output. False if the client is too far behind, and was closed. */
bool client_begin_reply(struct client *client);

/* prometheus.c */
void prometheus_check_names(const struct session *session);
void prometheus_print(FILE *out, const struct sampler *sampler);

/* vendor.c: the events that the vendor's protocol reports. */
extern const char vendor_events[];

/* privilege.c */
void drop_privilege(const char *user);

#endif
