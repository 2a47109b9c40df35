// SPDX-License-Identifier: GPL-2.0
#include "common/alloc.h"
#include "touches.h"

#define MAX_RANGES 32768

static int largest_first(const void *first, const void *second)
{
	const struct touched_range *a = first, *b = second;

	return COMPARE(b->end - b->start + reach_of(b), a->end - a->start + reach_of(a)) ?:
		       COMPARE(b->time, a->time);
}

void touches_add(struct touches *touches, struct touched_range added, uint64_t max_step,
		 uint64_t faults, uint32_t *latest)
{
	struct touched_range *last = *latest < touches->count ? &touches->ranges[*latest] : NULL;

	touches->latest_time = MAX(touches->latest_time, added.time);
	if (last && last->pid == added.pid && last->chip == added.chip &&
	    last->site == added.site && added.start <= last->end + faults * max_step &&
	    last->start <= added.end + faults * max_step) {
		uint64_t start = MIN(last->start, added.start), end = MAX(last->end, added.end);
		uint64_t step = ((end - start) - (last->end - last->start)) / MAX(faults, 1);

		added.step = MAX(MAX(added.step, step), last->step);
		added.period = MAX(added.period, last->period);
		added.start = start;
		added.end = end;
		*last = added;
		return;
	}
	if (touches->ranges && touches->count == MAX_RANGES) {
		qsort(touches->ranges, touches->count, sizeof(added), largest_first);
		touches->count /= 2;
	}
	*latest = touches->count;
	APPEND(touches->ranges, touches->count, touches->room) = added;
}
