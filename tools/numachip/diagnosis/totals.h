/* SPDX-License-Identifier: GPL-2.0 */
/* The misses of each function, or of each data, by names that stay the same from run to run. */
#ifndef DIAGNOSIS_TOTALS_H
#define DIAGNOSIS_TOTALS_H

#include "traffic.h"

struct total {
	char *name;
	/* Sums over the runs. The variance is that of sampling. */
	double misses, samples, variance;
};

/* It starts as zeros. */
struct totals {
	/* In the order of their names. */
	struct total *items;
	size_t count, room;
	int runs;
};

/* A run without samples of ops is left out. A library's misses go to the function that called it.
 */
void totals_add_run(struct totals *functions, struct totals *data, const struct traffic *traffic);
/* It is zeros but for the name if there is none. */
struct total totals_find(const struct totals *totals, const char *name);
void totals_free(struct totals *totals);

#endif
