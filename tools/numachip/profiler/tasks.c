// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "common/clock.h"
#include "common/text.h"
#include "target/proc.h"
#include "tasks.h"

/* Past this, the older half is forgotten, and the data in it has no name. */
#define MAX_MAPPINGS 16384

struct pid_entry {
	uint64_t pid;
	struct process *latest;
};

struct process *tasks_find(const struct tasks *tasks, pid_t pid, int64_t time)
{
	const struct pid_entry *entry = map_find(&tasks->by_pid, pid);
	struct process *process = entry ? entry->latest : NULL;

	while (process && process->start > time)
		process = process->earlier;
	return process;
}

struct process *tasks_add(struct tasks *tasks, pid_t pid, int64_t start, const char *name)
{
	struct pid_entry *entry = map_get(&tasks->by_pid, pid, sizeof(*entry));
	struct process *process = alloc_array(1, sizeof(*process));

	*process = (struct process){ pid, start, entry->latest };
	snprintf(process->name, sizeof(process->name), "%s", name);
	if (entry->latest)
		tasks->needs_sweep = entry->latest->is_replaced = true;
	return entry->latest = process;
}

void process_follow(struct process *process, struct family *family)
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
		return tasks_add(tasks, 0, 0, "[other pid ns]");
	read_text(name, sizeof(name), "/proc/%d/comm", pid);
	process = tasks_add(tasks, pid, 0, *name ? name : "[unknown]");
	process->may_have_ended = !*name;
	tasks->needs_sweep |= !*name;
	return process;
}

static bool is_anonymous(const char *path)
{
	return !*path || !strcmp(path, "//anon") || !strncmp(path, "[anon", 5) ||
	       !strcmp(path, "[heap]");
}

static const char *keep_path(struct tasks *tasks, const char *path)
{
	char **kept = tfind(path, &tasks->paths, (comparison_fn_t)strcmp);

	if (!kept)
		kept = check_allocation(
			tsearch(xstrdup(path), &tasks->paths, (comparison_fn_t)strcmp));
	return *kept;
}

void tasks_add_mapping(struct tasks *tasks, struct process *process, const struct mapped_file *file,
		       bool is_code, int64_t since)
{
	struct mapping added = { file->start, file->end, file->offset, since,
				 .inode = file->inode };
	struct mappings *memory = &process->memory;

	if (is_code && !is_anonymous(file->path))
		added.object = object_of_file(&tasks->objects, file);
	if (is_code)
		APPEND(process->code.items, process->code.count, process->code.room) = added;

	if (memory->count == MAX_MAPPINGS) {
		memory->count /= 2;
		memory->swept = 0;
		memmove(memory->items, memory->items + memory->count,
			memory->count * sizeof(added));
	}
	added.path = keep_path(tasks, strcmp(file->path, "//anon") ? file->path : "");
	APPEND(memory->items, memory->count, memory->room) = added;
	tasks->needs_sweep = true;
}

void mappings_copy(struct mappings *to, const struct mappings *from)
{
	for (size_t i = 0; i < from->count; i++)
		APPEND(to->items, to->count, to->room) = from->items[i];
	to->swept = from->swept;
}

bool tasks_follows(const struct tasks *tasks, pid_t pid)
{
	const struct process *process = tasks_find(tasks, pid, INT64_MAX);

	return process && process->is_followed && !process->end;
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
		free(process->code.items);
		free(process->memory.items);
		free(process);
		process = earlier;
	}
}

static void free_entry(void *entry)
{
	free_processes(((struct pid_entry *)entry)->latest);
	free(entry);
}

/* Allocators and compilers at run time map the same addresses again and again. */
static void drop_hidden_mappings(struct mappings *list, int64_t time)
{
	struct mapping *mappings = list->items;
	size_t kept = 0;

	if (list->count == list->swept)
		return;
	for (size_t i = 0; i < list->count; i++) {
		size_t later = MAX(i + 1, list->swept);

		while (later < list->count &&
		       (mappings[later].time >= time || mappings[later].start > mappings[i].start ||
			mappings[later].end < mappings[i].end))
			later++;
		if (later >= list->count)
			mappings[kept++] = mappings[i];
	}
	list->swept = list->count = kept;
}

struct sweep {
	struct tasks *tasks;
	int64_t time;
	pid_t *ended;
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
	drop_hidden_mappings(&process->code, sweep->time);
	drop_hidden_mappings(&process->memory, sweep->time);
	if (process->may_have_ended && !process->end && !proc_is_running(process->pid))
		process->end = now_ns();
	if (process->end && process->end <= sweep->time)
		APPEND(sweep->ended, sweep->count, sweep->room) = process->pid;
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
		struct pid_entry *entry = map_find(&tasks->by_pid, sweep.ended[i]);

		map_remove(&tasks->by_pid, sweep.ended[i]);
		free_entry(entry);
	}
	free(sweep.ended);
}

void tasks_free(struct tasks *tasks)
{
	map_clear(&tasks->by_pid, free_entry);
	objects_free(&tasks->objects);
	tdestroy(tasks->paths, free);
}
