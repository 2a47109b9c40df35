/* SPDX-License-Identifier: GPL-2.0 */
/* A marked program's way in and out of a region on one chip. */
#ifndef LIB_PASSES_H
#define LIB_PASSES_H

#include "descriptor_server.h"
#include "region_table.h"

/* What one process has of the tool. */
struct loan {
	char address[LENDER_ADDRESS_LENGTH + 1];
	struct board board;
	/* It has not answered, and the program must not wait for it again and again. */
	atomic_bool is_out_of_reach;
	/* NULL until the process has run on that chip. */
	struct borrowed_chip **chips;
};

int loan_open(struct loan *loan, const char *address);
/* Once the tool has finished, give up the events so that their counters become free. */
void loan_return(struct loan *loan);

void pass_begin(struct loan *loan, int chip, int region);
void pass_end(struct loan *loan, int chip, int region, bool has_moved);

#endif
