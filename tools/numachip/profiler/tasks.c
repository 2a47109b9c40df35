// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "target/cgroup.h"
#include "target/identity.h"
#include "target/signals.h"
#include "tasks.h"

/* PERF_RECORD_MISC_MMAP_BUILD_ID, which Debian 11's headers lack. */
#define HAS_BUILD_ID (1 << 14)

struct pid_entry {
	uint64_t pid;
	struct process *latest;
};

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

struct process *tasks_find(const struct tasks *tasks, pid_t pid, int64_t time)
{
	const struct pid_entry *entry = map_find(&tasks->by_pid, pid);
	struct process *process = entry ? entry->latest : NULL;

	while (process && process->start > time)
		process = process->earlier;
	return process;
}

static struct process *add_process(struct tasks *tasks, pid_t pid, int64_t start, const char *name)
{
	struct pid_entry *entry = map_get(&tasks->by_pid, pid, sizeof(*entry));
	struct process *process = alloc_array(1, sizeof(*process));

	*process = (struct process){ pid, start, entry->latest };
	snprintf(process->name, sizeof(process->name), "%s", name);
	if (entry->latest)
		tasks->needs_sweep = entry->latest->is_replaced = true;
	return entry->latest = process;
}

/* With NULL it begins one of its own. */
static void join_family(struct process *process, struct family *family)
{
	process->is_followed = true;
	process->family = family ?: alloc_array(1, sizeof(*family));
	process->family->members++;
}

struct process *tasks_get(struct tasks *tasks, pid_t pid)
{
	struct process *process = tasks_find(tasks, pid, INT64_MAX);
	char name[NAME_SIZE + 1];

	if (process)
		return process;
	if (!pid)
		return add_process(tasks, 0, 0, "[other pid ns]");
	read_text(name, sizeof(name), "/proc/%d/comm", pid);
	process = add_process(tasks, pid, 0, *name ? name : "[unknown]");
	process->may_have_ended = !*name;
	tasks->needs_sweep |= !*name;
	return process;
}

static bool is_anonymous(const char *path)
{
	return !*path || !strcmp(path, "//anon") || !strncmp(path, "[anon", 5) ||
	       !strcmp(path, "[heap]");
}

static void add_mapping(struct tasks *tasks, struct process *process,
			const struct mapped_file *file)
{
	struct object *object =
		is_anonymous(file->path) ? NULL : object_of_file(&tasks->objects, file);

	APPEND(process->mappings, process->mapping_count, process->mapping_room) =
		(struct mapping){ file->start, file->end, file->offset, file->time, object };
	tasks->needs_sweep = true;
}

struct reading {
	struct tasks *tasks;
	struct process *process;
};

static void add_from_proc(void *data, const struct mapped_range *range)
{
	const struct reading *reading = data;
	struct process *process = reading->process;

	if (!range->is_executable)
		return;
	add_mapping(reading->tasks, process,
		    &(struct mapped_file){ process->pid, now_ns(), range->start, range->end,
					   range->offset, range->inode, .path = range->path });
	process->mappings[process->mapping_count - 1].time = 0;
}

/* Follow a process whose records we have not had, from what /proc says of it now. */
static void read_process(struct tasks *tasks, pid_t pid)
{
	struct process *process = tasks_get(tasks, pid);
	struct reading reading = { tasks, process };
	struct task_stat stat = { 0 };
	const struct process *parent;

	if (!process->is_followed && process->number)
		process = reading.process = add_process(tasks, pid, process->start, process->name);
	if (!process->is_followed) {
		proc_stat(pid, 0, &stat);
		process->ticks = stat.ticks;
		process->stack = stat.stack;
		parent = tasks_find(tasks, stat.parent, INT64_MAX);
		join_family(process, parent && stat.stack && parent->stack == stat.stack ?
					     parent->family :
					     NULL);
	}
	process->is_hidden = !proc_each_mapping(proc_live_thread(pid), add_from_proc, &reading);
}

