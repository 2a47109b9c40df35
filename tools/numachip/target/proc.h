/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of other processes. They may end at any moment, which is no error. */
#ifndef TARGET_PROC_H
#define TARGET_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct task_stat {
	char name[64], state;
	pid_t parent;
	int threads, cpu;
	/* Its CPU time, in clock ticks; how many of its pages are resident; and its minor faults.
	 */
	uint64_t ticks, pages, faults;
	/* Where its first stack begins, which a fork leaves as it is; or 0 if we may not know. */
	uint64_t stack;
};

/* Of one thread, or with a @tid of 0, of the whole process. False if it has gone. */
bool proc_stat(pid_t pid, pid_t tid, struct task_stat *stat);
bool proc_is_running(pid_t pid);
/* The id under which /proc shows a process's memory: another thread's, once the first has ended. */
pid_t proc_live_thread(pid_t pid);

typedef void task_visitor(void *data, pid_t pid, pid_t tid);
/* These give a @tid of 0 for a process. */
void proc_each_process(task_visitor *visit, void *data);
void proc_each_thread(pid_t pid, task_visitor *visit, void *data);
void proc_each_child(pid_t pid, pid_t tid, task_visitor *visit, void *data);
/* Those in a file of process ids. */
void proc_each_listed(const char *path, task_visitor *visit, void *data);

struct mapped_range {
	uint64_t start, end, offset, device, inode;
	bool is_readable, is_executable, is_shared;
	/* Empty for anonymous memory. */
	const char *path;
};

/* This takes no longer for more memory. False if we may not look. */
bool proc_each_mapping(pid_t pid, void (*visit)(void *data, const struct mapped_range *range),
		       void *data);
/* Visit the bytes that a process's data has on each node. This walks all of its page tables. */
void proc_each_node(pid_t pid, void (*visit)(void *data, int node, double bytes), void *data);

#endif
