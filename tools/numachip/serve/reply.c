// SPDX-License-Identifier: GPL-2.0
/* The heads of HTTP's replies, and its refusals. */
#include <inttypes.h>
#include <string.h>

#include "http.h"

static const char *status_text(int status)
{
	switch (status) {
	case 200:
		return "200 OK";
	case 403:
		return "403 Forbidden";
	case 404:
		return "404 Not Found";
	case 405:
		return "405 Method Not Allowed";
	case 431:
		return "431 Request Header Fields Too Large";
	case 503:
		return "503 Service Unavailable";
	case 505:
		return "505 HTTP Version Not Supported";
	default:
		return "400 Bad Request";
	}
}

/* Without a @length, the reply ends when the connection does. More fields may follow. */
static void begin_head(struct evbuffer *output, int status, const char *type, ssize_t length)
{
	time_t now = time(NULL);
	char date[40];

	strftime(date, sizeof(date), "%a, %d %b %Y %T GMT", gmtime(&now));
	evbuffer_add_printf(output,
			    "HTTP/1.1 %s\r\nDate: %s\r\nContent-Type: %s\r\nConnection: close\r\n"
			    "Allow: GET, HEAD\r\nCache-Control: no-store\r\n"
			    "X-Content-Type-Options: nosniff\r\n"
			    "Content-Security-Policy: default-src 'self'; img-src data:;"
			    " style-src 'self' 'unsafe-inline'\r\n",
			    status_text(status), date, type);
	if (length >= 0)
		evbuffer_add_printf(output, "Content-Length: %zd\r\n", length);
}

void send_head(struct client *client, const char *type, ssize_t length)
{
	struct evbuffer *output = bufferevent_get_output(client->stream);
	const struct server *server = client->server;

	begin_head(output, 200, type, length);
	if (client->kind == CLIENT_SAMPLE)
		evbuffer_add_printf(output,
				    READ_HEADER ": %" PRId64 "\r\n" INTERVAL_HEADER
						": %ld\r\n" BOOT_HEADER ": %s\r\n",
				    server->reads, server->interval_ms, boot_id());
	/* Times and totals begin again when the daemon does, or reads its file anew. */
	if (client->kind != CLIENT_PAGE)
		evbuffer_add_printf(output, STARTED_HEADER ": %" PRId64 "\r\n", server->started_ns);
	evbuffer_add_printf(output, "\r\n");
}

void write_refusal(struct evbuffer *output, int status, const char *cause, bool head_only)
{
	const char *text = cause ? cause : status_text(status);

	begin_head(output, status, TEXT, (ssize_t)strlen(text) + 1);
	evbuffer_add_printf(output, "\r\n");
	if (!head_only)
		evbuffer_add_printf(output, "%s\n", text);
}

/* Its request may not be here yet, and could be a HEAD, so the reply has no body. */
void turn_away(int fd)
{
	struct evbuffer *output = evbuffer_new();
	char unread[HTTP_MAX_HEAD];

	if (!output)
		return;
	recv(fd, unread, sizeof(unread), MSG_DONTWAIT);
	begin_head(output, 503, TEXT, 0);
	evbuffer_add_printf(output, "\r\n");
	evbuffer_write(output, fd);
	evbuffer_free(output);
}
