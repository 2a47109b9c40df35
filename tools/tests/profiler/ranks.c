// SPDX-License-Identifier: GPL-2.0
/*
 * MPI ranks that each work on their part of one shared window, all of which rank 0 fills. With an
 * argument each fills its own, and they meet at many barriers.
 */
#include <mpi.h>

#define CELLS (4L << 20)
#define BARRIERS 200000

static __attribute__((noinline)) void fill_part(volatile double *cells)
{
	for (long i = 0; i < CELLS; i += 512)
		cells[i] = 1;
}

static __attribute__((noinline)) void sweep_part(volatile double *cells)
{
	for (long i = 0; i < CELLS; i += 8)
		cells[i] *= 2;
}

int main(int argc, char **argv)
{
	int rank, ranks, unit;
	double *own, *part;
	MPI_Win window;
	MPI_Aint size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Win_allocate_shared(CELLS * sizeof(*own), sizeof(*own), MPI_INFO_NULL, MPI_COMM_WORLD,
				&own, &window);
	if (argc > 1)
		fill_part(own);
	for (int other = 0; argc == 1 && !rank && other < ranks; other++) {
		MPI_Win_shared_query(window, other, &size, &unit, &part);
		fill_part(part);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	sweep_part(own);
	for (int i = 0; i < (argc > 1 ? BARRIERS : 1); i++)
		MPI_Barrier(MPI_COMM_WORLD);
	MPI_Win_free(&window);
	return MPI_Finalize();
}
