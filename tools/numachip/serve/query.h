/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a URL after its "?". */
#ifndef SERVE_QUERY_H
#define SERVE_QUERY_H

#include <stdbool.h>

#include "output/history_json.h"

struct history_query {
	/* Those that are not given are -INFINITY, INFINITY and 0. */
	double since, until, step;
	struct choice choice;
};

bool query_has(const char *query, const char *name);
/* Returns NULL, or what is wrong with it. */
const char *history_query_parse(const char *text, struct history_query *query);

#endif
