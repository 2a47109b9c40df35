/* SPDX-License-Identifier: GPL-2.0 */
/* numachip serve: one meter, and clients that only ever see its latest results. */
#ifndef SERVE_H
#define SERVE_H

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "diagnosis/analysis.h"
#include "diagnosis/episodes.h"
#include "live/session.h"
#include "access.h"
#include "parse.h"

/* Seconds to send a first request, and to take a reply. */
#define CLIENT_TIMEOUT 10

struct client;

/* However many there are of one kind, the others keep a few places. */
enum client_kind {
	CLIENT_VENDOR,
	/* One of HTTP's that has yet to finish its request. Then it becomes one of the rest. */
	CLIENT_NEW,
	CLIENT_PAGE,
	CLIENT_STREAM,
	CLIENT_SAMPLE,
	CLIENT_HISTORY,
	CLIENT_KINDS,
};

struct protocol {
	enum client_kind first_kind;
	/* There is new input. */
	void (*read)(struct client *client);
	/* An interval has ended. */
	void (*tick)(struct client *client);
	/* It has taken all that was queued. Returns whether more is coming. May be NULL. */
	bool (*drained)(struct client *client);
	/* It is being closed. May be NULL. */
	void (*forget)(struct client *client);
	/* Tell a client that it is past the limit, if there is a way to. */
	void (*turn_away)(int fd);
};

extern const struct protocol http_protocol, vendor_protocol;

/* The process that opens events for the daemon. */
struct opener {
	pid_t pid;
	int socket;
};

/* Texts that are made at most once for each interval, however many clients want them. */
enum page {
	PAGE_METRICS,
	PAGE_LATEST,
	PAGE_TOTALS,
	PAGE_SAMPLE,
	PAGE_STATE,
	PAGE_CATALOG,
	/* A replay's. */
	PAGE_FINDINGS,
	PAGE_PROFILE,
	PAGES,
};

struct replay {
	/* If this is set nothing is counted, and /stream is this file. */
	const char *path;
	int fd;
	/* As it was when it was read. */
	struct stat file;
	struct analysis analysis;
	/* Why it could not be read again, or empty. */
	char why_stale[256];
};

enum feed_type {
	/* The kept lines, and then each new one. */
	FEED_LINES,
	FEED_HISTORY,
	FEED_FINDINGS,
	FEED_TYPES,
};

/* The replies that are made from the history take turns, so that none holds up a read. */
struct feeder {
	struct event *timer;
	TAILQ_HEAD(feed_queue, feed) ready;
	/* How many of each type are being made. */
	int begun[FEED_TYPES];
};

#define MAX_LISTENERS 8

struct endpoint {
	struct server *server;
	const struct protocol *protocol;
	const char *text;
	struct address address;
	struct evconnlistener *listener;
};

struct server {
	struct endpoint endpoints[MAX_LISTENERS];
	int endpoint_count;
	/* Whom to run as, or NULL for nobody. */
	const char *user;
	struct event_base *base;
	struct session session;
	struct opener opener;
	/* For each chip of the session. */
	struct chip_record *records;
	int record_count;
	struct evbuffer *pages[PAGES];
	/* What the dashboard shows: the daemon's own latest intervals, or the replay's. */
	struct store *history, own_history;
	struct episodes episodes;
	struct replay replay;
	struct feeder feeder;

	/* When it started or read its file, by the calendar, and the intervals since. */
	int64_t started_ns, reads;
	long interval_ms, max_clients;
	struct access_rules access;

	/* The latest comes first. */
	LIST_HEAD(client_list, client) clients;
	int client_count, kind_counts[CLIENT_KINDS];
};

struct client {
	LIST_ENTRY(client) link;
	struct server *server;
	const struct protocol *protocol;
	struct bufferevent *stream;
	struct event *deadline;
	enum client_kind kind;
	/* For CLIENT_SAMPLE: the read that it waits for. */
	int64_t wanted_read;
	/* It gets no more than what is queued; or it waits for the next interval. */
	bool closing, waiting;
	/* It has sent all that it will. */
	bool at_end;
	/* The protocol's own, freed with the client. */
	void *state;
};

/* serve.c */
void server_add_endpoint(struct server *server, const struct protocol *protocol, const char *text);
bool server_speaks(const struct server *server, const struct protocol *protocol);
/* Serve until a signal comes, and then free everything. */
void server_run(struct server *server);

/* pages.c */
struct evbuffer *server_page(struct server *server, enum page page);
void server_forget_pages(struct server *server);

/* replay.c */
void replay_open(struct replay *replay);
void replay_read(struct server *server);
/* Reads the file again if it has changed. Returns whether what is shown may have. */
bool replay_refresh(struct server *server);
void replay_close(struct replay *replay);

/* feed.c */
void feeder_start(struct server *server);
void feeder_stop(struct server *server);

/* client.c */
void client_accept(struct server *server, const struct protocol *protocol, int fd);
/* The most clients that there can be, of all kinds. */
int client_limit(const struct server *server);
/* False if there is no room for another of that kind. */
bool client_become(struct client *client, enum client_kind kind);
void client_close(struct client *client);
/* Close it unless it has made progress in this many seconds; 0 for no limit. */
void client_set_deadline(struct client *client, int seconds);
/* Whether more is to come for it. If not, it is closed once it has taken what is queued. */
void client_set_waiting(struct client *client, bool is_waiting);
/* The bytes that are queued for it. */
size_t client_backlog(const struct client *client);
/* Call this before queueing output. False if the client is too far behind, and was closed. */
bool client_begin_reply(struct client *client);

/* prometheus.c */
void prometheus_check_names(const struct session *session);
/* Take note of the latest interval, and of any chip that is new. */
void prometheus_record(struct server *server);
void prometheus_print(FILE *out, const struct server *server);

/* vendor.c: the events that the vendor's protocol reports. */
extern const char vendor_events[];

/* opener.c */
void opener_start(struct opener *opener, const char *user);
void opener_stop(struct opener *opener);
numachip_opener opener_open;

/* privilege.c: if we are root, both become @user, or nobody if that is NULL. */
void drop_privilege(const char *user);
void keep_only_right_to_count(const char *user);

#endif
