// SPDX-License-Identifier: GPL-2.0
/* Finding the processes to follow in /proc: at the start, in a cgroup, and after dropped records.
 */
#include "common/clock.h"
#include "common/text.h"
#include "target/cgroup.h"
#include "target/identity.h"
#include "target/signals.h"
#include "tasks.h"

struct reading {
	struct tasks *tasks;
	struct process *process;
};

static void add_from_proc(void *data, const struct mapped_range *range)
{
	const struct reading *reading = data;
	struct process *process = reading->process;

	tasks_add_mapping(reading->tasks, process,
			  &(struct mapped_file){ process->pid, now_ns(), range->start, range->end,
						 range->offset, range->inode, .path = range->path },
			  range->is_executable, 0);
}

/* Follow a process whose records we have not had, from what /proc says of it now. */
static void read_process(struct tasks *tasks, pid_t pid)
{
	struct process *process = tasks_get(tasks, pid);
	struct reading reading = { tasks, process };
	struct task_stat stat = { 0 };
	const struct process *parent;

	if (!process->is_followed && process->number)
		process = reading.process = tasks_add(tasks, pid, process->start, process->name);
	if (!process->is_followed) {
		proc_stat(pid, 0, &stat);
		process->ticks = stat.ticks;
		process->stack = stat.stack;
		parent = tasks_find(tasks, stat.parent, INT64_MAX);
		process_follow(process, parent && stat.stack && parent->stack == stat.stack ?
						parent->family :
						NULL);
	}
	process->is_hidden = !proc_each_mapping(proc_live_thread(pid), add_from_proc, &reading);
}

static void follow(void *data, pid_t pid, pid_t unused)
{
	struct tasks *tasks = data;

	if (pid != tasks->own_pid && !signals_own_process(pid) && !tasks_follows(tasks, pid))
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
		tasks_add(tasks, process->pid, tasks->cgroup_read_before_ns, process->name);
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
	process->code.swept = process->code.count = 0;
	process->memory.swept = process->memory.count = 0;
	read_process(tasks, process->pid);
}

static void follow_if_ours(void *data, pid_t pid, pid_t unused)
{
	struct tasks *tasks = data;
	struct task_stat stat;

	if (!tasks_follows(tasks, pid) && proc_stat(pid, 0, &stat) &&
	    (tasks->job->is_whole_machine || tasks_follows(tasks, stat.parent) ||
	     (!job_is_followed(tasks->job) && has_our_variable(pid, NUMACHIP_MARKERS))))
		follow_family(tasks, pid, 0);
}

void tasks_read_again(struct tasks *tasks)
{
	tasks_each_followed(tasks, read_again, tasks);
	proc_each_process(follow_if_ours, tasks);
	tasks->needs_sweep = true;
}
