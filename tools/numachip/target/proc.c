// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/syscall.h>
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

	/* These are fields 3, 14, 15, 20 and 39 in proc(5). */
	if (sscanf(end + 1,
		   " %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %" SCNu64
		   " %*s %*s %*s %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s"
		   " %*s %*s %*s %d",
		   &stat->state, &user, &system, &stat->threads, &stat->cpu) != 5)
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

static double bytes_of(const char *kib)
{
	return 1024 * (double)strtoull(kib, NULL, 10);
}

/* A line starts with the address, and ends like "mapmax=2 N0=12 N2=3 kernelpagesize_kB=4". */
static bool parse_area(const char *line, struct area *area)
{
	const char *size = strstr(line, " kernelpagesize_kB="), *sharers = strstr(line, " mapmax=");
	uint64_t pages;
	int node;

	if (!size || strstr(line, " file=/usr/") || strstr(line, " file=/lib"))
		return false;
	area->start = strtoull(line, NULL, 16);
	area->most_sharers = sharers ? atoi(strchr(sharers, '=') + 1) : 1;
	area->nodes = 0;
	for (const char *at = line; (at = strstr(at, " N")); at++) {
		if (sscanf(at, " N%d=%" SCNu64, &node, &pages) != 2)
			continue;
		area->on = grow_array(area->on, area->nodes, area->nodes + 1, sizeof(*area->on));
		area->on[area->nodes++] =
			(struct node_bytes){ node,
					     (double)pages * bytes_of(strchr(size, '=') + 1) };
	}
	return true;
}

bool proc_each_area(pid_t pid, void (*visit)(void *data, const struct area *area), void *data)
{
	FILE *areas = open_file(pid, "numa_maps");
	struct area area = { 0 };
	char *line = NULL;
	size_t room = 0;

	if (!areas)
		return false;
	while (getline(&line, &room, areas) > 0)
		if (parse_area(line, &area))
			visit(data, &area);
	free(area.on);
	free(line);
	fclose(areas);
	return true;
}

static bool is_field(const char *line, const char *name)
{
	return !strncmp(line, name, strlen(name));
}

/* Each mapping has a line with its range, many like "Rss: 8 kB", and last its flags. */
void proc_each_sharing(pid_t pid, void (*visit)(void *data, const struct sharing *sharing),
		       void *data)
{
	FILE *mappings = open_file(pid, "smaps");
	struct sharing sharing = { 0 };
	char *line = NULL, *end;
	size_t room = 0;

	if (!mappings)
		return;
	while (getline(&line, &room, mappings) > 0) {
		uint64_t start = strtoull(line, &end, 16);
		const char *value = line + strcspn(line, " ");

		if (*end == '-')
			sharing = (struct sharing){ start };
		else if (is_field(line, "Rss:"))
			sharing.others_bytes += bytes_of(value);
		else if (is_field(line, "Pss:"))
			sharing.others_bytes -= bytes_of(value);
		else if (is_field(line, "Shared_"))
			sharing.shared_bytes += bytes_of(value);
		else if (is_field(line, "VmFlags:"))
			visit(data, &sharing);
	}
	free(line);
	fclose(mappings);
}

bool proc_share_memory(pid_t pid, pid_t other)
{
	return syscall(SYS_kcmp, pid, other, KCMP_VM, 0L, 0L) == 0;
}
