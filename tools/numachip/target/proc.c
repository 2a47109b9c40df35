// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/text.h"
#include "proc.h"

#define PATH_SIZE 64

bool proc_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
	char text[1024], *name, *end;
	uint64_t user, system;

	if (tid)
		read_text(text, sizeof(text), "/proc/%d/task/%d/stat", pid, tid);
	else
		read_text(text, sizeof(text), "/proc/%d/stat", pid);
	name = strchr(text, '(');
	end = strrchr(text, ')');
	if (!name || !end)
		return false;
	snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(end - name - 1), name + 1);

	/* These are fields 3, 4, 10, 14, 15, 20, 24, 28 and 39 in proc(5). */
	if (sscanf(end + 1,
		   " %c %d %*s %*s %*s %*s %*s %" SCNu64 " %*s %*s %*s %" SCNu64 " %" SCNu64
		   " %*s %*s %*s %*s %d %*s %*s %*s %" SCNu64 " %*s %*s %*s %" SCNu64
		   " %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d",
		   &stat->state, &stat->parent, &stat->faults, &user, &system, &stat->threads,
		   &stat->pages, &stat->stack, &stat->cpu) != 9)
		return false;
	stat->ticks = user + system;
	return true;
}

bool proc_is_running(pid_t pid)
{
	struct task_stat stat;

	/* The first thread may end before the others do. */
	return proc_stat(pid, 0, &stat) && (stat.state != 'Z' || stat.threads > 1);
}

static void note_other_thread(void *found, pid_t pid, pid_t tid)
{
	if (*(pid_t *)found == pid)
		*(pid_t *)found = tid;
}

pid_t proc_live_thread(pid_t pid)
{
	struct task_stat stat;
	pid_t found = pid;

	if (proc_stat(pid, pid, &stat) && stat.state == 'Z')
		proc_each_thread(pid, note_other_thread, &found);
	return found;
}

static void each_number(const char *path, pid_t pid, task_visitor *visit, void *data)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;

	if (!directory)
		return;
	while ((entry = readdir(directory))) {
		pid_t number = atoi(entry->d_name);

		if (number > 0)
			visit(data, pid ? pid : number, pid ? number : 0);
	}
	closedir(directory);
}

void proc_each_process(task_visitor *visit, void *data)
{
	each_number("/proc", 0, visit, data);
}

void proc_each_thread(pid_t pid, task_visitor *visit, void *data)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	each_number(path, pid, visit, data);
}

void proc_each_listed(const char *path, task_visitor *visit, void *data)
{
	FILE *list = fopen(path, "re");
	pid_t pid;

	if (!list)
		return;
	while (fscanf(list, "%d", &pid) == 1)
		if (pid > 0)
			visit(data, pid, 0);
	fclose(list);
}

void proc_each_child(pid_t pid, pid_t tid, task_visitor *visit, void *data)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, tid);
	proc_each_listed(path, visit, data);
}

static FILE *open_file(pid_t pid, const char *name)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

/* A line is like "5600-5700 r-xp 00002000 fe:01 1234   /bin/cat". */
static bool parse_mapping(char *line, struct mapped_range *range)
{
	char *at;

	range->start = strtoull(line, &at, 16);
	range->end = strtoull(at + !!*at, &at, 16);
	if (strnlen(at, 6) < 6)
		return false;
	range->is_readable = at[1] == 'r';
	range->is_executable = at[3] == 'x';
	range->is_shared = at[4] == 's';
	range->offset = strtoull(at + 5, &at, 16);
	range->device = strtoull(at, &at, 16) << 32;
	range->device |= strtoull(at + !!*at, &at, 16);
	range->inode = strtoull(at, &at, 10);
	range->path = trim(at);
	return true;
}

bool proc_each_mapping(pid_t pid, void (*visit)(void *data, const struct mapped_range *range),
		       void *data)
{
	FILE *mappings = open_file(pid, "maps");
	struct mapped_range range;
	char *line = NULL;
	size_t room = 0;

	if (!mappings)
		return errno != EACCES && errno != EPERM;
	while (getline(&line, &room, mappings) > 0)
		if (parse_mapping(line, &range))
			visit(data, &range);
	free(line);
	fclose(mappings);
	return true;
}

/* A line ends like "N0=12 N2=3 kernelpagesize_kB=4". */
void proc_each_node(pid_t pid, void (*visit)(void *data, int node, double bytes), void *data)
{
	FILE *areas = open_file(pid, "numa_maps");
	char *line = NULL;
	size_t room = 0;
	uint64_t pages;
	int node;

	if (!areas)
		return;
	while (getline(&line, &room, areas) > 0) {
		const char *size = strstr(line, " kernelpagesize_kB=");

		if (!size || strstr(line, " file=/usr/") || strstr(line, " file=/lib"))
			continue;
		for (const char *at = line; (at = strstr(at, " N")); at++)
			if (sscanf(at, " N%d=%" SCNu64, &node, &pages) == 2)
				visit(data, node,
				      1024.0 * (double)pages * atoi(strchr(size, '=') + 1));
	}
	free(line);
	fclose(areas);
}
