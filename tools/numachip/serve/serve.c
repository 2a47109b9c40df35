// SPDX-License-Identifier: GPL-2.0
/* numachip serve and nc_stat_d: options, listening, and the event loop. */
#include <event2/listener.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "common/clock.h"
#include "target/process.h"
#include "parse.h"
#include "serve.h"

#define MAX_LISTENERS 8
#define KEEP_SECONDS 3600
/* This holds an hour of the default events on 108 chips. */
#define KEEP_MB 44
#define MB 1000000

#define DAEMON_HELP                                                                           \
	"      --max-clients N     past N, refuse a kind that has its share (default: 256)\n" \
	"      --user NAME         if started as root, run as NAME (default: nobody)\n"

static const char serve_help[] =
	"Usage: numachip serve [OPTION...]\n"
	"Count once for all clients, and serve a dashboard at / and Prometheus's format\n"
	"at /metrics. Clients can only read. An ADDRESS is a PORT on loopback, or\n"
	"IP:PORT, such as 0.0.0.0:9747 or [::]:9747.\n\n"
	"  -l, --listen ADDRESS    serve HTTP here (default: " DEFAULT_PORT ")\n"
	"      --allow-host NAME   answer to NAME too, beside this machine's own names\n"
	"      --vendor ADDRESS    serve the protocol of the vendor's nc_stat_d here too\n"
	"      --replay FILE       show a file of numachip record or stat --json; this\n"
	"                          needs no driver, and its URL has a secret in it\n"
	"      --keep SECONDS      keep this much history (default: 3600)\n"
	"      --keep-mb MB        but no more than fits in MB megabytes (default: 44)\n"
	"  -I, --interval MS       read every MS milliseconds (default: 1000)\n" SESSION_HELP
		DAEMON_HELP "\nExamples:\n"
	"  sudo numachip serve\n"
	"  sudo numachip serve -M overview,lock_pending_ratio --listen 0.0.0.0:9747\n"
	"  numachip serve --replay run.jsonl\n";

static const char vendor_help[] =
	"Usage: nc_stat_d [OPTION...] [IP:]PORT\n"
	"Serve the NumaChips' counts to the vendor's GUI. A PORT alone is on loopback.\n\n"
	"  -I, --interval MS       read every MS milliseconds (default: 100)\n" DAEMON_HELP
	"\nExample:\n"
	"  sudo nc_stat_d 0.0.0.0:7070\n";

struct endpoint {
	struct server *server;
	const struct protocol *protocol;
	const char *text;
	struct address address;
	struct evconnlistener *listener;
};

struct daemon {
	struct server server;
	struct endpoint endpoints[MAX_LISTENERS];
	int endpoint_count;
	const char *user;
};

static void add_endpoint(struct daemon *daemon, const struct protocol *protocol, const char *text)
{
	struct endpoint *endpoint = &daemon->endpoints[daemon->endpoint_count];

	if (daemon->endpoint_count++ == MAX_LISTENERS)
		fatal(EXIT_USAGE, "there can be at most %d addresses", MAX_LISTENERS);
	*endpoint = (struct endpoint){ &daemon->server, protocol, text };
	if (!address_parse(text, &endpoint->address))
		fatal(EXIT_USAGE, "'%s' is neither a port up to 65535 nor IP:PORT", text);
}

static void allow_host(struct server *server, const char *name)
{
	if (!*name || (strpbrk(name, ":/,* ") && *name != '['))
		fatal(EXIT_USAGE,
		      "--allow-host takes one name, with no port, such as box.example.org, not '%s'",
		      name);
	access_allow_host(&server->access, name);
}

static bool speaks(const struct daemon *daemon, const struct protocol *protocol)
{
	for (int i = 0; i < daemon->endpoint_count; i++)
		if (daemon->endpoints[i].protocol == protocol)
			return true;
	return false;
}

