// SPDX-License-Identifier: GPL-2.0
/* NumaChip2's registers: reading its counters as they run, and noticing a reset. */
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/sched/clock.h>

#include "numachip2.h"

/* It takes two polls to see that the clock has stopped. */
#define NUMACHIP2_MAX_POLL_NS	(NUMACHIP_POLL_NS / 2)
#define NUMACHIP2_MIN_POLL_NS	NSEC_PER_MSEC
#define NUMACHIP2_STOPPED_NS	(NUMACHIP2_MAX_POLL_NS * 2 / 3)

int numachip2_read_id(void)
{
	if (readl(numachip_regs + NUMACHIP2_PCI_IDS) != (NUMACHIP2_DEVICE << 16 | NUMACHIP2_VENDOR))
		return -ENODEV;
	return readl(numachip_regs + NUMACHIP2_NODE_ID) & NUMACHIP2_NODE_ID_MASK;
}

/*
 * A read that times out gives all ones, or the chip's own answer. That is far
 * from any recent count, and so is never believed. All ones is just before zero.
 */
static u64 numachip2_read(int n)
{
	u64 value = readq(numachip_regs + NUMACHIP2_COUNTER(n));

	return (value == U64_MAX ? NUMACHIP2_TIMED_OUT : value) & NUMACHIP2_COUNT_MAX;
}

static void numachip2_reset(void)
{
	writel(NUMACHIP2_CONTROL_RESET, numachip_regs + NUMACHIP2_CONTROL);
	writel(NUMACHIP2_CONTROL_COUNT, numachip_regs + NUMACHIP2_CONTROL);
}

/*
 * Finish a read that began with @first. A carry between the halves may tear a
 * read, in either order. It then shows between two reads, and the next carry is
 * seconds away.
 */
static u64 numachip2_read_whole(int n, u64 first)
{
	u64 second = numachip2_read(n);

	if (upper_32_bits(second) != upper_32_bits(first) || second < first)
		return numachip2_read(n);
	return second;
}

/* Fails if the counter has gone back, or too far. A torn read looks like that at first. */
static bool numachip2_advance(struct numachip_slot *slot, int n)
{
	u64 raw = numachip2_read(n), now = local_clock();

	if (numachip_slot_is_recent(slot, now) &&
	    numachip_slot_advance(slot, raw, NUMACHIP2_COUNT_MAX, now))
		return true;

	raw = numachip2_read_whole(n, raw);
	return numachip_slot_advance(slot, raw, NUMACHIP2_COUNT_MAX, local_clock());
}

static void numachip2_take_baseline(struct numachip_slot *slot, int n)
{
	slot->raw = numachip2_read_whole(n, numachip2_read(n));
	slot->stamp = local_clock();
}

/*
 * A reset shows as a clock that has gone back, but only until the clock has
 * passed its old count. So look again before half of that time is up.
 */
static void numachip2_plan_poll(struct numachip_chip *chip)
{
	u64 ns = to_numachip2(chip)->clock.raw * NUMACHIP2_CYCLE_NS / 2;

	WRITE_ONCE(chip->poll_ns, clamp_t(u64, ns, NUMACHIP2_MIN_POLL_NS, NUMACHIP2_MAX_POLL_NS));
}

/* Have the counters run, whatever was done to them, and count from here. */
void numachip2_start(struct numachip_chip *chip)
{
	struct numachip2_chip *own = to_numachip2(chip);
	int n;

	writel(NUMACHIP2_CONTROL_COUNT, numachip_regs + NUMACHIP2_CONTROL);
	numachip2_take_baseline(&own->clock, NUMACHIP2_CYCLES);

	/* Nobody knows whether a full counter wraps or sticks. The clock is the fullest. */
	if (own->clock.raw > NUMACHIP2_COUNT_MAX / 2) {
		numachip2_reset();
		numachip2_take_baseline(&own->clock, NUMACHIP2_CYCLES);
	}
	own->moved = own->clock.stamp;
	numachip2_plan_poll(chip);

	for (n = 0; n < NUMACHIP2_SLOTS; n++)
		if (chip->slots[n].config)
			numachip2_take_baseline(&chip->slots[n], n);
}

/* What the counters gained since their last reads is gone. */
static void numachip2_recover(struct numachip_chip *chip)
{
	numachip2_start(chip);
	numachip_note_interference(chip);
}

void numachip2_update(struct numachip_chip *chip, int n)
{
	if (!numachip2_advance(&chip->slots[n], n))
		numachip2_recover(chip);
}

/* A clock that stands still has been stopped by another tool, or has stuck when full. */
void numachip2_audit(struct numachip_chip *chip)
{
	struct numachip2_chip *own = to_numachip2(chip);
	u64 before = own->clock.raw;
	bool is_sound = numachip2_advance(&own->clock, NUMACHIP2_CYCLES);

	if (own->clock.raw != before)
		own->moved = own->clock.stamp;
	if (!is_sound || (s64)(own->clock.stamp - own->moved) > NUMACHIP2_STOPPED_NS)
		numachip2_recover(chip);
	numachip2_plan_poll(chip);
}

/* A reset costs each event what it has counted since its last read, so keep that recent. */
void numachip2_poll(struct numachip_chip *chip)
{
	int n;

	numachip2_audit(chip);
	for (n = 0; n < NUMACHIP2_SLOTS; n++)
		if (chip->slots[n].config)
			numachip2_update(chip, n);
}

int numachip2_get(struct numachip_chip *chip, struct perf_event *event)
{
	int n = event->attr.config;
	struct numachip_slot *slot = &chip->slots[n];

	if (slot->config)
		return n;

	if (!numachip_is_counting(chip))
		numachip2_start(chip);
	numachip2_take_baseline(slot, n);
	slot->config = event->hw.config;
	slot->settled = true;
	return n;
}

/* Some FPGA images may lack the counters, or show their counts only once they are stopped. */
bool numachip2_probe(struct numachip_chip *chip)
{
	u64 before;

	numachip2_reset();
	before = numachip2_read(NUMACHIP2_CYCLES);
	udelay(1);
	return numachip2_read(NUMACHIP2_CYCLES) != before;
}
