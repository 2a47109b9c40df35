// SPDX-License-Identifier: GPL-2.0
/* The first chip's registers: setting its eight counters up, reading and repairing them. */
#include <linux/io.h>
#include <linux/sched/clock.h>

#include "numachip1.h"

/* At 1 GHz, half of a counter's range lasts nine minutes, and so several polls. */
#define NUMACHIP_REWIND_AT	BIT_ULL(39)

#define NUMACHIP_ALL_COUNTERS	GENMASK(NUMACHIP_COUNTERS - 1, 0)

int numachip1_read_id(void)
{
	u32 id = FIELD_GET(NUMACHIP_NODE_ID, ioread32be(numachip_regs + NUMACHIP_NODE_IDS));

	return id <= NUMACHIP_NODE_ID_MAX ? id : -ENODEV;
}

static u32 numachip_read(struct numachip_chip *chip, unsigned int reg)
{
	lockdep_assert_held(&chip->lock);
	return ioread32be(numachip_regs + reg);
}

static void numachip_write(struct numachip_chip *chip, unsigned int reg, u32 value)
{
	lockdep_assert_held(&chip->lock);
	iowrite32be(value, numachip_regs + reg);
}

static u32 numachip_filter(u32 config)
{
	return FIELD_PREP(NUMACHIP_FILTER_MASK, FIELD_GET(NUMACHIP_CONFIG_MASK, config)) |
	       FIELD_PREP(NUMACHIP_FILTER_COMPARE, FIELD_GET(NUMACHIP_CONFIG_COMPARE, config));
}

/* Counter 7 paces the scrubbing. Once any chip needs it, all chips make do with seven. */
static bool numachip_check_scrubbing(struct numachip_chip *chip)
{
	u32 upkeep = numachip_read(chip, NUMACHIP_TAG_UPKEEP) |
		     numachip_read(chip, NUMACHIP_DATA_UPKEEP);

	if (!(upkeep & NUMACHIP_UPKEEP_SCRUB))
		return false;

	WRITE_ONCE(to_numachip1(chip)->scrubbing, true);
	WRITE_ONCE(numachip_num_counters, NUMACHIP_TIMER_COUNTER);
	return true;
}

/*
 * Give counter 7 back if scrubbing has been switched on since it was borrowed.
 * A driver cannot have its events scheduled again, so they stay on a stopped slot.
 */
static void numachip_yield_timer(struct numachip_chip *chip)
{
	struct numachip_slot *slot = &chip->slots[NUMACHIP_TIMER_COUNTER];

	if (!slot->config || !numachip_check_scrubbing(chip))
		return;

	numachip_write(chip, NUMACHIP_FILTER(NUMACHIP_TIMER_COUNTER), 0);
	/* Whoever switched it on may have set the timer too. */
	if (!(numachip_read(chip, NUMACHIP_TIMER) & NUMACHIP_TIMER_ENABLE))
		numachip_write(chip, NUMACHIP_TIMER, to_numachip1(chip)->saved_timer);
	slot->config = 0;
	/* No read may take the short way, which would count the timer's ticks. */
	slot->stamp = local_clock() - 2 * NUMACHIP_RECENT_NS;
	numachip_note_interference(chip);
}

/* The lower half goes first, so that it cannot carry into the cleared upper. */
static void numachip_counter_zero(struct numachip_chip *chip, int n)
{
	chip->slots[n].raw = 0;
	chip->slots[n].stamp = local_clock();
	numachip_write(chip, NUMACHIP_COUNT_LOWER(n), 0);
	numachip_write(chip, NUMACHIP_COUNT_UPPER(n), 0);
}

/*
 * Finish a read of all 40 bits that began with @before, the lower half. The
 * order lower, upper, lower is right whether or not one half latches the other.
 * After a carry the next is seconds away, so one retry is enough.
 */
