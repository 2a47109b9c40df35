// SPDX-License-Identifier: GPL-2.0
/*
 * A library to preload, with which the kernel seems to have 5,184 CPUs. Every thread may run on
 * the even ones. The CPUs that a program asks for are added to the file "cpus".
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CPUS 5184
#define ARGUMENTS 6

static void log_cpu(int cpu)
{
	static FILE *log;

	if (!log)
		log = fopen("cpus", "ae");
	if (log)
		dprintf(fileno(log), "%d\n", cpu);
}

static int log_mask(size_t size, const cpu_set_t *mask)
{
	for (int cpu = 0; cpu < CPUS; cpu++)
		if (CPU_ISSET_S(cpu, size, mask))
			log_cpu(cpu);
	return 0;
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *mask)
{
	if (size < CPU_ALLOC_SIZE(CPUS)) {
		errno = EINVAL;
		return -1;
	}
	CPU_ZERO_S(size, mask);
	for (int cpu = 0; cpu < CPUS; cpu += 2)
		CPU_SET_S(cpu, size, mask);
	return 0;
}

/* The recorder's own threads are not what its test asks about. */
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *mask)
{
	return strcmp(program_invocation_short_name, "numachip") ? log_mask(size, mask) : 0;
}

int pthread_attr_setaffinity_np(pthread_attr_t *attr, size_t size, const cpu_set_t *mask)
{
	return log_mask(size, mask);
}

/* The recorder's software events all go to the real CPU 0, where they had better count nothing. */
long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr;
	long rest[ARGUMENTS - 1];
	va_list args;

	va_start(args, number);
	attr = va_arg(args, struct perf_event_attr *);
	for (int i = 0; i < ARGUMENTS - 1; i++)
		rest[i] = va_arg(args, long);
	va_end(args);

	if (number == SYS_perf_event_open && attr->type == PERF_TYPE_SOFTWARE &&
	    (int)rest[1] >= 0) {
		log_cpu((int)rest[1]);
		rest[1] = 0;
		attr->disabled = 1;
	}
	return real(number, attr, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
