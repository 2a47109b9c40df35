// SPDX-License-Identifier: GPL-2.0
/* The texts that clients are sent, each made once for all of them. */
#include <inttypes.h>

#include "output/history_json.h"
#include "output/report.h"
#include "serve.h"

static void print_sample(FILE *out, const struct numachip_sample *sample)
{
	char *text;

	or_exit(numachip_sample_export(sample, &text));
	fputs(text, out);
	free(text);
}

/* Run 0 is everything before a client's first interval. */
static void print_totals(FILE *out, const struct session *session)
{
	struct interval so_far = { 0 };

	session_fill(session, &so_far, numachip_meter_total(session->meter));
	write_json(&(struct output){ out }, &so_far, NULL);
	interval_free(&so_far);
}

static json_t *server_to_json(struct server *server)
{
	static const struct choice all_columns;
	struct replay *replay = &server->replay;
	int runs = server->history->run_count;
	json_t *state = replay->path ?
				replay_to_json(&replay->analysis.recording, runs, &all_columns,
					       replay->path, replay->why_stale) :
				state_to_json(server->history, runs, &all_columns);

	json_object_set_new(state, "started", json_sprintf("%" PRId64, server->started_ns));
	if (replay->path)
		return state;
	json_object_set_new(state, "interval", json_real((double)server->interval_ms / 1000));
	json_object_set_new(state, "keep", json_real(server->history->max_seconds));
	return state;
}

static void print_profile(FILE *out, struct analysis *analysis)
{
	char *text = format_profile(analysis);

	fputs(text, out);
	free(text);
}

static void print_page(FILE *out, struct server *server, enum page page)
{
	const struct analysis *analysis = &server->replay.analysis;
	const struct session *session = &server->session;

	if (page == PAGE_STATE)
		print_json(out, server_to_json(server));
	else if (page == PAGE_CATALOG && server->replay.path && !analysis->recording.schema_count)
		print_json(out, json_object());
	else if (page == PAGE_CATALOG)
		print_json(out, catalog_to_json(server->replay.path ?
							analysis->recording.schemas[0]->catalog :
							session->catalog));
	else if (page == PAGE_FINDINGS)
		print_report_json(out, analysis, false);
	else if (page == PAGE_PROFILE)
		print_profile(out, &server->replay.analysis);
	else if (page == PAGE_METRICS)
		prometheus_print(out, server);
	else if (page == PAGE_SAMPLE)
		print_sample(out, numachip_meter_total(session->meter));
	else if (page == PAGE_TOTALS)
		print_totals(out, session);
	else
		write_json(&(struct output){ out, .run = 1 }, &session->latest, NULL);
}

static struct evbuffer *make_page(struct server *server, enum page page)
{
	struct evbuffer *buffer = evbuffer_new();
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (out)
		print_page(out, server, page);
	if (!buffer || !out || fclose(out) || evbuffer_add(buffer, text, size))
		fatal(EXIT_FAILURE, "out of memory");
	free(text);
	return buffer;
}

struct evbuffer *server_page(struct server *server, enum page page)
{
	if (!server->pages[page])
		server->pages[page] = make_page(server, page);
	return server->pages[page];
}

/* A page's memory goes when the last client has been sent it. */
void server_forget_pages(struct server *server)
{
	for (enum page page = 0; page < PAGES; page++) {
		if (server->pages[page])
			evbuffer_free(server->pages[page]);
		server->pages[page] = NULL;
	}
}
