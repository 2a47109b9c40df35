/* SPDX-License-Identifier: GPL-2.0 */
/* Starting commands as our own caller would have. */
#ifndef TARGET_PROCESS_H
#define TARGET_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Raise our own limit on open files. Commands get the old one. */
void raise_file_limit(void);
enum spawn_flags {
	/* Its standard output goes to our standard error. */
	SPAWN_ASIDE = 1,
	/* It has a process group of its own, and no input, output or signal from us. */
	SPAWN_BACKGROUND = 2,
};

/* If the command cannot be run, says why and returns -126 or -127, as a shell would exit. */
pid_t spawn(char *const *command, enum spawn_flags flags);
/* The status that a shell gives for one from wait(). Like a shell, it tells of a fatal signal. */
int explain_status(const char *name, int raw_status);

#endif
