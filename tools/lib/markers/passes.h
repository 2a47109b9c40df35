/* SPDX-License-Identifier: GPL-2.0 */
/* A marked program's way in and out of a region on one chip. */
#ifndef LIB_PASSES_H
#define LIB_PASSES_H

#include "descriptor_server.h"
#include "region_table.h"

/* What one process has of the tool. */
struct marker_client {
	char address[SERVER_ADDRESS_LENGTH + 1];
	struct region_table table;
	/* It has not answered, and the program must not wait for it again and again. */
	atomic_bool is_out_of_reach;
	/* NULL until the process has run on that chip. */
	struct chip_events **chips;
};

int marker_client_open(struct marker_client *client, const char *address);
/* Once the tool has finished, give up the events so that their counters become free. */
void marker_client_return(struct marker_client *client);

void pass_begin(struct marker_client *client, int chip, int region);
void pass_end(struct marker_client *client, int chip, int region, bool has_moved);

#endif