static void parse_options(struct daemon *daemon, int argc, char **argv, const char *help)
{
	enum {
		OPTION_VENDOR = OPTION_OWN,
		OPTION_REPLAY,
		OPTION_KEEP,
		OPTION_KEEP_MB,
		OPTION_ALLOW_HOST,
		OPTION_MAX_CLIENTS,
		OPTION_USER
	};
	static const struct option options[] = {
		SESSION_OPTIONS,
		{ "listen", required_argument, NULL, 'l' },
		{ "interval", required_argument, NULL, 'I' },
		{ "vendor", required_argument, NULL, OPTION_VENDOR },
		{ "replay", required_argument, NULL, OPTION_REPLAY },
		{ "keep", required_argument, NULL, OPTION_KEEP },
		{ "keep-mb", required_argument, NULL, OPTION_KEEP_MB },
		{ "allow-host", required_argument, NULL, OPTION_ALLOW_HOST },
		{ "max-clients", required_argument, NULL, OPTION_MAX_CLIENTS },
		{ "user", required_argument, NULL, OPTION_USER },
		{ 0 },
	};
	struct server *server = &daemon->server;
	struct history *history = &server->shown.own;
	int option;

	while ((option = next_option(argc, argv, SESSION_LETTERS "l:I:", options, help)) >= 0) {
		if (option == 'l' || option == OPTION_VENDOR)
			add_endpoint(daemon, option == 'l' ? &http_protocol : &vendor_protocol,
				     optarg);
		else if (option == 'I')
			server->interval_ms = parse_number(optarg, "-I", 10, 3600000);
		else if (option == OPTION_REPLAY)
			server->shown.path = optarg;
		else if (option == OPTION_KEEP)
			history->max_seconds = (double)parse_number(optarg, "--keep", 1, 31622400);
		else if (option == OPTION_KEEP_MB)
			history->max_bytes = parse_number(optarg, "--keep-mb", 1, 1000000) * MB;
		else if (option == OPTION_ALLOW_HOST)
			allow_host(server, optarg);
		else if (option == OPTION_MAX_CLIENTS)
			server->max_clients = (int)parse_number(optarg, "--max-clients", 1, 100000);
		else if (option == OPTION_USER)
			daemon->user = optarg;
		else
			session_option(&server->session, option, optarg);
	}
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t fd,
			  struct sockaddr *peer, int length, void *data)
{
	struct endpoint *endpoint = data;

	client_accept(endpoint->server, endpoint->protocol, fd);
}

/* An IPv6 socket takes IPv4's connections too, unless another of ours is there for them. */
static bool leaves_ipv4(const struct daemon *daemon, const struct address *address)
{
	for (int i = 0; address->storage.ss_family == AF_INET6 && i < daemon->endpoint_count; i++) {
		const struct address *other = &daemon->endpoints[i].address;

		if (other->storage.ss_family == AF_INET && address_port(address) &&
		    address_port(other) == address_port(address))
			return true;
	}
	return false;
}

static void listen_on(const struct daemon *daemon, struct endpoint *endpoint)
{
	unsigned int flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
	struct address *address = &endpoint->address;

	if (leaves_ipv4(daemon, address))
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
	struct daemon *daemon = data;
	struct server *server = &daemon->server;

	session_read(&server->session);
	server->reads++;
	server->timestamp = (double)clock_ns(CLOCK_REALTIME) / SECOND;
	if (speaks(daemon, &http_protocol))
		shown_add_interval(server);
	prometheus_record(server);
	session_tell(&server->session, NUMACHIP_LOST | NUMACHIP_INTERFERENCE);
	/* The vendor's protocol has no way to mark an estimate. */
	if (speaks(daemon, &vendor_protocol))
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

static void open_source(struct daemon *daemon)
{
	struct server *server = &daemon->server;
	struct session *session = &server->session;
	struct history *history = &server->shown.own;

	if (server->shown.path) {
		if (session->request_count || session->chip_list || history->max_bytes ||
		    history->max_seconds > 0 || speaks(daemon, &vendor_protocol))
			fatal(EXIT_USAGE,
			      "--replay shows a file as it is, and only on the dashboard");
		shown_open_file(server);
		/* Other users can connect, and the file may not be theirs to read. */
		access_require_secret(&server->access);
		raise_file_limit();
		return;
	}

	if (speaks(daemon, &vendor_protocol))
		session->required_events = vendor_events;
	opener_start(&server->opener, daemon->user);
	session_start(session);
	numachip_set_open_with(session->set, opener_open, &server->opener);
	server->started_ns = clock_ns(CLOCK_REALTIME);
	server->timestamp = (double)server->started_ns / SECOND;
	history->max_seconds = history->max_seconds > 0 ? history->max_seconds : KEEP_SECONDS;
	history->max_bytes = history->max_bytes ? history->max_bytes : (size_t)KEEP_MB * MB;
	shown_begin(server);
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
		      "%d clients need more file descriptors; raise ulimit -n, or lower --max-clients",
		      server->max_clients);
	close(lowest_free);
}

