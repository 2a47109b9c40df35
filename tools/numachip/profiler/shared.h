/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which pages of files and of shared memory the program has touched. Every process that maps such
 * a page faults on it, but only the first of them puts it on a chip.
 */
#ifndef PROFILER_SHARED_H
#define PROFILER_SHARED_H

#include <sys/queue.h>

#include "common/map.h"

/* A mapping, as PERF_RECORD_MMAP2 or /proc/PID/maps tells of it. The latter has no generation. */
struct mmap_event {
	uint64_t start, end, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	/* PROT_* and MAP_*. */
	uint32_t protection, flags;
	const char *path;
};

struct shared_files {
	struct map devices;
	/* Those that no process maps any more, oldest first. */
	TAILQ_HEAD(, file) unmapped;
	int unmapped_count;
};

/* The parts of one process's address space that show such pages. */
struct views {
	struct shared_files *files;
	/* From the top down, as Linux hands addresses out. */
	struct view *items;
	int count;
	/* For each thread, the addresses at which it has faulted in them. */
	struct map faults;
};

/* Take note of any mapping, since a private one replaces what was in its place too. */
void views_update(struct views *views, const struct mmap_event *event);
void views_copy(struct views *to, const struct views *from);
/* Returns how many bytes of the page at @address no process had touched. */
uint64_t views_touch(struct views *views, uint32_t tid, uint64_t address, uint64_t page_size);
void views_forget_thread(struct views *views, uint32_t tid);
void views_clear(struct views *views);
void shared_files_clear(struct shared_files *files);

#endif
