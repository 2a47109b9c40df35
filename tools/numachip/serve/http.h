/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the HTTP server share. */
#ifndef SERVE_HTTP_H
#define SERVE_HTTP_H

#include "parse.h"
#include "query.h"
#include "serve.h"

#define TEXT "text/plain; charset=utf-8"
#define JSON "application/json"
#define LINES "application/x-ndjson"

/* Seconds to take a recording, or a piece of the kept lines. */
#define LONG_TIMEOUT 600

/* reply.c. With a @length of -1, the reply ends when the connection does. */
void send_head(struct client *client, const char *type, ssize_t length);
/* @cause may be NULL. */
void write_refusal(struct evbuffer *output, int status, const char *cause, bool head_only);
void turn_away(int fd);

/* feed.c */
void feed_start(struct client *client, enum feed_type type, const struct history_query *query);
/* There may be more for it, or room for more. False if it is not being fed. */
bool feed_resume(struct client *client);
void feed_stop(struct client *client);

#endif
