/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Labels for the time line, from "numachip mark" to each recorder of the same user. A recorder
 * listens on an abstract socket, which leaves no file behind. Each side checks the other's user.
 */
#ifndef LIVE_MARKS_H
#define LIVE_MARKS_H

#include "data/run.h"

struct received_mark {
	/* By CLOCK_MONOTONIC. */
	int64_t ns;
	char text[MAX_MARK_BYTES + 1];
};

/* Returns a descriptor; or -1 after a warning, as a recording is still worth having. */
int marks_listen(void);
/* Take the next mark that is waiting there, unless the run's @count has reached the limit. */
bool next_mark(int listener, struct received_mark *mark, int *count);
/* Returns whether any recorder has got it, and says why if none has. */
bool marks_send(const char *text);

#endif
