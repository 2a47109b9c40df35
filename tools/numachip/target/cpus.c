// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/list.h"
#include "common/text.h"
#include "cpus.h"
#include "proc.h"
#include "signals.h"

#define CPU_DIR "/sys/devices/system/cpu/"

static char *read_list(const char *name)
{
	char *list = read_file(CPU_DIR "%s", name);

	if (!list)
		fatal(EXIT_FAILURE, "cannot read " CPU_DIR "%s: %m", name);
	return list;
}

char *present_cpus(void)
{
	return read_list("present");
}

/* The kernel cuts its own list at a page, so each CPU that can go offline is asked. */
static char *cpus_in_state(bool wants_online)
{
	char *present = present_cpus(), *online = read_list("online"), state[4];
	struct number_list list = { 0 };
	long cpu, last;

	for (const char *rest = present; next_range(&rest, &cpu, &last) > 0;) {
		for (; cpu <= last; cpu++) {
			bool is_online =
				read_text(state, sizeof(state), CPU_DIR "cpu%ld/online", cpu) ?
					list_has(online, (int)cpu) :
					*state == '1';

			if (is_online == wants_online)
				number_list_add(&list, (int)cpu);
		}
	}
	free(present);
	free(online);
	return check_allocation(number_list_finish(&list));
}

char *online_cpus(void)
{
	return cpus_in_state(true);
}

char *offline_cpus(void)
{
	return cpus_in_state(false);
}

bool cpu_is_online(int cpu)
{
	char state[4];

	return !read_text(state, sizeof(state), CPU_DIR "cpu%d/online", cpu) && *state == '1';
}

/* The union of some threads' affinities, and room for one more. */
struct affinities {
	size_t size;
	cpu_set_t *all, *latest;
};

/* The kernel refuses a mask that is smaller than its own. */
static struct affinities affinities_new(void)
{
	for (size_t size = CPU_ALLOC_SIZE(sysconf(_SC_NPROCESSORS_CONF));; size *= 2) {
		cpu_set_t *mask = alloc_array(1, size);

		if (!sched_getaffinity(0, size, mask))
			return (struct affinities){ size, alloc_array(1, size), mask };
		if (errno != EINVAL)
			fatal(EXIT_FAILURE, "cannot find our own CPUs: %m");
		free(mask);
	}
}

static void affinities_add(struct affinities *affinities, pid_t tid)
{
	if (!sched_getaffinity(tid, affinities->size, affinities->latest))
		CPU_OR_S(affinities->size, affinities->all, affinities->all, affinities->latest);
}

static char *affinities_finish(struct affinities *affinities)
{
	struct number_list list = { 0 };

	for (size_t cpu = 0; cpu < affinities->size * CHAR_BIT; cpu++)
		if (CPU_ISSET_S(cpu, affinities->size, affinities->all))
			number_list_add(&list, (int)cpu);
	free(affinities->all);
	free(affinities->latest);
	return check_allocation(number_list_finish(&list));
}

char *own_cpus(void)
{
	struct affinities affinities = affinities_new();

	affinities_add(&affinities, 0);
	return affinities_finish(&affinities);
}

/* The kernel cuts a wider affinity down to the cpuset, however that is mounted. */
static void *widen_affinity(void *unused)
{
	struct affinities affinities = affinities_new();

	sched_setaffinity(0, affinities.size, memset(affinities.latest, -1, affinities.size));
	affinities_add(&affinities, 0);
	return affinities_finish(&affinities);
}

char *permitted_cpus(void)
{
	void *list;

	pthread_join(signals_start_thread(widen_affinity, NULL), &list);
	return list;
}

void pin_thread(const char *list)
{
	struct affinities affinities = affinities_new();
	long cpu, last;

	while (next_range(&list, &cpu, &last) > 0)
		for (; cpu <= last; cpu++)
			CPU_SET_S(cpu, affinities.size, affinities.all);
	sched_setaffinity(0, affinities.size, affinities.all);
	free(affinities.all);
	free(affinities.latest);
}

static void add_thread(void *affinities, pid_t pid, pid_t tid);

static void add_process(void *affinities, pid_t pid, pid_t tid)
{
	if (pid != getpid())
		proc_each_thread(pid, add_thread, affinities);
}

/* A launcher may be pinned elsewhere than what it has started. */
static void add_thread(void *affinities, pid_t pid, pid_t tid)
{
	affinities_add(affinities, tid);
	proc_each_child(pid, tid, add_process, affinities);
}

char *process_cpus(pid_t pid)
{
	struct affinities affinities = affinities_new();

	add_process(&affinities, pid, 0);
	return affinities_finish(&affinities);
}
