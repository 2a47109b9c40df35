/* SPDX-License-Identifier: GPL-2.0 */
/* A control group of either version, with all of those below it. */
#ifndef TARGET_CGROUP_H
#define TARGET_CGROUP_H

#include "proc.h"

/* The directory of @name, which may be as /proc/PID/cgroup has it. Exits if there is none. */
char *cgroup_find(const char *name);
bool cgroup_exists(const char *directory);
bool cgroup_is_populated(const char *directory);
/* Its CPUs, as a list to free: all if it has no cpuset, and none if it has gone. */
char *cgroup_cpus(const char *directory);
void cgroup_each_process(const char *directory, task_visitor *visit, void *data);

#endif
