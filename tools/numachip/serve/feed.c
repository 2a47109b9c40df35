// SPDX-License-Identifier: GPL-2.0
/* Replies that are made from the history a piece at a time, as fast as the client takes them. */
#include <limits.h>
#include <malloc.h>
#include <math.h>

#include "common/clock.h"
#include "history/findings.h"
#include "history/reduction.h"
#include "output/json_value.h"
#include "output/output.h"
#include "http.h"

/* A turn ends after this long, or with this much made. */
#define TURN_NS (SECOND / 500)
#define PIECE_SIZE (32 << 10)
/* Without a "since", the findings are of the last minute. */
#define RECENT_SECONDS 60

/* Steps and findings take memory while they are made, so further requests wait for their turn. */
static const int most_at_once[FEED_TYPES] = {
	[FEED_LINES] = INT_MAX,
	[FEED_STEPS] = 32,
	[FEED_FINDINGS] = 2,
};

struct feed {
	TAILQ_ENTRY(feed) link;
	bool is_ready, has_begun;
	struct client *client;
	enum feed_type type;
	struct history_query query;
	/* Every type keeps its place here. */
	struct reduction reduction;
	struct inquiry inquiry;
};

enum progress {
	HAS_MORE,
	/* It has all that there is until the next interval. */
	IS_WAITING,
	IS_DONE,
};

struct line_printer {
	FILE *out;
	const struct session *session;
	struct interval interval;
};

static void print_line(void *data, const struct kept_run *run, const struct row *row)
{
	const struct line_printer *printer = data;

	print_json_line(printer->out, printer->session, &printer->interval, row);
}

static enum progress advance_lines(struct feed *feed, const struct history *history, FILE *out)
{
	struct line_printer printer = { out, &feed->client->server->session, { .run = 1 } };

	if (feed->reduction.next == history->end)
		return IS_WAITING;
	printer.interval.time = history_at(history, feed->reduction.next)->end;
	printer.interval.timestamp = history_at(history, feed->reduction.next)->timestamp;
	history_visit(history, feed->reduction.next++, print_line, &printer);
	return HAS_MORE;
}

static enum progress advance_steps(struct feed *feed, const struct history *history, FILE *out)
{
	if (reduction_advance(&feed->reduction, history, out))
		return HAS_MORE;
	/* By this a client tells the end from a broken connection. */
	fputs("{\"done\":true}\n", out);
	return IS_DONE;
}

static enum progress advance_findings(struct feed *feed, const struct history *history, FILE *out)
{
	if (feed->reduction.next < feed->reduction.end) {
		inquiry_add(&feed->inquiry, history, feed->reduction.next++);
		return HAS_MORE;
	}
	print_json(out, inquiry_finish(&feed->inquiry, history));
	return IS_DONE;
}

static void begin(struct feed *feed, const struct history *history)
{
	struct reduction *reduction = &feed->reduction;
	const struct history_query *query = &feed->query;

	reduction->end = history_find(history, query->until);
	if (reduction->end < history->end &&
	    history_at(history, reduction->end)->start < query->until)
		reduction->end++;
	reduction->next = history_find(history, query->since);
	reduction->step_seconds = query->step;
	reduction->choice = query->choice;
	/* A stream may have asked for a time that is yet to come. */
	feed->has_begun = feed->type != FEED_LINES || reduction->next < history->end;
	feed->client->server->feeder.begun[feed->type] += feed->has_begun;
	if (feed->type != FEED_FINDINGS)
		return;

	if (isinf(query->since) && reduction->end > history->first)
		reduction->next = history_find_after(
			history, history_at(history, reduction->end - 1)->end - RECENT_SECONDS);
	inquiry_begin(&feed->inquiry, history, reduction->next, reduction->end);
}

