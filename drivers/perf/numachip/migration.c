// SPDX-License-Identifier: GPL-2.0
/*
 * Moving a chip's events to a new reader without losing a count.
 *
 * perf_pmu_migrate_context() deletes the events, waits for an RCU grace period
 * and adds them again. It leaves that time out of both of their times, so perf
 * would show what is missed in it as an exact count that is too low.
 */
#include <linux/delay.h>
#include <linux/sched.h>

#include "numachip.h"

#define NUMACHIP_OPEN_GRACE_MS	20

/* This runs on the old reader. With no @target, the core deletes the events while that runs. */
void numachip_migrate(struct numachip_chip *chip, int target)
{
	int source = chip->reader;

	chip->migrations++;
	WRITE_ONCE(chip->migrator, current);
	numachip_set_reader(chip, target);

	/* Left behind, the timer could fire on a CPU of another chip. */
	hrtimer_cancel(&chip->poll);

	if (target != NUMACHIP_NO_READER) {
		/*
		 * An open picks its CPU in event_init(), and the core installs it
		 * later, with no lock held in between and no call to the driver.
		 * A wait for the open itself could deadlock, as some take the
		 * hotplug lock. So give those that have picked the source some
		 * time. One that is slower stays behind, and add() refuses it.
		 */
		msleep(NUMACHIP_OPEN_GRACE_MS);
		perf_pmu_migrate_context(&numachip_pmu, source, target);
		smp_call_function_single(target, numachip_counters_take_over, chip, true);
	}

	WRITE_ONCE(chip->migrator, NULL);
}

/* An open that missed a migration is better not counted than cut short. */
bool numachip_missed_migration(struct numachip_chip *chip)
{
	return !READ_ONCE(chip->migrator) && READ_ONCE(chip->reader) != smp_processor_id();
}

/*
 * Keep the counter of an event that is being deleted, if that is to migrate it.
 * One that is multiplexed is scaled by its times, and so must not count on.
 *
 * The core passes del() no reason, and the event's state is the same. Only the
 * calling task tells a migration from a user who disables the event meanwhile,
 * and who may then reset it unseen.
 */
void numachip_migration_hold(struct numachip_chip *chip, struct perf_event *event)
{
	if (!in_task() || current != READ_ONCE(chip->migrator))
		return;
	if (chip->multiplexing && !event->group_leader->attr.pinned)
		return;

	chip->slots[event->hw.idx].held = true;
	event->hw.last_tag = chip->migrations;
}

/* Whether counter @n has been kept for an event that is being added. */
bool numachip_migration_claim(struct numachip_chip *chip, struct perf_event *event, int n)
{
	struct hw_perf_event *hwc = &event->hw;
	bool was_held = chip->slots[n].held && n == hwc->idx && hwc->last_tag == chip->migrations;

	hwc->last_tag = 0;
	return was_held;
}
