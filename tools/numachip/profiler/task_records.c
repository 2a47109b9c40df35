// SPDX-License-Identifier: GPL-2.0
/* Keeping the table of processes up to date, from the kernel's records. */
#include "target/identity.h"
#include "tasks.h"

/* PERF_RECORD_MISC_MMAP_BUILD_ID, which Debian 11's headers lack. */
#define HAS_BUILD_ID (1 << 14)

struct task_record {
	struct perf_event_header header;
	int32_t pid, parent_pid;
};

struct comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
	char name[];
};

struct mmap2_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint64_t device, inode, generation;
		};
		struct {
			uint8_t id_size, unused[3], id[MAX_BUILD_ID];
		};
	};
	uint32_t protection, flags;
	char path[];
};

static void on_fork(struct tasks *tasks, const struct task_record *record, int64_t time)
{
	const struct process *parent = tasks_get(tasks, record->parent_pid);
	struct process *child = tasks_add(tasks, record->pid, time, parent->name);

	if (!parent->is_followed && (parent->pid != tasks->own_pid || job_is_followed(tasks->job)))
		return;
	process_follow(child, parent->family);
	mappings_copy(&child->code, &parent->code);
	mappings_copy(&child->memory, &parent->memory);
}

/* Slurm's daemon starts the tasks of srun, but with srun's environment, and so with our address. */
static void on_exec(struct tasks *tasks, const struct comm_record *record, int64_t time)
{
	const struct process *before = tasks_get(tasks, record->pid);
	struct process *process = tasks_add(tasks, record->pid, time, record->name);

	process->ticks = before->ticks;
	if (before->is_followed ||
	    (!job_is_followed(tasks->job) && has_our_variable(record->pid, NUMACHIP_MARKERS)))
		process_follow(process, NULL);
}

static void on_rename(struct tasks *tasks, const struct comm_record *record)
{
	struct process *process = tasks_find(tasks, record->pid, INT64_MAX);

	if (process && record->pid == record->tid)
		snprintf(process->name, sizeof(process->name), "%s", record->name);
}

static void on_mmap(struct tasks *tasks, const struct mmap2_record *record, int64_t time)
{
	struct mapped_file file = { record->pid,	 time,
				    record->start,	 record->start + record->length,
				    record->offset,	 record->inode,
				    .path = record->path };

	if (record->header.misc & HAS_BUILD_ID) {
		file.id.size = MIN(record->id_size, MAX_BUILD_ID);
		memcpy(file.id.bytes, record->id, file.id.size);
	}
	if (tasks_follows(tasks, record->pid))
		tasks_add_mapping(tasks, tasks_get(tasks, record->pid), &file,
				  !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA), time);
}

void tasks_update(struct tasks *tasks, const struct perf_event_header *record, int64_t time)
{
	const struct task_record *task = (const void *)record;
	struct process *process;

	/* Those outside our namespace of process ids have none. */
	if (task->pid <= 0)
		return;
	if (record->type == PERF_RECORD_FORK)
		on_fork(tasks, task, time);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		on_exec(tasks, (const void *)record, time);
	else if (record->type == PERF_RECORD_COMM)
		on_rename(tasks, (const void *)record);
	else if (record->type == PERF_RECORD_MMAP2)
		on_mmap(tasks, (const void *)record, time);
	process = record->type == PERF_RECORD_EXIT ? tasks_find(tasks, task->pid, time) : NULL;
	if (process)
		tasks->needs_sweep = process->may_have_ended = true;
}
