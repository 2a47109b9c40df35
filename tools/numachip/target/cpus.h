/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPUs, as lists to be freed. */
#ifndef TARGET_CPUS_H
#define TARGET_CPUS_H

#include <stdbool.h>
#include <sys/types.h>

char *present_cpus(void);
char *online_cpus(void);
char *offline_cpus(void);
/* Those that we may run on. */
char *own_cpus(void);
/* Those that our cpuset has, which a command of ours can choose from. */
char *permitted_cpus(void);
/* Those that a process or any descendant may run on, which are none once they have ended. */
char *process_cpus(pid_t pid);

bool cpu_is_online(int cpu);
/* Keep the calling thread on the CPUs in @list, as far as our cpuset has them. */
void pin_thread(const char *list);

#endif
