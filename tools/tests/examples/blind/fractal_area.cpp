// SPDX-License-Identifier: GPL-2.0
/*
 * Estimates the area of the Mandelbrot set, with the pixels dealt out dynamically. The fault is
 * true sharing of an atomic counter, from which threads claim one pixel at a time. The fix
 * claims a row at a time.
 */
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <err.h>
#include <numeric>
#include <sched.h>
#include <thread>
#include <vector>

constexpr long WIDTH = 1024, ROWS_PER_THREAD = 1280;
constexpr int MAX_STEPS = 12;

alignas(64) static std::atomic<long> next_pixel; /* data */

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

static bool stays_bounded(long pixel, long height)
{
	long row = pixel / WIDTH, column = pixel % WIDTH;
	double re = column * (4.0 / WIDTH) - 2, im = row * (4.0 / height) - 2;
	double x = re, y = im;

	for (int step = 0; step < MAX_STEPS; step++) {
		double xx = x * x, yy = y * y;

		if (xx + yy > 4)
			return false;
		y = 2 * x * y + im;
		x = xx - yy + re;
	}
	return true;
}

static long render(long height, long grain)
{
	long pixels = WIDTH * height, inside = 0;

	for (;;) {
		long first = next_pixel.fetch_add(grain, std::memory_order_relaxed); /* blamed */

		if (first >= pixels)
			return inside;
		for (long pixel = first; pixel < std::min(first + grain, pixels); pixel++)
			inside += stays_bounded(pixel, height);
	}
}

int main(int argc, char **argv)
{
	long threads = 2, grain = 1;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--fixed"))
			grain = WIDTH;
		else if (!strcmp(argv[i], "--threads") && i + 1 < argc)
			threads = strtol(argv[++i], nullptr, 10);
		else
			errx(2, "usage: %s [--fixed] [--threads N]", argv[0]);
	}
	if (threads < 1 || threads > 256)
		errx(2, "--threads takes a number from 1 to 256");
	try {
		std::vector<long> inside(threads);
		std::vector<std::thread> team;

		team.reserve(threads);
		for (int i = 0; i < threads; i++)
			team.emplace_back([=, &inside] {
				pin(i, threads);
				inside[i] = render(threads * ROWS_PER_THREAD, grain);
			});
		for (auto &member : team)
			member.join();
		printf("checksum %ld\n", std::accumulate(inside.begin(), inside.end(), 0L));
	} catch (const std::exception &error) {
		errx(EXIT_FAILURE, "%s", error.what());
	}
	return 0;
}
