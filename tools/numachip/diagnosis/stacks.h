/* SPDX-License-Identifier: GPL-2.0 */
/* A run's remote misses and CPU time by call stack, for flame graphs and for who fetches from whom.
 */
#ifndef DIAGNOSIS_STACKS_H
#define DIAGNOSIS_STACKS_H

#include "traffic.h"

/* A function and its callers. An outermost one is a process's name, and has the parent -1. */
struct stack_node {
	int parent;
	const char *name;
};

struct stacks {
	/* Which of the file's runs they are of, from 0. */
	long run;
	/* A parent comes before its children. */
	struct stack_node *nodes;
	size_t node_count, node_room;
	/* The keys are nodes. Misses that are inferred from timing have no home. */
	struct breakdown misses, cpu_time;
	/* Those that the weights are of. */
	struct run_process *processes;
	size_t process_count, process_room;
};

/* @cpu_time is the run's, as the reader has left it. */
void stacks_build(struct stacks *stacks, const struct traffic *traffic, struct breakdown *cpu_time);
void stacks_free(struct stacks *stacks);

#endif
