/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of other processes. They may end at any moment, which is no error. */
#ifndef UTIL_PROC_H
#define UTIL_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct task_stat {
	char name[64], state;
	int threads, cpu;
	/* Its CPU time, in clock ticks. */
	uint64_t ticks;
};

/* Of one thread, or with a @tid of 0, of the whole process. False if it has gone. */
bool proc_stat(pid_t pid, pid_t tid, struct task_stat *stat);
bool proc_is_running(pid_t pid);

typedef void task_visitor(void *data, pid_t pid, pid_t tid);
/* These give a @tid of 0 for a process. */
void proc_each_process(task_visitor *visit, void *data);
void proc_each_thread(pid_t pid, task_visitor *visit, void *data);
void proc_each_child(pid_t pid, pid_t tid, task_visitor *visit, void *data);
/* Those in a file of process ids. */
void proc_each_listed(const char *path, task_visitor *visit, void *data);

/* What one mapping has on one node. */
struct area {
	uint64_t start, bytes;
	int node;
	/* The most times that any page of the mapping is mapped, in all processes. */
	int most_sharers;
};

/* Visit a process's data, without the system's libraries. False if we may not look. */
bool proc_each_area(pid_t pid, void (*visit)(void *data, const struct area *area), void *data);
/* Visit its mappings with Pss over Rss: the part that is its own if sharers split each page. */
void proc_each_part(pid_t pid, void (*visit)(void *data, uint64_t start, double part), void *data);
/* Whether two processes have one address space, as from vfork() until the exec. */
bool proc_share_memory(pid_t pid, pid_t other);

#endif
