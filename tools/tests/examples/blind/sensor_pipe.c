// SPDX-License-Identifier: GPL-2.0
/*
 * Half of the threads take samples, and each passes them through a ring to a partner that
 * filters them. The fault is true sharing between producer and consumer, who hand over one
 * sample at a time. The fix hands them over in batches.
 */
#include <err.h>
#include <immintrin.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../examples/team.h"

#define SAMPLES (400U << 10)
#define SLOTS 1024
#define BATCH 256

struct ring {
	_Alignas(64) atomic_uint written;
	_Alignas(64) atomic_uint taken;
	_Alignas(64) uint16_t slot[SLOTS];
};

static struct ring *rings;
static unsigned long results[MAX_THREADS];

static void produce(struct ring *ring, unsigned int seed, unsigned int batch)
{
	for (unsigned int at = 0; at < SAMPLES; at += batch) {
		unsigned int end = at + batch;

		while (end - atomic_load(&ring->taken) > SLOTS) /* blamed */
			_mm_pause();
		for (unsigned int i = at; i < end; i++)
			ring->slot[i % SLOTS] = rand_r(&seed) % 4096; /* blamed */
		atomic_store_explicit(&ring->written, end, memory_order_release); /* blamed */
	}
}

static unsigned long consume(struct ring *ring, unsigned int batch)
{
	unsigned long level = 0, sum = 0;

	for (unsigned int at = 0; at < SAMPLES; at += batch) {
		unsigned int end = at + batch;

		while (atomic_load(&ring->written) < end) /* blamed */
			_mm_pause();
		for (unsigned int i = at; i < end; i++) {
			level = (7 * level + ring->slot[i % SLOTS]) / 8; /* blamed */
			sum += level * level;
		}
		atomic_store_explicit(&ring->taken, end, memory_order_release); /* blamed */
	}
	return sum;
}

static void run_stage(int thread)
{
	int pairs = threads / 2;
	unsigned int batch = fixed ? BATCH : 1;

	if (thread < pairs)
		produce(&rings[thread], thread + 1, batch);
	else
		results[thread] = consume(&rings[thread - pairs], batch);
}

int main(int argc, char **argv)
{
	unsigned long checksum = 0;
	size_t size;

	team_init(argc, argv, "Pass samples from producers to filters through rings.");
	if (threads % 2)
		errx(2, "--threads takes an even number");
	size = threads / 2 * sizeof(*rings);
	rings = aligned_alloc(64, size); /* data */
	if (!rings)
		err(EXIT_FAILURE, "allocating the rings");
	memset(rings, 0, size);

	team_run(run_stage);

	for (int thread = 0; thread < threads; thread++)
		checksum += results[thread];
	printf("checksum %lu\n", checksum);
	free(rings);
	return 0;
}
