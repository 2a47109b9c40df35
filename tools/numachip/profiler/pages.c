// SPDX-License-Identifier: GPL-2.0
/*
 * How much of the program's memory is on each chip. Only root may know which page is which, so a
 * page that several processes map is split among them, as in smaps' Pss.
 */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "target/proc.h"
#include "profile.h"

/* To compare every orphan with every other would take seconds. */
#define MAX_NEIGHBOURS 32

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

/* If the process has ended or taken on another program meanwhile, all may have been shared. */
static struct sharing sharing_of(struct page_count *count, const struct area *area)
{
	bool is_only_process = count->profile->tasks.processes.count == 1;
	struct task_stat stat = { .cpu = -1 };
	struct sharing sharing = { 0 };
	const struct sharing *found;

	if (area->most_sharers == 1 || is_only_process)
		return sharing;
	if (!count->has_sharing) {
		proc_each_sharing(count->pid, keep_sharing, &count->sharing);
		proc_stat(count->pid, 0, &stat);
		count->own_chip = profile_chip_of_cpu(count->profile, stat.cpu);
		count->has_sharing = true;
	}
	found = map_find(&count->sharing, area->start);
	if (found)
		return *found;
	for (int i = 0; i < area->nodes; i++)
		sharing.shared_bytes += area->on[i].bytes;
	return sharing;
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
	struct sharing sharing = sharing_of(count, area);

	for (const struct node_bytes *on = area->on; on < area->on + area->nodes; on++) {
		int chip = profile_chip_of_node(count->profile, on->node);

		if (chip >= 0) {
			count->mapped[chip] += on->bytes;
			count->parts[chip] += on->bytes;
		}
	}
	if (sharing.shared_bytes > 0)
		subtract_others_parts(count, area, &sharing);
}

/* Of orphans that have their parent's memory, the last in the list stands for all. */
static bool has_others_memory(const struct tasks *tasks, const struct process *process)
{
	const struct process *other = process;
	pid_t pid = (pid_t)process->pid;

	if (!process->parent)
		return false;
	if (map_find(&tasks->processes, process->parent))
		return proc_share_memory(process->parent, pid);
	for (int i = 0; i < MAX_NEIGHBOURS && (other = LIST_NEXT(other, link)); i++)
		if (other->parent == process->parent && proc_share_memory((pid_t)other->pid, pid))
			return true;
	return false;
}

/*
 * Parts go missing with a child that ends or execs meanwhile, and with sharers that we do not
 * follow. So a chip has at least what any one process maps there.
 */
void profile_count_pages(const struct profile *profile, uint64_t *bytes)
{
	double *mapped = alloc_array(profile->chips, sizeof(*mapped));
	double *parts = alloc_array(profile->chips, sizeof(*parts));
	const struct process *process;

	memset(bytes, 0, profile->chips * sizeof(*bytes));
	LIST_FOREACH(process, &profile->tasks.list, link) {
		struct page_count count = { profile, mapped, parts, (pid_t)process->pid };

		if (has_others_memory(&profile->tasks, process))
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
