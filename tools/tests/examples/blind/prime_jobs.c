// SPDX-License-Identifier: GPL-2.0
/*
 * A segmented sieve that counts primes. It is healthy: the threads share a job queue under one
 * mutex and a table of small primes, but the jobs are long and the table fits in any cache.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "../../../examples/team.h"

#define ROOT 12000
#define LIMIT ((long)ROOT * ROOT)
#define SEGMENT 62500
#define JOB (8L * SEGMENT)

static int small_primes[ROOT], small_count;
static struct {
	pthread_mutex_t lock;
	long next, primes;
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void find_small_primes(void)
{
	bool composite[ROOT] = { false };

	for (int n = 3; n < ROOT; n += 2) {
		if (composite[n])
			continue;
		small_primes[small_count++] = n;
		for (int multiple = n * n; multiple < ROOT; multiple += n)
			composite[multiple] = true;
	}
}

/* Entry i stands for the odd number low + 2 * i + 1. The number 1 is counted in place of 2. */
static long sieve_segment(long low)
{
	bool composite[SEGMENT / 2];
	long primes = 0;

	memset(composite, 0, sizeof(composite));
	for (int k = 0; k < small_count; k++) {
		long p = small_primes[k], first = ((low + p - 1) / p | 1) * p;

		if (first < p * p)
			first = p * p;
		for (long i = (first - low) / 2; i < SEGMENT / 2; i += p)
			composite[i] = true;
	}
	for (int i = 0; i < SEGMENT / 2; i++)
		primes += !composite[i];
	return primes;
}

static void serve(int thread)
{
	long found = 0, low;

	(void)thread;
	do {
		pthread_mutex_lock(&queue.lock);
		queue.primes += found;
		low = queue.next;
		queue.next += JOB;
		pthread_mutex_unlock(&queue.lock);

		found = 0;
		for (long at = low; at < low + JOB && at < LIMIT; at += SEGMENT)
			found += sieve_segment(at);
	} while (low < LIMIT);
}

int main(int argc, char **argv)
{
	team_init(argc, argv, "Count primes, with jobs taken from one queue.");
	find_small_primes();
	team_run(serve);

	printf("checksum %ld\n", queue.primes);
	return 0;
}
