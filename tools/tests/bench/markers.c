// SPDX-License-Identifier: GPL-2.0
/*
 * What a pass of a marked region costs: its instructions, in the kernel too, and its register
 * accesses on its own chip and on the others. Each is the least of many batches.
 */
#include <err.h>
#include <numachip.h>
#include <sched.h>
#include <stdio.h>
#include <sys/param.h>

#include "emulated.h"
#include "instructions.h"

#define BATCHES 50
#define PASSES 100

static int64_t time_batch(bool marks)
{
	int64_t start = (int64_t)now_ns();

	for (volatile int pass = 0; pass < PASSES; pass++) {
		if (!marks)
			continue;
		NUMACHIP_BEGIN("solve");
		NUMACHIP_END("solve");
	}
	return (int64_t)now_ns() - start;
}

int main(void)
{
	int64_t bare = INT64_MAX, marked = INT64_MAX;
	uint64_t own = UINT64_MAX, all = UINT64_MAX;

	if (!time_is_virtual() || !emu_open() || sched_getcpu() != 0)
		errx(1, "this needs CPU 0 of the emulated machine, with --virtual-time");
	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t all_before = all_accesses(), own_before = accesses(0);
		int64_t with = time_batch(true), without = time_batch(false);
		uint64_t own_now = accesses(0) - own_before, all_now = all_accesses() - all_before;

		marked = MIN(marked, with);
		bare = MIN(bare, without);
		own = MIN(own, own_now);
		all = MIN(all, all_now);
	}
	printf(" %.0f %g %g", (double)(marked - bare) / NS_PER_INSTRUCTION / PASSES,
	       (double)own / PASSES, (double)(all - own) / PASSES);
	return 0;
}