static u64 numachip_counter_read_whole(struct numachip_chip *chip, int n, u32 before)
{
	u32 upper = numachip_read(chip, NUMACHIP_COUNT_UPPER(n));
	u32 lower = numachip_read(chip, NUMACHIP_COUNT_LOWER(n));

	if (lower < before) {
		upper = numachip_read(chip, NUMACHIP_COUNT_UPPER(n));
		lower = numachip_read(chip, NUMACHIP_COUNT_LOWER(n));
	}

	return ((u64)upper << 32 | lower) & NUMACHIP_COUNT_MAX;
}

/*
 * Nobody knows whether a full counter wraps or sticks, so never let one fill.
 * The lower half runs on while the upper is cleared, and nothing is lost.
 */
static void numachip_counter_rewind(struct numachip_chip *chip, int n)
{
	struct numachip_slot *slot = &chip->slots[n];
	u64 raw;

	numachip_write(chip, NUMACHIP_COUNT_UPPER(n), 0);
	raw = numachip_counter_read_whole(chip, n, numachip_read(chip, NUMACHIP_COUNT_LOWER(n)));
	slot->total += (u32)(raw - slot->raw);
	slot->raw = raw;
	slot->stamp = local_clock();
}

static bool numachip_counter_is_intact(struct numachip_chip *chip, int n)
{
	u32 filter = numachip_read(chip, NUMACHIP_FILTER(n));

	filter &= NUMACHIP_FILTER_MASK | NUMACHIP_FILTER_COMPARE;
	if (filter != numachip_filter(chip->slots[n].config))
		return false;

	return n != NUMACHIP_TIMER_COUNTER ||
	       !(numachip_read(chip, NUMACHIP_TIMER) & NUMACHIP_TIMER_ENABLE);
}

/* Set running counters up afresh, and drop what they counted since their last read. */
static void numachip_restore(struct numachip_chip *chip, unsigned long counters)
{
	int n;

	if (test_bit(NUMACHIP_TIMER_COUNTER, &counters))
		numachip_yield_timer(chip);

	for_each_set_bit(n, &counters, NUMACHIP_COUNTERS) {
		if (!chip->slots[n].config)
			continue;
		if (n == NUMACHIP_TIMER_COUNTER)
			numachip_write(chip, NUMACHIP_TIMER, 0);
		numachip_write(chip, NUMACHIP_FILTER(n), numachip_filter(chip->slots[n].config));
		numachip_counter_zero(chip, n);
	}
}

/*
 * Tools that use /dev/mem can change the registers at any time. Check every
 * running counter's select, and the rest for those in @counters.
 */
static void numachip_audit(struct numachip_chip *chip, unsigned long counters)
{
	unsigned long damaged = 0;
	u32 changed;
	int n;

	changed = numachip_read(chip, NUMACHIP_SELECT) ^ to_numachip1(chip)->select;
	for (n = 0; n < NUMACHIP_COUNTERS; n++) {
		if (!chip->slots[n].config)
			continue;
		if ((changed & NUMACHIP_SELECT_FIELD(n)) ||
		    (test_bit(n, &counters) && !numachip_counter_is_intact(chip, n)))
			__set_bit(n, &damaged);
	}

	if (changed)
		numachip_write(chip, NUMACHIP_SELECT, to_numachip1(chip)->select);

	if (damaged) {
		numachip_restore(chip, damaged);
		numachip_note_interference(chip);
	}
}

static void numachip_counter_update_whole(struct numachip_chip *chip, int n, u32 lower)
{
	u64 raw;

	/* Scrubbing has taken the counter, so each read of its events is too low. */
	if (!chip->slots[n].config) {
		numachip_note_interference(chip);
		return;
	}

	raw = numachip_counter_read_whole(chip, n, lower);
	if (!numachip_slot_advance(&chip->slots[n], raw, NUMACHIP_COUNT_MAX, local_clock())) {
		numachip_note_interference(chip);
		numachip_counter_zero(chip, n);
		/* A tool that writes a count has probably changed the set-up too. */
		numachip_audit(chip, NUMACHIP_ALL_COUNTERS);
	}
}

