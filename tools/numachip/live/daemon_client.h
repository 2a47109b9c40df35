/* SPDX-License-Identifier: GPL-2.0 */
/* Asking "numachip serve" for its running totals, which takes no privilege. */
#ifndef LIVE_DAEMON_CLIENT_H
#define LIVE_DAEMON_CLIENT_H

#include <netdb.h>

#include "common/alloc.h"

#define DEFAULT_PORT "9747"
#define SAMPLE_ROUTE "/sample"
/* The number of the daemon's latest read, its interval in milliseconds, and when it started. */
#define READ_HEADER "Numachip-Read"
#define INTERVAL_HEADER "Numachip-Interval"
#define STARTED_HEADER "Numachip-Started"
/* Its kernel's boot id. An address cannot tell this machine from one behind a tunnel. */
#define BOOT_HEADER "Numachip-Boot"

struct daemon_client {
	/* NULL without --connect. */
	const char *address;
	char *authority;
	struct addrinfo *peers;
	/* The connection of a request that is under way, or -1. */
	int fd;
	int64_t wanted_reads, deadline_ns;
	/* Once we are asked to stop, no reply is awaited past this. */
	int64_t stop_ns;

	/* These are from the latest reply. */
	struct numachip_machine *machine;
	int64_t read, interval_ns, started;
	bool is_local;
	/* Why there will be no more replies, or NULL. */
	char *problem;
};

/* Our own, or an empty string. */
const char *boot_id(void);

/* Get the latest totals, and with them the machine. Exits if that fails. */
void daemon_open(struct daemon_client *daemon);
/* Ask for the totals that are @reads later than those we have; with 0, for the latest. */
void daemon_ask(struct daemon_client *daemon, int64_t reads);
/* Whether daemon_take() would not have to wait. */
bool daemon_is_ready(const struct daemon_client *daemon);
/* Wait for the reply, and import it into the machine. */
void daemon_take(struct daemon_client *daemon);
void daemon_close(struct daemon_client *daemon);

#endif
