// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/text.h"
#include "target/proc.h"
#include "target/signals.h"
#include "tasks.h"

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. PERF_RECORD_COMM also starts with the pid. */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid;
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct process *tasks_process(struct tasks *tasks, pid_t pid)
{
	struct process *process = map_get(&tasks->processes, pid, sizeof(*process));

	if (!process->threads) {
		process->threads = 1;
		process->views.files = &tasks->files;
		tasks->changes++;
		LIST_INSERT_HEAD(&tasks->list, process, link);
	}
	return process;
}

struct thread *tasks_thread(struct tasks *tasks, pid_t tid)
{
	return map_get(&tasks->threads, tid, sizeof(struct thread));
}

static void add_mapping(struct process *process, struct mapping mapping)
{
	int kept = 0;

	for (int i = 0; i < process->mapping_count; i++)
		if (process->mappings[i].start < mapping.start ||
		    process->mappings[i].end > mapping.end)
			process->mappings[kept++] = process->mappings[i];
	process->mappings = grow_array(process->mappings, kept, kept + 1, sizeof(mapping));
	process->mappings[kept] = mapping;
	process->mapping_count = kept + 1;
}

static void note_mapping(struct tasks *tasks, struct process *process,
			 const struct mmap_event *event)
{
	views_update(&process->views, event);
	if (event->protection & PROT_EXEC)
		add_mapping(process, (struct mapping){ event->start, event->end, event->offset,
						       object_get(&tasks->objects, event->path,
								  event->inode) });
}

static void free_process(void *data)
{
	struct process *process = data;

	LIST_REMOVE(process, link);
	free(process->mappings);
	views_clear(&process->views);
	free(process);
}

static void on_fork(struct tasks *tasks, const struct task_record *record)
{
	struct process *child = tasks_process(tasks, (pid_t)record->pid);
	struct process *parent = map_find(&tasks->processes, record->parent_pid);

	if (parent == child) {
		child->threads++;
		return;
	}
	if (!parent)
		return;
	child->parent = (pid_t)parent->pid;
	LIST_REMOVE(child, link);
	LIST_INSERT_AFTER(parent, child, link);
	for (int i = 0; i < parent->mapping_count; i++)
		add_mapping(child, parent->mappings[i]);
	views_copy(&child->views, &parent->views);
}

static void on_task_exit(struct tasks *tasks, const struct task_record *record)
{
	struct process *process = map_find(&tasks->processes, record->pid);
	struct thread *thread = map_find(&tasks->threads, record->tid);

	map_remove(&tasks->threads, record->tid);
	free(thread);
	if (process)
		views_forget_thread(&process->views, record->tid);
	if (process && !--process->threads) {
		map_remove(&tasks->processes, record->pid);
		free_process(process);
		tasks->changes++;
	}
}

static void on_exec(struct tasks *tasks, const struct task_record *record)
{
	struct process *process = tasks_process(tasks, (pid_t)record->pid);

	process->mapping_count = 0;
	views_clear(&process->views);
	tasks->changes++;
}

static void on_mmap(struct tasks *tasks, const struct mmap2_record *record)
{
	struct mmap_event event = {
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->offset,
		.major = record->major,
		.minor = record->minor,
		.inode = record->inode,
		.generation = record->generation,
		.protection = record->protection,
		.flags = record->flags,
		.path = record->path,
	};

	note_mapping(tasks, tasks_process(tasks, (pid_t)record->pid), &event);
}

void tasks_update(struct tasks *tasks, const struct perf_event_header *record)
{
	const struct task_record *task = (const void *)record;

	if (record->type == PERF_RECORD_FORK)
		on_fork(tasks, task);
	else if (record->type == PERF_RECORD_EXIT)
		on_task_exit(tasks, task);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		on_exec(tasks, task);
	else if (record->type == PERF_RECORD_MMAP2)
		on_mmap(tasks, (const void *)record);
}

static void read_mappings(struct tasks *tasks, struct process *process)
{
	char line[4200], access[5];
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", (int)process->pid);
	maps = fopen(line, "re");
	while (maps && fgets(line, sizeof(line), maps)) {
		struct mmap_event event = { 0 };
		int length = 0;
		char *path;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 "%n",
			   &event.start, &event.end, access, &event.offset, &event.major,
			   &event.minor, &event.inode, &length) != 7)
			continue;
		path = trim(line + length);
		event.path = *path ? path : "//anon";
		event.protection =
			(access[1] == 'w' ? PROT_WRITE : 0) | (access[2] == 'x' ? PROT_EXEC : 0);
		event.flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
		note_mapping(tasks, process, &event);
	}
	if (maps)
		fclose(maps);
}

struct attachment {
	struct tasks *tasks;
	struct sampling *sampling;
	pid_t pid;
	int threads;
};

static void attach_child(void *data, pid_t pid, pid_t tid)
{
	const struct attachment *parent = data;
	struct process *child;

	tasks_attach(parent->tasks, parent->sampling, pid);
	child = map_find(&parent->tasks->processes, pid);
	if (child)
		child->parent = parent->pid;
}

/* Children are listed first, as any that are started later inherit the events. */
static void attach_thread(void *data, pid_t pid, pid_t tid)
{
	struct attachment *attachment = data;

	proc_each_child(pid, tid, attach_child, attachment);
	sampling_follow(attachment->sampling, tid);
	attachment->threads++;
}

void tasks_attach(struct tasks *tasks, struct sampling *sampling, pid_t pid)
{
	struct attachment attachment = { tasks, sampling, pid };
	struct process *process;

	if (pid == getpid() || signals_own_process(pid) || map_find(&tasks->processes, pid))
		return;
	proc_each_thread(pid, attach_thread, &attachment);
	if (!attachment.threads)
		return;
	process = tasks_process(tasks, pid);
	process->threads = attachment.threads;
	read_mappings(tasks, process);
}

void tasks_clear(struct tasks *tasks)
{
	map_clear(&tasks->processes, free_process);
	map_clear(&tasks->threads, free);
	shared_files_clear(&tasks->files);
}
