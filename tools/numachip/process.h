/* SPDX-License-Identifier: GPL-2.0 */
/* Running commands, and waiting for them, a deadline or Ctrl-C. */
#ifndef PROCESS_H
#define PROCESS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

/* Raise our own limit on open files. Commands get the old one. */
void raise_file_limit(void);

/* From now on, signals arrive only through wait_for_signal(). */
void hold_signals(void);
/* Returns SIGCHLD, a signal that asks us to stop, or 0 at the deadline. */
int wait_for_signal(int64_t deadline_ns, siginfo_t *info);

enum spawn_flags {
	/* Its standard output goes to our standard error. */
	SPAWN_ASIDE = 1,
	/* It has a process group of its own, and neither input nor output. */
	SPAWN_BACKGROUND = 2,
};

/* If the command cannot be run, says why and returns -126 or -127, as a shell would exit. */
pid_t spawn(char *const *command, enum spawn_flags flags);
/* Whether @pid has ended, and if so its status as a shell gives it. */
bool reap(pid_t pid, bool wait, int *status);

#endif
