/* SPDX-License-Identifier: GPL-2.0 */
/* A recording, read once into both a history and a study, for the dashboard. */
#ifndef HISTORY_REPLAY_H
#define HISTORY_REPLAY_H

#include "diagnosis/study.h"
#include "history.h"

struct replay {
	/* What to call the file. */
	const char *name;
	/* Empty, unless the file of that name is no longer the one that was read. */
	char why_stale[192];
	struct numachip_catalog *catalog;
	struct study study;
	struct history history;

	/* While it is read: whether a run has begun, and the times of its latest interval. */
	struct row_keeper keeper;
	bool is_in_run;
	double origin, time, seconds, timestamp;
};

/* Set it up, and then give its keeper to study_read() or study_file(). */
void replay_init(struct replay *replay, const char *path);
void replay_free(struct replay *replay);

/* Its outline, with the file's name and what is wrong with it. */
json_t *replay_tree(const struct replay *replay);

#endif
