/* SPDX-License-Identifier: GPL-2.0 */
/* For a caller that wants each row of a recording, and not only the runs that they add up to. */
#ifndef RECORDING_KEEPER_H
#define RECORDING_KEEPER_H

#include "run.h"

struct row_source {
	/* When the row's interval ends, and where the run's own times count from: by the file. */
	double time, origin;
	/* The same end by the calendar, or NaN. */
	double timestamp;
	/* A file of record's has no metrics. The first release gave all chips the same seconds. */
	bool lacks_metrics, shares_seconds;
};

struct row_keeper {
	void (*keep_row)(void *data, const struct run *run, struct row *row,
			 const struct row_source *source);
	/* For each run that has an interval. */
	void (*end_run)(void *data, const struct run *run);
	void *data;
};

#endif
