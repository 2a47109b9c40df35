// SPDX-License-Identifier: GPL-2.0
/*
 * libevent 2.1's own HTTP server can neither limit its connections nor give a
 * request a deadline, and libmicrohttpd needs as much code around it as this is.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"

static void copy_if_it_fits(char *to, size_t size, const char *text, size_t length)
{
	snprintf(to, size, "%.*s", length < size ? (int)length : 0, text);
}

static bool take_host(struct http_request *request, const char *text, size_t length)
{
	size_t end = *text == '[' ? strcspn(text, "]") + 1 : strcspn(text, ":");

	if (end > length)
		end = length;
	copy_if_it_fits(request->host, sizeof(request->host), text, end);
	return end < sizeof(request->host) && !memchr(text, '@', length) && (end || !length);
}

static int parse_target(const char *target, struct http_request *request)
{
	size_t length;

	if (!strncasecmp(target, "http://", 7) || !strncasecmp(target, "https://", 8)) {
		target = strchr(target, '/') + 2;
		length = strcspn(target, "/?");
		if (!length || !take_host(request, target, length))
			return 400;
		target += length;
	} else if (*target != '/') {
		return 400;
	}

	length = strcspn(target, "?");
	copy_if_it_fits(request->path, sizeof(request->path), length ? target : "/",
			length ? length : 1);
	if (target[length])
		copy_if_it_fits(request->query, sizeof(request->query), target + length + 1,
				strlen(target + length + 1));
	return *request->path ? 200 : 404;
}

static int parse_request_line(char *line, struct http_request *request)
{
	const char *method = strsep(&line, " ");
	const char *target = strsep(&line, " ");

	if (!line || strncmp(line, "HTTP/", 5) != 0 || strlen(line) != 8 || line[6] != '.' ||
	    !isdigit((unsigned char)line[5]) || !isdigit((unsigned char)line[7]))
		return 400;
	if (line[5] != '1')
		return 505;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return 405;
	return parse_target(target, request);
}

/* A request with no Host is let through, as scripts send those and browsers do not. */
static int parse_fields(char *fields, struct http_request *request)
{
	bool has_absolute_target = *request->host, has_host = false;

	for (char *line; (line = strsep(&fields, "\n"));) {
		size_t name = strcspn(line, ": \t"), length;
		const char *value;

		if (!*line || !strcmp(line, "\r") || *line == ' ' || *line == '\t')
			continue;
		if (!name || line[name] != ':')
			return 400;
		if (strncasecmp(line, "Host:", 5) != 0)
			continue;
		value = line + 5 + strspn(line + 5, " \t");
		length = strcspn(value, " \t\r");
		if (has_host || value[length + strspn(value + length, " \t\r")] ||
		    (!has_absolute_target && !take_host(request, value, length)))
			return 400;
		has_host = true;
	}
	return 200;
}

static char *find_blank_line(char *text)
{
	for (; (text = strchr(text, '\n')); text++)
		if (text[1] == '\n' || !strncmp(text + 1, "\r\n", 2))
			return text;
	return NULL;
}

int http_parse(const char *data, size_t size, struct http_request *request)
{
	size_t usable = size < HTTP_MAX_HEAD ? size : HTTP_MAX_HEAD, length;
	int unfinished = size >= HTTP_MAX_HEAD ? 431 : 0, status;
	char head[HTTP_MAX_HEAD + 1] = "", *line, *end;

	if (usable)
		memcpy(head, data, usable);
	line = head + strspn(head, "\r\n");
	*request = (struct http_request){ .head_only = !strncmp(line, "HEAD ", 5) };

	/* Refuse what is not text at once, without waiting for a line to end. */
	for (length = 0; line + length < head + usable; length++) {
		if (line[length] == '\r' || line[length] == '\n')
			break;
		if (line[length] < ' ' || line[length] > '~')
			return 400;
	}
	if (!line[length])
		return unfinished;

	end = find_blank_line(line);
	if (strlen(head) < usable)
		unfinished = 400;
	line[length] = '\0';
	status = parse_request_line(line, request);
	if (status != 200)
		return status;
	if (!end)
		return unfinished;
	*end = '\0';
	return end > line + length ? parse_fields(line + length + 1, request) : 200;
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

int address_port(const struct address *address)
{
	const struct sockaddr_in6 *v6 = (const void *)&address->storage;
	const struct sockaddr_in *v4 = (const void *)&address->storage;

	return ntohs(address->storage.ss_family == AF_INET6 ? v6->sin6_port : v4->sin_port);
}
