// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "team.h"

bool fixed;
int threads = 2, work_percent = 100;

/* The CPUs that we may use, and a mask with room for all that the kernel has. */
static int *allowed, cpus;
static cpu_set_t *mask;
static size_t mask_size = sizeof(*mask);

struct member {
	pthread_t id;
	int number;
	void (*work)(int thread);
	pthread_barrier_t *start;
};

static void usage(FILE *to, const char *name, const char *purpose)
{
	fprintf(to,
		"Usage: %s [--fixed] [--threads N] [--work PERCENT]\n%s\n\n"
		"  --fixed         do the same work without the fault\n"
		"  --threads N     spread N threads over the allowed CPUs (default: 2)\n"
		"  --work PERCENT  do less work, or more (default: 100)\n",
		name, purpose);
	exit(to == stdout ? EXIT_SUCCESS : 2);
}

static int parse_count(const char *option, const char *text, int most)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > most)
		errx(2, "%s takes a number from 1 to %d, not '%s'", option, most, text);
	return (int)count;
}

static void find_allowed_cpus(void)
{
	while ((mask = malloc(mask_size)) && sched_getaffinity(0, mask_size, mask)) {
		if (errno != EINVAL)
			err(EXIT_FAILURE, "finding the allowed CPUs");
		free(mask);
		mask_size *= 2;
	}
	allowed = mask ? calloc(CPU_COUNT_S(mask_size, mask), sizeof(*allowed)) : NULL;
	if (!allowed)
		errx(EXIT_FAILURE, "out of memory");
	for (size_t cpu = 0; cpu < mask_size * CHAR_BIT; cpu++)
		if (CPU_ISSET_S(cpu, mask_size, mask))
			allowed[cpus++] = (int)cpu;
}

static const cpu_set_t *mask_of(int thread)
{
	CPU_ZERO_S(mask_size, mask);
	CPU_SET_S(allowed[thread * cpus / threads], mask_size, mask);
	return mask;
}

void team_init(int argc, char **argv, const char *purpose)
{
	static const struct option options[] = {
		{ "fixed", no_argument, NULL, 'f' },
		{ "threads", required_argument, NULL, 't' },
		{ "work", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0) {
		if (option == 'f')
			fixed = true;
		else if (option == 't')
			threads = parse_count("--threads", optarg, MAX_THREADS);
		else if (option == 'w')
			work_percent = parse_count("--work", optarg, MAX_WORK_PERCENT);
		else
			usage(option == 'h' ? stdout : stderr, argv[0], purpose);
	}
	if (optind < argc)
		usage(stderr, argv[0], purpose);

	find_allowed_cpus();
	if (sched_setaffinity(0, mask_size, mask_of(0)))
		err(EXIT_FAILURE, "moving to CPU %d", allowed[0]);
}

static void *run_member(void *argument)
{
	struct member *member = argument;

	pthread_barrier_wait(member->start);
	member->work(member->number);
	return NULL;
}

void team_run(void (*work)(int thread))
{
	static struct member members[MAX_THREADS];
	static pthread_barrier_t start;
	int count = threads;
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_barrier_init(&start, NULL, count);
	for (int i = 0; i < count; i++) {
		members[i] = (struct member){ .number = i, .work = work, .start = &start };
		if (pthread_attr_setaffinity_np(&attr, mask_size, mask_of(i)) ||
		    pthread_create(&members[i].id, &attr, run_member, &members[i]))
			errx(EXIT_FAILURE, "cannot start thread %d", i);
	}
	for (int i = 0; i < count; i++)
		pthread_join(members[i].id, NULL);
	pthread_barrier_destroy(&start);
	pthread_attr_destroy(&attr);
}
