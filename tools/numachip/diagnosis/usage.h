/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about how some data is used. They are asked before its accesses have a cause. */
#ifndef DIAGNOSIS_USAGE_H
#define DIAGNOSIS_USAGE_H

#include "causes.h"

typedef bool access_filter(const struct access *access, const void *data);

struct mixing {
	bool is_mixed;
	/* Neighbours within one page, and those of them that are of different chips. */
	double page_pairs, page_changes;
};

static inline bool is_trip(const struct access *access)
{
	return access->trips > 0 && access->cause == NO_CAUSE;
}

static inline bool is_in_user_space(const struct access *access)
{
	return !(access->flags & ACCESS_IN_KERNEL) && access->cause == NO_CAUSE;
}

static inline bool is_store(const struct access *access)
{
	return access->flags & ACCESS_STORE;
}

/* usage.c */
struct mixing measure_mixing(const struct data_use *use, int chips, access_filter *counts,
			     const void *data);
double count_stores(const struct data_use *use);
bool is_written(const struct data_use *use);
/* Whether its blocks are allocated again and again. */
bool is_temporary(const struct data_use *use);
double share_of_trips(const struct data_use *use, enum access_flag flag);

/* sharing.c. The second sets the use's sharing and its fix. */
bool is_shared(const struct data_use *use, int chips);
void judge_sharing(struct data_use *use, const struct traffic *traffic);

/* placement.c */
bool is_read_once(const struct data_use *use);
enum fix fix_of_placement(const struct data_use *use, const struct traffic *traffic);

#endif
