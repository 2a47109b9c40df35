// SPDX-License-Identifier: GPL-2.0
/*
 * A hot lock. Every thread takes it for every sample, so the lock and the histogram that it
 * guards never stay on one server. The fix counts in private, and takes the lock once.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "team.h"

#define SAMPLES (10000 * work_percent)
#define BINS 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long histogram[BINS];

static void add_to_bin(int bin, long count)
{
	pthread_mutex_lock(&lock);
	histogram[bin] += count;
	pthread_mutex_unlock(&lock);
}

static void count_samples(int thread)
{
	unsigned int seed = thread + 1;
	long own[BINS] = { 0 };

	for (int sample = SAMPLES / threads; sample > 0; sample--) {
		int bin = rand_r(&seed) % BINS;

		if (fixed)
			own[bin]++;
		else
			add_to_bin(bin, 1);
	}
	for (int bin = 0; fixed && bin < BINS; bin++)
		add_to_bin(bin, own[bin]);
}

int main(int argc, char **argv)
{
	team_init(argc, argv, "Fill a histogram under one lock, taken for every sample.");
	team_run(count_samples);

	printf("The first bin has %ld samples\n", histogram[0]);
	return 0;
}
