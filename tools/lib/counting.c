// SPDX-License-Identifier: GPL-2.0
/* Starting, pausing and stopping a set. */
#include <stdlib.h>

#include "../common/clock.h"
#include "machine.h"
#include "set.h"

/* Do @action on each chip in turn, with only that chip locked, and return the first error. */
static int on_each_chip(struct numachip_set *set, int (*action)(struct chip *chip))
{
	int first_error = 0;

	for (int i = 0; i < set->capacity; i++) {
		int result;

		if (!set->chips[i])
			continue;
		pthread_mutex_lock(&set->chips[i]->lock);
		result = action(set->chips[i]);
		pthread_mutex_unlock(&set->chips[i]->lock);
		if (!first_error)
			first_error = result;
	}
	return first_error;
}

static int open_unless_lost(struct chip *chip)
{
	int result = chip_open(chip);

	return result == -ENODEV ? 0 : result;
}

static int read_for_the_last_time(struct chip *chip)
{
	int result = chip_update(chip);

	chip->state = CHIP_PAUSED;
	return result;
}

static int release(struct chip *chip)
{
	chip_close(chip);
	return 0;
}

static void enter_state(struct numachip_set *set, enum set_state state)
{
	pthread_mutex_lock(&set->lock);
	set->earlier_ns = set->read_ns = set_elapsed_ns(set);
	set->resumed_ns = now_ns();
	set->state = state;
	pthread_mutex_unlock(&set->lock);
}

static enum set_state state_of(struct numachip_set *set)
{
	enum set_state state;

	pthread_mutex_lock(&set->lock);
	state = set->state;
	pthread_mutex_unlock(&set->lock);
	return state;
}

static bool has_open_chip(const struct numachip_set *set)
{
	for (int i = 0; i < set->capacity; i++)
		if (set->chips[i] && set->chips[i]->groups[0].size)
			return true;
	return false;
}

/* Opening is slow, so it is all done first, and the chips start close together. */
static int begin_counting(struct numachip_set *set, bool needs_a_chip)
{
	int result = on_each_chip(set, open_unless_lost);

	/* The message is that of the last chip with no online CPU. */
	if (!result && needs_a_chip && !has_open_chip(set))
		result = -ENODEV;
	if (!result)
		result = on_each_chip(set, chip_enable);

	if (result)
		on_each_chip(set, release);
	else
		enter_state(set, SET_COUNTING);
	return result;
}

/* Closing is slow too, so all chips are read first. */
static int end_counting(struct numachip_set *set, enum set_state state)
{
	int result;

	enter_state(set, state);
	result = on_each_chip(set, read_for_the_last_time);
	on_each_chip(set, release);
	return result;
}

static void free_chips(struct numachip_set *set)
{
	for (int i = 0; set->chips && i < set->capacity; i++)
		chip_free(set->chips[i]);
	free(set->chips);
	set->chips = NULL;
}

static int make_chips(struct numachip_set *set)
{
	set->chips = calloc(set->capacity, sizeof(void *));
	if (!set->chips)
		return out_of_memory();

	for (int i = 0; i < set->capacity; i++) {
		if (!set->is_chosen[i] || machine_import(set->setup.machine))
			continue;
		set->chips[i] = chip_new(&set->setup, i);
		if (!set->chips[i])
			return out_of_memory();
	}
	return 0;
}

int numachip_set_start(struct numachip_set *set)
{
	int result;

	if (set->chips)
		return fail(EBUSY, "the set has been started before");
	if (!set->setup.plan.event_count)
		return fail(EINVAL, "the set has nothing to count");
	if (set->setup.is_pinned && plan_turns(&set->setup.plan) > 1)
		return fail(E2BIG,
			    "pinned events must fit the %d counters at once, and these %d do"
			    " not; ask for fewer",
			    set->setup.plan.counters, set->setup.plan.event_count);

	set->setup.first_chip = 0;
	while (!set->is_chosen[set->setup.first_chip] && set->setup.first_chip + 1 < set->capacity)
		set->setup.first_chip++;
	result = make_chips(set);
	if (!result)
		result = begin_counting(set, !machine_import(set->setup.machine));
	if (result)
		free_chips(set);
	else
		fork_watch(set);
	return result;
}

int set_add_chip(struct numachip_set *set, int number)
{
	int result = set_check_chip(set, number);
	struct chip *chip;

	if (result)
		return result;
	if (state_of(set) != SET_COUNTING || set->regions)
		return fail(EBUSY,
			    "a chip can be added only to a set that counts, and has no regions");

	if (!machine_import(set->setup.machine)) {
		chip = chip_new(&set->setup, number);
		if (!chip)
			return out_of_memory();
		/* One that cannot be opened is lost, and each read tries again and says why. */
		chip->state = CHIP_LOST;
		chip->read_ns = now_ns();
		if (!chip_open(chip))
			chip_enable(chip);
		set->chips[number] = chip;
	}
	set->is_chosen[number] = true;
	return 0;
}

int numachip_set_pause(struct numachip_set *set)
{
	if (state_of(set) != SET_COUNTING)
		return fail(EINVAL, "the set is not counting");

	/* Events that are only disabled would be enabled again by a migration. */
	return end_counting(set, SET_PAUSED);
}

int numachip_set_resume(struct numachip_set *set)
{
	if (state_of(set) != SET_PAUSED)
		return fail(EINVAL, "the set is not paused");
	return begin_counting(set, false);
}

void numachip_set_stop(struct numachip_set *set)
{
	if (!set->chips)
		return;
	end_counting(set, SET_STOPPED);
	regions_report_open(set);
}

void numachip_set_free(struct numachip_set *set)
{
	if (!set)
		return;
	regions_report_open(set);
	regions_free(set);
	if (set->chips)
		fork_unwatch(set);
	free_chips(set);
	free(set);
}
