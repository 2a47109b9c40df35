/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIVE_MULTIPLEXING_H
#define LIVE_MULTIPLEXING_H

#include "session.h"

/* Whether the session's events would fit the counters if it had them to itself. */
bool fits_counters(const struct session *session);
/* Why its events are multiplexed, and what to do about it, as a sentence to free. */
char *explain_multiplexing(const struct session *session);

#endif
