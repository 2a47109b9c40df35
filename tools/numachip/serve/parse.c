// SPDX-License-Identifier: GPL-2.0
/*
 * libevent 2.1's own HTTP server can neither limit its connections nor give a
 * request a deadline, and a few read-only pages need very little of HTTP.
 */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"

static int parse_request_line(char *line, struct http_request *request)
{
	const char *method = strsep(&line, " ");
	const char *target = strsep(&line, " ");
	size_t length;

	if (!line || *target != '/' || strncmp(line, "HTTP/1.", 7) != 0 || strlen(line) != 8)
		return 400;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return 405;

	length = strcspn(target, "?");
	if (length >= sizeof(request->path))
		return 404;
	memcpy(request->path, target, length);
	request->path[length] = '\0';
	request->head_only = *method == 'H';
	return 200;
}

int http_parse(const char *data, size_t size, struct http_request *request)
{
	size_t usable = size < HTTP_MAX_HEAD ? size : HTTP_MAX_HEAD, length = 0;
	char line[HTTP_MAX_HEAD + 1];
	int status;

	/* Refuse what is not text at once, without waiting for a line to end. */
	for (; length < usable && data[length] != '\r' && data[length] != '\n'; length++)
		if (data[length] < ' ' || data[length] > '~')
			return 400;

	if (length < usable) {
		memcpy(line, data, length);
		line[length] = '\0';
		status = parse_request_line(line, request);
		if (status != 200 || memmem(data, usable, "\n\r\n", 3) ||
		    memmem(data, usable, "\n\n", 2))
			return status;
	}
	return size >= HTTP_MAX_HEAD ? 431 : 0;
}

bool address_parse(const char *text, struct address *address)
{
	struct sockaddr_in6 *v6 = (void *)&address->storage;
	struct sockaddr_in *v4 = (void *)&address->storage;
	const char *colon = strrchr(text, ':'), *digits = colon ? colon + 1 : text;
	size_t length = strspn(digits, "0123456789");
	char host[INET6_ADDRSTRLEN + 2] = "localhost";
	long port = strtol(digits, NULL, 10);

	if (!length || digits[length] || port > UINT16_MAX ||
	    (colon && colon - text >= (long)sizeof(host)))
		return false;
	if (colon)
		snprintf(host, sizeof(host), "%.*s", (int)(colon - text), text);

	memset(address, 0, sizeof(*address));
	length = strlen(host);
	if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		v6->sin6_family = AF_INET6;
		v6->sin6_port = htons(port);
		address->length = sizeof(*v6);
		if (inet_pton(AF_INET6, host + 1, &v6->sin6_addr) != 1)
			return false;
		address->is_loopback = IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
		return true;
	}

	v4->sin_family = AF_INET;
	v4->sin_port = htons(port);
	address->length = sizeof(*v4);
	if (inet_pton(AF_INET, strcmp(host, "localhost") ? host : "127.0.0.1", &v4->sin_addr) != 1)
		return false;
	address->is_loopback = ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
	return true;
}
