// SPDX-License-Identifier: GPL-2.0
/* Opening and reading a set's groups. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "set.h"

#define OPEN_ATTEMPTS 3

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int explain_refusal(int error, int chip)
{
	char level[16];

	if (error == EMFILE)
		return fail(error, "each event on each chip takes a file descriptor, and there are"
				   " too few; raise the limit with ulimit -n");
	if (error != EACCES && error != EPERM)
		return fail(error, "cannot open an event on chip %d: %s", chip, strerror(error));

	read_text(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
	if (atoi(level) <= 0)
		return fail(error, "a seccomp filter or a security module forbids perf_event_open");
	return fail(error,
		    "no permission to count: kernel.perf_event_paranoid is %s, which asks for %s;"
		    " use sudo, or as root run: sysctl kernel.perf_event_paranoid=0",
		    level, atoi(level) > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
}

static void close_group(struct open_group *group)
{
	while (group->size)
		close(group->fds[--group->size]);
}

static int open_member(struct open_group *group, unsigned int type, uint64_t config, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.disabled = !group->size,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	long fd = syscall(SYS_perf_event_open, &attr, -1, cpu, group->size ? group->fds[0] : -1,
			  PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	group->fds[group->size++] = (int)fd;
	return 0;
}

/* A chip with no online CPU is left closed, and shows as not counted. */
static int open_group(const struct numachip_set *set, int chip, const struct event_group *events,
		      struct open_group *group)
{
	int error = 0;

	/* An open fails if the reader goes offline in the middle of it. */
	for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
		int cpu = numachip_chip_reader(set->machine, chip);

		if (cpu < 0)
			return cpu == -ENODEV ? 0 :
			       cpu == -EMFILE ? explain_refusal(EMFILE, chip) :
						cpu;

		error = 0;
		for (int i = 0; i < events->size && !error; i++)
			error = open_member(group, machine_pmu_type(set->machine),
					    events->events[i].config, cpu);
		/* When a chip loses its last CPU, groups fall apart. That takes two to see. */
		if (!error && group->size == 1)
			error = open_member(group, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, cpu);
		if (!error)
			return 0;
		close_group(group);
	}
	return explain_refusal(error, chip);
}

static int open_groups(struct numachip_set *set)
{
	int groups = set->plan.group_count, opened = 0;

	for (int i = 0; i < set_tallies(set); i++) {
		int chip = i / groups, result = 0;

		if (set->has_chip[chip])
			result =
				open_group(set, chip, &set->plan.groups[i % groups], &set->open[i]);
		if (result)
			return result;
		opened += set->open[i].size;
	}
	/* The message is that of the last chip with no reader. */
	return opened ? 0 : -ENODEV;
}

int numachip_set_start(struct numachip_set *set)
{
	int result;

	if (set->open)
		return fail(EBUSY, "the set has been started before");
	if (!set->plan.group_count)
		return fail(EINVAL, "the set has nothing to count");
	set->open = calloc(set_tallies(set), sizeof(*set->open));
	if (!set->open)
		return out_of_memory();

	result = open_groups(set);
	set->start_ns = now_ns();
	for (int i = 0; i < set_tallies(set) && !result; i++)
		if (set->open[i].size && ioctl(set->open[i].fds[0], PERF_EVENT_IOC_ENABLE, 0))
			result = fail(errno, "cannot start counting: %m");

	if (result) {
		numachip_set_stop(set);
		free(set->open);
		set->open = NULL;
	}
	set->stopped = false;
	return result;
}

void numachip_set_stop(struct numachip_set *set)
{
	pthread_mutex_lock(&set->lock);
	for (int i = 0; set->open && i < set_tallies(set); i++)
		close_group(&set->open[i]);
	set->stopped = true;
	pthread_mutex_unlock(&set->lock);
}

/* A group that is lost keeps its counts, and its coverage falls as time goes on. */
static int read_group(struct open_group *group, uint64_t ns, struct tally *tally)
{
	struct {
		uint64_t members;
		struct tally tally;
	} data = { 0 };

	if (group->size && read(group->fds[0], &data, sizeof(data)) < 0)
		return fail(errno, "cannot read the counters: %m");

	if (group->size && data.members == (uint64_t)group->size) {
		group->latest = data.tally;
		group->latest_ns = ns;
	}
	*tally = group->latest;
	tally->enabled += ns - group->latest_ns;
	return 0;
}

int numachip_sample_read(struct numachip_sample *sample)
{
	struct numachip_set *set = sample->set;
	int result = 0;

	pthread_mutex_lock(&set->lock);
	if (set->stopped)
		result = fail(EINVAL, "the set has been stopped");
	else
		sample->ns = now_ns() - set->start_ns;
	for (int i = 0; i < set_tallies(set) && !result; i++)
		result = read_group(&set->open[i], sample->ns, &sample->tallies[i]);
	pthread_mutex_unlock(&set->lock);
	return result;
}
