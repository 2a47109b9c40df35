/* SPDX-License-Identifier: GPL-2.0 */
/* A fault in words. */
#ifndef DIAGNOSIS_EXPLAIN_H
#define DIAGNOSIS_EXPLAIN_H

#include "fault.h"

/* The figures behind a fault, over the slices that had its traffic. */
struct evidence {
	double lost_lines, evicted_bytes, remote_bytes;
	/* The program's, on average. */
	double pages, pages_at_homes;
	/* Shares of its CPU time: on the fault's chips, and of that, in the kernel. */
	double cpu_share, kernel_share;
	/* The share of the pages that would have to move for them to lie as the CPU time does. */
	double mismatch;
	double migrants, hops;
	/* A neighbour's misses that the baseline foretold. */
	double foretold;
};

void explain(struct fault *fault, const struct run *run, const struct evidence *evidence);

#endif