static bool is_followed(const struct tasks *tasks, pid_t pid)
{
	const struct process *process = tasks_find(tasks, pid, INT64_MAX);

	return process && process->is_followed && !process->end;
}

static void follow(void *data, pid_t pid, pid_t unused)
{
	struct tasks *tasks = data;

	if (pid != tasks->own_pid && !signals_own_process(pid) && !is_followed(tasks, pid))
		read_process(tasks, pid);
}

static void follow_family(void *tasks, pid_t pid, pid_t unused);

static void follow_children(void *tasks, pid_t pid, pid_t tid)
{
	proc_each_child(pid, tid, follow_family, tasks);
}

static void follow_family(void *data, pid_t pid, pid_t unused)
{
	struct tasks *tasks = data;

	if (pid == tasks->own_pid)
		return;
	follow(tasks, pid, 0);
	proc_each_thread(pid, follow_children, tasks);
}

static void follow_member(void *data, pid_t pid, pid_t unused)
{
	struct tasks *tasks = data;

	follow(tasks, pid, 0);
	tasks_get(tasks, pid)->seen = tasks->cgroup_read_ns;
}

/* One that is ending is not listed either, but it has no pages any more. */
static void drop_if_absent(void *data, struct process *process)
{
	struct tasks *tasks = data;
	struct task_stat stat;

	if (process->seen != tasks->cgroup_read_ns && proc_stat(process->pid, 0, &stat) &&
	    stat.pages)
		add_process(tasks, process->pid, tasks->cgroup_read_before_ns, process->name);
}

void tasks_follow_cgroup(struct tasks *tasks)
{
	if (!tasks->job->cgroup)
		return;
	tasks->cgroup_read_before_ns = tasks->cgroup_read_ns;
	tasks->cgroup_read_ns = now_ns();
	cgroup_each_process(tasks->job->cgroup, follow_member, tasks);
	tasks_each_followed(tasks, drop_if_absent, tasks);
}

void tasks_begin(struct tasks *tasks, const struct job *job)
{
	tasks->job = job;
	if (job->is_whole_machine)
		proc_each_process(follow, tasks);
	else if (job->pid)
		follow_family(tasks, job->pid, 0);
	tasks_follow_cgroup(tasks);
}

static void on_fork(struct tasks *tasks, const struct task_record *record, int64_t time)
{
	const struct process *parent = tasks_get(tasks, record->parent_pid);
	struct process *child = add_process(tasks, record->pid, time, parent->name);

	if (!parent->is_followed && (parent->pid != tasks->own_pid || job_is_followed(tasks->job)))
		return;
	join_family(child, parent->family);
	for (size_t i = 0; i < parent->mapping_count; i++)
		APPEND(child->mappings, child->mapping_count, child->mapping_room) =
			parent->mappings[i];
}

