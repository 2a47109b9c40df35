/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPUs, as lists to be freed. */
#ifndef TARGET_CPUS_H
#define TARGET_CPUS_H

#include <sys/types.h>

char *present_cpus(void);
char *online_cpus(void);
char *offline_cpus(void);
/* Those that we may run on. */
char *own_cpus(void);
/* Those that a process or any descendant may run on, which are none once they have ended. */
char *process_cpus(pid_t pid);

#endif