static void run_loop(struct daemon *daemon)
{
	struct server *server = &daemon->server;
	const struct timeval interval = { server->interval_ms / 1000,
					  server->interval_ms % 1000 * 1000 };
	enum {
		EVENTS = 3
	};
	struct event *events[EVENTS] = {
		event_new(server->base, -1, EV_PERSIST, on_tick, daemon),
		evsignal_new(server->base, SIGINT, on_signal, server->base),
		evsignal_new(server->base, SIGTERM, on_signal, server->base),
	};

	signal(SIGPIPE, SIG_IGN);
	for (int i = server->shown.path ? 1 : 0; i < EVENTS; i++)
		if (!events[i] || event_add(events[i], i ? NULL : &interval))
			fatal(EXIT_FAILURE, "cannot set up the event loop");
	for (int i = 0; i < daemon->endpoint_count; i++)
		announce(&daemon->endpoints[i]);

	if (event_base_dispatch(server->base) < 0)
		fatal(EXIT_FAILURE, "the event loop failed");
	for (int i = 0; i < EVENTS; i++)
		event_free(events[i]);
}

static int serve(struct daemon *daemon)
{
	struct server *server = &daemon->server;

	open_source(daemon);
	server->base = event_base_new();
	if (!server->base)
		fatal(EXIT_FAILURE, "cannot set up the event loop");
	for (int i = 0; i < daemon->endpoint_count; i++)
		listen_on(daemon, &daemon->endpoints[i]);
	check_file_limit(server);
	drop_privilege(daemon->user);
	/* Anybody may have made the file, so root does not read it. */
	if (server->shown.path)
		shown_read_file(server);
	feeder_start(server);

	run_loop(daemon);

	while (!LIST_EMPTY(&server->clients))
		client_close(LIST_FIRST(&server->clients));
	for (int i = 0; i < daemon->endpoint_count; i++)
		evconnlistener_free(daemon->endpoints[i].listener);
	server_forget_pages(server);
	feeder_stop(server);
	shown_free(server);
	event_base_free(server->base);
	session_end(&server->session);
	opener_stop(&server->opener);
	free(server->records);
	access_free(&server->access);
	return EXIT_SUCCESS;
}

int serve_main(int argc, char **argv)
{
	struct daemon daemon = { .server.max_clients = 256, .server.interval_ms = 1000 };

	parse_options(&daemon, argc, argv, serve_help);
	expect_no_arguments(argc, argv);
	if (!speaks(&daemon, &http_protocol))
		add_endpoint(&daemon, &http_protocol, DEFAULT_PORT);
	return serve(&daemon);
}

int nc_stat_d_main(int argc, char **argv)
{
	/* A reply waits for the next interval, and the old GUI waits for the reply. */
	struct daemon daemon = { .server.max_clients = 256, .server.interval_ms = 100 };

	parse_options(&daemon, argc, argv, vendor_help);
	if (optind == argc)
		fatal(EXIT_USAGE, "give a port, as in: nc_stat_d 7070");
	add_endpoint(&daemon, &vendor_protocol, argv[optind++]);
	expect_no_arguments(argc, argv);
	return serve(&daemon);
}
