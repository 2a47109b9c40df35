// SPDX-License-Identifier: GPL-2.0
/* The pages. Each connection makes one request. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parse.h"
#include "serve.h"

#define TEXT "text/plain; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"
#define STYLE "text/css; charset=utf-8"
#define LINES "application/x-ndjson"

/* A recording can be large, and costs no memory while it is sent. */
#define REPLAY_PATIENCE 600

#define EMBED(name, path)                                                 \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" \
		".byte 0\n.popsection");                                  \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(index_html, "tools/numachip/dashboard/index.html");
EMBED(style_css, "tools/numachip/dashboard/style.css");
EMBED(app_js, "tools/numachip/dashboard/app.js");
EMBED(charts_js, "tools/numachip/dashboard/charts.js");
EMBED(recording_js, "tools/numachip/dashboard/recording.js");
EMBED(dygraph_js, DYGRAPHS "/dygraph.min.js");
EMBED(dygraph_css, DYGRAPHS "/dygraph.min.css");

static const struct file {
	const char *path, *type, *text;
} files[] = {
	{ "/", "text/html; charset=utf-8", index_html },
	{ "/style.css", STYLE, style_css },
	{ "/app.js", SCRIPT, app_js },
	{ "/charts.js", SCRIPT, charts_js },
	{ "/recording.js", SCRIPT, recording_js },
	{ "/dygraph.js", SCRIPT, dygraph_js },
	{ "/dygraph.css", STYLE, dygraph_css },
};

/* Without a @length, the reply ends when the connection does. */
static void send_head(struct client *client, const char *status, const char *type, ssize_t length)
{
	struct evbuffer *output = bufferevent_get_output(client->stream);

	evbuffer_add_printf(output,
			    "HTTP/1.1 %s\r\nContent-Type: %s\r\nConnection: close\r\n"
			    "Allow: GET, HEAD\r\nCache-Control: no-store\r\n"
			    "X-Content-Type-Options: nosniff\r\n"
			    "Content-Security-Policy: default-src 'self'; img-src data:;"
			    " style-src 'self' 'unsafe-inline'\r\n",
			    status, type);
	if (client->server->replay_path)
		evbuffer_add_printf(output, "Numachip-Replay: yes\r\n");
	if (length >= 0)
		evbuffer_add_printf(output, "Content-Length: %zd\r\n", length);
	evbuffer_add_printf(output, "\r\n");
}

static void refuse(struct client *client, int status, bool head_only)
{
	const char *text = status == 404 ? "404 Not Found" :
			   status == 405 ? "405 Method Not Allowed" :
			   status == 431 ? "431 Request Header Fields Too Large" :
					   "400 Bad Request";

	send_head(client, text, TEXT, (ssize_t)strlen(text) + 1);
	if (!head_only)
		evbuffer_add_printf(bufferevent_get_output(client->stream), "%s\n", text);
}

static void send_recording(struct client *client, bool head_only)
{
	struct evbuffer_file_segment *segment;
	struct stat file = { 0 };

	fstat(client->server->replay_fd, &file);
	send_head(client, "200 OK", LINES, file.st_size);
	if (head_only || !file.st_size)
		return;

	segment = evbuffer_file_segment_new(client->server->replay_fd, 0, file.st_size, 0);
	if (segment) {
		evbuffer_add_file_segment(bufferevent_get_output(client->stream), segment, 0, -1);
		evbuffer_file_segment_free(segment);
		client_set_deadline(client, REPLAY_PATIENCE);
	}
}

static void answer(struct client *client, const struct http_request *request)
{
	struct evbuffer *output = bufferevent_get_output(client->stream);
	struct server *server = client->server;
	bool is_stream = !strcmp(request->path, "/stream");

	for (const struct file *file = files; file < files + ARRAY_SIZE(files); file++) {
		if (strcmp(request->path, file->path) != 0)
			continue;
		send_head(client, "200 OK", file->type, (ssize_t)strlen(file->text));
		if (!request->head_only)
			evbuffer_add_reference(output, file->text, strlen(file->text), NULL, NULL);
		return;
	}

	if (is_stream && server->replay_path) {
		send_recording(client, request->head_only);
	} else if (is_stream || (!strcmp(request->path, "/metrics") && !server->replay_path)) {
		send_head(client, "200 OK", is_stream ? LINES : TEXT "; version=0.0.4", -1);
		if (request->head_only)
			return;
		server_add_page(server, is_stream ? PAGE_TOTALS : PAGE_METRICS, output);
		client->waiting = is_stream;
		client->closing = !is_stream;
	} else {
		refuse(client, 404, request->head_only);
	}
}

static void http_read(struct client *client)
{
	struct evbuffer *input = bufferevent_get_input(client->stream);
	size_t size = evbuffer_get_length(input);
	struct http_request request;
	int status;

	/* One that is being streamed to has no more to say. */
	if (client->waiting) {
		client_close(client);
		return;
	}

	status = http_parse((const char *)evbuffer_pullup(input, -1), size, &request);
	if (!status || !client_begin_reply(client))
		return;
	evbuffer_drain(input, size);
	client->closing = true;
	if (status == 200)
		answer(client, &request);
	else
		refuse(client, status, false);
}

static void http_tick(struct client *client)
{
	if (client->waiting && client_begin_reply(client))
		server_add_page(client->server, PAGE_LATEST,
				bufferevent_get_output(client->stream));
}

const struct protocol http_protocol = {
	.read = http_read,
	.tick = http_tick,
	.refusal = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n"
		   "Content-Length: 17\r\n\r\nToo many clients\n",
};
