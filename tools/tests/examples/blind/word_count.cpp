// SPDX-License-Identifier: GPL-2.0
/*
 * Each thread counts the words of its own text. The fault is false sharing on the
 * heap: the threads' counts are neighbours in one vector. The fix aligns each to a line.
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <err.h>
#include <sched.h>
#include <string>
#include <thread>
#include <vector>

constexpr int TEXT_BYTES = 20000, DOCUMENTS = 40;

struct Counts {
	unsigned words = 0;
	unsigned short column = 0;
	bool in_word = false;
};

struct alignas(64) PaddedCounts : Counts {
};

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

static void scan(Counts &counts, const std::string &text)
{
	for (char c : text) {
		bool letter = c > ' ';

		counts.words += letter && !counts.in_word; /* blamed */
		counts.in_word = letter; /* blamed */
		counts.column = c == '\n' ? 0 : counts.column + 1; /* blamed */
	}
}

static void read_documents(Counts &counts, int thread, int threads)
{
	unsigned seed = thread + 1;

	pin(thread, threads);
	std::string text(TEXT_BYTES, ' ');
	for (char &c : text)
		c = "etaoinshrdlu   \n"[rand_r(&seed) % 16];
	for (int document = 0; document < DOCUMENTS; document++)
		scan(counts, text);
}

template <typename Slot> static unsigned long count_all(int threads)
{
	std::vector<Slot> slots(threads); /* data */
	std::vector<std::thread> team;
	unsigned long sum = 0;

	team.reserve(threads);
	for (int i = 0; i < threads; i++)
		team.emplace_back(read_documents, std::ref(slots[i]), i, threads);
	for (auto &member : team)
		member.join();
	for (const Counts &counts : slots)
		sum += 3UL * counts.words + counts.column;
	return sum;
}

int main(int argc, char **argv)
{
	long threads = 2;
	bool fixed = false;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--fixed"))
			fixed = true;
		else if (!strcmp(argv[i], "--threads") && i + 1 < argc)
			threads = strtol(argv[++i], nullptr, 10);
		else
			errx(2, "usage: %s [--fixed] [--threads N]", argv[0]);
	}
	if (threads < 1 || threads > 256)
		errx(2, "--threads takes a number from 1 to 256");
	try {
		printf("checksum %lu\n",
		       fixed ? count_all<PaddedCounts>(threads) : count_all<Counts>(threads));
	} catch (const std::exception &error) {
		errx(EXIT_FAILURE, "%s", error.what());
	}
	return 0;
}