void numachip1_update(struct numachip_chip *chip, int n)
{
	u32 lower = numachip_read(chip, NUMACHIP_COUNT_LOWER(n));

	if (!numachip_slot_advance_lower(&chip->slots[n], lower, local_clock()))
		numachip_counter_update_whole(chip, n, lower);
}

static void numachip_counter_program(struct numachip_chip *chip, int n, u32 config)
{
	struct numachip_slot *slot = &chip->slots[n];
	bool select_is_known = numachip_is_counting(chip);
	bool was_stopped = !slot->config;
	u32 select = to_numachip1(chip)->select & ~NUMACHIP_SELECT_FIELD(n);

	select |= FIELD_GET(NUMACHIP_CONFIG_SELECT, config) << NUMACHIP_SELECT_SHIFT(n);
	if (!select_is_known || select != to_numachip1(chip)->select)
		numachip_write(chip, NUMACHIP_SELECT, select);
	to_numachip1(chip)->select = select;

	if (was_stopped && n == NUMACHIP_TIMER_COUNTER) {
		to_numachip1(chip)->saved_timer = numachip_read(chip, NUMACHIP_TIMER);
		numachip_write(chip, NUMACHIP_TIMER, 0);
	}
	numachip_write(chip, NUMACHIP_FILTER(n), numachip_filter(config));

	/* A counter that was running is known to be sound: it only needs a read. */
	if (was_stopped)
		numachip_counter_zero(chip, n);
	slot->settled = was_stopped || chip->suspended;
	slot->held = false;
	slot->committed_users = 0;
	slot->config = config;
}

void numachip1_stop(struct numachip_chip *chip, int n)
{
	numachip_write(chip, NUMACHIP_FILTER(n), 0);
	if (n == NUMACHIP_TIMER_COUNTER)
		numachip_write(chip, NUMACHIP_TIMER, to_numachip1(chip)->saved_timer);
}

int numachip1_get(struct numachip_chip *chip, struct perf_event *event)
{
	u32 config = event->hw.config;
	int n;

	if (event == event->group_leader && !numachip1_has_room(chip, event))
		return -EAGAIN;

	/* A second round has seven counters to choose from, so there is no third. */
	do {
		n = numachip_slot_find(chip->slots, READ_ONCE(numachip_num_counters), config,
				       chip->multiplexing);
		if (n < 0)
			return n;

		/* Look before overwriting the evidence. */
		if (chip->slots[n].config != config && numachip_is_counting(chip) &&
		    !chip->suspended)
			numachip_audit(chip, BIT(n));
	} while (n == NUMACHIP_TIMER_COUNTER && !chip->slots[n].config &&
		 numachip_check_scrubbing(chip));

	if (chip->slots[n].config != config)
		numachip_counter_program(chip, n, config);
	return n;
}

void numachip1_audit(struct numachip_chip *chip)
{
	unsigned long left = 0;
	int n;

	for (n = 0; n < NUMACHIP_COUNTERS; n++)
		if (chip->slots[n].users < chip->slots[n].committed_users)
			__set_bit(n, &left);
	numachip_audit(chip, left);
}

void numachip1_poll(struct numachip_chip *chip)
{
	int n;

	numachip_yield_timer(chip);
	numachip_audit(chip, NUMACHIP_ALL_COUNTERS);
	for (n = 0; n < NUMACHIP_COUNTERS; n++) {
		if (!chip->slots[n].config)
			continue;
		numachip_counter_update_whole(chip, n,
					      numachip_read(chip, NUMACHIP_COUNT_LOWER(n)));
		if (chip->slots[n].raw >= NUMACHIP_REWIND_AT)
			numachip_counter_rewind(chip, n);
	}
}

void numachip1_resume(struct numachip_chip *chip)
{
	numachip_write(chip, NUMACHIP_SELECT, to_numachip1(chip)->select);
	numachip_restore(chip, NUMACHIP_ALL_COUNTERS);
}

/* Look for scrubbing, so that num_counters is right when somebody plans by it. */
bool numachip1_probe(struct numachip_chip *chip)
{
	if (numachip_check_scrubbing(chip))
		numachip_yield_timer(chip);
	return true;
}
