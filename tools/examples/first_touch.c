// SPDX-License-Identifier: GPL-2.0
/*
 * A serial first touch. Linux puts a page on the server of the thread that first writes it,
 * so a grid that one thread fills is remote to all the others. The fix fills it in parallel.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "team.h"

/* A whole number of huge pages. */
#define CELLS ((64L * work_percent + 99) / 100 << 18)
#define PASSES 2

static long *grid;

static long first_cell(int thread)
{
	return CELLS * thread / threads;
}

static void load_grid(int thread)
{
	for (long i = first_cell(thread), end = first_cell(thread + 1); i < end; i++)
		grid[i] = i;
}

static void relax(int thread)
{
	for (int pass = 0; pass < PASSES; pass++)
		for (long i = first_cell(thread), end = first_cell(thread + 1); i < end; i++)
			grid[i] = grid[i] / 2 + 1;
}

int main(int argc, char **argv)
{
	team_init(argc, argv, "Update a grid, by default of 128 MiB, that one thread has filled.");
	/* A huge page goes to one server whole, so none should straddle two threads' parts. */
	grid = aligned_alloc(2 << 20, CELLS * sizeof(*grid));
	if (!grid)
		err(EXIT_FAILURE, "allocating the grid");

	if (fixed)
		team_run(load_grid);
	else
		for (int part = 0; part < threads; part++)
			load_grid(part);
	team_run(relax);

	printf("The last cell is %ld\n", grid[CELLS - 1]);
	free(grid);
	return 0;
}
