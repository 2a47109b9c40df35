/* SPDX-License-Identifier: GPL-2.0 */
/* A perf event on one CPU, with the buffer that the kernel writes its records to. */
#ifndef PROFILER_RING_H
#define PROFILER_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct ring {
	int fd;
	/* NULL while it is closed. */
	struct perf_event_mmap_page *page;
	size_t size;
};

typedef void record_visitor(void *data, const struct perf_event_header *record);

/* Open an event for all tasks on @cpu, or with -1 for us, with times as now_ns() gives them. */
int open_cpu_event(struct perf_event_attr *attr, int cpu);
/* The buffer is smaller if no more memory may be locked. Returns false, with errno set. */
bool ring_open(struct ring *ring, struct perf_event_attr *attr, int cpu, size_t size);
/* Returns false if the buffer was so full that the kernel may have dropped a record. */
bool ring_drain(struct ring *ring, record_visitor *visit, void *data);
void ring_close(struct ring *ring);

#endif
