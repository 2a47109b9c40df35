// SPDX-License-Identifier: GPL-2.0
/*
 * Jacobi sweeps of heat along a strip. It is healthy: each thread first touches the rows that it
 * updates, and only the edge rows, a barrier and a reduction pass between threads.
 */
#include <err.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS 65536L
#define COLUMNS 128
#define SWEEPS 13
#define HUGE_PAGE (2L << 20)

typedef int row_t[COLUMNS];

static void set_start(row_t *now, row_t *next)
{
#pragma omp parallel for schedule(static)
	for (long i = 0; i < ROWS; i++)
		for (int j = 0; j < COLUMNS; j++)
			now[i][j] = next[i][j] = (i * 31 + j * j) % 4096;
}

/* Temperatures are in fixed point, so the result does not depend on the thread count. */
static long sweep(row_t *now, row_t *next)
{
	long heat = 0;

#pragma omp parallel for schedule(static) reduction(+ : heat)
	for (long i = 1; i < ROWS - 1; i++) {
		for (int j = 1; j < COLUMNS - 1; j++) {
			int around = now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1];

			next[i][j] = around >> 2;
			heat += next[i][j];
		}
	}
	return heat;
}

int main(int argc, char **argv)
{
	long threads = 2, checksum = 0;
	row_t *grid[2];

	if (argc == 3 && !strcmp(argv[1], "--threads"))
		threads = strtol(argv[2], NULL, 10);
	else if (argc != 1)
		errx(2, "usage: %s [--threads N]", argv[0]);
	if (threads < 1 || threads > 256)
		errx(2, "--threads takes a number from 1 to 256");
	omp_set_num_threads(threads);

	for (int i = 0; i < 2; i++) {
		grid[i] = aligned_alloc(HUGE_PAGE, ROWS * sizeof(row_t));
		if (!grid[i])
			err(EXIT_FAILURE, "allocating a grid");
	}
	set_start(grid[0], grid[1]);
	for (int step = 0; step < SWEEPS; step++)
		checksum += sweep(grid[step % 2], grid[1 - step % 2]);

	printf("checksum %ld\n", checksum);
	free(grid[0]);
	free(grid[1]);
	return 0;
}
