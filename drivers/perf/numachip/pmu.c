// SPDX-License-Identifier: GPL-2.0
/*
 * The perf callbacks. An event is a view of a counter's total: what that has
 * gained since the event started. Equal events can therefore share a counter.
 */
#include <linux/module.h>

#include "numachip.h"

int numachip_refuse(int err, const char *reason)
{
	dev_dbg(numachip_pmu.dev, "event refused: %s\n", reason);
	return err;
}

static bool numachip_can_join(struct perf_event *member)
{
	return is_software_event(member) || member->pmu == &numachip_pmu;
}

static int numachip_check_group(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	bool is_ours = numachip_can_join(leader);

	if (leader == event)
		return 0;

	for_each_sibling_event(sibling, leader)
		is_ours &= numachip_can_join(sibling);
	return is_ours ? 0 : numachip_refuse(-EINVAL, "its group spans hardware PMUs");
}

static bool numachip_has_extra_config(const struct perf_event_attr *attr)
{
	u64 extra = attr->config1 | attr->config2;

#ifdef PERF_ATTR_SIZE_VER8
	extra |= attr->config3;
#endif
#ifdef PERF_ATTR_SIZE_VER9
	extra |= attr->config4;
#endif
	return extra;
}

static int numachip_check_attr(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (is_sampling_event(event) || has_branch_stack(event) || attr->precise_ip)
		return numachip_refuse(-EOPNOTSUPP, "the chip cannot sample");
	if (event->cpu < 0 || (event->attach_state & PERF_ATTACH_TASK))
		return numachip_refuse(-EINVAL, "the chip cannot tell tasks apart");
	if (event_has_any_exclude_flag(event))
		return numachip_refuse(-EINVAL, "the chip cannot tell CPU modes apart");
	if (numachip_has_extra_config(attr))
		return numachip_refuse(-EINVAL, "config1 and up must be zero");
	return 0;
}

/* Put the event on its chip's reader. */
static int numachip_place_event(struct perf_event *event)
{
	struct numachip_chip *chip = READ_ONCE(per_cpu(numachip_cpu_chip, event->cpu));
	struct perf_event *leader = event->group_leader;
	int cpu = chip ? READ_ONCE(chip->reader) : NUMACHIP_NO_READER;

	if (cpu == NUMACHIP_NO_READER)
		return numachip_refuse(-ENODEV, "its chip has no online CPU");

	if (leader != event) {
		/* The leader may be waiting to migrate to a new reader. */
		if (leader->pmu == &numachip_pmu && leader->pmu_private == chip)
			cpu = leader->cpu;
		if (leader->cpu != cpu)
			return numachip_refuse(-EINVAL, "its leader is not on this chip's reader");
	}

	event->cpu = cpu;
	event->pmu_private = chip;
	return 0;
}

/* This runs before the core checks permissions, so it changes only @event. */
static int numachip_event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	/* The core marks an event active before add(), and an NMI can read it then. */
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	err = numachip_check_attr(event);
	if (!err)
		err = numachip_check_group(event);
	if (!err)
		err = numachip_model->event_init(event);
	if (!err)
		err = numachip_place_event(event);
	return err;
}

static void numachip_event_update(struct numachip_chip *chip, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;
	u64 total = numachip_counter_read(chip, hwc->idx);

	local64_add(total - local64_read(&hwc->prev_count), &event->count);
	local64_set(&hwc->prev_count, total);
}

static void numachip_event_read(struct perf_event *event)
{
	struct numachip_chip *chip = event->pmu_private;

	/* Whoever interrupts the driver makes do with the last count. */
	if (!numachip_lock_if_safe(chip))
		return;
	if (!(event->hw.state & PERF_HES_STOPPED))
		numachip_event_update(chip, event);
	numachip_unlock(chip);
}

/*
 * An event that was stopped without an update keeps its baseline, and so
 * catches up. The core does that to the group of a sampling leader that it
 * throttles, and lets their times run on.
 */
static void numachip_event_start_locked(struct numachip_chip *chip, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	if (hwc->state & PERF_HES_UPTODATE)
		local64_set(&hwc->prev_count, numachip_counter_read(chip, hwc->idx));
	hwc->state = 0;
}

static void numachip_event_stop_locked(struct numachip_chip *chip, struct perf_event *event)
{
	if (!(event->hw.state & PERF_HES_UPTODATE))
		numachip_event_update(chip, event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static void numachip_event_start(struct perf_event *event, int flags)
{
	struct numachip_chip *chip = event->pmu_private;

	numachip_lock(chip);
	numachip_event_start_locked(chip, event);
	numachip_unlock(chip);
}

static void numachip_event_stop(struct perf_event *event, int flags)
{
	struct numachip_chip *chip = event->pmu_private;

	event->hw.state |= PERF_HES_STOPPED;
	if (flags & PERF_EF_UPDATE) {
		numachip_lock(chip);
		numachip_event_stop_locked(chip, event);
		numachip_unlock(chip);
	}
}

static int numachip_event_add(struct perf_event *event, int flags)
{
	struct numachip_chip *chip = event->pmu_private;
	int n;

	if (numachip_missed_migration(chip))
		return -ENODEV;

	numachip_lock(chip);
	n = numachip_counter_get(chip, event);
	if (n >= 0) {
		if (numachip_migration_claim(chip, event, n))
			event->hw.state &= ~PERF_HES_UPTODATE;
		event->hw.idx = n;
		if (flags & PERF_EF_START)
			numachip_event_start_locked(chip, event);
	}
	numachip_unlock(chip);

	return min(n, 0);
}

static void numachip_event_del(struct perf_event *event, int flags)
{
	struct numachip_chip *chip = event->pmu_private;

	numachip_lock(chip);
	numachip_counter_put(chip, event->hw.idx);
	numachip_event_stop_locked(chip, event);
	numachip_migration_hold(chip, event);
	numachip_unlock(chip);
}

/* The counters are never frozen: that would lose counts for every user. */
static void numachip_pmu_disable(struct pmu *pmu)
{
}

static void numachip_pmu_enable(struct pmu *pmu)
{
	struct numachip_chip *chip = this_cpu_read(numachip_cpu_chip);
	int cpu = smp_processor_id();

	/* An open that missed a migration must not end the reader's changes for it. */
	if (chip && (cpu == READ_ONCE(chip->reader) || cpu == READ_ONCE(chip->changed_on)))
		numachip_counters_commit(chip);
}

struct pmu numachip_pmu = {
	.module		= THIS_MODULE,
	.task_ctx_nr	= perf_invalid_context,
	.capabilities	= PERF_PMU_CAP_NO_EXCLUDE,
	.event_init	= numachip_event_init,
	.pmu_enable	= numachip_pmu_enable,
	.pmu_disable	= numachip_pmu_disable,
	.add		= numachip_event_add,
	.del		= numachip_event_del,
	.start		= numachip_event_start,
	.stop		= numachip_event_stop,
	.read		= numachip_event_read,
};
