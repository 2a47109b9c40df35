/* SPDX-License-Identifier: GPL-2.0 */
/* What the examples share: their options, and a team of pinned threads. */
#ifndef EXAMPLES_TEAM_H
#define EXAMPLES_TEAM_H

#include <stdbool.h>

#define MAX_THREADS 256
#define MAX_WORK_PERCENT 10000

extern bool fixed;
extern int threads, work_percent;

/* Set those from the options, and pin the caller where thread 0 will run. */
void team_init(int argc, char **argv, const char *purpose);

/* Call @work on every thread at once, spread evenly over the allowed CPUs, and wait for all. */
void team_run(void (*work)(int thread));

#endif
