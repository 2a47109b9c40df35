/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's samples of a program: where it runs, and where it takes page faults. */
#ifndef PROFILER_SAMPLING_H
#define PROFILER_SAMPLING_H

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include "common/alloc.h"
#include "common/map.h"

/* No multiple of a timer tick, so that samples do not keep step with a program's own rhythm. */
#define SAMPLE_PERIOD_NS 5030000

/* A thread's registers in user space, and the top of its stack. */
struct user_state {
	uint64_t bp, sp, ip;
	const char *stack;
	uint64_t stack_size;
};

enum sample_kind {
	SAMPLE_CLOCK,
	SAMPLE_BEFORE_FAULT,
	SAMPLE_AFTER_FAULT,
	SAMPLE_KINDS,
};

struct sample {
	enum sample_kind kind;
	uint32_t pid, tid, cpu;
	bool is_in_kernel;
	/* For a fault: its address, and the size of the page that is mapped there, or 0. */
	uint64_t address, page_size;
	struct user_state user;
};

struct sampling_handler {
	void (*sample)(void *data, const struct sample *sample);
	/* Any other record, such as PERF_RECORD_FORK. */
	void (*record)(void *data, const struct perf_event_header *record);
	void *data;
};

struct sampling {
	/* One for each online CPU. The last descriptor to poll is the caller's. */
	struct ring *rings;
	struct pollfd *polled;
	int ring_count;
	int *fds, fd_count;
	/* The kind of sample that each event's id stands for. */
	struct map kinds;
	/* Linux tells the size of a fault's page from 5.11 on. */
	bool has_page_sizes;
};

void sampling_open(struct sampling *sampling);
/* Follow a thread and all that it starts; with 0, the next command that we start. */
void sampling_follow(struct sampling *sampling, pid_t thread);
/* Wait until a buffer fills, @fd can be read, or the deadline. */
void sampling_wait(struct sampling *sampling, int fd, int64_t deadline_ns);
/* Hand over all that has arrived, in order of time. */
void sampling_drain(struct sampling *sampling, const struct sampling_handler *handler);
void sampling_close(struct sampling *sampling);

#endif
