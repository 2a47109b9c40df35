// SPDX-License-Identifier: GPL-2.0
/* Connections, and the limits that keep one from harming the rest. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parse.h"
#include "serve.h"

#define MAX_BACKLOG (2 << 20)
/* Between the requests of a client that has made one. */
#define IDLE_SECONDS 600

void client_close(struct client *client)
{
	LIST_REMOVE(client, link);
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

static size_t backlog(const struct client *client)
{
	return evbuffer_get_length(bufferevent_get_output(client->stream));
}

bool client_begin_reply(struct client *client)
{
	if (backlog(client) > MAX_BACKLOG) {
		client_close(client);
		return false;
	}
	/* The time runs until it has taken everything, so sipping gains it nothing. */
	if (!backlog(client))
		client_set_deadline(client, CLIENT_PATIENCE);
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

	/* One that has only finished sending still gets what it asked for. */
	client->at_end = true;
	if (what != (BEV_EVENT_EOF | BEV_EVENT_READING) || (!backlog(client) && !client->waiting))
		client_close(client);
}

static void on_deadline(evutil_socket_t fd, short what, void *client)
{
	client_close(client);
}

static void refuse(const struct protocol *protocol, int fd)
{
	char unread[HTTP_MAX_HEAD];

	if (protocol->refusal) {
		recv(fd, unread, sizeof(unread), MSG_DONTWAIT);
		send(fd, protocol->refusal, strlen(protocol->refusal), MSG_DONTWAIT);
	}
	close(fd);
}

void client_accept(struct server *server, const struct protocol *protocol, int fd)
{
	struct client *client = NULL;

	if (server->client_count < server->max_clients)
		client = calloc(1, sizeof(*client));
	if (!client) {
		refuse(protocol, fd);
		return;
	}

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
	client_set_deadline(client, CLIENT_PATIENCE);
}
