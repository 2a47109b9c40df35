// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/text.h"
#include "cgroup.h"
#include "cpus.h"

bool cgroup_exists(const char *directory)
{
	char *path = xasprintf("%s/cgroup.procs", directory);
	bool exists = !access(path, F_OK);

	free(path);
	return exists;
}

char *cgroup_find(const char *name)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/cpuset/" };

	for (int i = 0; *name && i < ARRAY_SIZE(roots); i++) {
		char *path = xasprintf("%s%s", roots[i], name);
		char *directory = realpath(path, NULL);

		free(path);
		if (directory && cgroup_exists(directory))
			return directory;
		free(directory);
	}
	fatal(EXIT_FAILURE, "there is no cgroup '%s'; a process's is in /proc/PID/cgroup", name);
}

void cgroup_each_process(const char *directory, task_visitor *visit, void *data)
{
	char *path = xasprintf("%s/cgroup.procs", directory);
	DIR *children = opendir(directory);
	const struct dirent *entry;

	proc_each_listed(path, visit, data);
	free(path);
	if (!children)
		return;
	while ((entry = readdir(children))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		path = xasprintf("%s/%s", directory, entry->d_name);
		cgroup_each_process(path, visit, data);
		free(path);
	}
	closedir(children);
}

static void note_process(void *found, pid_t pid, pid_t tid)
{
	*(bool *)found = true;
}

bool cgroup_is_populated(const char *directory)
{
	bool found = false;
	char events[256];

	if (!read_text(events, sizeof(events), "%s/cgroup.events", directory))
		return strstr(events, "populated 1");
	cgroup_each_process(directory, note_process, &found);
	return found;
}

/* NULL if it has no cpuset of its own. */
static char *read_cpuset(const char *directory)
{
	char *cpus = read_file("%s/cpuset.cpus.effective", directory);

	return cpus ? cpus : read_file("%s/cpuset.effective_cpus", directory);
}

/* A group without the cpuset controller has its parent's CPUs. */
char *cgroup_cpus(const char *directory)
{
	char *path = xstrdup(directory), *cpus = NULL;

	for (; !cpus && *path && cgroup_exists(path); *strrchr(path, '/') = '\0')
		cpus = read_cpuset(path);
	free(path);
	if (!cpus)
		cpus = present_cpus();
	/* What has been removed meanwhile must not be taken for one without a cpuset. */
	if (!cgroup_exists(directory))
		*cpus = '\0';
	return cpus;
}
