// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <getopt.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "team.h"

bool fixed;
int threads = 2;

static int allowed[CPU_SETSIZE], cpus;

struct member {
	pthread_t id;
	int number;
	void (*work)(int thread);
	pthread_barrier_t *start;
};

static void usage(FILE *to, const char *name, const char *purpose)
{
	fprintf(to,
		"Usage: %s [--fixed] [--threads N]\n%s\n\n"
		"  --fixed      do the same work without the fault\n"
		"  --threads N  spread N threads over the allowed CPUs (default: 2)\n",
		name, purpose);
	exit(to == stdout ? EXIT_SUCCESS : 2);
}

static int parse_threads(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > MAX_THREADS)
		errx(2, "--threads takes a number from 1 to %d, not '%s'", MAX_THREADS, text);
	return (int)count;
}

static cpu_set_t cpu_of(int thread)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(allowed[thread * cpus / threads], &set);
	return set;
}

void team_init(int argc, char **argv, const char *purpose)
{
	static const struct option options[] = {
		{ "fixed", no_argument, NULL, 'f' },
		{ "threads", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	cpu_set_t set;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0) {
		if (option == 'f')
			fixed = true;
		else if (option == 't')
			threads = parse_threads(optarg);
		else
			usage(option == 'h' ? stdout : stderr, argv[0], purpose);
	}
	if (optind < argc)
		usage(stderr, argv[0], purpose);

	if (sched_getaffinity(0, sizeof(set), &set))
		err(EXIT_FAILURE, "finding the allowed CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			allowed[cpus++] = cpu;

	set = cpu_of(0);
	if (sched_setaffinity(0, sizeof(set), &set))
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
		cpu_set_t set = cpu_of(i);

		members[i] = (struct member){ .number = i, .work = work, .start = &start };
		if (pthread_attr_setaffinity_np(&attr, sizeof(set), &set) ||
		    pthread_create(&members[i].id, &attr, run_member, &members[i]))
			errx(EXIT_FAILURE, "cannot start thread %d", i);
	}
	for (int i = 0; i < count; i++)
		pthread_join(members[i].id, NULL);
	pthread_barrier_destroy(&start);
	pthread_attr_destroy(&attr);
}
