// SPDX-License-Identifier: GPL-2.0
/* Reading the counters once for everybody. */
#include <math.h>
#include <stdlib.h>

#include "../report.h"
#include "serve.h"

void sampler_start(struct sampler *sampler)
{
	const struct session *session = &sampler->session;

	session_start(&sampler->session);
	sampler->before = session_sample(session);
	sampler->now = session_sample(session);
	sampler->latest = session_cells(session);
	sampler->totals = session_cells(session);
	sampler->missed = allocate(session->rows * session->columns, sizeof(*sampler->missed));
	for (int i = 0; i < session->rows * session->columns; i++)
		sampler->latest[i].value = sampler->totals[i].value = NAN;
}

/* Each interval is scaled on its own. Scaling the whole could make a total go down. */
static void add_interval(struct sampler *sampler, int i)
{
	struct cell *total = &sampler->totals[i], interval = sampler->latest[i];

	/* An interval with no turn in it is estimated from the next that has one. */
	sampler->missed[i] += sampler->seconds;
	if (interval.coverage > 0) {
		total->value = (isnan(total->value) ? 0 : total->value) +
			       roundl(interval.value * (sampler->missed[i] / sampler->seconds));
		sampler->missed[i] = 0;
	}
	total->coverage += (interval.coverage - total->coverage) * sampler->seconds / sampler->time;
}

void sampler_tick(struct sampler *sampler)
{
	const struct session *session = &sampler->session;
	struct numachip_sample *interval = sampler->before;

	check(numachip_sample_read(sampler->now));
	numachip_sample_subtract(interval, sampler->now, sampler->before);
	session_evaluate(session, interval, sampler->latest);
	sampler->time = numachip_sample_seconds(sampler->now);
	sampler->seconds = numachip_sample_seconds(interval);
	sampler->before = sampler->now;
	sampler->now = interval;

	for (int i = 0; i < session->rows * session->columns; i++)
		if (session->column[i % session->columns].is_event)
			add_interval(sampler, i);
}

void sampler_end(struct sampler *sampler)
{
	numachip_sample_free(sampler->before);
	numachip_sample_free(sampler->now);
	free(sampler->latest);
	free(sampler->totals);
	free(sampler->missed);
	session_end(&sampler->session);
}

static void print_page(FILE *out, const struct sampler *sampler, enum page page)
{
	/* Run 0 is everything before a client's first interval. */
	const struct stretch totals = { 0, sampler->time, sampler->time, sampler->totals };
	const struct stretch latest = { 1, sampler->time, sampler->seconds, sampler->latest };

	if (page == PAGE_METRICS)
		prometheus_print(out, sampler);
	else
		print_json_lines(out, &sampler->session, page == PAGE_TOTALS ? &totals : &latest,
				 NULL);
}

static struct evbuffer *make_page(const struct sampler *sampler, enum page page)
{
	struct evbuffer *buffer = evbuffer_new();
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (out)
		print_page(out, sampler, page);
	if (!buffer || !out || fclose(out) || evbuffer_add(buffer, text, size))
		errx(EXIT_FAILURE, "out of memory");
	free(text);
	return buffer;
}

void server_add_page(struct server *server, enum page page, struct evbuffer *output)
{
	if (!server->pages[page])
		server->pages[page] = make_page(&server->sampler, page);
	evbuffer_add_buffer_reference(output, server->pages[page]);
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
