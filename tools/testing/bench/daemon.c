// SPDX-License-Identifier: GPL-2.0
/* What "numachip serve" costs: "crowd" with 200 clients, or "day" over 24 hours. */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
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

int main(int argc, char **argv)
{
	int fds[CLIENTS] = { 0 };
	pid_t pid;

	if (argc != 2 || !time_is_virtual() || !emu_open())
		errx(1, "usage, with --virtual-time: daemon crowd|day");
	pid = subject_start("numachip serve -I 10000 --vendor 7070", OUTPUT);
	while (!count_lines_with(OUTPUT, "serving http"))
		sleep_ns(100 * MS);
	printf("%s %d", argv[1], chip_count());

	if (!strcmp(argv[1], "crowd")) {
		/* Each measurement starts and ends well away from a sample. */
		sleep_ns(15 * SECOND);
		printf(" %g", accesses_an_interval(fds, 0));
		connect_clients(fds, CLIENTS);
		printf(" %g %d", accesses_an_interval(fds, CLIENTS), CLIENTS);
		printf(" %ld\n", subject_kb(pid, "VmHWM"));
	} else {
		connect_clients(fds, 2);
		for (int hour = 1; hour <= 24; hour++) {
			for (int i = 0; i < 3600 / INTERVAL_SECONDS; i++)
				serve_interval(fds, 2);
			if (hour == 1 || hour == 24)
				printf(" %ld", subject_kb(pid, "RssAnon"));
		}
		printf("\n");
	}
	subject_stop(pid);
	return 0;
}
