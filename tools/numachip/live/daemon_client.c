// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/options.h"
#include "common/text.h"
#include "target/signals.h"
#include "daemon_client.h"

#define PATIENCE_SECONDS 20
#define RETRY_MS 200
#define MAX_REPLY (64 << 20)
#define PART_SIZE 65536

const char *boot_id(void)
{
	static char id[40];

	if (!*id)
		read_text(id, sizeof(id), "/proc/sys/kernel/random/boot_id");
	return id;
}

static void hang_up(struct link *link)
{
	if (link->fd >= 0)
		close(link->fd);
	link->fd = -1;
}

static void give_up(struct link *link, const char *problem)
{
	if (!link->problem)
		link->problem = xstrdup(problem);
	hang_up(link);
}

/* It is PORT, HOST, HOST:PORT or [IPV6]:PORT, or the address that the daemon prints. */
static void resolve(struct link *link)
{
	const char *text = link->address + (strncmp(link->address, "http://", 7) ? 0 : 7);
	size_t length = strcspn(text, "/");
	char *host, *port;
	int error;

	link->authority =
		xasprintf("%s%.*s", strspn(text, "0123456789") == length ? "localhost:" : "",
			  (int)length, text);
	host = xstrdup(link->authority);
	port = strrchr(host, ':');
	if (port && !strchr(port, ']')) {
		*port++ = '\0';
		parse_number(port, "the port of --connect", 1, UINT16_MAX);
	} else {
		port = DEFAULT_PORT;
	}
	if (text[length] && text[length + 1])
		fatal(EXIT_USAGE, "--connect takes PORT or HOST:PORT, not '%s'", link->address);
	host[strcspn(host, "]")] = '\0';

	error = getaddrinfo(host + (*host == '['), port,
			    &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &link->peers);
	if (error)
		fatal(EXIT_FAILURE, "cannot find the host '%s': %s", host, gai_strerror(error));
	free(host);
}

