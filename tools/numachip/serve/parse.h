/* SPDX-License-Identifier: GPL-2.0 */
/* The daemon's parsers. They do no I/O. */
#ifndef SERVE_PARSE_H
#define SERVE_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

#define HTTP_MAX_HEAD 8192

struct http_request {
	bool head_only;
	/* Without its query. */
	char path[32];
};

/* Returns 200 for a request to answer, 0 if more is needed, and else the status to refuse with. */
int http_parse(const char *data, size_t size, struct http_request *request);

struct address {
	struct sockaddr_storage storage;
	socklen_t length;
	bool is_loopback;
};

/* PORT, which is on loopback, or ADDRESS:PORT or [IPV6]:PORT. Port 0 is any free one. */
bool address_parse(const char *text, struct address *address);

#endif
