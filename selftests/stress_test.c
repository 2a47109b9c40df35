// SPDX-License-Identifier: GPL-2.0
/*
 * Threads open, enable, disable, reset, read and close groups at random, while
 * CPUs come and go, and every read is compared with the true count. The driver
 * is reloaded between rounds. NUMACHIP_SEED and NUMACHIP_OPERATIONS steer it.
 */
#include <err.h>
#include <kselftest_harness.h>
#include <pthread.h>
#include <random.h>
#include <stdatomic.h>

#include "emulated.h"

#define THREADS 6
#define GROUPS 4
#define MEMBERS 3
#define MAX_ROUND 20000

/* A group's previous read. */
struct checkpoint {
	bool valid;
	unsigned int hotplugs;
	struct reading times;
	uint64_t counts[MEMBERS], truths[MEMBERS];
};

struct group {
	struct checkpoint last;
	uint64_t configs[MEMBERS];
	/* True counts: at the last reset, at the last enable, and while enabled before it. */
	uint64_t at_reset[MEMBERS], at_enable[MEMBERS], banked[MEMBERS];
	int size, chip, fds[MEMBERS];
	/* The chip's hotplug count just before the open, and before the last disable. */
	unsigned int opened, disabled;
	bool enabled, raced_with_hotplug, maybe_woken;
};

/* Traffic moves only under the write lock, so each operation sees one instant. */
static pthread_rwlock_t traffic = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
/* Odd while one of the chip's CPUs is going offline. */
static atomic_uint hotplugs[EMU_MAX_CHIPS];
static atomic_long remaining, exact_reads, bounded_reads, exact_intervals, offlines, stranded;
static int cpus_of[EMU_MAX_CHIPS][2], kinds;
static struct perf_event_attr base_attr;

static unsigned int below(uint64_t *seed, unsigned int limit)
{
	return random_next(seed) % limit;
}

static bool hotplug_since(int chip, unsigned int then)
{
	return then % 2 || hotplugs[chip] != then;
}

static void close_group(struct group *group)
{
	close_all(group->fds, group->size);
	group->size = 0;
}

static void open_group(struct group *group, uint64_t *seed)
{
	int size = 1 + (int)below(seed, MEMBERS), chip = (int)below(seed, chip_count());

	*group = (struct group){ .chip = chip, .enabled = true, .opened = hotplugs[chip] };
	for (int i = 0; i < size; i++) {
		struct perf_event_attr attr = base_attr;
		int fd;

		attr.config = signal_config(5 * (int)below(seed, kinds));
		group->configs[i] = attr.config;
		fd = try_open(&attr, -1, cpus_of[chip][below(seed, 2)], i ? group->fds[0] : -1);
		if (fd < 0) {
			/* The leader migrated in the middle of the open. */
			if ((fd != -EINVAL && fd != -ENODEV) || !hotplug_since(chip, group->opened))
				errx(1, "open: %s", strerror(-fd));
			close_group(group);
			return;
		}
		group->fds[group->size++] = fd;
		group->at_reset[i] = emu_truth(chip, attr.config);
		group->at_enable[i] = group->at_reset[i];
	}
	group->raced_with_hotplug = hotplug_since(chip, group->opened);
}

/* The core enables whatever it migrates. */
static void note_waking(struct group *group)
{
	if (!group->enabled && hotplug_since(group->chip, group->disabled))
		group->maybe_woken = true;
}

