/* SPDX-License-Identifier: GPL-2.0 */
/* An amount such as misses or CPU time, by interval, chip and process, so that any part can be
 * added up. */
#ifndef DATA_BREAKDOWN_H
#define DATA_BREAKDOWN_H

#include <stdbool.h>
#include <stddef.h>

/* For a weight that is of no one chip, home, process or key. */
#define ANY (-1)

struct weight {
	double start, end, amount;
	float samples;
	short chip, home;
	/* What the key stands for is up to the breakdown's owner: a call stack, say. */
	int pid, key;
};

/* It starts as zeros. */
struct breakdown {
	struct weight *items;
	size_t count, room;
	bool is_thinned;
};

#define for_each_weight(each, breakdown)                  \
	for (struct weight * (each) = (breakdown)->items; \
	     (each) && (each) < (breakdown)->items + (breakdown)->count; (each)++)

/* It is thinned out as it grows, so that it stays within some 20 MB. */
void breakdown_add(struct breakdown *breakdown, struct weight added);
/* Sort it by chip, process, home, time and key, and add up the weights that agree in those. */
void breakdown_compact(struct breakdown *breakdown);
/*
 * Compact it, and leave about @max_count weights at most. Of light ones that follow each other, one
 * is drawn to stand for all. The sum for each chip, process and home stays exact.
 */
void breakdown_thin(struct breakdown *breakdown, size_t max_count);
/* A compact copy over all times and processes, whose items are to be freed. */
struct breakdown breakdown_totals(const struct breakdown *breakdown);

#endif
