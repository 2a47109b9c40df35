// SPDX-License-Identifier: GPL-2.0
/*
 * Picks grey levels for an image by k-means. It is healthy: each thread makes its own big tile,
 * and in each round only copies the levels and adds its sums to the shared ones under a mutex.
 */
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <err.h>
#include <mutex>
#include <pthread.h>
#include <sched.h>
#include <thread>
#include <vector>

constexpr int PIXELS = 4 << 20, LEVELS = 4, ROUNDS = 5;
using Levels = std::array<long, LEVELS>;

static Levels levels = { 100, 900, 2000, 60000 }, total_sum, total_count;
static std::mutex totals_lock;
static pthread_barrier_t barrier;

static void pin(int thread, int threads)
{
	cpu_set_t set;
	std::vector<int> cpus;

	if (sched_getaffinity(0, sizeof(set), &set))
		err(EXIT_FAILURE, "finding the allowed CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			cpus.push_back(cpu);
	CPU_ZERO(&set);
	CPU_SET(cpus[thread * cpus.size() / threads], &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(EXIT_FAILURE, "pinning thread %d", thread);
}

static void cluster(int thread, int threads)
{
	unsigned seed = thread + 1;

	pin(thread, threads);
	std::vector<int> tile(PIXELS / threads);
	for (int &pixel : tile)
		pixel = (seed = seed * 1664525 + 1013904223) >> 16;

	for (int round = 0; round < ROUNDS; round++) {
		Levels own = levels, sum{}, count{};

		for (int pixel : tile) {
			int best = 0;

			for (int k = 1; k < LEVELS; k++)
				if (labs(pixel - own[k]) < labs(pixel - own[best]))
					best = k;
			sum[best] += pixel;
			count[best]++;
		}
		totals_lock.lock();
		for (int k = 0; k < LEVELS; k++) {
			total_sum[k] += sum[k];
			total_count[k] += count[k];
		}
		totals_lock.unlock();
		pthread_barrier_wait(&barrier);
		for (int k = 0; thread == 0 && k < LEVELS; k++) {
			if (total_count[k])
				levels[k] = total_sum[k] / total_count[k];
			total_sum[k] = total_count[k] = 0;
		}
		pthread_barrier_wait(&barrier);
	}
}

int main(int argc, char **argv)
{
	long threads = 2;

	if (argc == 3 && !strcmp(argv[1], "--threads"))
		threads = strtol(argv[2], nullptr, 10);
	else if (argc != 1)
		errx(2, "usage: %s [--threads N]", argv[0]);
	if (threads < 1 || threads > 256)
		errx(2, "--threads takes a number from 1 to 256");
	pthread_barrier_init(&barrier, nullptr, threads);
	try {
		std::vector<std::thread> team(threads);

		for (int i = 0; i < threads; i++)
			team[i] = std::thread(cluster, i, threads);
		for (auto &member : team)
			member.join();
	} catch (const std::exception &error) {
		errx(EXIT_FAILURE, "%s", error.what());
	}
	printf("checksum %ld\n", levels[0] + 3 * levels[1] + 5 * levels[2] + 7 * levels[3]);
	return 0;
}
