/* SPDX-License-Identifier: GPL-2.0 */
/* What the dashboard is sent, as numachip-history(5) describes it. */
#ifndef OUTPUT_HISTORY_JSON_H
#define OUTPUT_HISTORY_JSON_H

#include "json_value.h"
#include "data/reader.h"

#define MAX_CHOSEN 8

/* The columns that a client asks for. With none it gets them all, and their means and counts. */
struct choice {
	char names[MAX_CHOSEN][256];
	int count;
};

json_t *interval_to_json(struct interval *interval, const struct choice *choice);
/* The store's first @runs runs, each with its schema, and the chosen columns of its total. */
json_t *state_to_json(struct store *store, int runs, const struct choice *choice);
/* The same for a file. @remark, which may be empty, comes before what is wrong with it. */
json_t *replay_to_json(struct recording *recording, int runs, const struct choice *choice,
		       const char *path, const char *remark);
/* What each known metric and event means. */
json_t *catalog_to_json(const struct numachip_catalog *catalog);

#endif
