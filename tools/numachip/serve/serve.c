// SPDX-License-Identifier: GPL-2.0
/* Listening, and the event loop. */
#include <event2/listener.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "target/process.h"
#include "parse.h"
#include "serve.h"

void server_add_endpoint(struct server *server, const struct protocol *protocol, const char *text)
{
	struct endpoint *endpoint = &server->endpoints[server->endpoint_count];

	if (server->endpoint_count++ == MAX_LISTENERS)
		fatal(EXIT_USAGE, "there can be at most %d addresses", MAX_LISTENERS);
	*endpoint = (struct endpoint){ server, protocol, text };
	if (!address_parse(text, &endpoint->address))
		fatal(EXIT_USAGE, "'%s' is neither a port up to 65535 nor IP:PORT", text);
}

bool server_speaks(const struct server *server, const struct protocol *protocol)
{
	for (int i = 0; i < server->endpoint_count; i++)
		if (server->endpoints[i].protocol == protocol)
			return true;
	return false;
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t fd,
			  struct sockaddr *peer, int length, void *data)
{
	struct endpoint *endpoint = data;

	client_accept(endpoint->server, endpoint->protocol, fd);
}

/* An IPv6 socket takes IPv4's connections too, unless another of ours is there for them. */
static bool leaves_ipv4(const struct server *server, const struct address *address)
{
	for (int i = 0; address->storage.ss_family == AF_INET6 && i < server->endpoint_count; i++) {
		const struct address *other = &server->endpoints[i].address;

		if (other->storage.ss_family == AF_INET && address_port(address) &&
		    address_port(other) == address_port(address))
			return true;
	}
	return false;
}

static void listen_on(const struct server *server, struct endpoint *endpoint)
{
	unsigned int flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
	struct address *address = &endpoint->address;

	if (leaves_ipv4(server, address))
		flags |= LEV_OPT_BIND_IPV6ONLY;
	endpoint->listener = evconnlistener_new_bind(
		endpoint->server->base, on_connection, endpoint, flags, SOMAXCONN,
		(struct sockaddr *)&address->storage, (int)address->length);
	if (!endpoint->listener ||
	    getsockname(evconnlistener_get_fd(endpoint->listener),
			(struct sockaddr *)&address->storage, &address->length))
		fatal(EXIT_FAILURE, "cannot listen on %s: %m", endpoint->text);
}

static void announce(const struct endpoint *endpoint)
{
	const struct address *address = &endpoint->address;
	bool is_http = endpoint->protocol == &http_protocol;
	bool is_v6 = address->storage.ss_family == AF_INET6;
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo((const struct sockaddr *)&address->storage, address->length, host, sizeof(host),
		    port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	warning("serving %s%s%s%s:%s%s%s", is_http ? "http://" : "the vendor's protocol on ",
		is_v6 ? "[" : "", host, is_v6 ? "]" : "", port, endpoint->server->access.root,
		is_http ? "/" : "");
	if (!is_http && address->is_loopback)
		warning("only this machine can connect; for a GUI on another, give 0.0.0.0:%s",
			port);
}

static void on_tick(evutil_socket_t fd, short what, void *data)
{
	struct server *server = data;

	session_read(&server->session);
	server->reads++;
	if (server_speaks(server, &http_protocol)) {
		store_add(server->history, &server->session.latest, 0);
		/* So that no request has to wait while the whole history is added up. */
		store_total(server->history);
		episodes_add(&server->episodes, &server->session.latest);
	}
	prometheus_record(server);
	session_tell(&server->session, NUMACHIP_LOST | NUMACHIP_INTERFERENCE);
	/* The vendor's protocol has no way to mark an estimate. */
	if (server_speaks(server, &vendor_protocol))
		session_tell(&server->session, NUMACHIP_MULTIPLEXED);

	server_forget_pages(server);
	for (struct client *next, *client = LIST_FIRST(&server->clients); client; client = next) {
		next = LIST_NEXT(client, link);
		client->protocol->tick(client);
	}
}

static void on_signal(evutil_socket_t signal, short what, void *base)
{
	event_base_loopbreak(base);
}

static void open_source(struct server *server)
{
	struct session *session = &server->session;

	if (server->replay.path) {
		replay_open(&server->replay);
		/* Other users can connect, and the file may not be theirs to read. */
		access_require_secret(&server->access);
		raise_file_limit();
		return;
	}

	if (server_speaks(server, &vendor_protocol) &&
	    find_model(numachip_local_model()) != &numachip1)
		fatal(EXIT_FAILURE,
		      "the vendor's protocol is for the first NumaChip, and the machine has NumaChip2; use the dashboard of numachip serve");
	if (server_speaks(server, &vendor_protocol))
		session->required_events = vendor_events;
	opener_start(&server->opener, server->user);
	session->wants_findings = true;
	session_start(session);
	numachip_set_open_with(session->set, opener_open, &server->opener);
	server->started_ns = clock_ns(CLOCK_REALTIME);
	server->history = &server->own_history;
	store_add_run(server->history, &session->run);
	prometheus_check_names(session);
	prometheus_record(server);
}

/* With no descriptor left, a client could be neither served nor refused. */
static void check_file_limit(const struct server *server)
{
	int lowest_free = dup(STDERR_FILENO);
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (lowest_free < 0 || limit.rlim_cur < (rlim_t)lowest_free + client_limit(server) + 8)
		fatal(EXIT_FAILURE,
		      "%ld clients need more file descriptors; raise ulimit -n, or lower --max-clients",
		      server->max_clients);
	close(lowest_free);
}

static void run_loop(struct server *server)
{
	const struct timeval interval = { server->interval_ms / 1000,
					  server->interval_ms % 1000 * 1000 };
	enum {
		EVENTS = 3
	};
	struct event *events[EVENTS] = {
		event_new(server->base, -1, EV_PERSIST, on_tick, server),
		evsignal_new(server->base, SIGINT, on_signal, server->base),
		evsignal_new(server->base, SIGTERM, on_signal, server->base),
	};

	signal(SIGPIPE, SIG_IGN);
	for (int i = server->replay.path ? 1 : 0; i < EVENTS; i++)
		if (!events[i] || event_add(events[i], i ? NULL : &interval))
			fatal(EXIT_FAILURE, "cannot set up the event loop");
	for (int i = 0; i < server->endpoint_count; i++)
		announce(&server->endpoints[i]);

	if (event_base_dispatch(server->base) < 0)
		fatal(EXIT_FAILURE, "the event loop failed");
	for (int i = 0; i < EVENTS; i++)
		event_free(events[i]);
}

void server_run(struct server *server)
{
	open_source(server);
	server->base = event_base_new();
	if (!server->base)
		fatal(EXIT_FAILURE, "cannot set up the event loop");
	for (int i = 0; i < server->endpoint_count; i++)
		listen_on(server, &server->endpoints[i]);
	check_file_limit(server);
	drop_privilege(server->user);
	/* Anybody may have made the file, so root does not read it. */
	if (server->replay.path)
		replay_read(server);
	feeder_start(server);

	run_loop(server);

	while (!LIST_EMPTY(&server->clients))
		client_close(LIST_FIRST(&server->clients));
	for (int i = 0; i < server->endpoint_count; i++)
		evconnlistener_free(server->endpoints[i].listener);
	server_forget_pages(server);
	feeder_stop(server);
	replay_close(&server->replay);
	store_free(&server->own_history);
	episodes_free(&server->episodes);
	event_base_free(server->base);
	session_end(&server->session);
	opener_stop(&server->opener);
	free(server->records);
	access_free(&server->access);
}
