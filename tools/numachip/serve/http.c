// SPDX-License-Identifier: GPL-2.0
/* The pages. Each connection makes one request. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dashboard/assets.h"
#include "http.h"

struct status {
	int code;
	/* Why the request is refused, if the code does not say enough. */
	const char *cause;
};

#define OK ((struct status){ 200 })

static void send_page(struct client *client, enum page which, const char *type, bool head_only)
{
	struct evbuffer *page = server_page(client->server, which);

	send_head(client, type, which == PAGE_TOTALS ? -1 : (ssize_t)evbuffer_get_length(page));
	if (!head_only)
		evbuffer_add_buffer_reference(bufferevent_get_output(client->stream), page);
}

static void send_recording(struct client *client, bool head_only)
{
	struct evbuffer_file_segment *segment;
	struct stat file = { 0 };
	int fd;

	fstat(client->server->replay.fd, &file);
	send_head(client, LINES, file.st_size);
	if (head_only || !file.st_size)
		return;

	/* The reply keeps its file, even if another takes its place meanwhile. */
	fd = fcntl(client->server->replay.fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return;
	segment = evbuffer_file_segment_new(fd, 0, file.st_size, EVBUF_FS_CLOSE_ON_FREE);
	if (!segment) {
		close(fd);
		return;
	}
	evbuffer_add_file_segment(bufferevent_get_output(client->stream), segment, 0, -1);
	evbuffer_file_segment_free(segment);
	client_set_deadline(client, LONG_TIMEOUT);
}

static void send_sample(struct client *client, const struct http_request *request)
{
	sscanf(request->query, "read=%" SCNd64, &client->wanted_read);
	client_set_waiting(client,
			   client->wanted_read > client->server->reads && !request->head_only);
	if (client->waiting)
		client_set_deadline(client, 0);
	else
		send_page(client, PAGE_SAMPLE, JSON, request->head_only);
}

static bool send_asset(struct client *client, const struct http_request *request)
{
	static const char *const types[] = {
		[ASSET_PAGE] = "text/html; charset=utf-8",
		[ASSET_STYLE] = "text/css; charset=utf-8",
		[ASSET_SCRIPT] = "text/javascript; charset=utf-8",
		[ASSET_MODULE] = "text/javascript; charset=utf-8",
	};

	for (const struct asset *asset = assets; asset->path; asset++) {
		if (strcmp(request->path, asset->path) != 0)
			continue;
		send_head(client, types[asset->type], (ssize_t)strlen(asset->text));
		if (!request->head_only)
			evbuffer_add_reference(bufferevent_get_output(client->stream), asset->text,
					       strlen(asset->text), NULL, NULL);
		return true;
	}
	return false;
}

/* The old history has to stay for as long as a reply is being made from it. */
static void reread_if_changed(struct server *server)
{
	if (!server->feeder.begun[FEED_HISTORY] && replay_refresh(server))
		server_forget_pages(server);
}

static struct status send_feed(struct client *client, enum feed_type type,
			       const struct http_request *request)
{
	struct history_query query;
	const char *cause = history_query_parse(request->query, &query);

	if (cause)
		return (struct status){ 400, cause };
	send_head(client, type == FEED_FINDINGS ? JSON : LINES, -1);
	if (!request->head_only)
		feed_start(client, type, &query);
	return OK;
}

static struct status send_stream(struct client *client, const struct http_request *request)
{
	bool has_since = query_has(request->query, "since");

	if (client->server->replay.path && has_since)
		return (struct status){ 400,
					"A replay has no since; ask /history for a part of it" };
	if (has_since && query_has(request->query, "until"))
		return (struct status){ 400,
					"A stream has no until; close it when you have enough" };
	if (has_since)
		return send_feed(client, FEED_LINES, request);

	if (client->server->replay.path) {
		send_recording(client, request->head_only);
	} else {
		send_page(client, PAGE_TOTALS, LINES, request->head_only);
		client_set_waiting(client, !request->head_only);
	}
	return OK;
}

static struct status answer(struct client *client, const struct http_request *request)
{
	bool is_replay = client->server->replay.path;
	const char *path = request->path;

	if (client->kind == CLIENT_STREAM)
		return send_stream(client, request);
	if (!strcmp(path, "/history"))
		return send_feed(client, FEED_HISTORY, request);
	if (!strcmp(path, "/findings") && !is_replay)
		return send_feed(client, FEED_FINDINGS, request);
	if (!strcmp(path, "/findings") &&
	    (query_has(request->query, "since") || query_has(request->query, "until")))
		return (struct status){ 400, "A replay's findings are those of its whole file" };

	if (!strcmp(path, "/findings")) {
		send_page(client, PAGE_FINDINGS, JSON, request->head_only);
	} else if (!strcmp(path, "/profile") && is_replay) {
		send_page(client, PAGE_PROFILE, JSON, request->head_only);
	} else if (!strcmp(path, "/state")) {
		reread_if_changed(client->server);
		send_page(client, PAGE_STATE, JSON, request->head_only);
	} else if (!strcmp(path, "/catalog")) {
		send_page(client, PAGE_CATALOG, JSON, request->head_only);
	} else if (client->kind == CLIENT_SAMPLE && !is_replay) {
		send_sample(client, request);
	} else if (!strcmp(path, "/metrics") && !is_replay) {
		send_page(client, PAGE_METRICS, TEXT "; version=0.0.4", request->head_only);
	} else if (!send_asset(client, request)) {
		return (struct status){ 404 };
	}
	return OK;
}

static enum client_kind kind_of(const struct http_request *request)
{
	if (!strcmp(request->path, "/stream"))
		return CLIENT_STREAM;
	if (!strcmp(request->path, "/history") || !strcmp(request->path, "/findings") ||
	    !strcmp(request->path, "/profile"))
		return CLIENT_HISTORY;
	return strcmp(request->path, SAMPLE_ROUTE) ? CLIENT_PAGE : CLIENT_SAMPLE;
}

static struct status respond(struct client *client, struct http_request *request)
{
	struct access_rules *access = &client->server->access;
	const char *route = access_route(access, request->path);

	if (!access_allows_host(access, request->host))
		return (struct status){
			403,
			"This daemon does not answer to that name; use its address, or start it"
			" with --allow-host NAME"
		};
	if (!route)
		return (struct status){
			403,
			"This daemon only replays a file, for those who have the whole URL that"
			" it printed"
		};
	memmove(request->path, route, strlen(route) + 1);
	if (!client_become(client, kind_of(request)))
		return (struct status){ 503, "Too many clients" };
	return answer(client, request);
}

static void http_read(struct client *client)
{
	struct evbuffer *input = bufferevent_get_input(client->stream);
	size_t size = evbuffer_get_length(input);
	struct http_request request;
	struct status status = { 0 };

	/* One that is being streamed to has no more to say. */
	if (client->waiting) {
		client_close(client);
		return;
	}

	status.code = http_parse((const char *)evbuffer_pullup(input, -1), size, &request);
	if (!status.code || !client_begin_reply(client))
		return;
	evbuffer_drain(input, size);
	client->closing = true;
	if (status.code == 200)
		status = respond(client, &request);
	if (status.code != 200)
		write_refusal(bufferevent_get_output(client->stream), status.code, status.cause,
			      request.head_only);
}

static void http_tick(struct client *client)
{
	if (feed_resume(client))
		return;
	if (!client->waiting || client->wanted_read > client->server->reads ||
	    !client_begin_reply(client))
		return;
	if (client->kind == CLIENT_SAMPLE) {
		send_page(client, PAGE_SAMPLE, JSON, false);
		client_set_waiting(client, false);
	} else {
		evbuffer_add_buffer_reference(bufferevent_get_output(client->stream),
					      server_page(client->server, PAGE_LATEST));
	}
}

const struct protocol http_protocol = {
	.first_kind = CLIENT_NEW,
	.read = http_read,
	.tick = http_tick,
	.drained = feed_resume,
	.forget = feed_stop,
	.turn_away = turn_away,
};
