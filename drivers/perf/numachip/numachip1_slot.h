/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the first chip's counters counts what. Nothing here touches the chip. */
#ifndef NUMACHIP1_SLOT_H
#define NUMACHIP1_SLOT_H

#include <linux/bitfield.h>
#include <linux/errno.h>

#include "numachip1_regs.h"
#include "slot.h"

/* The fields of perf_event_attr.config, as the PMU's format directory gives them. */
#define NUMACHIP_CONFIG_SELECT		GENMASK(2, 0)
#define NUMACHIP_CONFIG_MASK		GENMASK(15, 8)
#define NUMACHIP_CONFIG_COMPARE		GENMASK(23, 16)
#define NUMACHIP_CONFIG_INV		BIT(24)

/* One spelling for each thing to count, so that equal events find each other. */
static inline u32 numachip_canonical(u64 config)
{
	u32 mask = FIELD_GET(NUMACHIP_CONFIG_MASK, config);
	u32 compare = FIELD_GET(NUMACHIP_CONFIG_COMPARE, config);

	if (config & NUMACHIP_CONFIG_INV)
		compare = ~compare;

	return (config & (NUMACHIP_CONFIG_SELECT | NUMACHIP_CONFIG_MASK)) |
	       FIELD_PREP(NUMACHIP_CONFIG_COMPARE, compare & mask);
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

/* Take in the lower half of a count alone. Fails if that may have gone round. */
static inline bool numachip_slot_advance_lower(struct numachip_slot *slot, u32 lower, u64 now)
{
	return numachip_slot_is_recent(slot, now) &&
	       numachip_slot_advance(slot, slot->raw + (u32)(lower - slot->raw),
				     NUMACHIP_COUNT_MAX, now);
}

#endif /* NUMACHIP1_SLOT_H */
