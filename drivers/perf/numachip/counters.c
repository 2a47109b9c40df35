// SPDX-License-Identifier: GPL-2.0
/*
 * A chip's counters as 64-bit totals, which any number of events can use.
 *
 * A register access is slow, runs with interrupts off and is itself counted
 * by the chip, so there are as few as exact counts allow.
 */
#include "numachip.h"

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

bool numachip_is_counting(struct numachip_chip *chip)
{
	int n;

	for (n = 0; n < numachip_model->slots; n++)
		if (chip->slots[n].config)
			return true;
	return false;
}

void numachip_note_interference(struct numachip_chip *chip)
{
	WRITE_ONCE(chip->interference, chip->interference + 1);
	irq_work_queue(&chip->report);
}

/* Return counter @n's total. This takes one access if the last was recent. */
u64 numachip_counter_read(struct numachip_chip *chip, int n)
{
	if (!chip->slots[n].settled)
		numachip_model->update(chip, n);
	return chip->slots[n].total;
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

/* Return a counter that counts for @event, or -EAGAIN if all are taken. */
int numachip_counter_get(struct numachip_chip *chip, struct perf_event *event)
{
	int n;

	lockdep_assert_held(&chip->lock);
	n = numachip_model->get(chip, event);
	if (n < 0) {
		chip->refused |= !event->group_leader->attr.pinned;
		return n;
	}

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

/* Give up the counters that nobody came back for. */
static void numachip_release_unused(struct numachip_chip *chip)
{
	struct numachip_slot *slot, *end = chip->slots + numachip_model->slots;
	bool some_left = false;

	for (slot = chip->slots; slot < end; slot++) {
		some_left |= slot->users < slot->committed_users;
		slot->settled = chip->suspended;
	}

	/* Most runs end before the next poll, and must not miss interference. */
	if (some_left && !chip->suspended)
		numachip_model->audit(chip);

	for (slot = chip->slots; slot < end; slot++) {
		slot->committed_users = slot->users;
		if (!slot->config || slot->users || slot->held)
			continue;
		if (numachip_model->stop)
			numachip_model->stop(chip, slot - chip->slots);
		slot->config = 0;
	}
}

/*
 * Poll while anything counts, and only then. Timer functions hit tracepoints
 * under locks of their own, so the chip is unlocked first.
 */
static void numachip_unlock_and_set_timer(struct numachip_chip *chip)
	__releases(&chip->lock)
{
	bool counting = numachip_is_counting(chip);
	ktime_t period = ns_to_ktime(chip->poll_ns);

	numachip_unlock(chip);
	if (READ_ONCE(chip->reader) != smp_processor_id())
		return;

	/* Restarting a queued timer would let multiplexing put it off for ever. */
	if (!counting)
		hrtimer_try_to_cancel(&chip->poll);
	else if (!hrtimer_is_queued(&chip->poll))
		hrtimer_start(&chip->poll, period, HRTIMER_MODE_REL_PINNED_HARD);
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
	if (!chip->suspended && numachip_is_counting(chip))
		numachip_model->poll(chip);
}

static enum hrtimer_restart numachip_poll_timer(struct hrtimer *timer)
{
	struct numachip_chip *chip = container_of(timer, struct numachip_chip, poll);

	numachip_lock(chip);
	numachip_poll(chip);
	numachip_unlock_and_set_timer(chip);

	return HRTIMER_NORESTART;
}

static void numachip_report(struct irq_work *work)
{
	struct numachip_chip *chip = container_of(work, struct numachip_chip, report);
	unsigned long flags;

	dev_warn_ratelimited(chip->dev.parent,
			     "chip %03x: something else wrote the counter registers; counts were lost\n",
			     chip->id);

	/* The model may want its next poll sooner now, which a read cannot arrange. */
	local_irq_save(flags);
	if (READ_ONCE(chip->reader) == smp_processor_id() &&
	    hrtimer_get_remaining(&chip->poll) > (ktime_t)READ_ONCE(chip->poll_ns)) {
		hrtimer_try_to_cancel(&chip->poll);
		numachip_lock(chip);
		numachip_unlock_and_set_timer(chip);
	}
	local_irq_restore(flags);
}

/* On a new reader, once the events have arrived. The old one's timer is gone. */
void numachip_counters_take_over(void *data)
{
	struct numachip_chip *chip = data;
	int n;

	numachip_lock(chip);
	for (n = 0; n < numachip_model->slots; n++)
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
	if (suspend)
		numachip_poll(chip);
	else if (numachip_is_counting(chip))
		numachip_model->resume(chip);
	chip->suspended = suspend;
	numachip_release_unused(chip);
	numachip_unlock(chip);
}

void numachip_counters_init(struct numachip_chip *chip)
{
	chip->poll_ns = NUMACHIP_POLL_NS;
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
