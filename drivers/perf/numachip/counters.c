// SPDX-License-Identifier: GPL-2.0
/*
 * One chip's eight counters, as 64-bit totals.
 *
 * A register access is slow, runs with interrupts off and is itself counted
 * by the chip, so there are as few here as exact counts allow.
 */
#include <linux/io.h>
#include <linux/sched/clock.h>

#include "numachip.h"

/* At 1 GHz, half of a counter's range lasts nine minutes. */
#define NUMACHIP_POLL_NS	(NUMACHIP_POLL_SECONDS * NSEC_PER_SEC)
#define NUMACHIP_REWIND_AT	BIT_ULL(39)

#define NUMACHIP_ALL_COUNTERS	GENMASK(NUMACHIP_COUNTERS - 1, 0)

static DEFINE_PER_CPU(bool, numachip_in_driver);

void numachip_lock(struct numachip_chip *chip)
	__acquires(&chip->lock)
{
	lockdep_assert_irqs_disabled();
	this_cpu_write(numachip_in_driver, true);
	raw_spin_lock(&chip->lock);
}

/* An NMI, or a tracepoint that reads events, can fire inside the driver. */
bool numachip_lock_if_safe(struct numachip_chip *chip)
{
	if (this_cpu_read(numachip_in_driver))
		return false;

	this_cpu_write(numachip_in_driver, true);
	if (!in_nmi()) {
		raw_spin_lock(&chip->lock);
	} else if (!raw_spin_trylock(&chip->lock)) {
		this_cpu_write(numachip_in_driver, false);
		return false;
	}

	/* Sparse cannot follow a lock that is held on only some returns. */
	__release(&chip->lock);
	return true;
}