/* Returns 0 or an errno. */
static int dial(struct link *link, const struct addrinfo *peer)
{
	const struct timeval patience = { PATIENCE_SECONDS, 0 };

	hang_up(link);
	link->fd = socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (link->fd < 0 ||
	    setsockopt(link->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
	    TEMP_FAILURE_RETRY(connect(link->fd, peer->ai_addr, peer->ai_addrlen)))
		return errno == EINPROGRESS || errno == EALREADY ? ETIMEDOUT : errno;
	return 0;
}

void link_ask(struct link *link, int64_t reads)
{
	int error = ENOENT;
	char *request;

	if (link->problem)
		return;
	for (const struct addrinfo *peer = link->peers; peer && error; peer = peer->ai_next)
		error = dial(link, peer);

	request = xasprintf("GET " SAMPLE_ROUTE "?read=%" PRId64 " HTTP/1.0\r\nHost: %s\r\n\r\n",
			    reads ? link->read + reads : 0, link->authority);
	/* A failure to send shows as an empty reply. */
	if (error)
		give_up(link, strerror(error));
	else
		send(link->fd, request, strlen(request), MSG_NOSIGNAL);
	free(request);
	link->wanted_reads = reads;
	link->deadline_ns = now_ns() + reads * link->interval_ns + PATIENCE_SECONDS * SECOND;
}

static bool has_input(const struct link *link, int wait_ms)
{
	return poll(&(struct pollfd){ link->fd, POLLIN }, 1, wait_ms) > 0;
}

bool link_is_ready(const struct link *link)
{
	return link->problem || now_ns() >= link->deadline_ns || has_input(link, 0);
}

static bool wait_for_input(struct link *link)
{
	while (!link->problem && !has_input(link, RETRY_MS)) {
		if (signals_interruption() && !link->stop_ns)
			link->stop_ns = now_ns() + GRACE_SECONDS * SECOND;
		if (link->stop_ns && now_ns() > link->stop_ns)
			give_up(link, "we were told to stop before its next");
		else if (now_ns() > link->deadline_ns)
			give_up(link, "it does not answer");
	}
	return !link->problem;
}

/* The whole reply, or as much as came. */
static char *receive(struct link *link)
{
	char *reply = xcalloc(1, 1);
	size_t size = 0;

	for (ssize_t length = 1; length > 0 && size < MAX_REPLY; size += MAX(length, 0)) {
		if (!wait_for_input(link))
			break;
		reply = grow_array(reply, size + 1, size + PART_SIZE + 1, 1);
		length = recv(link->fd, reply + size, PART_SIZE, 0);
		link->deadline_ns = now_ns() + PATIENCE_SECONDS * SECOND;
	}
	return reply;
}

static int64_t header(const char *reply, const char *name)
{
	const char *at = strcasestr(reply, name);

	return at ? strtoll(at + strlen(name), NULL, 10) : -1;
}

static bool is_from_this_machine(const char *reply)
{
	char *field = xasprintf("\n" BOOT_HEADER ": %s\r", boot_id());
	bool is_ours = *boot_id() && strcasestr(reply, field);

	free(field);
	return is_ours;
}

static int status_of(const char *reply)
{
	int status = 0;

	sscanf(reply, "HTTP/1.%*d %d", &status);
	return status;
}

/* The totals run on meanwhile, so nothing is lost by asking a busy daemon again. */
static char *receive_patiently(struct link *link)
{
	char *reply = receive(link);

	for (int waited_ms = 0; !link->problem && (!*reply || status_of(reply) == 503) &&
				waited_ms < 1000 * PATIENCE_SECONDS && !signals_interruption();
	     waited_ms += RETRY_MS) {
		free(reply);
		usleep(1000 * RETRY_MS);
		link_ask(link, link->wanted_reads);
		reply = receive(link);
	}
	return reply;
}

static const char *why_refused(const char *reply)
{
	int status = status_of(reply);

	if (!*reply)
		return "it has closed the connection";
	if (status == 403 && strstr(reply, "--allow-host"))
		return "it does not allow that name; use its address, or add the name to its --allow-host";
	if (status == 503)
		return "it has too many clients; try later, or raise its --max-clients";
	return "it is no numachip serve, or one that is too old or only replays a file";
}

void link_take(struct link *link)
{
	char *reply = link->problem ? NULL : receive_patiently(link);
	const char *body = reply ? strstr(reply, "\r\n\r\n") : NULL;
	int64_t read, interval_ms, started;

	if (!reply)
		return;
	hang_up(link);
	read = header(reply, "\n" READ_HEADER ":");
	interval_ms = header(reply, "\n" INTERVAL_HEADER ":");
	started = header(reply, "\n" STARTED_HEADER ":");

	if (!body || read < 0 || read > INT64_MAX / 2 || interval_ms < 1 ||
	    interval_ms > MAX_INTERVAL_MS) {
		give_up(link, why_refused(reply));
	} else if (link->machine && started != link->started) {
		give_up(link, "it has been restarted");
	} else if (numachip_machine_import(&link->machine, body)) {
		give_up(link, numachip_error());
	} else {
		link->read = read;
		link->interval_ns = interval_ms * MS;
		link->started = started;
		link->is_local = is_from_this_machine(reply);
	}
	free(reply);
}

void link_open(struct link *link)
{
	link->fd = -1;
	resolve(link);
	link_ask(link, 0);
	link_take(link);
	if (link->problem)
		fatal(EXIT_FAILURE, "cannot count through a daemon at %s: %s%s", link->authority,
		      link->problem,
		      strcmp(link->problem, strerror(ECONNREFUSED)) ?
			      "" :
			      "; an administrator starts one with: systemctl start numachip");
}

void link_close(struct link *link)
{
	if (!link->address)
		return;
	hang_up(link);
	freeaddrinfo(link->peers);
	free(link->authority);
	free(link->problem);
}
