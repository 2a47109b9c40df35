/* SPDX-License-Identifier: GPL-2.0 */
/* NumaChip2: 120 counters, each with one meaning, which all run at once. */
#ifndef NUMACHIP2_H
#define NUMACHIP2_H

#include <linux/bits.h>
#include <linux/sizes.h>

#include "numachip.h"

/*
 * At this address each CPU finds the chip in its own server. The registers are
 * little-endian. Touch only these: a write to 0x3040 can wipe the chip's memory.
 */
#define NUMACHIP2_LOCAL_BASE		0xf0000000ULL
#define NUMACHIP2_LOCAL_SIZE		SZ_16K

#define NUMACHIP2_PCI_IDS		0x0000
#define   NUMACHIP2_VENDOR		0x1b47
#define   NUMACHIP2_DEVICE		0x0700

#define NUMACHIP2_NODE_ID		0x22c4
#define   NUMACHIP2_NODE_ID_MASK	GENMASK(11, 0)

/* This controls all counters together. It may not read back. */
#define NUMACHIP2_CONTROL		0x3058
#define   NUMACHIP2_CONTROL_RESET	0
#define   NUMACHIP2_CONTROL_COUNT	5

/* A counter's number is its event's config. Some numbers have no counter. */
#define NUMACHIP2_COUNTER(n)		(0x3100 + 8 * (n))
#define   NUMACHIP2_COUNT_MAX		GENMASK_ULL(47, 0)
#define   NUMACHIP2_TIMED_OUT		0xdeadbeefdeadbeefULL
#define NUMACHIP2_CYCLES		0x00
#define NUMACHIP2_SLOTS			0xab
#define NUMACHIP2_CYCLE_NS		5

/**
 * struct numachip2_chip - a chip of this model. Its lock guards all of this.
 * @chip: what all models have
 * @clock: the counter of cycles, as the checks for interference last saw it
 * @moved: local_clock() when that was last seen to have moved
 */
struct numachip2_chip {
	struct numachip_chip chip;
	struct numachip_slot clock;
	u64 moved;
};

#define to_numachip2(c)	container_of(c, struct numachip2_chip, chip)

/* numachip2_counters.c: see struct numachip_model. */
int numachip2_read_id(void);
bool numachip2_probe(struct numachip_chip *chip);
int numachip2_get(struct numachip_chip *chip, struct perf_event *event);
void numachip2_update(struct numachip_chip *chip, int n);
void numachip2_audit(struct numachip_chip *chip);
void numachip2_poll(struct numachip_chip *chip);
void numachip2_start(struct numachip_chip *chip);

#endif /* NUMACHIP2_H */
