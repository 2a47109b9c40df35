/* SPDX-License-Identifier: GPL-2.0 */
/* What the pictures of a finding show: its cache line, its data's parts, and its lines of source.
 */
#ifndef DIAGNOSIS_DETAILS_H
#define DIAGNOSIS_DETAILS_H

#include "data/run.h"

#define MAX_BLAMED_LINES 12

/* One thread's reads, or its writes, of some bytes of a cache line. */
struct line_user {
	int offset, width, thread;
	bool writes;
	struct run_data data;
	const char *member;
	struct code_site at;
};

struct blamed_line {
	struct code_site at;
	/* What it does, if it is named for that and not for its stalls; or NULL. */
	const char *remark;
};

/* It starts as zeros. */
struct details {
	/* Samples of the busiest shared line, whose keys are its users. */
	struct breakdown line_samples;
	struct line_user *users;
	size_t user_count, user_room;

	/* Samples of large data. A key is twice the part, plus one if it is the first touch's. */
	struct breakdown part_samples;
	double part_bytes;
	int part_count;

	/* The stall; or if it is inferred, the shares. The keys are lines, or ANY for the rest. */
	struct breakdown stalls;
	struct blamed_line lines[MAX_BLAMED_LINES + 2];
	int line_count;
};

double share_of_line(const struct details *details, int line);

#endif
