// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../common/clock.h"
#include "chip.h"

#define OPEN_ATTEMPTS 3
/* If the events' time falls this far behind the clock, something may have stopped it. */
#define SLACK_NS MS
/* Together these last for two ticks at the lowest HZ. */
#define TICK_WAITS 5
#define TICK_WAIT_US 4000

static int group_count(const struct chip *chip)
{
	return chip->setup->plan.group_count;
}

static bool has_appeared(const struct chip *chip)
{
	return chip->number < numachip_machine_chips(chip->setup->machine);
}

struct chip *chip_new(const struct chip_setup *setup, int number)
{
	struct chip *chip = malloc(sizeof(*chip));
	int groups = setup->plan.group_count;

	if (!chip)
		return NULL;
	*chip = (struct chip){
		.setup = setup,
		.number = number,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.groups = calloc(groups, sizeof(*chip->groups)),
		.total = calloc(1, tally_size(groups)),
		.gain = calloc(1, tally_size(groups)),
		.estimators = calloc(groups, sizeof(*chip->estimators)),
	};
	if (!chip->groups || !chip->total || !chip->gain || !chip->estimators) {
		chip_free(chip);
		return NULL;
	}
	chip->total->is_newcomer = !has_appeared(chip);
	return chip;
}

static void close_groups(struct chip *chip)
{
	for (int i = 0; chip->groups && i < group_count(chip); i++)
		group_close(&chip->groups[i]);
}

void chip_free(struct chip *chip)
{
	if (!chip)
		return;
	close_groups(chip);
	free(chip->groups);
	free(chip->total);
	free(chip->gain);
	free(chip->estimators);
	free(chip);
}

/* How often the driver has caught another tool since the last call. */
static uint64_t new_interference(struct chip *chip)
{
	int64_t before = chip->interference;
	int64_t count = numachip_chip_interference(chip->setup->machine, chip->number);

	if (count < 0)
		return 0;
	chip->interference = count;
	return MAX(count - before, 0);
}

static int open_group(const struct chip *chip, const struct event_group *events, int cpu,
		      struct open_group *group)
{
	const struct chip_setup *setup = chip->setup;
	uint64_t configs[MAX_GROUP_EVENTS];
	int result = 0;

	for (int i = 0; i < events->size; i++)
		configs[i] = events->events[i].config;

	if (is_vmstat(events->events)) {
		group->vmstat = (struct vmstat_source){ setup->machine, chip->number,
							chip->number == setup->first_chip };
		memcpy(group->vmstat.configs, configs, events->size * sizeof(*configs));
	} else if (setup->opener) {
		result = setup->opener(setup->opener_data, cpu, configs, events->size, group->fds);
		if (result)
			set_error("cannot open events on CPU %d: %s", cpu, strerror(-result));
	} else {
		result = group_open(cpu, configs, events->size, setup->is_pinned, group->fds);
	}
	if (!result)
		group->size = events->size;
	return result;
}

static int open_groups(struct chip *chip)
{
	const struct chip_setup *setup = chip->setup;
	int cpu = numachip_chip_reader(setup->machine, chip->number);

	if (cpu < 0)
		return cpu;
	for (int i = 0; i < group_count(chip); i++) {
		int result = open_group(chip, &setup->plan.groups[i], cpu, &chip->groups[i]);

		if (result) {
			close_groups(chip);
			return result;
		}
	}
	return 0;
}

int chip_open(struct chip *chip)
{
	int result;

	if (!has_appeared(chip))
		return -ENODEV;

	/* What other tools did before now has spoiled nothing of ours. */
	new_interference(chip);

	/* An open is refused if the reader changes in the middle of it. */
	for (int attempt = 1;; attempt++) {
		result = open_groups(chip);
		if (!result || attempt == OPEN_ATTEMPTS)
			return result;
	}
}

int chip_enable(struct chip *chip)
{
	bool is_open = chip->groups[0].size;

	for (int i = 0; is_open && i < group_count(chip); i++) {
		int result = group_enable(&chip->groups[i]);

		if (!result && chip->setup->is_pinned && group_is_shut_out(&chip->groups[i]))
			result = fail(EBUSY,
				      "other programs have pinned too many of chip %d's"
				      " counters for these events to be pinned too",
				      chip->number);
		if (result) {
			close_groups(chip);
			return result;
		}
	}
	chip->state = is_open ? CHIP_COUNTING : CHIP_LOST;
	chip->total->error = is_open ? 0 : ENODEV;
	chip->read_ns = now_ns();
	return 0;
}

