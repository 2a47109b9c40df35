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

static struct touched_page *page_at(struct touched_page *first, size_t place, size_t size)
{
	return (struct touched_page *)((char *)first + place * size);
}

struct touched_page *first_page_from(struct touched_page *first, size_t count, size_t size,
				     uint64_t address)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (page_at(first, middle, size)->address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return page_at(first, low, size);
}

/* The nearest range is the best; then one from the page's own chip, and then the latest. */
static void consider(struct touched_page *page, pid_t pid, const struct touched_range *range)
{
	const struct touched_range *best = page->touch;
	uint64_t distance = page->address < range->start ? range->start - page->address :
			    page->address >= range->end	 ? page->address - range->end + 1 :
							   0;
	int by_chip = best && !page->is_of_file ?
			      (range->chip == page->chip) - (best->chip == page->chip) :
			      0;

	if (range->end <= page->start || range->start >= page->end ||
	    (page->is_of_file && range->pid != pid && range->time > page->fork_time) ||
	    (best && (COMPARE(page->distance, distance) ?:
			      by_chip			?:
							  COMPARE(range->time, best->time)) < 0))
		return;
	page->touch = range;
	page->distance = distance;
}

void touches_find(const struct touches *touches, pid_t pid, struct touched_page *first,
		  size_t count, size_t size)
{
	struct touched_page *end = page_at(first, count, size), *page;

	for (size_t i = 0; i < touches->count; i++) {
		const struct touched_range *range = &touches->ranges[i];
		uint64_t reach = reach_of(range);

		for (page = first_page_from(first, count, size,
					    range->start - MIN(reach, range->start));
		     page < end && page->address < range->end + reach;
		     page = page_at(page, 1, size))
			consider(page, pid, range);
	}
	/* Whoever maps a file faults on its pages. One from another chip did not put them there. */
	for (page = first; page < end; page = page_at(page, 1, size))
		if (page->is_of_file && page->touch && page->touch->chip != page->chip)
			page->touch = NULL;
}
