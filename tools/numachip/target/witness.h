/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A signal does not say whether it was sent to us alone or to our whole process group, as by a
 * terminal or a batch system. So an idle process in the group tells whether it got it too.
 */
#ifndef TARGET_WITNESS_H
#define TARGET_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
	pid_t pid;
	int socket;
};

/* Call this with all signals blocked. */
void witness_start(struct witness *witness);
/* This is safe in a signal handler. */
bool witness_saw(const struct witness *witness, int signal);
void witness_end(const struct witness *witness);

#endif
