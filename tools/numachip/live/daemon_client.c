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

#define TIMEOUT_SECONDS 20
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

static void hang_up(struct daemon_client *daemon)
{
	if (daemon->fd >= 0)
		close(daemon->fd);
	daemon->fd = -1;
}

static void give_up(struct daemon_client *daemon, const char *problem)
{
	if (!daemon->problem)
		daemon->problem = xstrdup(problem);
	hang_up(daemon);
}

/* It is PORT, HOST, HOST:PORT or [IPV6]:PORT, or the address that the daemon prints. */
static void resolve(struct daemon_client *daemon)
{
	const char *text = daemon->address + (strncmp(daemon->address, "http://", 7) ? 0 : 7);
	size_t length = strcspn(text, "/");
	char *host, *port;
	int error;

	daemon->authority =
		xasprintf("%s%.*s", strspn(text, "0123456789") == length ? "localhost:" : "",
			  (int)length, text);
	host = xstrdup(daemon->authority);
	port = strrchr(host, ':');
	if (port && !strchr(port, ']')) {
		*port++ = '\0';
		parse_number(port, "the port of --connect", 1, UINT16_MAX);
	} else {
		port = DEFAULT_PORT;
	}
	if (text[length] && text[length + 1])
		fatal(EXIT_USAGE, "--connect takes PORT or HOST:PORT, not '%s'", daemon->address);
	host[strcspn(host, "]")] = '\0';

	error = getaddrinfo(host + (*host == '['), port,
			    &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &daemon->peers);
	if (error)
		fatal(EXIT_FAILURE, "cannot find the host '%s': %s", host, gai_strerror(error));
	free(host);
}

/* Returns 0 or an errno. */
static int dial(struct daemon_client *daemon, const struct addrinfo *peer)
{
	const struct timeval timeout = { TIMEOUT_SECONDS, 0 };

	hang_up(daemon);
	daemon->fd = socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (daemon->fd < 0 ||
	    setsockopt(daemon->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) ||
	    TEMP_FAILURE_RETRY(connect(daemon->fd, peer->ai_addr, peer->ai_addrlen)))
		return errno == EINPROGRESS || errno == EALREADY ? ETIMEDOUT : errno;
	return 0;
}

void daemon_ask(struct daemon_client *daemon, int64_t reads)
{
	int error = ENOENT;
	char *request;

	if (daemon->problem)
		return;
	for (const struct addrinfo *peer = daemon->peers; peer && error; peer = peer->ai_next)
		error = dial(daemon, peer);

	request = xasprintf("GET " SAMPLE_ROUTE "?read=%" PRId64 " HTTP/1.0\r\nHost: %s\r\n\r\n",
			    reads ? daemon->read + reads : 0, daemon->authority);
	/* A failure to send shows as an empty reply. */
	if (error)
		give_up(daemon, strerror(error));
	else
		send(daemon->fd, request, strlen(request), MSG_NOSIGNAL);
	free(request);
	daemon->wanted_reads = reads;
	daemon->deadline_ns = now_ns() + reads * daemon->interval_ns + TIMEOUT_SECONDS * SECOND;
}

static bool has_input(const struct daemon_client *daemon, int wait_ms)
{
	return poll(&(struct pollfd){ daemon->fd, POLLIN }, 1, wait_ms) > 0;
}

bool daemon_is_ready(const struct daemon_client *daemon)
{
	return daemon->problem || now_ns() >= daemon->deadline_ns || has_input(daemon, 0);
}

static bool wait_for_input(struct daemon_client *daemon)
{
	while (!daemon->problem && !has_input(daemon, RETRY_MS)) {
		if (signals_interruption() && !daemon->stop_ns)
			daemon->stop_ns = now_ns() + GRACE_SECONDS * SECOND;
		if (daemon->stop_ns && now_ns() > daemon->stop_ns)
			give_up(daemon, "we were told to stop before its next");
		else if (now_ns() > daemon->deadline_ns)
			give_up(daemon, "it does not answer");
	}
	return !daemon->problem;
}

/* The whole reply, or as much as came. */
static char *receive(struct daemon_client *daemon)
{
	char *reply = alloc_array(1, 1);
	size_t size = 0;

	for (ssize_t length = 1; length > 0 && size < MAX_REPLY; size += MAX(length, 0)) {
		if (!wait_for_input(daemon))
			break;
		reply = grow_array(reply, size + 1, size + PART_SIZE + 1, 1);
		length = recv(daemon->fd, reply + size, PART_SIZE, 0);
		daemon->deadline_ns = now_ns() + TIMEOUT_SECONDS * SECOND;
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
static char *receive_with_retries(struct daemon_client *daemon)
{
	char *reply = receive(daemon);

	for (int waited_ms = 0; !daemon->problem && (!*reply || status_of(reply) == 503) &&
				waited_ms < 1000 * TIMEOUT_SECONDS && !signals_interruption();
	     waited_ms += RETRY_MS) {
		free(reply);
		usleep(1000 * RETRY_MS);
		daemon_ask(daemon, daemon->wanted_reads);
		reply = receive(daemon);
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

void daemon_take(struct daemon_client *daemon)
{
	char *reply = daemon->problem ? NULL : receive_with_retries(daemon);
	const char *body = reply ? strstr(reply, "\r\n\r\n") : NULL;
	int64_t read, interval_ms, started;

	if (!reply)
		return;
	hang_up(daemon);
	read = header(reply, "\n" READ_HEADER ":");
	interval_ms = header(reply, "\n" INTERVAL_HEADER ":");
	started = header(reply, "\n" STARTED_HEADER ":");

	if (!body || read < 0 || read > INT64_MAX / 2 || interval_ms < 1 ||
	    interval_ms > MAX_INTERVAL_MS) {
		give_up(daemon, why_refused(reply));
	} else if (daemon->machine && started != daemon->started) {
		give_up(daemon, "it has been restarted");
	} else if (numachip_machine_import(&daemon->machine, body)) {
		give_up(daemon, numachip_error());
	} else {
		daemon->read = read;
		daemon->interval_ns = interval_ms * MS;
		daemon->started = started;
		daemon->is_local = is_from_this_machine(reply);
	}
	free(reply);
}

void daemon_open(struct daemon_client *daemon)
{
	daemon->fd = -1;
	resolve(daemon);
	daemon_ask(daemon, 0);
	daemon_take(daemon);
	if (daemon->problem)
		fatal(EXIT_FAILURE, "cannot count through a daemon at %s: %s%s", daemon->authority,
		      daemon->problem,
		      strcmp(daemon->problem, strerror(ECONNREFUSED)) ?
			      "" :
			      "; an administrator starts one with: systemctl start numachip");
}

void daemon_close(struct daemon_client *daemon)
{
	if (!daemon->address)
		return;
	hang_up(daemon);
	freeaddrinfo(daemon->peers);
	free(daemon->authority);
	free(daemon->problem);
}
