/* SPDX-License-Identifier: GPL-2.0 */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MS 1000000LL
#define SECOND (1000 * MS)
#define MAX_INTERVAL_MS 86400000
#define NO_DEADLINE INT64_MAX

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
