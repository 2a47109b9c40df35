/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Climbing sampled stacks, for one chip. Each address's rule is kept once elfutils has worked it
 * out, so a step costs about as much as following a frame pointer.
 */
#ifndef PROFILER_UNWIND_H
#define PROFILER_UNWIND_H

#include "sampling.h"
#include "tasks.h"

/* A stack, as its innermost frame. The two that have no caller are the empty and the cut stack. */
struct stack {
	uint64_t key;
	struct location *location;
	struct stack *caller;
	struct map callees;
	bool is_cut;
	/* For names.c. */
	struct named_stack {
		bool is_named;
		/* @own is the innermost site in the program's own source, @near that in its own
		 * files. */
		int site, frame, own, near;
	} named;
};

/* It starts as zeros, but for the objects. */
struct unwinder {
	struct objects *objects;
	struct map known_objects;
	struct stack whole, cut;
	size_t stack_count;
	/* Where the latest stack began, or 0 if it was cut. */
	uint64_t top;
};

struct stack *unwind(struct unwinder *unwinder, struct process *process,
		     const struct sample *sample);
/* The same for a sampled op, whose instruction ran a little before the registers were taken. */
struct stack *unwind_op(struct unwinder *unwinder, struct process *process,
			const struct sample *sample);
/* This may free all stacks. */
void unwinder_limit_memory(struct unwinder *unwinder);
void unwinder_free(struct unwinder *unwinder);

#endif
