// SPDX-License-Identifier: GPL-2.0
/*
 * Monte Carlo transport of neutrons through a slab. The fault is false sharing in a static
 * array: each thread has its own column of the tally, but a row is one run of cache lines.
 * The fix leaves a cache line between columns.
 */
#include <err.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 64
#define HISTORIES_PER_THREAD 350000
#define THICKNESS 40000
#define LONGS_PER_LINE 8

enum event {
	SCATTERED,
	ABSORBED,
	REFLECTED,
	TRANSMITTED,
	EVENTS
};

static _Alignas(64) long tally[EVENTS][MAX_THREADS * LONGS_PER_LINE]; /* data */

static enum event fly(uint64_t *seed, int *depth)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	*depth += (int)(*seed >> 49) - 14000;
	if (*depth < 0)
		return REFLECTED;
	if (*depth > THICKNESS)
		return TRANSMITTED;
	return (*seed >> 32) % 8 ? SCATTERED : ABSORBED;
}

static void follow_neutron(uint64_t *seed, int column)
{
	int depth = 0;
	enum event event;

	do {
		event = fly(seed, &depth);
		tally[event][column]++; /* blamed */
	} while (event == SCATTERED);
}

int main(int argc, char **argv)
{
	long threads = 2, spacing = 1, checksum = 0;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--fixed"))
			spacing = LONGS_PER_LINE;
		else if (!strcmp(argv[i], "--threads") && i + 1 < argc)
			threads = strtol(argv[++i], NULL, 10);
		else
			errx(2, "usage: %s [--fixed] [--threads N]", argv[0]);
	}
	if (threads < 1 || threads > MAX_THREADS)
		errx(2, "--threads takes a number from 1 to %d", MAX_THREADS);
	omp_set_num_threads(threads);

#pragma omp parallel
	{
		int me = omp_get_thread_num();
		uint64_t seed = 0x9e3779b97f4a7c15ULL * (me + 1);

		for (long history = 0; history < HISTORIES_PER_THREAD; history++)
			follow_neutron(&seed, me * spacing);
	}

	for (int event = 0; event < EVENTS; event++)
		for (int thread = 0; thread < threads; thread++)
			checksum += (event + 1) * tally[event][thread * spacing];
	printf("checksum %ld\n", checksum);
	return 0;
}
