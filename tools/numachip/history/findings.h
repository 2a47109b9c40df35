/* SPDX-License-Identifier: GPL-2.0 */
/* What "numachip report" would make of the daemon's counts, taken in a little at a time. */
#ifndef HISTORY_FINDINGS_H
#define HISTORY_FINDINGS_H

#include "recording/run.h"
#include "history.h"

struct inquiry {
	struct run run;
	double start, end;
};

/* It will be given the intervals from @first up to @end, which are all of one run. */
void inquiry_begin(struct inquiry *inquiry, const struct history *history, int64_t first,
		   int64_t end);
void inquiry_add(struct inquiry *inquiry, const struct history *history, int64_t number);
/* The report's JSON, with the times that it covers. */
json_t *inquiry_finish(struct inquiry *inquiry, const struct history *history);
void inquiry_free(struct inquiry *inquiry);

#endif
