/* SPDX-License-Identifier: GPL-2.0 */
/* What numachip_sample_export() has written elsewhere. */
#ifndef LIB_IMPORT_H
#define LIB_IMPORT_H

#include "plan.h"
#include "tally.h"

#define EXPORT_FORMAT 1

struct import {
	const struct model *model;
	int64_t ns;
	int counters, group_count;
	struct event_group groups[MAX_SET_GROUPS];
	/* There is room for @capacity chips, of which the first @chip_count have appeared. */
	int chip_count, capacity;
	struct imported_chip {
		int id;
		char *cpus, *nodes;
		/* NULL if the chip is not counted. */
		struct tally *total;
	} chips[];
};

int import_parse(const char *text, struct import **import);
/* Whether @later can be the same set's, at a later time. */
bool import_continues(const struct import *later, const struct import *earlier);
void import_free(struct import *import);

#endif
