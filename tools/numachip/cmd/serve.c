// SPDX-License-Identifier: GPL-2.0
/* numachip serve, and nc_stat_d, which is the same daemon under the vendor's name. */
#include "commands.h"
#include "serve/serve.h"

#define MAX_CLIENTS 256
#define KEEP_SECONDS 3600
/* This holds an hour of the default events on 108 chips. */
#define KEEP_MB 44

static const struct usage serve_usage = {
	"numachip serve",
	NULL,
	"Count once for all clients, and serve a dashboard at / and Prometheus's format at /metrics. Clients can only read."
	" An ADDRESS is a PORT on loopback, or IP:PORT, such as 0.0.0.0:9747 or [::]:9747.",
	"  sudo numachip serve\n"
	"  sudo numachip serve -M overview,lock_pending_ratio --listen 0.0.0.0:9747\n"
	"  numachip serve --replay run.jsonl",
};

static const struct usage vendor_usage = {
	"nc_stat_d",
	"[IP:]PORT",
	"Serve the NumaChips' counts to the vendor's GUI. A PORT alone is on loopback.",
	"  sudo nc_stat_d 0.0.0.0:7070",
};

static void take_address(const struct option_spec *option, const char *text)
{
	server_add_endpoint(option->target, option->letter ? &http_protocol : &vendor_protocol,
			    text);
}

static void take_host(const struct option_spec *option, const char *name)
{
	if (!*name || (strpbrk(name, ":/,* ") && *name != '['))
		fatal(EXIT_USAGE,
		      "--allow-host takes one name, with no port, such as box.example.org, not '%s'",
		      name);
	access_allow_host(option->target, name);
}

/* Returns the arguments. */
static char **configure(struct server *server, int argc, char **argv, const struct usage *usage)
{
	long keep_seconds = 0, keep_mb = 0;
	const struct option_spec options[] = {
		OPT_CALL('l', "listen", "ADDRESS", take_address, server,
			 "serve HTTP here (default for serve: " DEFAULT_PORT ")"),
		OPT_CALL(0, "allow-host", "NAME", take_host, &server->access,
			 "answer to NAME too, beside this machine's own names"),
		OPT_CALL(0, "vendor", "ADDRESS", take_address, server,
			 "serve the protocol of the vendor's nc_stat_d here too"),
		OPT_TEXT(
			0, "replay", "FILE", &server->replay.path,
			"show a file of numachip record or stat --json; this needs no driver, and its URL has a secret in it"),
		OPT_NUMBER(0, "keep", "SECONDS", &keep_seconds, 1, 31622400,
			   "keep this much history (default: 3600)"),
		OPT_NUMBER(0, "keep-mb", "MB", &keep_mb, 1, 1000000,
			   "but no more than fits in MB megabytes (default: 44)"),
		EVENT_OPTIONS(&server->session),
		OPT_NUMBER('I', "interval", "MS", &server->interval_ms, 10, 3600000,
			   "read every MS milliseconds (default: 1000, and 100 for nc_stat_d)"),
		OPT_NUMBER(0, "max-clients", "N", &server->max_clients, 1, 100000,
			   "serve about N clients at once (default: 256)"),
		OPT_TEXT(0, "user", "NAME", &server->user,
			 "if started as root, run as NAME (default: nobody)"),
		{ 0 },
	};
	char **arguments = parse_options(argc, argv, usage, options);

	if (server->replay.path &&
	    (server->session.request_count || server->session.chip_list || keep_seconds ||
	     keep_mb || *arguments || server_speaks(server, &vendor_protocol)))
		fatal(EXIT_USAGE, "--replay shows a file as it is, and only on the dashboard");
	server->own_history.max_seconds = (double)(keep_seconds ? keep_seconds : KEEP_SECONDS);
	server->own_history.max_bytes = (keep_mb ? keep_mb : KEEP_MB) * 1000000;
	return arguments;
}

int serve_main(int argc, char **argv)
{
	struct server server = { .max_clients = MAX_CLIENTS, .interval_ms = 1000 };

	configure(&server, argc, argv, &serve_usage);
	if (!server_speaks(&server, &http_protocol))
		server_add_endpoint(&server, &http_protocol, DEFAULT_PORT);
	server_run(&server);
	return EXIT_SUCCESS;
}

int nc_stat_d_main(int argc, char **argv)
{
	/* A reply waits for the next interval, and the vendor's GUI waits for the reply. */
	struct server server = { .max_clients = MAX_CLIENTS, .interval_ms = 100 };
	char **addresses = configure(&server, argc, argv, &vendor_usage);

	if (!addresses[0] || addresses[1])
		fatal(EXIT_USAGE, "give a port, as in: nc_stat_d 7070");
	server_add_endpoint(&server, &vendor_protocol, *addresses);
	server_run(&server);
	return EXIT_SUCCESS;
}
