// SPDX-License-Identifier: GPL-2.0
/* What "numachip serve" costs: with a "crowd" of clients, an "hour" of history, or for a "day". */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "emulated.h"
#include "subject.h"

#define OUTPUT "/dev/shm/daemon"
#define HTTP_PORT 9747
#define VENDOR_PORT 7070
#define CLIENTS 200
#define INTERVAL_SECONDS 10

static int connect_to(int port, const char *request)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    write(fd, request, strlen(request)) < 0)
		err(1, "connecting to the daemon");
	return fd;
}

/* Wait for data, and take all that there is. */
static void drain(int fd)
{
	static char data[1 << 20];

	if (read(fd, data, sizeof(data)) <= 0)
		errx(1, "the daemon dropped a client");
	while (recv(fd, data, sizeof(data), MSG_DONTWAIT) > 0)
		;
}

/* Every other client streams, and the rest speak the vendor's protocol. */
static void connect_clients(int *fds, int count)
{
	for (int i = 0; i < count; i++) {
		fds[i] = i % 2 ? connect_to(VENDOR_PORT, "") :
				 connect_to(HTTP_PORT, "GET /stream HTTP/1.1\r\n\r\n");
		if (i % 2 == 0)
			drain(fds[i]);
	}
}

/* Serve each client for one interval, and scrape once. */
static void serve_interval(const int *fds, int count)
{
	static const char request[48];
	int scrape;

	for (int i = 1; i < count; i += 2)
		if (write(fds[i], request, sizeof(request)) < 0)
			err(1, "asking the daemon");
	for (int i = count - 1; i >= 0; i--)
		drain(fds[i]);
	scrape = connect_to(HTTP_PORT, "GET /metrics HTTP/1.1\r\n\r\n");
	drain(scrape);
	close(scrape);
}

/* Over a whole poll of the driver's, so that both measurements have one. */
static double accesses_an_interval(const int *fds, int count)
{
	const int intervals = 60 / INTERVAL_SECONDS;
	uint64_t before = accesses(0), end = now_ns() + 60 * SECOND;

	for (int i = 0; count && i < intervals; i++)
		serve_interval(fds, count);
	if (now_ns() > end)
		errx(1, "the clients missed an interval");
	sleep_ns(end - now_ns());
	return (double)(accesses(0) - before) / intervals;
}

static void measure_crowd(pid_t pid)
{
	int fds[CLIENTS] = { 0 };

	/* Each measurement starts and ends well away from a sample. */
	sleep_ns(15 * SECOND);
	printf(" %g", accesses_an_interval(fds, 0));
	connect_clients(fds, CLIENTS);
	printf(" %g %d", accesses_an_interval(fds, CLIENTS), CLIENTS);
	printf(" %ld", subject_kb(pid, "VmHWM"));
}

static void measure_day(pid_t pid)
{
	int fds[2];

	connect_clients(fds, 2);
	for (int hour = 1; hour <= 24; hour++) {
		for (int i = 0; i < 3600 / INTERVAL_SECONDS; i++)
			serve_interval(fds, 2);
		if (hour == 1 || hour == 24)
			printf(" %ld", subject_kb(pid, "RssAnon"));
	}
}

/* Take the whole reply, and return the number after its first @key. */
static double ask(const char *route, const char *key)
{
	static char data[1 << 16];
	const char *found = NULL;
	double value = 0;
	ssize_t size;
	int fd;

	snprintf(data, sizeof(data), "GET %s HTTP/1.1\r\n\r\n", route);
	fd = connect_to(HTTP_PORT, data);
	while ((size = recv(fd, data, sizeof(data) - 1, MSG_WAITALL)) > 0) {
		data[size] = '\0';
		if (!found && (found = strstr(data, key)))
			value = atof(found + strlen(key));
	}
	close(fd);
	if (!found)
		errx(1, "%s has no %s", route, key);
	return value;
}

/* In a minute, in which a dashboard loads the whole history if @has_client. */
static uint64_t accesses_a_minute(bool has_client)
{
	uint64_t before = accesses(0), end = now_ns() + 60 * SECOND;

	if (has_client) {
		int stream = connect_to(HTTP_PORT, "GET /stream?since=0 HTTP/1.1\r\n\r\n");

		ask("/history?step=16&column=remote_cache_hit_ratio&column=cave_in_nonposted",
		    "\"end\":");
		ask("/findings?since=0", "\"version\":");
		drain(stream);
		close(stream);
	}
	if (now_ns() > end)
		errx(1, "the history took over a minute");
	sleep_ns(end - now_ns());
	return accesses(0) - before;
}

static void measure_hour(pid_t pid)
{
	uint64_t start = now_ns();

	/* The minutes start and end between two reads. */
	sleep_ns(3610 * SECOND + 600 * MS);
	printf(" %" PRIu64, accesses_a_minute(false));
	printf(" %" PRIu64, accesses_a_minute(true));
	printf(" %g", ask("/state", "\"intervals\":"));
	printf(" %ld", subject_kb(pid, "RssAnon"));
	sleep_ns(start + 5400 * SECOND - now_ns());
	accesses_a_minute(true);
	printf(" %ld %ld", subject_kb(pid, "RssAnon"), subject_kb(pid, "VmHWM"));
}

int main(int argc, char **argv)
{
	bool is_hour = argc == 2 && !strcmp(argv[1], "hour");
	pid_t pid;

	if (argc != 2 || !time_is_virtual() || !emu_open())
		errx(1, "usage, with --virtual-time: daemon crowd|hour|day");
	pid = subject_start(is_hour ? "numachip serve" : "numachip serve -I 10000 --vendor 7070",
			    OUTPUT);
	while (!count_lines_with(OUTPUT, "serving http"))
		sleep_ns(100 * MS);
	printf("%s %d", argv[1], chip_count());

	if (is_hour)
		measure_hour(pid);
	else if (!strcmp(argv[1], "crowd"))
		measure_crowd(pid);
	else
		measure_day(pid);
	printf("\n");
	subject_stop(pid);
	return 0;
}
