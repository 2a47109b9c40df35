// SPDX-License-Identifier: GPL-2.0
/* touches [SECONDS]: first touches of known sizes, from each kind of code. Then it spins. */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#define NAMED __attribute__((noinline))

static const long MIB = 1 << 20;

static char *take(long size, int advice = MADV_NOHUGEPAGE)
{
	char *memory = static_cast<char *>(aligned_alloc(2 * MIB, size));

	madvise(memory, size, advice);
	return memory;
}

static NAMED void by_libc(char *memory, long size)
{
	memset(memory, 1, size); // by_libc
	asm volatile("" : : : "memory");
}

static NAMED void by_the_kernel(char *memory, long size)
{
	if (read(open("/dev/zero", O_RDONLY), memory, size) != size) // by_the_kernel
		abort();
}

static NAMED void in_huge_pages(volatile char *memory, long size)
{
	for (long at = 0; at < size; at += 4096)
		memory[at] = 1; // in_huge_pages
}

static NAMED void in_parallel(volatile char *memory, long size)
{
#pragma omp parallel for num_threads(2)
	for (long at = 0; at < size; at += 4096)
		memory[at] = 1; // in_parallel
}

namespace mesh
{
template <typename Cell> struct Grid {
	std::vector<Cell> cells;

	NAMED void load(long size)
	{
		cells.resize(size / sizeof(Cell)); // mesh::Grid<double>::load
		asm volatile("" : : : "memory");
	}
};
} // namespace mesh

static NAMED void spin(int seconds)
{
	auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);

	while (std::chrono::steady_clock::now() < end)
		for (int i = 0; i < 40000; i++)
			asm volatile(".rept 48; nop; .endr");
}

int main(int argc, char **argv)
{
	mesh::Grid<double> grid;

	by_libc(take(2 * MIB), 2 * MIB);
	by_the_kernel(take(2 * MIB), 2 * MIB);
	in_huge_pages(take(32 * MIB, MADV_HUGEPAGE), 32 * MIB);
	in_parallel(take(2 * MIB), 2 * MIB);
	grid.load(MIB);
	puts("touched");
	fflush(stdout);
	spin(argc > 1 ? atoi(argv[1]) : 0);
	return 0;
}
