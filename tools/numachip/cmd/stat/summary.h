/* SPDX-License-Identifier: GPL-2.0 */
/* What "numachip stat" keeps of its intervals and runs, for the summary. */
#ifndef STAT_SUMMARY_H
#define STAT_SUMMARY_H

#include "data/statistics.h"
#include "output/output.h"

struct summariser {
	const struct session *session;
	struct statistic seconds;
	/* The total comes first, and then each chip by its number, as more may appear. */
	struct row_statistics *rows;
	int row_count;
};

void summariser_add_interval(struct summariser *summariser, const struct numachip_sample *interval,
			     int64_t planned_ns);
void summariser_add_run(struct summariser *summariser, const struct numachip_sample *total);
void summariser_free(struct summariser *summariser);

struct summary summariser_finish(struct summariser *summariser);
void summary_free(struct summary *summary);

#endif
