/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of other processes. They may end at any moment, which is no error. */
#ifndef TARGET_PROC_H
#define TARGET_PROC_H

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

struct node_bytes {
	int node;
	double bytes;
};

/* Where one mapping's pages are. */
struct area {
	uint64_t start;
	/* The most times that any one of them is mapped, in all processes. */
	int most_sharers;
	int nodes;
	struct node_bytes *on;
};

/* How much of one mapping is shared, and how much of that Pss charges to other processes. */
struct sharing {
	uint64_t start;
	double shared_bytes, others_bytes;
};

/* Visit a process's data, without the system's libraries. False if we may not look. */
bool proc_each_area(pid_t pid, void (*visit)(void *data, const struct area *area), void *data);
void proc_each_sharing(pid_t pid, void (*visit)(void *data, const struct sharing *sharing),
		       void *data);
/* Whether two processes have one address space, as from vfork() until the exec. */
bool proc_share_memory(pid_t pid, pid_t other);

#endif
