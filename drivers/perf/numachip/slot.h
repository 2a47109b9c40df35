/* SPDX-License-Identifier: GPL-2.0 */
/* A slot is the software side of one counter. Nothing here touches the chip. */
#ifndef NUMACHIP_SLOT_H
#define NUMACHIP_SLOT_H

#include <linux/minmax.h>
#include <linux/time64.h>
#include <linux/types.h>

/* At 1 GHz the lower half of a count takes 4.29 s to go round. */
#define NUMACHIP_RECENT_NS	(2 * NSEC_PER_SEC)

/* local_clock() can lag while ticks are held off, and differs between CPUs. */
#define NUMACHIP_CLOCK_SLACK_NS	(100 * NSEC_PER_MSEC)

/**
 * struct numachip_slot - what the driver knows of one counter
 * @config: what it counts, as in its events' hw.config; 0 if it is not in use
 * @users: scheduled events that are views of @total
 * @committed_users: @users as of the last pmu_enable()
 * @held: it runs on for events that are between two CPUs
 * @settled: it was read since pmu_disable(), and @total stays as it is
 * @raw: its value when last read
 * @stamp: local_clock() at that read
 * @total: all that it has counted
 */
struct numachip_slot {
	u32 config;
	unsigned int users;
	unsigned int committed_users;
	bool held;
	bool settled;
	u64 raw;
	u64 stamp;
	u64 total;
};

static inline bool numachip_slot_is_recent(const struct numachip_slot *slot, u64 now)
{
	return (s64)(now - slot->stamp) <= NUMACHIP_RECENT_NS;
}

/*
 * Take in a new @raw value of a counter that wraps after @max. Fails, changing
 * nothing, if no clock could have produced it: a counter gains at most one a
 * nanosecond.
 */
static inline bool numachip_slot_advance(struct numachip_slot *slot, u64 raw, u64 max, u64 now)
{
	u64 elapsed = max_t(s64, now - slot->stamp, 0);
	u64 delta = (raw - slot->raw) & max;

	if (delta > elapsed + elapsed / 8 + NUMACHIP_CLOCK_SLACK_NS)
		return false;

	slot->total += delta;
	slot->raw = raw & max;
	slot->stamp = now;
	return true;
}

#endif /* NUMACHIP_SLOT_H */
