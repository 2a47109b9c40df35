// SPDX-License-Identifier: GPL-2.0
/*
 * Moves charged particles through a magnetic field. The fault is a serial first touch of a
 * static array: the main thread loads all particles, and each thread then pushes its own share.
 * The fix loads them in parallel, with the same schedule.
 */
#include <err.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 16
#define PARTICLES_PER_THREAD (1L << 17)
#define STEPS 14
#define DT 0.01

struct particle {
	double x, y, z, vx, vy, vz, charge, weight;
};

static struct particle particles[MAX_THREADS * PARTICLES_PER_THREAD]; /* data */

static void load_particles(long count, bool in_parallel)
{
#pragma omp parallel for schedule(static) if (in_parallel)
	for (long i = 0; i < count; i++)
		particles[i] = (struct particle){
			.x = i % 1024, .vx = 1, .vz = i % 4, .charge = i % 2 ? DT : -DT, .weight = 1
		};
}

static void push(long count)
{
#pragma omp parallel for schedule(static)
	for (long i = 0; i < count; i++) {
		struct particle *p = &particles[i];

		p->vx += p->charge * p->vy; /* blamed */
		p->vy -= p->charge * p->vx; /* blamed */
		p->x += DT * p->vx; /* blamed */
		p->y += DT * p->vy; /* blamed */
		p->z += DT * p->vz; /* blamed */
	}
}

int main(int argc, char **argv)
{
	long threads = 2, count;
	bool fixed = false;
	double checksum = 0;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--fixed"))
			fixed = true;
		else if (!strcmp(argv[i], "--threads") && i + 1 < argc)
			threads = strtol(argv[++i], NULL, 10);
		else
			errx(2, "usage: %s [--fixed] [--threads N]", argv[0]);
	}
	if (threads < 1 || threads > MAX_THREADS)
		errx(2, "--threads takes a number from 1 to %d", MAX_THREADS);
	omp_set_num_threads(threads);
	count = threads * PARTICLES_PER_THREAD;

	load_particles(count, fixed);
	for (int step = 0; step < STEPS; step++)
		push(count);

	for (long i = 0; i < count; i += 4099)
		checksum +=
			particles[i].weight * (particles[i].x + particles[i].y + particles[i].z);
	printf("checksum %.6f\n", checksum);
	return 0;
}