static void toggle_group(struct group *group)
{
	unsigned int before = hotplugs[group->chip];

	event_ioctl(group->fds[0], group->enabled ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
	note_waking(group);
	for (int i = 0; i < group->size; i++) {
		uint64_t truth = emu_truth(group->chip, group->configs[i]);

		if (group->enabled)
			group->banked[i] += truth - group->at_enable[i];
		group->at_enable[i] = truth;
	}
	group->last.valid = false;
	group->enabled = !group->enabled;
	group->disabled = before;
}

static void reset_group(struct group *group)
{
	for (int i = 0; i < group->size; i++) {
		event_ioctl(group->fds[i], PERF_EVENT_IOC_RESET);
		group->at_reset[i] = emu_truth(group->chip, group->configs[i]);
		group->at_enable[i] = group->at_reset[i];
		group->banked[i] = 0;
	}
	group->last.valid = false;
}

/* An open that stalls through a whole migration is left on the old CPU, and never runs again. */
static bool is_stranded(const struct group *group)
{
	uint64_t counts[MEMBERS], running;

	if (!group->raced_with_hotplug)
		return false;
	event_ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE);
	while (hotplugs[group->chip] % 2)
		sleep_ns(MS);
	running = group_read(group->fds[0], counts).running;
	/* Each read makes that CPU run, so these are as many rotations on any host. */
	for (int i = 0; i < 125; i++) {
		sleep_ns(4 * MS);
		if (group_read(group->fds[0], counts).running != running)
			return false;
	}
	return true;
}

/* Between two reads, a multiplexed group that ran all the time or never has an exact count. */
static void check_interval(struct group *group, const struct checkpoint *now)
{
	const struct checkpoint *last = &group->last;
	uint64_t enabled = now->times.enabled - last->times.enabled;
	uint64_t running = now->times.running - last->times.running;

	if (!last->valid || hotplug_since(group->chip, last->hotplugs) || !enabled ||
	    (running && running != enabled))
		return;

	for (int i = 0; i < group->size; i++) {
		uint64_t gain = now->counts[i] - last->counts[i];
		uint64_t due = running ? now->truths[i] - last->truths[i] : 0;

		if (gain != due)
			errx(1, "chip %d, config %#lx: gained %lu, not %lu, in %lu of %lu ns",
			     group->chip, group->configs[i], gain, due, running, enabled);
		exact_intervals += kinds > 8 && due;
	}
}

static void check_group(struct group *group)
{
	struct checkpoint now = { .valid = true, .hotplugs = hotplugs[group->chip] };
	uint64_t *counts = now.counts;
	struct reading times = group_read(group->fds[0], counts);

	note_waking(group);
	for (int i = 0; i < group->size; i++) {
		uint64_t truth = emu_truth(group->chip, group->configs[i]);
		uint64_t due =
			group->banked[i] + (group->enabled ? truth - group->at_enable[i] : 0);
		uint64_t most = group->maybe_woken ? truth - group->at_reset[i] : due;
		uint64_t least = kinds > 8 && !is_numachip2() ? 0 : due;
		bool falls_short = (int)times.count != group->size || counts[i] < least;

		if (falls_short && is_stranded(group)) {
			stranded++;
			close_group(group);
			return;
		}
		if (falls_short || counts[i] > most)
			errx(1,
			     "chip %d, config %#lx: read %lu, not %lu to %lu; %lu members of %d%s",
			     group->chip, group->configs[i], counts[i], least, most, times.count,
			     group->size,
			     group->raced_with_hotplug ? ", opened during a migration" : "");
		*(least == most ? &exact_reads : &bounded_reads) += 1;
		now.truths[i] = truth;
	}

	now.times = times;
	check_interval(group, &now);
	group->last = now;
}

static void operate(struct group *group, uint64_t *seed)
{
	unsigned int choice = below(seed, 10);

	if (!group->size)
		open_group(group, seed);
	else if (choice < 5)
		check_group(group);
	else if (choice < 8)
		toggle_group(group);
	else if (choice < 9)
		reset_group(group);
	else
		close_group(group);
}

static void *worker(void *seed)
{
	struct group groups[GROUPS] = { 0 };

	while (remaining-- > 0) {
		if (!below(seed, 4)) {
			pthread_rwlock_wrlock(&traffic);
			emu_chip_set((int)below(seed, chip_count()), EMU_STEP, below(seed, 50000));
			pthread_rwlock_unlock(&traffic);
		}
		pthread_rwlock_rdlock(&traffic);
		operate(&groups[below(seed, GROUPS)], seed);
		pthread_rwlock_unlock(&traffic);
	}
	for (int i = 0; i < GROUPS; i++)
		close_group(&groups[i]);
	return NULL;
}