void numachip_unlock(struct numachip_chip *chip)
	__releases(&chip->lock)
{
	raw_spin_unlock(&chip->lock);
	this_cpu_write(numachip_in_driver, false);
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

static bool numachip_is_counting(struct numachip_chip *chip)
{
	int n;

	for (n = 0; n < NUMACHIP_COUNTERS; n++)
		if (chip->slots[n].config)
			return true;
	return false;
}

static void numachip_report(struct irq_work *work)
{
	struct numachip_chip *chip = container_of(work, struct numachip_chip, report);

	dev_warn_ratelimited(chip->dev.parent,
			     "chip %03x: something else wrote the counter registers; counts were lost\n",
			     chip->id);
}

static void numachip_note_interference(struct numachip_chip *chip)
{
	WRITE_ONCE(chip->interference, chip->interference + 1);
	irq_work_queue(&chip->report);
}

/* Counter 7 paces the scrubbing. Once any chip needs it, all chips make do with seven. */
static bool numachip_check_scrubbing(struct numachip_chip *chip)
{
	u32 upkeep = numachip_read(chip, NUMACHIP_TAG_UPKEEP) |
		     numachip_read(chip, NUMACHIP_DATA_UPKEEP);

	if (!(upkeep & NUMACHIP_UPKEEP_SCRUB))
		return false;

	WRITE_ONCE(chip->scrubbing, true);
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
		numachip_write(chip, NUMACHIP_TIMER, chip->saved_timer);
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

	if (chip->suspended)
		return;

	changed = numachip_read(chip, NUMACHIP_SELECT) ^ chip->select;
	for (n = 0; n < NUMACHIP_COUNTERS; n++) {
		if (!chip->slots[n].config)
			continue;
		if ((changed & NUMACHIP_SELECT_FIELD(n)) ||
		    (test_bit(n, &counters) && !numachip_counter_is_intact(chip, n)))
			__set_bit(n, &damaged);
	}

	if (changed)
		numachip_write(chip, NUMACHIP_SELECT, chip->select);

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
	if (!numachip_slot_advance(&chip->slots[n], raw, local_clock())) {
		numachip_note_interference(chip);
		numachip_counter_zero(chip, n);
		/* A tool that writes a count has probably changed the set-up too. */
		numachip_audit(chip, NUMACHIP_ALL_COUNTERS);
	}
}

/* Return counter @n's total. This takes one access if the last was recent. */
u64 numachip_counter_read(struct numachip_chip *chip, int n)
{
	struct numachip_slot *slot = &chip->slots[n];

	if (!slot->settled) {
		u32 lower = numachip_read(chip, NUMACHIP_COUNT_LOWER(n));

		if (!numachip_slot_advance_lower(slot, lower, local_clock()))
			numachip_counter_update_whole(chip, n, lower);
	}

	return slot->total;
}

static void numachip_counter_program(struct numachip_chip *chip, int n, u32 config)
{
	struct numachip_slot *slot = &chip->slots[n];
	bool select_is_known = numachip_is_counting(chip);
	bool was_stopped = !slot->config;
	u32 select = chip->select & ~NUMACHIP_SELECT_FIELD(n);

	select |= FIELD_GET(NUMACHIP_CONFIG_SELECT, config) << NUMACHIP_SELECT_SHIFT(n);
	if (!select_is_known || select != chip->select)
		numachip_write(chip, NUMACHIP_SELECT, select);
	chip->select = select;

	if (was_stopped && n == NUMACHIP_TIMER_COUNTER) {
		chip->saved_timer = numachip_read(chip, NUMACHIP_TIMER);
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

static void numachip_counter_stop(struct numachip_chip *chip, int n)
{
	numachip_write(chip, NUMACHIP_FILTER(n), 0);
	if (n == NUMACHIP_TIMER_COUNTER)
		numachip_write(chip, NUMACHIP_TIMER, chip->saved_timer);
	chip->slots[n].config = 0;
}

/*
 * To make any change, the perf core removes all events and adds them again.
 * Reading each counter once in that time lets an event that returns go on
 * from the very count at which it left.
 */
static void numachip_counter_settle(struct numachip_chip *chip, int n)
{
	numachip_counter_read(chip, n);
	chip->slots[n].settled = true;
	WRITE_ONCE(chip->changed_on, smp_processor_id());
}

/* Return a counter that counts @config, or -EAGAIN if all are taken. */
int numachip_counter_get(struct numachip_chip *chip, u32 config)
{
	int n;

	lockdep_assert_held(&chip->lock);
	/* A second round has seven counters to choose from, so there is no third. */
	do {
		n = numachip_slot_find(chip->slots, READ_ONCE(numachip_num_counters), config,
				       chip->multiplexing);
		if (n < 0)
			return n;

		/* Look before overwriting the evidence. */
		if (chip->slots[n].config != config && numachip_is_counting(chip))
			numachip_audit(chip, BIT(n));
	} while (n == NUMACHIP_TIMER_COUNTER && !chip->slots[n].config &&
		 numachip_check_scrubbing(chip));

	if (chip->slots[n].config != config)
		numachip_counter_program(chip, n, config);
	numachip_counter_settle(chip, n);
	chip->slots[n].users++;
	return n;
}

/* The counter runs on until numachip_counters_commit(). */
void numachip_counter_put(struct numachip_chip *chip, int n)
{
	lockdep_assert_held(&chip->lock);
	numachip_counter_settle(chip, n);
	chip->slots[n].users--;
}

/* Stop the counters that nobody came back for. */
static void numachip_release_unused(struct numachip_chip *chip)
{
	unsigned long left = 0;
	int n;

	for (n = 0; n < NUMACHIP_COUNTERS; n++) {
		struct numachip_slot *slot = &chip->slots[n];

		if (slot->users < slot->committed_users)
			__set_bit(n, &left);
		slot->committed_users = slot->users;
		slot->settled = chip->suspended;
	}

	/* Most runs end before the next poll, and must not miss interference. */
	if (left)
		numachip_audit(chip, left);

	for (n = 0; n < NUMACHIP_COUNTERS; n++)
		if (chip->slots[n].config && !chip->slots[n].users && !chip->slots[n].held)
			numachip_counter_stop(chip, n);
}

/*
 * Poll while anything counts, and only then. Timer functions hit tracepoints
 * under locks of their own, so the chip is unlocked first.
 */
static void numachip_unlock_and_set_timer(struct numachip_chip *chip)
	__releases(&chip->lock)
{
	bool counting = numachip_is_counting(chip);

	numachip_unlock(chip);
	if (READ_ONCE(chip->reader) != smp_processor_id())
		return;

	/* Restarting a queued timer would let multiplexing put it off for ever. */
	if (!counting)
		hrtimer_try_to_cancel(&chip->poll);
	else if (!hrtimer_is_queued(&chip->poll))
		hrtimer_start(&chip->poll, ns_to_ktime(NUMACHIP_POLL_NS),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

/* The core has finished deleting and adding events. */
void numachip_counters_commit(struct numachip_chip *chip)
{
	numachip_lock(chip);
	if (!READ_ONCE(chip->migrator))
		chip->multiplexing = chip->refused;
	chip->refused = false;
	numachip_release_unused(chip);
	numachip_unlock_and_set_timer(chip);
}

static void numachip_poll(struct numachip_chip *chip)
{
	int n;

	if (chip->suspended || !numachip_is_counting(chip))
		return;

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

static enum hrtimer_restart numachip_poll_timer(struct hrtimer *timer)
{
	struct numachip_chip *chip = container_of(timer, struct numachip_chip, poll);

	numachip_lock(chip);
	numachip_poll(chip);
	numachip_unlock_and_set_timer(chip);

	return HRTIMER_NORESTART;
}

/* On a new reader, once the events have arrived. The old one's timer is gone. */
void numachip_counters_take_over(void *data)
{
	struct numachip_chip *chip = data;
	int n;

	numachip_lock(chip);
	for (n = 0; n < NUMACHIP_COUNTERS; n++)
		chip->slots[n].held = false;
	numachip_release_unused(chip);
	numachip_poll(chip);
	numachip_unlock_and_set_timer(chip);
}

/* The totals stand still during a suspend. If that resets the chip, it is no interference. */
void numachip_counters_suspend(void *suspend)
{
	struct numachip_chip *chip = this_cpu_read(numachip_cpu_chip);

	numachip_lock(chip);
	if (suspend) {
		numachip_poll(chip);
	} else if (numachip_is_counting(chip)) {
		numachip_write(chip, NUMACHIP_SELECT, chip->select);
		numachip_restore(chip, NUMACHIP_ALL_COUNTERS);
	}
	chip->suspended = suspend;
	numachip_release_unused(chip);
	numachip_unlock(chip);
}

/* Look for scrubbing, so that num_counters is right when somebody plans by it. */
void numachip_counters_probe(void *unused)
{
	struct numachip_chip *chip = this_cpu_read(numachip_cpu_chip);

	numachip_lock(chip);
	if (numachip_check_scrubbing(chip))
		numachip_yield_timer(chip);
	numachip_unlock(chip);
}

void numachip_counters_init(struct numachip_chip *chip)
{
	raw_spin_lock_init(&chip->lock);
	init_irq_work(&chip->report, numachip_report);
	hrtimer_setup(&chip->poll, numachip_poll_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
}

void numachip_counters_exit(struct numachip_chip *chip)
{
	hrtimer_cancel(&chip->poll);
	irq_work_sync(&chip->report);
}
