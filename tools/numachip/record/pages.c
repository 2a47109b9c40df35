// SPDX-License-Identifier: GPL-2.0
/*
 * How much of the program's memory is on each chip. Only root may know which page is which, so a
 * page that several processes map is split among them, as in smaps' Pss.
 */
#include <string.h>
#include <sys/param.h>

#include "../util/proc.h"
#include "profile.h"

struct area_part {
	uint64_t start;
	double part;
};

/* One process's turn. */
struct page_count {
	const struct profile *profile;
	pid_t pid;
	/* Read only once a shared area turns up, as it takes a second walk of the page tables. */
	bool has_parts;
	struct map parts;
	/* For each chip: all that this process maps, and the parts of all processes so far. */
	uint64_t *mapped, *sum_of_parts;
};

static void keep_part(void *data, uint64_t start, double part)
{
	((struct area_part *)map_get(data, start, sizeof(struct area_part)))->part = part;
}

static double part_of(struct page_count *count, const struct area *area)
{
	const struct area_part *known;

	if (area->most_sharers == 1 || count->profile->tasks.processes.count == 1)
		return 1;
	if (!count->has_parts)
		proc_each_part(count->pid, keep_part, &count->parts);
	count->has_parts = true;
	known = map_find(&count->parts, area->start);
	return known ? known->part : 1.0 / area->most_sharers;
}

static void add_area(void *data, const struct area *area)
{
	struct page_count *count = data;
	int chip = profile_chip_of_node(count->profile, area->node);

	if (chip < 0)
		return;
	count->mapped[chip] += area->bytes;
	count->sum_of_parts[chip] += (uint64_t)(part_of(count, area) * (double)area->bytes);
}

/*
 * Parts go missing with a child that ends or execs meanwhile, and with sharers that we do not
 * follow. So a chip has at least what any one process maps there.
 */
void profile_count_pages(const struct profile *profile, uint64_t *bytes)
{
	uint64_t *mapped = allocate(profile->chips, sizeof(*mapped));
	uint64_t *sum_of_parts = allocate(profile->chips, sizeof(*sum_of_parts));
	const struct process *process;

	memset(bytes, 0, profile->chips * sizeof(*bytes));
	LIST_FOREACH(process, &profile->tasks.list, link) {
		struct page_count count = { profile, (pid_t)process->pid, .mapped = mapped,
					    .sum_of_parts = sum_of_parts };

		if (process->parent && proc_share_memory(process->parent, count.pid))
			continue;
		memset(mapped, 0, profile->chips * sizeof(*mapped));
		proc_each_area(count.pid, add_area, &count);
		map_clear(&count.parts, free);
		for (int chip = 0; chip < profile->chips; chip++)
			bytes[chip] = MAX(bytes[chip], MAX(mapped[chip], sum_of_parts[chip]));
	}
	free(mapped);
	free(sum_of_parts);
}