static void toggle_a_cpu(uint64_t *seed)
{
	int chip = (int)below(seed, chip_count());
	int cpu = below(seed, 4) ? chip_reader(chip) : cpus_of[chip][below(seed, 2)];

	if (cpu == 0)
		return;
	hotplugs[chip]++;
	if (cpu_set_online(cpu, false))
		err(1, "taking CPU %d offline", cpu);
	hotplugs[chip]++;
	if (cpu_set_online(cpu, true))
		err(1, "bringing CPU %d online", cpu);
	offlines++;
}

static void run_round(struct __test_metadata *_metadata, int round, long operations, uint64_t *seed)
{
	pthread_t threads[THREADS];
	uint64_t seeds[THREADS];

	ASSERT_EQ(0, driver_unload());
	emu_set(EMU_SCRAMBLE, random_next(seed));
	emu_set(EMU_STICKY, round % 2);
	ASSERT_EQ(0, driver_load());

	base_attr = event_attr(0);
	base_attr.read_format |= PERF_FORMAT_GROUP;
	/* Every fourth round multiplexes, and is exact only between some reads. */
	kinds = round % 4 == 3 ? 12 : 8;
	remaining = operations;

	for (int i = 0; i < THREADS; i++) {
		seeds[i] = random_next(seed);
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, worker, &seeds[i]));
	}
	for (uint64_t hotplug_seed = random_next(seed); remaining > 0; sleep_ns(50 * MS))
		toggle_a_cpu(&hotplug_seed);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	EXPECT_EQ(0, poll_timers().count);
	for (int chip = 0; chip < chip_count(); chip++)
		EXPECT_EQ(0, chip_number(chip, "interference"));
}

static long setting(const char *name, long otherwise)
{
	const char *text = getenv(name);
	char *end;
	long value;

	if (!text)
		return otherwise;
	value = strtol(text, &end, 0);
	if (*end || value <= 0)
		errx(1, "%s must be a positive number, not '%s'", name, text);
	return value;
}

FIXTURE(stress)
{};

FIXTURE_SETUP(stress)
{
	if (!emulator_reset())
		SKIP(return, NO_EMULATOR);
}

FIXTURE_TEARDOWN(stress)
{
}

TEST_F_TIMEOUT(stress, random_operations_match_the_truth, 86400)
{
	long operations = setting("NUMACHIP_OPERATIONS", 8000), done = 0;
	long each = operations / 4 < MAX_ROUND ? operations / 4 + 1 : MAX_ROUND;
	uint64_t seed = setting("NUMACHIP_SEED", 1);
	int round;

	TH_LOG("seed %lu", seed);
	for (int chip = 0; chip < chip_count(); chip++) {
		cpus_of[chip][0] = chip_cpu(chip, 0);
		cpus_of[chip][1] = chip_cpu(chip, 1);
		ASSERT_LT(0, cpus_of[chip][1]);
	}

	for (round = 0; done < operations; round++, done += each) {
		run_round(_metadata, round, each, &seed);
		if (round % 5 == 4)
			TH_LOG("%ld operations so far; %ld opens missed a migration", done + each,
			       stranded);
	}

	TH_LOG("%ld operations, %d rounds, %ld offlines; %ld counts exact, %ld within bounds", done,
	       round, offlines, exact_reads, bounded_reads);
	EXPECT_LT(operations / 4, (long)exact_reads);
	TH_LOG("%ld intervals of multiplexed rounds were exact", exact_intervals);
	EXPECT_LT(0, (long)exact_intervals);
	EXPECT_LT(0, (long)offlines);
	TH_LOG("%ld opens missed a migration", stranded);
	EXPECT_GE(2 + offlines / 20, (long)stranded);
}

TEST_HARNESS_MAIN
