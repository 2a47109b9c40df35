// SPDX-License-Identifier: GPL-2.0
/*
 * jacobi [--fixed|--tiny] --threads N: an OpenMP solver whose threads spend most of their time at
 * barriers. One thread fills its grid, unless it is fixed. The tiny one has nothing but barriers.
 */
#include <err.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS 8
#define LINES_A_THREAD (1L << 17)
#define SWEEPS 12
#define SLICES 16

static __attribute__((noinline)) double sweep(const double *grid, long lines, int slices)
{
	double sum = 0;

#pragma omp parallel reduction(+ : sum)
	for (int slice = 0; slice < slices; slice++) {
		const double *own = grid + omp_get_thread_num() * lines * WORDS;

		for (long i = lines * slice / slices; i < lines * (slice + 1) / slices; i++)
			sum += own[i * WORDS]; /* stalls: jacobi */
#pragma omp barrier
	}
	return sum;
}

int main(int argc, char **argv)
{
	bool is_fixed = false, is_tiny = false;
	double *grid, sum = 0;
	long threads = 2, lines;

	for (int i = 1; i < argc; i++) {
		is_fixed |= !strcmp(argv[i], "--fixed");
		is_tiny |= !strcmp(argv[i], "--tiny");
		if (!strcmp(argv[i - 1], "--threads"))
			threads = strtol(argv[i], NULL, 10);
	}
	lines = is_tiny ? 64 : LINES_A_THREAD;
	grid = aligned_alloc(2 << 20, threads * lines * WORDS * sizeof(*grid)); /* data: jacobi */
	if (!grid)
		err(1, "allocating the grid");
	omp_set_num_threads(is_fixed || is_tiny ? (int)threads : 1);
#pragma omp parallel for
	for (long i = 0; i < threads * lines; i++)
		grid[i * WORDS] = 1;
	omp_set_num_threads((int)threads);
	for (int i = 0; i < SWEEPS; i++)
		sum += sweep(grid, lines, is_tiny ? 8000 : SLICES);
	printf("%g\n", sum);
	free(grid);
	return 0;
}
