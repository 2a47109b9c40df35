/* SPDX-License-Identifier: GPL-2.0 */
/* What the tools rely on from the drivers. See Documentation/admin-guide/perf/numachip.rst. */
#ifndef COMMON_DRIVER_H
#define COMMON_DRIVER_H

/* The most events that the tools put in a group, and so that a metric can have on any model. */
#define MAX_GROUP_EVENTS 12

/* The longest that another tool's change to the counters can go unnoticed. */
#define NUMACHIP_POLL_SECONDS 60

#endif
