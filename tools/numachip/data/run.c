// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "run.h"

static unsigned int chip_at(const char *items, size_t size, int place)
{
	return *(const unsigned int *)(items + place * size);
}

void *find_or_add_chip(void *array_pointer, int *count, size_t size, int chip)
{
	char *items = *(char **)array_pointer;
	int low = 0, high = *count;

	/* Most runs have every chip, and add them in order. */
	if (chip >= 0 && chip < *count && chip_at(items, size, chip) == (unsigned int)chip)
		return items + chip * size;
	if (*count && chip_at(items, size, *count - 1) < (unsigned int)chip)
		low = high;
	while (low < high) {
		int middle = (low + high) / 2;

		if (chip_at(items, size, middle) < (unsigned int)chip)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < *count && chip_at(items, size, low) == (unsigned int)chip)
		return items + low * size;

	if (powerof2(*count))
		items = *(char **)array_pointer =
			check_allocation(reallocarray(items, MAX(2 * *count, 1), size));
	memmove(items + (low + 1) * size, items + low * size, ((*count)++ - low) * size);
	return memcpy(memset(items + low * size, 0, size), &chip, sizeof(chip));
}

struct run_chip *run_chip(struct run *run, int chip)
{
	return find_or_add_chip(&run->chips, &run->chip_count, sizeof(*run->chips), chip);
}

void run_note_time(struct run *run, double time, double timestamp)
{
	run->seconds = fmax(run->seconds, time - run->origin);
	/* The calendar can be set, and goes on while the machine is suspended. */
	if (!isnan(timestamp) && !(fabs(timestamp - time - run->clock) < 1))
		run->clock = timestamp - time;
}