static int read_groups(struct chip *chip, int (*read)(struct open_group *group))
{
	for (int i = 0; i < group_count(chip); i++) {
		int result = read(&chip->groups[i]);

		if (result)
			return result;
	}
	return 0;
}

/* The chip's time goes by perf's group that is read last, which is nearest to our own clock. */
static const struct open_group *last_group(const struct chip *chip)
{
	const struct open_group *group = &chip->groups[group_count(chip) - 1];

	while (group > chip->groups && group->vmstat.machine)
		group--;
	return group;
}

static int64_t enabled_ns(const struct chip *chip)
{
	return (int64_t)(last_group(chip)->fresh.enabled_ns - last_group(chip)->added.enabled_ns);
}

/* How a read of all groups went. */
struct outcome {
	int64_t end_ns;
	/* Time in which the events counted, but which the perf core left out of their times. */
	int64_t migration_ns;
	bool is_lost;
};

static bool stands_still(const struct chip *chip, int64_t first_ns)
{
	return enabled_ns(chip) == first_ns && !group_is_broken(last_group(chip));
}

/*
 * The events' time stands still during a migration, and for good once the chip's last CPU has
 * gone. It also seems to if we were preempted after the read. A second read tells which, but
 * without a stable TSC it may have to wait for the reader's next tick.
 */
static int find_missing_time(struct chip *chip, struct outcome *outcome)
{
	int64_t first_ns = enabled_ns(chip), elapsed_ns = outcome->end_ns - chip->read_ns;
	int result = read_groups(chip, group_read);

	for (int waits = 0; !result && waits < TICK_WAITS && stands_still(chip, first_ns);
	     waits++) {
		usleep(TICK_WAIT_US);
		result = read_groups(chip, group_read);
	}
	outcome->end_ns = now_ns();
	outcome->is_lost = enabled_ns(chip) == first_ns || group_is_broken(last_group(chip));
	if (!outcome->is_lost)
		outcome->migration_ns = MAX(elapsed_ns - enabled_ns(chip), 0);
	return result;
}

static int read_chip(struct chip *chip, struct outcome *outcome)
{
	int result = read_groups(chip, group_read);

	if (result)
		return result;
	*outcome = (struct outcome){ .end_ns = now_ns() };
	for (int i = 0; i < group_count(chip); i++)
		outcome->is_lost |= group_is_broken(&chip->groups[i]);

	if (!outcome->is_lost && outcome->end_ns - chip->read_ns > enabled_ns(chip) + SLACK_NS)
		result = find_missing_time(chip, outcome);
	if (!result && outcome->is_lost)
		result = read_groups(chip, group_read_members);
	return result;
}

static int update_counting(struct chip *chip)
{
	struct tally *gain = chip->gain;
	struct outcome outcome;
	int result = read_chip(chip, &outcome);

	if (result)
		return result;

	gain->online_ns = enabled_ns(chip) + outcome.migration_ns;
	for (int i = 0; i < group_count(chip); i++) {
		struct open_group *group = &chip->groups[i];

		group_gain(&gain->groups[i], &group->fresh, &group->added, gain->online_ns);
		group->added = group->fresh;
	}
	gain->interference = new_interference(chip);

	if (outcome.is_lost) {
		close_groups(chip);
		chip->state = CHIP_LOST;
		chip->read_ns += (int64_t)gain->online_ns;
	} else if (gain->online_ns) {
		/* Otherwise let the time build up, so that quick reads cannot hide a loss. */
		chip->read_ns = outcome.end_ns;
	}
	return 0;
}

static void update_lost(struct chip *chip)
{
	int64_t lost_since = chip->read_ns;
	int result = chip_open(chip);

	if (!result)
		result = chip_enable(chip);
	chip->read_ns = now_ns();
	chip->gain->lost_ns = MAX(chip->read_ns - lost_since, 1);
	chip->gain->error = -result;
}

int chip_update(struct chip *chip)
{
	if (chip->state == CHIP_PAUSED)
		return 0;

	memset(chip->gain, 0, tally_size(group_count(chip)));
	chip->gain->reads = 1;
	if (chip->state == CHIP_COUNTING) {
		int result = update_counting(chip);

		if (result)
			return result;
	}
	if (chip->state == CHIP_LOST)
		update_lost(chip);
	chip->gain->is_newcomer = chip->total->is_newcomer && !chip->gain->online_ns;
	tally_add(chip->total, chip->estimators, chip->gain, group_count(chip));
	return 0;
}

void chip_close(struct chip *chip)
{
	bool was_open = chip->groups[0].size;

	close_groups(chip);
	if (was_open)
		chip->total->interference += new_interference(chip);
	chip->state = CHIP_PAUSED;
}
