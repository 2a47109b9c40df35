// SPDX-License-Identifier: GPL-2.0
/* Replies that are made from the history a piece at a time, as fast as the client takes them. */
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <sys/prctl.h>

#include "common/clock.h"
#include "output/report.h"
#include "http.h"

/* A turn ends after this long, or with this much made. */
#define TURN_NS (SECOND / 500)
#define PIECE_SIZE (32 << 10)
/* Without a "since", the tables are of the last minute. */
#define RECENT_SECONDS 60
/* More would take more memory than the daemon has to spare. */
#define MAX_DIAGNOSED_INTERVALS 512

/* Merged intervals and findings take memory while they are made, so further requests wait for their
 * turn. */
static const int max_at_once[FEED_TYPES] = {
	[FEED_LINES] = INT_MAX,
	[FEED_HISTORY] = 32,
	[FEED_FINDINGS] = 2,
};

struct feed {
	TAILQ_ENTRY(feed) link;
	bool is_ready, has_begun;
	struct client *client;
	enum feed_type type;
	struct history_query query;
	struct cursor cursor;
	/* For findings: the range as a run of its own, and its intervals so far. */
	struct run run;
	struct traffic traffic;
};

enum progress {
	HAS_MORE,
	/* It has all that there is until the next interval. */
	IS_WAITING,
	IS_DONE,
};

static enum progress advance_lines(struct feed *feed, FILE *out)
{
	struct cursor *cursor = &feed->cursor;

	cursor->end = cursor->store->end;
	if (cursor->next == cursor->end)
		return IS_WAITING;
	write_json(&(struct output){ out, .run = 1 }, cursor_next(cursor), NULL);
	return HAS_MORE;
}

static enum progress advance_history(struct feed *feed, FILE *out)
{
	struct interval *interval;

	if (feed->cursor.next >= feed->cursor.end) {
		/* By this a client tells the end from a broken connection. */
		fputs("{\"done\":true}\n", out);
		return IS_DONE;
	}
	interval = cursor_advance(&feed->cursor);
	if (interval)
		print_json(out, interval_to_json(interval, &feed->query.choice));
	return HAS_MORE;
}

static enum progress advance_findings(struct feed *feed, FILE *out)
{
	struct traffic *traffic = &feed->traffic;
	const struct episodes *episodes = &feed->client->server->episodes;
	bool is_of_now = isinf(feed->query.since) && isinf(feed->query.until);
	struct analysis analysis = { 0 };

	if (feed->cursor.next < feed->cursor.end) {
		struct interval *interval = cursor_advance(&feed->cursor);

		if (interval)
			traffic_add(traffic, interval);
		return HAS_MORE;
	}
	if (traffic->count)
		analysis_add_run(&analysis, &feed->run, traffic);
	print_analysis(out, &analysis,
		       is_of_now ? episodes_to_json(episodes, true, traffic->origin) :
				   findings_to_json(&analysis, false),
		       1);
	print_members(out, ",",
		      json_pack("{so so so}", "episodes", episodes_to_json(episodes, false, 0),
				"start", json_number_or_null(traffic->origin), "end",
				json_number_or_null(traffic->origin + traffic->seconds)),
		      "}\n");
	analysis_free(&analysis);
	return IS_DONE;
}

static void begin(struct feed *feed, const struct store *history)
{
	const struct history_query *query = &feed->query;
	struct cursor *cursor = &feed->cursor;

	*cursor = (struct cursor){ history, store_find(history, query->since),
				   store_find(history, query->until),
				   feed->type == FEED_HISTORY ? query->step : 0 };
	if (cursor->end < history->end && store_span(history, cursor->end).start < query->until)
		cursor->end++;
	/* A stream may have asked for a time that is yet to come. */
	feed->has_begun = feed->type != FEED_LINES || cursor->next < history->end;
	feed->client->server->feeder.begun[feed->type] += feed->has_begun;
	if (feed->type != FEED_FINDINGS || cursor->next >= cursor->end)
		return;

	if (isinf(query->since))
		cursor->next = store_find(history, store_span(history, cursor->end - 1).end -
							   RECENT_SECONDS + 2 * TIME_SLACK);
	feed->run = *history->runs[0];
	feed->run.has_ended = true;
	traffic_begin(&feed->traffic, &feed->run, store_span(history, cursor->next).start);
	traffic_limit(&feed->traffic, cursor, MAX_DIAGNOSED_INTERVALS);
}

static enum progress make_piece(struct feed *feed)
{
	static enum progress (*const advance[])(struct feed *, FILE *) = {
		[FEED_LINES] = advance_lines,
		[FEED_HISTORY] = advance_history,
		[FEED_FINDINGS] = advance_findings,
	};
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + TURN_NS;
	enum progress progress = HAS_MORE;
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	while (out && progress == HAS_MORE && ftell(out) < PIECE_SIZE) {
		progress = advance[feed->type](feed, out);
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
	const struct store *history = client->server->history;
	enum progress progress;

	if (!feed->has_begun && client->server->feeder.begun[feed->type] >= max_at_once[feed->type])
		return;
	if (!feed->has_begun)
		begin(feed, history);
	/* Its intervals have been dropped, or it has hung up while nothing was due to be sent. */
	if (feed->cursor.next < history->first || (!feed->has_begun && client->at_end)) {
		client_close(client);
		return;
	}

	progress = make_piece(feed);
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
	cursor_free(&feed->cursor);
	traffic_free(&feed->traffic);
	/* Its intervals lay between the history's, so free() does not give their pages back. */
	if (feed->type == FEED_FINDINGS)
		malloc_trim(0);
	free(feed);
	client->state = NULL;

	/* One of them may be waiting for this one's place. */
	LIST_FOREACH(other, &client->server->clients, link)
		if (other->kind == CLIENT_HISTORY)
			feed_resume(other);
}

void feeder_start(struct server *server)
{
	/* Otherwise glibc raises this after a large reply, and keeps the next one's memory. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	/* Otherwise the kernel in time fills the heap's gaps, to make huge pages of them. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	TAILQ_INIT(&server->feeder.ready);
	server->feeder.timer = evtimer_new(server->base, on_turn, &server->feeder);
	if (!server->feeder.timer)
		fatal(EXIT_FAILURE, "cannot set up the event loop");
}

void feeder_stop(struct server *server)
{
	event_free(server->feeder.timer);
}
