// SPDX-License-Identifier: GPL-2.0
/* faults NAME [--threads N]: programs whose faults are known, for "numachip report" to find. */
#include <err.h>
#include <numa.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../examples/team.h"

#define LINE 64
#define MIB (1L << 20)
#define NAMED __attribute__((noinline))

static volatile char *memory;
static long size;
static _Alignas(LINE) volatile long counters[MAX_THREADS];

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void take_memory(long bytes)
{
	size = bytes;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "taking memory");
}

static NAMED void fill(void)
{
	memset((char *)memory, 1, size);
	asm volatile("" : : : "memory");
}

static NAMED void scan(long from, long to)
{
	for (long at = from; at < to; at += LINE)
		(void)memory[at];
}

static NAMED void rewrite(void)
{
	for (long at = 0; at < size; at += LINE)
		memory[at]++;
}

static NAMED void bump(int thread, long times)
{
	while (times--)
		counters[thread]++;
}

/* In virtual time 500 instructions are a microsecond, and these cost the host the least. */
static NAMED void compute(long milliseconds)
{
	for (long i = 0; i < 2500 * milliseconds; i++)
		asm volatile(".rept 197; nop; .endr");
}

static bool is_last(int thread)
{
	return thread == threads - 1;
}

/* The main thread is on the first's CPU, so only those on other chips have to fetch. */
static void scan_part(int thread)
{
	scan(thread * size / threads, (thread + 1) * size / threads);
}

static void bump_for_a_while(int thread)
{
	for (double end = seconds() + 2; seconds() < end;)
		bump(thread, 2000);
}

static void two_phases(void)
{
	take_memory(96 * MIB);
	fill();
	team_run(scan_part);
	team_run(bump_for_a_while);
}

static long scans;

static void bump_and_scan(int thread)
{
	static volatile bool is_done;

	for (long turn = 0; is_last(thread) && turn < scans; turn++) {
		scan(turn * size / scans, (turn + 1) * size / scans);
		for (double end = seconds() + 2.0 / (double)scans; seconds() < end;)
			bump(thread, 2000);
	}
	if (is_last(thread))
		is_done = true;
	while (!is_done)
		bump(thread, 4000);
}

static void take_turns(long turns)
{
	scans = turns;
	take_memory(48 * MIB);
	fill();
	team_run(bump_and_scan);
}

static void two_faults(void)
{
	take_turns(3);
}

/* With many turns in each interval, timing cannot tell which function has which fault. */
static void entangled(void)
{
	take_turns(192);
}

/* compute() has most of the time on the very CPU that fetches, and also runs between fetches. */
static void compute_and_scan(int thread)
{
	compute(3000);
	for (long at = 0; is_last(thread) && at < size; at += MIB / 4) {
		scan(at, at + MIB / 4);
		compute(16);
	}
	compute(3000);
}

static void innocent(void)
{
	take_memory(48 * MIB);
	fill();
	team_run(compute_and_scan);
}

static void scan_all(int thread)
{
	for (int pass = 0; pass < 3; pass++)
		scan(0, size);
}

static void interleaved(void)
{
	take_memory(48 * MIB);
	numa_interleave_memory((void *)memory, size, numa_all_nodes_ptr);
	fill();
	team_run(scan_all);
}

static void hopper(void)
{
	take_memory(3 * MIB);
	for (int hop = 0; hop < 16; hop++) {
		if (numa_run_on_node(hop % 2))
			err(1, "moving to node %d", hop % 2);
		rewrite();
		compute(160);
	}
}

/* Long enough for a neighbour to start beside it and get going. */
static void compute_for_a_while(int thread)
{
	compute(2000);
}

static void lone(void)
{
	team_run(compute_for_a_while);
}

#define SLOTS 4096

static struct slot {
	_Alignas(LINE) volatile long value;
} ring[SLOTS];

/* All stages are one function, so that the blame has one right answer. */
static NAMED void pass_on(int thread)
{
	for (long i = 0; i < 200L / threads * SLOTS; i++) {
		while (ring[i % SLOTS].value != threads * (i / SLOTS) + thread)
			;
		ring[i % SLOTS].value++;
	}
}

static void pipeline(void)
{
	team_run(pass_on);
}

static void forked(void)
{
	take_memory(48 * MIB);
	fill();
	for (int child = 1; child < threads; child++) {
		if (!fork()) {
			numa_run_on_node(1 + (child - 1) % numa_max_node());
			scan((child - 1) * size / (threads - 1), child * size / (threads - 1));
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

static void fill_own_part(int thread)
{
	memset((char *)memory + thread * size / threads, 1, size / threads);
	scan_part(thread);
}

static void small_pages(void)
{
	take_memory(32 * MIB);
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	team_run(fill_own_part);
}

static NAMED void swap_places(int thread)
{
	static pthread_barrier_t barrier;
	static volatile bool is_ready;
	volatile char *own = malloc(2 * MIB);

	if (!thread)
		is_ready = !pthread_barrier_init(&barrier, NULL, threads);
	while (!is_ready)
		;
	for (int hop = 0; own && hop < 12; hop++) {
		numa_run_on_node((hop + thread) % (numa_max_node() + 1));
		for (long at = 0; at < 32 * MIB; at += LINE)
			own[at % (2 * MIB)] = 1;
		pthread_barrier_wait(&barrier);
	}
	free((void *)own);
}

static void swappers(void)
{
	team_run(swap_places);
}

static const struct program {
	const char *name;
	void (*run)(void);
} programs[] = {
	{ "two-phases", two_phases },
	{ "two-faults", two_faults },
	{ "entangled", entangled },
	{ "innocent", innocent },
	{ "interleaved", interleaved },
	{ "hopper", hopper },
	{ "lone", lone },
	{ "pipeline", pipeline },
	{ "forked", forked },
	{ "small-pages", small_pages },
	{ "swappers", swappers },
	{ NULL },
};

int main(int argc, char **argv)
{
	const struct program *program = programs;

	while (argc > 1 && program->name && strcmp(program->name, argv[1]) != 0)
		program++;
	if (argc < 2 || !program->name)
		errx(2, "usage: faults NAME [--threads N]");
	team_init(argc - 1, argv + 1, "");
	program->run();
	return 0;
}
