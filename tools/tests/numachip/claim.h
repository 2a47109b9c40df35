/* SPDX-License-Identifier: GPL-2.0 */
/* What allocator.c knows of its own heap, and writes to heap_test.c for checking. */
#ifndef TESTS_CLAIM_H
#define TESTS_CLAIM_H

#include <stdint.h>

enum claim_kind {
	NAMED,
	/* The recorder need not know the block, but must name no other. */
	NAMED_OR_UNKNOWN,
	UNKNOWN,
	/* The program waits for a byte, which comes once the claims so far have been checked. */
	PAUSE,
};

struct claim {
	enum claim_kind kind;
	int line, pid, tid;
	int64_t time, allocated_after;
	uint64_t address, start, size;
	/* Where the function that called the allocator returns to. */
	uint64_t outer_return;
};

#endif
