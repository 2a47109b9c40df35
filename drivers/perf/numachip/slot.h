/* SPDX-License-Identifier: GPL-2.0 */
/* A slot is the software side of one counter. Nothing here touches the chip. */
#ifndef NUMACHIP_SLOT_H
#define NUMACHIP_SLOT_H

#include <linux/bitfield.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/numachip_pmu.h>
#include <linux/time64.h>
#include <linux/types.h>

#include "regs.h"

/* At 1 GHz the lower half of a count takes 4.29 s to go round. */
#define NUMACHIP_RECENT_NS	(2 * NSEC_PER_SEC)

/* local_clock() can lag while ticks are held off, and differs between CPUs. */
#define NUMACHIP_CLOCK_SLACK_NS	(100 * NSEC_PER_MSEC)

/**
 * struct numachip_slot - what the driver knows of one counter
 * @config: what it counts, from numachip_canonical(); 0 if it is stopped
 * @users: scheduled events that are views of @total
 * @committed_users: @users as of the last pmu_enable()
 * @held: it runs on for events that are between two CPUs
 * @settled: it was read since pmu_disable(), and @total stays as it is
 * @raw: its 40 bits when last read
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

/* One spelling for each thing to count, so that equal events find each other. */
static inline u32 numachip_canonical(u64 config)
{
	u32 mask = FIELD_GET(NUMACHIP_CONFIG_MASK, config);
	u32 compare = FIELD_GET(NUMACHIP_CONFIG_COMPARE, config);

	if (config & NUMACHIP_CONFIG_INV)
		compare = ~compare;

	return NUMACHIP_CONFIG(config & NUMACHIP_CONFIG_SELECT, mask, compare & mask);
}

/*
 * Choose one of the first @count counters for @config: one that counts it
 * already, else the first that is stopped, else one that runs for nobody. The
 * events of the last kind may be about to return, and would lose a few counts.
 * That matters more than borrowing the scrub timer, unless the core is
 * @multiplexing them anyway.
 */
static inline int numachip_slot_find(const struct numachip_slot *slots, int count, u32 config,
				     bool multiplexing)
{
	int n, stopped = -EAGAIN, unused = -EAGAIN;

	for (n = count - 1; n >= 0; n--) {
		if (slots[n].config == config)
			return n;
		if (!slots[n].config)
			stopped = n;
		else if (!slots[n].users)
			unused = n;
	}

	if (stopped == NUMACHIP_TIMER_COUNTER && multiplexing && unused >= 0)
		return unused;
	return stopped >= 0 ? stopped : unused;
}

/*
 * Take in a new @raw value. Fails, changing nothing, if no clock could have
 * produced it: a counter gains at most one a nanosecond.
 */
static inline bool numachip_slot_advance(struct numachip_slot *slot, u64 raw, u64 now)
{
	u64 elapsed = max_t(s64, now - slot->stamp, 0);
	u64 delta = (raw - slot->raw) & NUMACHIP_COUNT_MAX;

	if (delta > elapsed + elapsed / 8 + NUMACHIP_CLOCK_SLACK_NS)
		return false;

	slot->total += delta;
	slot->raw = raw & NUMACHIP_COUNT_MAX;
	slot->stamp = now;
	return true;
}

/* The same from the lower half alone. Also fails if that may have gone round. */
static inline bool numachip_slot_advance_lower(struct numachip_slot *slot, u32 lower, u64 now)
{
	if ((s64)(now - slot->stamp) > NUMACHIP_RECENT_NS)
		return false;

	return numachip_slot_advance(slot, slot->raw + (u32)(lower - slot->raw), now);
}

#endif /* NUMACHIP_SLOT_H */
