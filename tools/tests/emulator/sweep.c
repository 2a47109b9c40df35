// SPDX-License-Identifier: GPL-2.0
/*
 * sweep HOW MIB NODE CPU PASSES: fill memory from its own NODE, move to CPU, and go over it.
 * It touches each line a known number of times, so that its counts can be worked out.
 * It prints the seconds that the passes took.
 */
#include <err.h>
#include <numa.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LINE 64

static int node;

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void sum_doubles(char *memory, size_t size)
{
	double sum = 0;

	for (size_t offset = 0; offset < size; offset += sizeof(double))
		sum += *(double *)(memory + offset);
	/* The compiler must not drop a sum that nobody uses. */
	asm volatile("" : : "x"(sum) : "memory");
}

static void read_words(char *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += sizeof(long))
		(void)*(volatile long *)(memory + offset);
}

static void read_lines(char *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += LINE)
		(void)*(volatile char *)(memory + offset);
}

static void write_lines(char *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += LINE)
		*(volatile char *)(memory + offset) = 2;
}

static void update_lines(char *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += LINE)
		*(volatile char *)(memory + offset) += 1;
}

static void update_atomically(char *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += LINE)
		__atomic_fetch_add((long *)(memory + offset), 1, __ATOMIC_RELAXED);
}

/* Every line once, but the first of each page before the second of any. */
static void read_scattered(char *memory, size_t size)
{
	for (size_t start = 0; start < 4096; start += LINE)
		for (size_t offset = start; offset < size; offset += 4096)
			(void)*(volatile char *)(memory + offset);
}

/* One load across the boundary of every second line. */
static void read_across_lines(char *memory, size_t size)
{
	uint64_t word;

	for (size_t offset = LINE - 4; offset < size; offset += 2 * LINE)
		asm volatile("movq (%1), %0" : "=r"(word) : "r"(memory + offset));
}

/* One locked instruction a page, across two of its lines. */
static void lock_across_lines(char *memory, size_t size)
{
	for (size_t offset = LINE - 4; offset < size; offset += 4096)
		asm volatile("lock incq (%0)" : : "r"(memory + offset) : "memory", "cc");
}

static void *poll_from_home(void *word)
{
	numa_run_on_node(node);
	while (*(volatile long *)word)
		;
	return NULL;
}

/* For a second, keep writing one word that a thread on the memory's own node only reads. */
static void publish(char *memory, size_t size)
{
	volatile long *word = (long *)memory;
	pthread_t reader;

	if (pthread_create(&reader, NULL, poll_from_home, memory))
		errx(1, "cannot start the reader");
	for (double end = seconds() + 1; seconds() < end;)
		for (long i = 1; i <= 10000; i++)
			*word = i;
	*word = 0;
	pthread_join(reader, NULL);
}

static const struct way {
	const char *name;
	void (*pass)(char *memory, size_t size);
} ways[] = {
	{ "sum", sum_doubles },
	{ "words", read_words },
	{ "read", read_lines },
	{ "write", write_lines },
	{ "update", update_lines },
	{ "atomic", update_atomically },
	{ "scatter", read_scattered },
	{ "straddle", read_across_lines },
	{ "split-lock", lock_across_lines },
	{ "publish", publish },
	{ NULL },
};

int main(int argc, char **argv)
{
	const struct way *way = ways;
	cpu_set_t cpus;
	char *memory;
	double start;
	size_t size;

	while (argc == 6 && way->name && strcmp(way->name, argv[1]) != 0)
		way++;
	if (argc != 6 || !way->name)
		errx(2, "usage: sweep HOW MIB NODE CPU PASSES");
	size = strtoul(argv[2], NULL, 10) << 20;
	node = (int)strtol(argv[3], NULL, 10);

	memory = numa_run_on_node(node) ? NULL : numa_alloc_onnode(size, node);
	if (!memory)
		err(1, "taking %s MiB on node %d", argv[2], node);
	memset(memory, 1, size);

	CPU_ZERO(&cpus);
	CPU_SET(strtol(argv[4], NULL, 10), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "moving to CPU %s", argv[4]);

	start = seconds();
	for (long pass = strtol(argv[5], NULL, 10); pass > 0; pass--)
		way->pass(memory, size);
	printf("%.6f\n", seconds() - start);
	return 0;
}
