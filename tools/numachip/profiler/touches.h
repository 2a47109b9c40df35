/* SPDX-License-Identifier: GPL-2.0 */
/* Which code has first touched which addresses, as far as the sampled page faults tell. */
#ifndef PROFILER_TOUCHES_H
#define PROFILER_TOUCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct touched_range {
	uint64_t start, end;
	/* The bytes from one fault to the next, and the most faults from one sample to the next. */
	uint64_t step, period;
	int64_t time;
	pid_t pid;
	/* The chip of the CPU that took the faults. */
	int chip, site;
};

/* How far beyond either end the faults that were not sampled may have gone. */
static inline uint64_t reach_of(const struct touched_range *range)
{
	return 2 * range->period * range->step;
}

/* It starts as zeros. */
struct touches {
	struct touched_range *ranges;
	size_t count, room;
	int64_t latest_time;
};
/*
 * Add a sample that stands for @faults. @latest holds the place of its thread's last range, which
 * grows to this one if they have the same site, and lie at most @max_step apart for each fault.
 */
void touches_add(struct touches *touches, struct touched_range added, uint64_t max_step,
		 uint64_t faults, uint32_t *latest);

/* An address, the mapping or block that it lies in, and the chip that has its page. */
struct touched_page {
	uint64_t address, start, end;
	int chip;
	bool is_of_file;
	/* If the process has that mapping from a fork: when that was. */
	int64_t fork_time;
	/* These start as zeros. */
	const struct touched_range *touch;
	uint64_t distance;
};

/* @first begins the first of @count items of @size bytes, which are in order of their address. */
struct touched_page *first_page_from(struct touched_page *first, size_t count, size_t size,
				     uint64_t address);
/* Give each of such items, which are of process @pid, the range that explains it best. */
void touches_find(const struct touches *touches, pid_t pid, struct touched_page *first,
		  size_t count, size_t size);

#endif
