/* SPDX-License-Identifier: GPL-2.0 */
/* The first NumaChip's registers: 32 bits wide and big-endian. */
#ifndef NUMACHIP1_REGS_H
#define NUMACHIP1_REGS_H

#include <linux/bits.h>
#include <linux/sizes.h>

/* At this address each CPU finds the chip in its own server. */
#define NUMACHIP_LOCAL_BASE		0x3ffffff08000ULL
#define NUMACHIP_LOCAL_SIZE		SZ_32K

#define NUMACHIP_COUNTERS		8

#define NUMACHIP_NODE_IDS		0x0008
#define   NUMACHIP_NODE_ID		GENMASK(31, 16)
#define   NUMACHIP_NODE_ID_MAX		0xfff

/* One register holds the signal group of all eight counters. */
#define NUMACHIP_SELECT			0x3f78
#define   NUMACHIP_SELECT_SHIFT(n)	(4 * (n))
#define   NUMACHIP_SELECT_FIELD(n)	(0x7U << NUMACHIP_SELECT_SHIFT(n))

/* Out of reset, the last counter is a timer for ECC scrubbing. */
#define NUMACHIP_TIMER			0x3f9c
#define   NUMACHIP_TIMER_ENABLE		BIT(0)
#define   NUMACHIP_TIMER_COUNTER	7

/* A mask of zero is the only way to stop a counter. */
#define NUMACHIP_FILTER(n)		(0x3fa0 + 4 * (n))
#define   NUMACHIP_FILTER_MASK		GENMASK(7, 0)
#define   NUMACHIP_FILTER_COMPARE	GENMASK(15, 8)

#define NUMACHIP_COUNT_UPPER(n)		(0x3fc0 + 8 * (n))
#define NUMACHIP_COUNT_LOWER(n)		(0x3fc4 + 8 * (n))
#define   NUMACHIP_COUNT_MAX		GENMASK_ULL(39, 0)

/* Upkeep of the tags and of the cache's data. Never write these: bit 4 wipes that memory. */
#define NUMACHIP_TAG_UPKEEP		0x4700
#define NUMACHIP_DATA_UPKEEP		0x4f00
#define   NUMACHIP_UPKEEP_SCRUB		BIT(5)

#endif /* NUMACHIP1_REGS_H */
