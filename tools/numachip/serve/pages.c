// SPDX-License-Identifier: GPL-2.0
/* The texts that clients are sent, each made once for all of them. */
#include <inttypes.h>

#include "history/outline.h"
#include "output/json_value.h"
#include "output/output.h"
#include "report/report.h"
#include "serve.h"

static void print_sample(FILE *out, const struct numachip_sample *sample)
{
	char *text;

	or_exit(numachip_sample_export(sample, &text));
	fputs(text, out);
	free(text);
}

static void print_counts(FILE *out, const struct server *server, enum page page)
{
	const struct numachip_meter *meter = server->session.meter;
	const struct numachip_sample *total = numachip_meter_total(meter);
	double time = numachip_sample_seconds(total);
	/* Run 0 is everything before a client's first interval. */
	const struct interval so_far = { 0, time, server->timestamp, total, total };
	const struct interval latest = { 1, time, server->timestamp, numachip_meter_interval(meter),
					 total };

	if (page == PAGE_METRICS)
		prometheus_print(out, server);
	else if (page == PAGE_SAMPLE)
		print_sample(out, total);
	else
		print_json_lines(out, &server->session, page == PAGE_TOTALS ? &so_far : &latest,
				 NULL);
}

static json_t *state_tree(const struct server *server)
{
	const struct shown *shown = &server->shown;
	json_t *tree = shown->path ? replay_tree(&shown->replay) : outline_tree(shown->history);

	json_object_set_new(tree, "started", json_sprintf("%" PRId64, server->started_ns));
	if (shown->path)
		return tree;
	json_object_set_new(tree, "interval", json_real((double)server->interval_ms / 1000));
	json_object_set_new(tree, "keep", json_real(shown->own.max_seconds));
	return tree;
}

static void print_page(FILE *out, const struct server *server, enum page page)
{
	if (page == PAGE_STATE)
		print_json(out, state_tree(server));
	else if (page == PAGE_CATALOG)
		print_json(out, catalog_tree(server->shown.history->catalog));
	else if (page == PAGE_FINDINGS)
		print_json(out, report_tree(&server->shown.replay.study));
	else
		print_counts(out, server, page);
}

static struct evbuffer *make_page(const struct server *server, enum page page)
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
