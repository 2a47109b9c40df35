/* SPDX-License-Identifier: GPL-2.0 */
/* Switching on the markers of the commands that we run. */
#ifndef LIVE_MARKERS_H
#define LIVE_MARKERS_H

#include "session.h"

/* Unless @counts, the regions get only their passes and their time. */
struct numachip_markers *markers_start(const struct session *session, bool counts);
/* Tell of any mistakes in the markers, and free them. */
void markers_end(struct numachip_markers *markers);

#endif
