/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded program's processes, and what they have mapped. */
#ifndef PROFILER_TASKS_H
#define PROFILER_TASKS_H

#include <sys/queue.h>

#include "object.h"
#include "sampling.h"
#include "shared.h"

struct mapping {
	uint64_t start, end, offset;
	struct object *object;
};

struct process {
	uint64_t pid;
	LIST_ENTRY(process) link;
	/* The process that started it, if we have followed that one. */
	pid_t parent;
	int threads;
	/* Its code. A later one hides an earlier one. */
	struct mapping *mappings;
	int mapping_count;
	struct views views;
};

struct thread {
	uint64_t tid;
	/* Where it was last seen running, if it has been. */
	bool has_run;
	int chip;
	/* The first touch that it is in the middle of, if any. */
	uint64_t fault_address;
	struct location *fault_location;
};

struct tasks {
	struct map processes, threads;
	/* Parents first: a child that ends during a count of pages then cannot add to it. */
	LIST_HEAD(, process) list;
	/* How often a process has started, ended or taken on another program. */
	uint64_t changes;
	struct object *objects;
	struct shared_files files;
};

struct process *tasks_process(struct tasks *tasks, pid_t pid);
struct thread *tasks_thread(struct tasks *tasks, pid_t tid);
/* Take note of a fork, an exec, an exit or a mapping. */
void tasks_update(struct tasks *tasks, const struct perf_event_header *record);
/* Follow a process that is running already, and those that it has started. */
void tasks_attach(struct tasks *tasks, struct sampling *sampling, pid_t pid);
/* Forget all but the objects, for another run. */
void tasks_clear(struct tasks *tasks);

/* unwind.c. Neither is NULL, and they may have no name yet. */
struct frames {
	/* Where the thread is, and the nearest frame that is the program's own; else the same. */
	struct location *leaf, *own;
};

struct frames unwind(const struct process *process, const struct user_state *user);

#endif