/* Slurm's daemon starts the tasks of srun, but with srun's environment, and so with our address. */
static void on_exec(struct tasks *tasks, const struct comm_record *record, int64_t time)
{
	const struct process *before = tasks_get(tasks, record->pid);
	struct process *process = add_process(tasks, record->pid, time, record->name);

	process->ticks = before->ticks;
	if (before->is_followed ||
	    (!job_is_followed(tasks->job) && has_our_variable(record->pid, NUMACHIP_MARKERS)))
		join_family(process, NULL);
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
	if (is_followed(tasks, record->pid))
		add_mapping(tasks, tasks_get(tasks, record->pid), &file);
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

/* It may have taken on another program, so its old mappings must not give their names. */
static void read_again(void *data, struct process *process)
{
	struct tasks *tasks = data;
	char name[NAME_SIZE + 1];

	if (read_text(name, sizeof(name), "/proc/%d/comm", process->pid) ||
	    !proc_is_running(process->pid)) {
		process->may_have_ended = true;
		return;
	}
	snprintf(process->name, sizeof(process->name), "%.*s", NAME_SIZE - 1, name);
	process->swept_mappings = process->mapping_count = 0;
	read_process(tasks, process->pid);
}

static void follow_if_ours(void *data, pid_t pid, pid_t unused)
{
	struct tasks *tasks = data;
	struct task_stat stat;

	if (!is_followed(tasks, pid) && proc_stat(pid, 0, &stat) &&
	    (tasks->job->is_whole_machine || is_followed(tasks, stat.parent) ||
	     (!job_is_followed(tasks->job) && has_our_variable(pid, NUMACHIP_MARKERS))))
		follow_family(tasks, pid, 0);
}

void tasks_read_again(struct tasks *tasks)
{
	tasks_each_followed(tasks, read_again, tasks);
	proc_each_process(follow_if_ours, tasks);
	tasks->needs_sweep = true;
}

struct visit {
	void (*visit)(void *data, struct process *process);
	void *data;
};

static void visit_if_followed(void *data, void *entry)
{
	struct process *process = ((struct pid_entry *)entry)->latest;
	const struct visit *visit = data;

	if (process->is_followed && !process->end)
		visit->visit(visit->data, process);
}

void tasks_each_followed(const struct tasks *tasks,
			 void (*visit)(void *data, struct process *process), void *data)
{
	map_each(&tasks->by_pid, visit_if_followed, &(struct visit){ visit, data });
}

static void free_processes(struct process *process)
{
	while (process) {
		struct process *earlier = process->earlier;

		if (process->family && !--process->family->members) {
			free(process->family->touches.ranges);
			free(process->family);
		}
		if (process->jit)
			process->jit->is_unmapped = true;
		free(process->mappings);
		free(process);
		process = earlier;
	}
}

static void free_entry(void *entry)
{
	free_processes(((struct pid_entry *)entry)->latest);
	free(entry);
}

/* Compilers at run time map the same addresses again and again. */
static void drop_hidden_mappings(struct process *process, int64_t time)
{
	struct mapping *mappings = process->mappings;
	size_t kept = 0;

	for (size_t i = 0; i < process->mapping_count; i++) {
		size_t later = MAX(i + 1, process->swept_mappings);

		while (later < process->mapping_count &&
		       (mappings[later].time >= time || mappings[later].start > mappings[i].start ||
			mappings[later].end < mappings[i].end))
			later++;
		if (later >= process->mapping_count)
			mappings[kept++] = mappings[i];
	}
	process->swept_mappings = process->mapping_count = kept;
}

struct sweep {
	struct tasks *tasks;
	int64_t time;
	struct pid_entry **ended;
	size_t count, room;
};

static void sweep_entry(void *data, void *object)
{
	struct pid_entry *entry = object;
	struct process *process = entry->latest;
	struct sweep *sweep = data;

	if (process->start <= sweep->time) {
		free_processes(process->earlier);
		process->earlier = NULL;
	}
	if (process->mapping_count != process->swept_mappings)
		drop_hidden_mappings(process, sweep->time);
	if (process->may_have_ended && !process->end && !proc_is_running(process->pid))
		process->end = now_ns();
	if (process->end && process->end <= sweep->time)
		APPEND(sweep->ended, sweep->count, sweep->room) = entry;
	sweep->tasks->needs_sweep |= process->earlier || process->may_have_ended;
}

void tasks_sweep(struct tasks *tasks, int64_t time)
{
	struct sweep sweep = { tasks, time };

	if (!tasks->needs_sweep)
		return;
	tasks->needs_sweep = false;
	map_each(&tasks->by_pid, sweep_entry, &sweep);
	for (size_t i = 0; i < sweep.count; i++) {
		map_remove(&tasks->by_pid, sweep.ended[i]->pid);
		free_entry(sweep.ended[i]);
	}
	free(sweep.ended);
}

void tasks_free(struct tasks *tasks)
{
	map_clear(&tasks->by_pid, free_entry);
	objects_free(&tasks->objects);
}
