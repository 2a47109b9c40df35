/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine's processes, and what the followed ones have mapped. Records are taken in
 * before the samples of the same time, so each process and mapping says since when it holds.
 */
#ifndef PROFILER_TASKS_H
#define PROFILER_TASKS_H

#include <linux/perf_event.h>

#include "target/job.h"
#include "object.h"
#include "touches.h"

#define NAME_SIZE 16

struct mapping {
	uint64_t start, end, offset;
	int64_t time;
	/* For code: NULL if it is anonymous. */
	struct object *object;
	/* In the list of all mappings: the path, which is empty for anonymous memory. */
	const char *path;
	uint64_t inode;
};

/* A later one hides an earlier one. */
struct mappings {
	struct mapping *items;
	size_t count, room, swept;
};

/* What processes have in common if they have forked from each other. */
struct family {
	int members;
	struct touches touches;
	/* The number of its program, once it has one. */
	bool has_program;
	int program;
};

/* A process, from its fork or an exec until the next. */
struct process {
	pid_t pid;
	int64_t start;
	/* What had the same pid before, until its last samples are in. */
	struct process *earlier;
	char name[NAME_SIZE];
	bool is_followed, has_run;
	/* We may not look at its memory; or /proc tells of a later one with its pid. */
	bool is_hidden, is_replaced;
	/* Its first thread has ended. Then, when all were seen to have, or 0. */
	bool may_have_ended;
	int64_t end;

	struct mappings code, memory;
	struct object *jit;
	/* NULL if it is not followed. */
	struct family *family;
	/* Its CPU time when that was last read, and where its first stack begins if we have read
	 * that. */
	uint64_t ticks, stack;
	/* When it was last seen in the job's cgroup. */
	int64_t seen;
	/* Its number in the recording plus one, or 0 if it has none yet. */
	int number;
};

struct tasks {
	const struct job *job;
	pid_t own_pid;
	struct map by_pid;
	struct objects objects;
	/* A tree of tsearch(3), with the one copy of each mapping's path. */
	void *paths;
	/* Whether anything has been replaced, or may have ended. */
	bool needs_sweep;
	int64_t cgroup_read_ns, cgroup_read_before_ns;
};

/* NULL if it was there before us, is not followed, and has not been asked for by tasks_get(). */
struct process *tasks_find(const struct tasks *tasks, pid_t pid, int64_t time);
struct process *tasks_get(struct tasks *tasks, pid_t pid);
/* From @start on, it takes the place of any with that pid. It is not followed yet. */
struct process *tasks_add(struct tasks *tasks, pid_t pid, int64_t start, const char *name);
/* With NULL it begins a family of its own. */
void process_follow(struct process *process, struct family *family);
/* It holds from @since on. */
void tasks_add_mapping(struct tasks *tasks, struct process *process, const struct mapped_file *file,
		       bool is_code, int64_t since);
void mappings_copy(struct mappings *to, const struct mappings *from);
/* These two leave out the processes that have been seen to end. */
bool tasks_follows(const struct tasks *tasks, pid_t pid);
void tasks_each_followed(const struct tasks *tasks,
			 void (*visit)(void *data, struct process *process), void *data);
/* Forget what no sample from @time on can refer to. */
void tasks_sweep(struct tasks *tasks, int64_t time);
void tasks_free(struct tasks *tasks);

/* task_records.c. Take note of a fork, an exec, a new name, an exit or a mapping at @time. */
void tasks_update(struct tasks *tasks, const struct perf_event_header *record, int64_t time);

/* task_search.c. Follow what the job follows; or for a command, those that we start from now on. */
void tasks_begin(struct tasks *tasks, const struct job *job);
/* Follow the processes that have come into the job's cgroup, and no longer those that have left. */
void tasks_follow_cgroup(struct tasks *tasks);
void tasks_read_again(struct tasks *tasks);

#endif