static enum progress make_piece(struct feed *feed, const struct history *history)
{
	static enum progress (*const advance[])(struct feed *, const struct history *, FILE *) = {
		[FEED_LINES] = advance_lines,
		[FEED_STEPS] = advance_steps,
		[FEED_FINDINGS] = advance_findings,
	};
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + TURN_NS;
	enum progress progress = HAS_MORE;
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	while (out && progress == HAS_MORE && ftell(out) < PIECE_SIZE) {
		progress = advance[feed->type](feed, history, out);
		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			break;
	}
	if (!out || fclose(out) || bufferevent_write(feed->client->stream, text, size))
		fatal(EXIT_FAILURE, "out of memory");
	free(text);
	return progress;
}

static void take_turn(struct feed *feed)
{
	struct client *client = feed->client;
	int timeout = feed->type == FEED_LINES ? LONG_TIMEOUT : CLIENT_TIMEOUT;
	const struct history *history = client->server->shown.history;
	enum progress progress;

	if (!feed->has_begun &&
	    client->server->feeder.begun[feed->type] >= most_at_once[feed->type])
		return;
	if (!feed->has_begun)
		begin(feed, history);
	/* What it is owed has been dropped; or it may have gone, and no write would show that. */
	if (feed->reduction.next < history->first || (!feed->has_begun && client->at_end)) {
		client_close(client);
		return;
	}

	progress = make_piece(feed, history);
	client_set_deadline(client, client_backlog(client) ? timeout : 0);
	if (progress == HAS_MORE) {
		feed_resume(client);
	} else if (progress == IS_DONE) {
		feed_stop(client);
		client_set_waiting(client, false);
	}
}

static void schedule(struct feeder *feeder)
{
	if (!TAILQ_EMPTY(&feeder->ready))
		evtimer_add(feeder->timer, &(struct timeval){ 0 });
}

static void on_turn(evutil_socket_t fd, short what, void *data)
{
	struct feeder *feeder = data;
	struct feed *feed = TAILQ_FIRST(&feeder->ready);

	if (!feed)
		return;
	TAILQ_REMOVE(&feeder->ready, feed, link);
	feed->is_ready = false;
	take_turn(feed);
	schedule(feeder);
}

void feed_start(struct client *client, enum feed_type type, const struct history_query *query)
{
	struct feed *feed = alloc_array(1, sizeof(*feed));

	feed->client = client;
	feed->type = type;
	feed->query = *query;
	client->state = feed;
	client_set_waiting(client, true);
}

bool feed_resume(struct client *client)
{
	struct feeder *feeder = &client->server->feeder;
	struct feed *feed = client->state;

	if (feed && !feed->is_ready && !client_backlog(client)) {
		feed->is_ready = true;
		client_set_deadline(client, 0);
		TAILQ_INSERT_TAIL(&feeder->ready, feed, link);
		schedule(feeder);
	}
	return feed;
}

void feed_stop(struct client *client)
{
	struct feeder *feeder = &client->server->feeder;
	struct feed *feed = client->state;
	struct client *other;

	if (!feed)
		return;
	if (feed->is_ready)
		TAILQ_REMOVE(&feeder->ready, feed, link);
	feeder->begun[feed->type] -= feed->has_begun;
	reduction_free(&feed->reduction);
	inquiry_free(&feed->inquiry);
	free(feed);
	client->state = NULL;

	/* One of them may be waiting for this one's place. */
	LIST_FOREACH(other, &client->server->clients, link)
		if (other->kind == CLIENT_HISTORY)
			feed_resume(other);
}

void feeder_start(struct server *server)
{
	/* Left to itself, glibc raises this after a large reply, and keeps the next one's memory.
	 */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	TAILQ_INIT(&server->feeder.ready);
	server->feeder.timer = evtimer_new(server->base, on_turn, &server->feeder);
	if (!server->feeder.timer)
		fatal(EXIT_FAILURE, "cannot set up the event loop");
}

void feeder_stop(struct server *server)
{
	event_free(server->feeder.timer);
}
