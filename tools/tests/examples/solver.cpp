// SPDX-License-Identifier: GPL-2.0
/* solver vector|atomic|reduction|uneven: C++ with OpenMP, with a fault in the first two. */
#include <cstdio>
#include <cstring>
#include <vector>

#define NAMED __attribute__((noinline))

namespace heat
{
NAMED std::vector<long> make_plate(long cells)
{
	return std::vector<long>(cells, 1);
}

NAMED long add_up(const std::vector<long> &plate)
{
	long sum = 0;

#pragma omp parallel for reduction(+ : sum)
	for (size_t i = 0; i < plate.size(); i += 8)
		sum += plate[i];
	return sum;
}

/* Without rounds, one thread could do all its steps while another is briefly interrupted. */
NAMED long count_atomically(int rounds, long steps)
{
	static long count;

#pragma omp parallel
	for (int round = 0; round < rounds; round++) {
#pragma omp for
		for (long i = 0; i < steps; i++) {
#pragma omp atomic
			count += i % 3;
		}
	}
	return count;
}

NAMED long count_privately(long steps)
{
	long count = 0;

#pragma omp parallel for reduction(+ : count)
	for (long i = 0; i < steps; i++)
		count += i % 3;
	return count;
}

/* One thread has all the work, and the others wait for it at each barrier. */
NAMED void step_unevenly(int steps)
{
#pragma omp parallel
	for (int step = 0; step < steps; step++) {
#pragma omp master
		for (int i = 0; i < 5000; i++)
			asm volatile(".rept 48; nop; .endr");
#pragma omp barrier
	}
}
} // namespace heat

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "vector"))
		printf("%ld\n", heat::add_up(heat::make_plate(10 << 20)));
	else if (argc == 2 && !strcmp(argv[1], "atomic"))
		printf("%ld\n", heat::count_atomically(10, 250000));
	else if (argc == 2 && !strcmp(argv[1], "reduction"))
		printf("%ld\n", heat::count_privately(100000000));
	else if (argc == 2 && !strcmp(argv[1], "uneven"))
		heat::step_unevenly(1000);
	else
		return 2;
	return 0;
}
