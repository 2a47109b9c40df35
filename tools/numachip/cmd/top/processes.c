// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/list.h"
#include "common/text.h"
#include "target/proc.h"
#include "processes.h"

#define SHARES_NS (5 * SECOND)
/* The kernel keeps no more of a name than this. */
#define LONGEST_COMM 15

struct thread_time {
	uint64_t tid, ticks;
};

struct share {
	uint64_t key;
	double remote;
};

struct look {
	struct processes *processes;
	struct map threads;
	double ticks_a_cpu;
	/* Of the process that is being looked at. */
	struct task_stat stat;
	int first_item;
};

static int chip_of_cpu(const struct numachip_machine *machine, int cpu)
{
	for (int chip = 0; chip < numachip_machine_chips(machine); chip++)
		if (list_has(numachip_chip_cpus(machine, chip), cpu))
			return chip;
	return -1;
}

static void name_process(struct busy_process *process, const char *comm)
{
	char command[4096] = "";

	if (strlen(comm) == LONGEST_COMM)
		read_text(command, sizeof(command), "/proc/%d/cmdline", process->pid);
	snprintf(process->name, sizeof(process->name), "%.255s",
		 strncmp(basename(command), comm, LONGEST_COMM) ? comm : basename(command));
	replace_controls(process->name, '?');
}

static struct busy_process *find_item(struct look *look, pid_t pid, int chip)
{
	struct processes *all = look->processes;
	struct busy_process *item;

	for (int i = look->first_item; i < all->count; i++)
		if (all->items[i].chip == chip)
			return &all->items[i];
	all->items = grow_array(all->items, all->count, all->count + 1, sizeof(*item));
	item = &all->items[all->count++];
	*item = (struct busy_process){ pid, chip };
	name_process(item, look->stat.name);
	return item;
}

/* A thread's time goes to the chip on which it ran last. */
static void look_at_thread(void *data, pid_t pid, pid_t tid)
{
	struct look *look = data;
	const struct thread_time *before = map_find(&look->processes->threads, tid);
	uint64_t earlier_ticks = before ? before->ticks : 0;
	struct task_stat stat;

	if (!proc_stat(pid, tid, &stat))
		return;
	((struct thread_time *)map_get(&look->threads, tid, sizeof(*before)))->ticks = stat.ticks;
	if (look->processes->looked_ns && stat.ticks > earlier_ticks)
		find_item(look, pid, chip_of_cpu(look->processes->machine, stat.cpu))->cpus +=
			(double)(stat.ticks - earlier_ticks) / look->ticks_a_cpu;
}

static void look_at_process(void *data, pid_t pid, pid_t tid)
{
	struct look *look = data;

	look->first_item = look->processes->count;
	/* A large machine has thousands of kernel threads that have never run for a tick. */
	if (!proc_stat(pid, 0, &look->stat) || !look->stat.ticks)
		return;
	if (look->stat.threads > 1)
		proc_each_thread(pid, look_at_thread, look);
	else
		look_at_thread(look, pid, pid);
}

static int compare_busy(const void *first, const void *second)
{
	const struct busy_process *a = first, *b = second;

	if (a->cpus != b->cpus)
		return a->cpus > b->cpus ? -1 : 1;
	return a->pid - b->pid;
}

void processes_update(struct processes *processes)
{
	int64_t now = now_ns();
	struct look look = {
		.processes = processes,
		.ticks_a_cpu = (double)(now - processes->looked_ns) / SECOND *
			       (double)sysconf(_SC_CLK_TCK),
	};

	processes->count = 0;
	proc_each_process(look_at_process, &look);
	map_clear(&processes->threads, free);
	processes->threads = look.threads;
	processes->looked_ns = now;
	if (processes->count)
		qsort(processes->items, processes->count, sizeof(*processes->items), compare_busy);

	if (now > processes->shares_ns + SHARES_NS) {
		map_clear(&processes->shares, free);
		processes->shares_ns = now;
	}
}

struct page_sums {
	const char *own_nodes;
	double all, remote;
};

static void add_node(void *data, int node, double bytes)
{
	struct page_sums *sums = data;

	sums->all += bytes;
	sums->remote += list_has(sums->own_nodes, node) ? 0 : bytes;
}

double processes_remote_share(struct processes *processes, const struct busy_process *process)
{
	struct page_sums sums = { numachip_chip_nodes(processes->machine, process->chip) };
	uint64_t key = (uint64_t)process->pid << 32 | process->chip;
	struct share *share = map_find(&processes->shares, key);

	if (!share) {
		share = map_get(&processes->shares, key, sizeof(*share));
		proc_each_node(process->pid, add_node, &sums);
		share->remote = sums.all > 0 ? sums.remote / sums.all : NAN;
	}
	return share->remote;
}

void processes_free(struct processes *processes)
{
	map_clear(&processes->threads, free);
	map_clear(&processes->shares, free);
	free(processes->items);
}
