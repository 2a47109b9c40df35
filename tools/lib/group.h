/* SPDX-License-Identifier: GPL-2.0 */
/* One group of perf events, or of the kernel's counters, on one chip. */
#ifndef LIB_GROUP_H
#define LIB_GROUP_H

#include "events.h"
#include "tally.h"

/* What read() gives for a group's leader. */
struct group_reading {
	uint64_t members, enabled_ns, running_ns;
	uint64_t counts[MAX_GROUP_EVENTS];
};

struct open_group {
	/* 0 while it is closed. */
	int size;
	int fds[MAX_GROUP_EVENTS];
	/* The latest reading, and the one up to which its counts have been added up. */
	struct group_reading fresh, added;
	/* In place of descriptors, if this has a machine. The counts begin at @start. */
	struct vmstat_source vmstat;
	struct group_reading start;
};

int group_open(int cpu, const uint64_t *configs, int count, bool is_pinned, int *fds);
int group_enable(struct open_group *group);
/* Whether it is pinned, and has found no room on the counters. */
bool group_is_shut_out(const struct open_group *group);
int group_read(struct open_group *group);
/* When a chip's last CPU goes offline, the perf core breaks its groups up. */
bool group_is_broken(const struct open_group *group);
/* Complete the reading of a broken group, whose members each keep their last count. */
int group_read_members(struct open_group *group);
void group_close(struct open_group *group);

/* What a group counted between two readings, in which its chip could count for @online_ns. */
void group_gain(struct group_tally *gain, const struct group_reading *end,
		const struct group_reading *start, uint64_t online_ns);

#endif
