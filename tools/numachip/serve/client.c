// SPDX-License-Identifier: GPL-2.0
/* Connections, and the limits that keep one from harming the rest. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "parse.h"
#include "serve.h"

#define MAX_BACKLOG (2 << 20)
/* Between the requests of a client that has made one. */
#define IDLE_SECONDS 600

static int reserved_places(const struct server *server)
{
	return MAX(server->max_clients / 8, 1);
}

int client_limit(const struct server *server)
{
	return server->max_clients + CLIENT_KINDS * reserved_places(server);
}

static bool has_room(const struct server *server, enum client_kind kind, int others)
{
	return others < server->max_clients || server->kind_counts[kind] < reserved_places(server);
}

bool client_become(struct client *client, enum client_kind kind)
{
	struct server *server = client->server;

	if (!has_room(server, kind, server->client_count - 1))
		return false;
	server->kind_counts[client->kind]--;
	server->kind_counts[kind]++;
	client->kind = kind;
	return true;
}

void client_close(struct client *client)
{
	if (client->protocol->forget)
		client->protocol->forget(client);
	LIST_REMOVE(client, link);
	client->server->kind_counts[client->kind]--;
	client->server->client_count--;
	if (client->stream)
		bufferevent_free(client->stream);
	if (client->deadline)
		event_free(client->deadline);
	free(client->state);
	free(client);
}

void client_set_deadline(struct client *client, int seconds)
{
	if (seconds)
		evtimer_add(client->deadline, (&(struct timeval){ seconds, 0 }));
	else
		evtimer_del(client->deadline);
}

void client_set_waiting(struct client *client, bool is_waiting)
{
	client->waiting = is_waiting;
	client->closing = !is_waiting;
}

size_t client_backlog(const struct client *client)
{
	return evbuffer_get_length(bufferevent_get_output(client->stream));
}

bool client_begin_reply(struct client *client)
{
	if (client_backlog(client) > MAX_BACKLOG) {
		client_close(client);
		return false;
	}
	/* The time runs until it has taken everything, so sipping gains it nothing. */
	if (!client_backlog(client))
		client_set_deadline(client, CLIENT_TIMEOUT);
	return true;
}

static void on_input(struct bufferevent *stream, void *data)
{
	struct client *client = data;

	if (client->closing)
		evbuffer_drain(bufferevent_get_input(stream), HTTP_MAX_HEAD);
	else
		client->protocol->read(client);
}

static void on_drained(struct bufferevent *stream, void *data)
{
	struct client *client = data;

	if (client->protocol->drained && client->protocol->drained(client))
		return;
	if (client->at_end && !client->waiting) {
		client_close(client);
	} else if (client->closing) {
		/* To close with input unread would send a reset, which can destroy the reply. */
		shutdown(bufferevent_getfd(stream), SHUT_WR);
		client_set_deadline(client, 1);
	} else {
		client_set_deadline(client, client->waiting ? 0 : IDLE_SECONDS);
	}
}

static void on_event(struct bufferevent *stream, short what, void *data)
{
	struct client *client = data;
	/* One that has only finished sending still gets its reply, unless that is far off. */
	bool is_owed = client_backlog(client) || (client->waiting && client->kind != CLIENT_SAMPLE);

	client->at_end = true;
	if (what != (BEV_EVENT_EOF | BEV_EVENT_READING) || !is_owed)
		client_close(client);
}

static void on_deadline(evutil_socket_t fd, short what, void *client)
{
	client_close(client);
}

/* Every request begins as a new client, so those that say nothing must make way for it. */
static bool drop_oldest_new_client(struct server *server)
{
	struct client *client, *oldest = NULL;

	LIST_FOREACH(client, &server->clients, link)
		if (client->kind == CLIENT_NEW)
			oldest = client;
	if (!oldest || server->kind_counts[CLIENT_NEW] < 2)
		return false;
	client_close(oldest);
	return true;
}

void client_accept(struct server *server, const struct protocol *protocol, int fd)
{
	enum client_kind kind = protocol->first_kind;
	struct client *client = NULL;

	if (has_room(server, kind, server->client_count) ||
	    (kind == CLIENT_NEW && drop_oldest_new_client(server)))
		client = calloc(1, sizeof(*client));
	if (!client) {
		if (protocol->turn_away)
			protocol->turn_away(fd);
		close(fd);
		return;
	}

	client->kind = kind;
	server->kind_counts[kind]++;
	client->server = server;
	client->protocol = protocol;
	client->stream = bufferevent_socket_new(server->base, fd, BEV_OPT_CLOSE_ON_FREE);
	client->deadline = evtimer_new(server->base, on_deadline, client);
	LIST_INSERT_HEAD(&server->clients, client, link);
	server->client_count++;
	if (!client->stream || !client->deadline) {
		if (!client->stream)
			close(fd);
		client_close(client);
		return;
	}

	bufferevent_setcb(client->stream, on_input, on_drained, on_event, client);
	bufferevent_setwatermark(client->stream, EV_READ, 0, HTTP_MAX_HEAD);
	/* The vendor's clients expect each reply in one piece. */
	bufferevent_set_max_single_write(client->stream, MAX_BACKLOG);
	bufferevent_enable(client->stream, EV_READ);
	client_set_deadline(client, CLIENT_TIMEOUT);
}
