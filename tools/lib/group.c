// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../common/clock.h"
#include "../common/text.h"
#include "group.h"
#include "machine.h"

static int explain_refusal(int error, int cpu)
{
	char level[16];

	if (error == EMFILE)
		return fail(error, "each event on each chip takes a file descriptor, and there are"
				   " too few; raise the limit with ulimit -n");
	if (error != EACCES && error != EPERM)
		return fail(error, "cannot open an event on CPU %d: %s", cpu, strerror(error));

	read_text(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
	if (atoi(level) <= 0)
		return fail(error, "a seccomp filter or a security module forbids perf_event_open");
	return fail(
		error,
		"no permission to count: kernel.perf_event_paranoid is %s, which asks for %s;"
		" use sudo, or a daemon, as with numachip stat --connect 9747; or see"
		" \"Permissions\" in numachip(1); or to let every user watch the whole machine, as"
		" root run: sysctl kernel.perf_event_paranoid=0",
		level, atoi(level) > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
}

static int open_event(unsigned int type, uint64_t config, int cpu, int leader, bool is_pinned)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.disabled = leader < 0,
		.pinned = leader < 0 && is_pinned,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int group_open(int cpu, const uint64_t *configs, int count, bool is_pinned, int *fds)
{
	const struct model *model = local_model();
	char type[16];
	int result;

	if (count < 1 || count > model->max_group_events)
		return fail(EINVAL, "a group has 1 to %d events, not %d", model->max_group_events,
			    count);

	/* A driver that has been reloaded may have another type. */
	result = read_text(type, sizeof(type), PMU_DIRS "%s/type", model->pmu);
	if (result)
		return explain_refusal(-result, cpu);

	for (int i = 0; i < count; i++) {
		fds[i] = open_event(strtoul(type, NULL, 10), configs[i], cpu, i ? fds[0] : -1,
				    is_pinned);
		if (fds[i] >= 0)
			continue;
		result = errno;
		while (i--)
			close(fds[i]);
		return explain_refusal(result, cpu);
	}
	return 0;
}

int numachip_group_open(int cpu, const uint64_t *configs, int count, int *fds)
{
	return group_open(cpu, configs, count, false, fds);
}

bool group_is_shut_out(const struct open_group *group)
{
	struct group_reading reading;

	return !group->vmstat.machine && !read(group->fds[0], &reading, sizeof(reading));
}

static int read_vmstat(const struct open_group *group, struct group_reading *reading)
{
	struct group_reading now = { group->size, now_ns() - group->start.enabled_ns };
	int result = vmstat_read(&group->vmstat, group->size, now.counts);

	now.running_ns = now.enabled_ns;
	for (int i = 0; i < group->size; i++)
		now.counts[i] -= group->start.counts[i];
	if (!result)
		*reading = now;
	return result;
}

int group_enable(struct open_group *group)
{
	if (group->vmstat.machine)
		return read_vmstat(group, &group->start);
	if (ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0))
		return fail(errno, "cannot start counting: %m");
	return 0;
}

static int read_event(int fd, struct group_reading *reading)
{
	if (read(fd, reading, sizeof(*reading)) < 0)
		return fail(errno, "cannot read the counters: %m");
	return 0;
}

int group_read(struct open_group *group)
{
	return group->vmstat.machine ? read_vmstat(group, &group->fresh) :
				       read_event(group->fds[0], &group->fresh);
}

bool group_is_broken(const struct open_group *group)
{
	return group->fresh.members != (uint64_t)group->size;
}

int group_read_members(struct open_group *group)
{
	int result = group_read(group);

	if (result || !group_is_broken(group))
		return result;

	for (int i = 1; i < group->size; i++) {
		struct group_reading own;

		result = read_event(group->fds[i], &own);
		if (result)
			return result;
		group->fresh.counts[i] = own.counts[0];
	}
	return 0;
}

void group_close(struct open_group *group)
{
	while (group->size && !group->vmstat.machine)
		close(group->fds[--group->size]);
	*group = (struct open_group){ 0 };
}

void group_gain(struct group_tally *gain, const struct group_reading *end,
		const struct group_reading *start, uint64_t online_ns)
{
	uint64_t running_ns = end->running_ns - start->running_ns;

	/* Groups are read one after another, but all are scaled to the chip's time. */
	if (running_ns < end->enabled_ns - start->enabled_ns) {
		gain->running_ns = running_ns;
		gain->waiting_ns = online_ns > running_ns ? online_ns - running_ns : 1;
	} else {
		gain->running_ns = running_ns ? online_ns : 0;
	}
	for (int i = 0; i < MAX_GROUP_EVENTS; i++)
		gain->counted[i] = end->counts[i] - start->counts[i];
}
