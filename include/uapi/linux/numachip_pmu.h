/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The layout of perf_event_attr.config for the numachip PMU.
 *
 * An event gains one on each clock on which, of the eight signals in group
 * SELECT, any that is in MASK has the level given in COMPARE. INV flips COMPARE.
 */
#ifndef _UAPI_LINUX_NUMACHIP_PMU_H
#define _UAPI_LINUX_NUMACHIP_PMU_H

#define NUMACHIP_CONFIG_SELECT		0x0000007
#define NUMACHIP_CONFIG_MASK		0x000ff00
#define NUMACHIP_CONFIG_COMPARE		0x0ff0000
#define NUMACHIP_CONFIG_INV		0x1000000

#define NUMACHIP_CONFIG(select, mask, compare)	((select) | (mask) << 8 | (compare) << 16)

/* Distinct events that a chip can count at once. */
#define NUMACHIP_COUNTERS		8

/* The longest that another tool's change to a running counter's set-up can go unnoticed. */
#define NUMACHIP_POLL_SECONDS		60

#endif /* _UAPI_LINUX_NUMACHIP_PMU_H */
