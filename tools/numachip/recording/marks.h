/* SPDX-License-Identifier: GPL-2.0 */
/* When a run was inside the regions that its program marks, in bounded memory. */
#ifndef RECORDING_MARKS_H
#define RECORDING_MARKS_H

#include <stdbool.h>

#define MAX_REGIONS 4096
#define MARK_BINS 512

struct marked_region {
	/* NULL if its line is damaged. */
	char *name;
	/* In each interval, the time is that of the chip which was inside for longest. */
	double passes, seconds, latest_seconds;
	/* These are of the first and the last interval that have it, or NaN. */
	double start, end;
	/* Its seconds in each equal part of the run. */
	float bins[MARK_BINS];
};

struct marks {
	struct marked_region *regions;
	int count;
	double bin_seconds;
};

/* These return false for a number that makes no sense. The first takes over @name. */
bool marks_name(struct marks *marks, int region, char *name);
bool marks_add(struct marks *marks, int region, double seconds, double passes);
void marks_end_interval(struct marks *marks, double start, double end);

/* How much of the time from @start to @end was inside the region. */
double marks_share(const struct marks *marks, int region, double start, double end);
struct marks marks_copy(const struct marks *marks);
void marks_free(struct marks *marks);

#endif
