// SPDX-License-Identifier: GPL-2.0
/*
 * How much of the program's memory is on each chip. Only root may know which page is which, so a
 * page that several processes map is split among them, as in smaps' Pss.
 */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "../util/proc.h"
#include "profile.h"

struct page_count {
	const struct profile *profile;
	/* For each chip: all that the present process maps, and the parts of all so far. */
	double *mapped, *parts;

	pid_t pid;
	/* Read only once a shared area turns up, as that walks the page tables a second time. */
	bool has_sharing;
	struct map sharing;
	int own_chip;
};

static void keep_sharing(void *data, const struct sharing *sharing)
{
	*(struct sharing *)map_get(data, sharing->start, sizeof(*sharing)) = *sharing;
}

/* NULL if the process has all of the area to itself. */
static const struct sharing *sharing_of(struct page_count *count, const struct area *area)
{
	bool is_only_process = count->profile->tasks.processes.count == 1;
	struct task_stat stat = { .cpu = -1 };

	if (area->most_sharers == 1 || is_only_process)
		return NULL;
	if (!count->has_sharing) {
		proc_each_sharing(count->pid, keep_sharing, &count->sharing);
		proc_stat(count->pid, 0, &stat);
		count->own_chip = profile_chip_of_cpu(count->profile, stat.cpu);
		count->has_sharing = true;
	}
	return map_find(&count->sharing, area->start);
}

/*
 * Linux does not say on which nodes an area's shared pages are. Its private ones are taken to be
 * on the process's own chip, where a first touch or a copy on write puts them.
 */
static void subtract_others_parts(struct page_count *count, const struct area *area,
				  const struct sharing *sharing)
{
	double all = 0, local = 0, local_private, others = sharing->others_bytes;

	/* Pss leaves hugetlb pages out. */
	if (others <= 0)
		others = sharing->shared_bytes * (1 - 1.0 / area->most_sharers);
	for (const struct node_bytes *on = area->on; on < area->on + area->nodes; on++) {
		all += on->bytes;
		if (profile_chip_of_node(count->profile, on->node) == count->own_chip)
			local += on->bytes;
	}
	local_private = fmin(local, fmax(all - sharing->shared_bytes, 0));

	for (const struct node_bytes *on = area->on; on < area->on + area->nodes; on++) {
		int chip = profile_chip_of_node(count->profile, on->node);
		double shared =
			on->bytes * (chip == count->own_chip ? 1 - local_private / local : 1);

		if (chip >= 0)
			count->parts[chip] -= shared * fmin(others / (all - local_private), 1);
	}
}

static void add_area(void *data, const struct area *area)
{
	struct page_count *count = data;
	const struct sharing *sharing = sharing_of(count, area);

	for (const struct node_bytes *on = area->on; on < area->on + area->nodes; on++) {
		int chip = profile_chip_of_node(count->profile, on->node);

		if (chip >= 0) {
			count->mapped[chip] += on->bytes;
			count->parts[chip] += on->bytes;
		}
	}
	if (sharing && sharing->shared_bytes > 0)
		subtract_others_parts(count, area, sharing);
}

/*
 * Parts go missing with a child that ends or execs meanwhile, and with sharers that we do not
 * follow. So a chip has at least what any one process maps there.
 */
void profile_count_pages(const struct profile *profile, uint64_t *bytes)
{
	double *mapped = allocate(profile->chips, sizeof(*mapped));
	double *parts = allocate(profile->chips, sizeof(*parts));
	const struct process *process;

	memset(bytes, 0, profile->chips * sizeof(*bytes));
	LIST_FOREACH(process, &profile->tasks.list, link) {
		struct page_count count = { profile, mapped, parts, (pid_t)process->pid };

		if (process->parent && proc_share_memory(process->parent, count.pid))
			continue;
		memset(mapped, 0, profile->chips * sizeof(*mapped));
		proc_each_area(count.pid, add_area, &count);
		map_clear(&count.sharing, free);
		for (int chip = 0; chip < profile->chips; chip++)
			bytes[chip] = MAX(bytes[chip], (uint64_t)fmax(mapped[chip], parts[chip]));
	}
	free(mapped);
	free(parts);
}
