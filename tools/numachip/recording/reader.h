/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a file of "numachip record" or "numachip stat --json", a run at a time. */
#ifndef RECORDING_READER_H
#define RECORDING_READER_H

#include "keeper.h"

struct reading {
	const struct numachip_catalog *catalog;
	/* Gets each run that has an interval. It may take over the run's strings, and
	 * returns NULL, or why the reading has to stop. */
	const char *(*take_run)(void *data, struct run *run);
	void *data;
	/* May be NULL. */
	const struct row_keeper *keeper;

	long runs;
	/* What is wrong with the file, or empty. With no runs, it says why there are none. */
	char problem[512];
};

/* Takes over @fd. */
void read_runs(struct reading *reading, int fd);

#endif
