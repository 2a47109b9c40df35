/* SPDX-License-Identifier: GPL-2.0 */
/* Whose a process is, and which job and MPI rank it belongs to. */
#ifndef TARGET_IDENTITY_H
#define TARGET_IDENTITY_H

#include <stdbool.h>
#include <sys/types.h>

/* What is not known is NULL, or a rank of -1. */
struct identity {
	char *arguments, *user, *cgroup, *job;
	int rank;
};

struct identity identity_read(pid_t pid);
void identity_free(struct identity *identity);
/* Whether the process was started with the value that we have for that variable. */
bool has_our_variable(pid_t pid, const char *name);
/* The first number after "@key:" in /proc/PID/status, or with @is_last the last one; or -1. */
long status_number(pid_t pid, const char *key, bool is_last);

#endif
