/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread on each chip empties that chip's buffers, and adds up their samples in that chip's
 * memory, so that they do not cross the fabric that is being measured.
 */
#ifndef PROFILER_COLLECTOR_H
#define PROFILER_COLLECTOR_H

#include <semaphore.h>

#include "unwind.h"

/* A thread's clock samples with one stack. The stack is NULL for a process that is not followed. */
struct stack_count {
	struct process *process;
	struct stack *stack;
	pid_t pid, tid;
	bool is_in_kernel;
	uint32_t samples;
	int64_t first_time, last_time;
	/* The addresses that its stack was seen to have. */
	uint64_t stack_start, stack_end;
};

/* A load or a store. The pid is -1 for the recorder and an idle CPU, and the stack as above. */
struct sampled_access {
	struct process *process;
	struct stack *stack;
	pid_t pid, tid;
	int home;
	bool is_in_kernel, is_hot;
	int64_t time;
	uint64_t ops, futex;
	struct ibs_op op;
};

struct first_touch {
	struct process *process;
	struct stack *stack;
	pid_t tid;
	int64_t time;
	uint64_t address, page_size, weight, period;
};

/* Between two calls of the functions below, its results are the caller's to read and empty. */
struct collector {
	struct collectors *all;
	int chip;
	struct queue records;
	bool has_dropped_records;
	uint64_t dropped_samples;
	struct stack_count *counts;
	struct first_touch *touches;
	struct sampled_access *accesses;
	size_t count_count, touch_count, access_count;
	/* Since the start. */
	struct op_totals ops;

	/* The rest is the thread's own. */
	pthread_t thread;
	int wake_fd, error, failed_cpu;
	bool has_samples;
};

struct collectors {
	struct collector *items;
	int count;
	struct sampling_plan plan;
	const struct numachip_machine *machine;
	struct tasks *tasks;
	char *online;

	enum collector_request {
		DRAIN,
		ADD_UP,
		STOP
	} request;
	/* The times of the clock samples to add up. Earlier ones are dropped. */
	int64_t since, until, drained;
	/* When the budget for ops was last shared out, and the clock's samples until then. */
	int64_t shared;
	uint64_t clock_samples;
	sem_t done;
};

#define for_each_collector(each, all)                                                        \
	for (struct collector * (each) = (all)->items; (each) < (all)->items + (all)->count; \
	     (each)++)

/* Sample the chips that have any of the CPUs in the list @cpus, and their ops at @op_rate. */
void collectors_start(struct collectors *all, const struct numachip_machine *machine,
		      struct tasks *tasks, const char *cpus, int op_rate);
/* Get the records of processes and mappings, up to now. */
void collectors_drain(struct collectors *all);
/* Once the tasks know of those: get the clock samples before @until, and all first touches. */
void collectors_add_up(struct collectors *all, int64_t until);
void collectors_stop(struct collectors *all);

#endif
