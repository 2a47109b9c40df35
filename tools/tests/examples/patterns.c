// SPDX-License-Identifier: GPL-2.0
/*
 * patterns NAME [--fixed] [--threads N]: ways to misuse data, each with its fix, and some healthy
 * ones. A comment marks the line that stalls and the line that makes the data, by the way's name.
 */
#include <err.h>
#include <fcntl.h>
#include <numa.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../examples/team.h"

#define LINE 64
#define WORDS (LINE / (long)sizeof(long))
#define MIB (1L << 20)
#define HUGE_PAGE (2 * MIB)
#define NAMED __attribute__((noinline))
#define USE(value) asm volatile("" : : "r"(value) : "memory")
#define ALLOCATE(bytes) checked(aligned_alloc(HUGE_PAGE, bytes))
#define TAKE(lock) __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)
/* The words of a thread's part, one of each line. */
#define FOR_PART(i, thread)                                                                \
	for (long(i) = words / threads * (thread); (i) < words / threads * ((thread) + 1); \
	     (i) += WORDS)

static volatile long *array;
static long words;
static pthread_barrier_t barrier;

static void *checked(void *memory)
{
	if (!memory || memory == MAP_FAILED)
		err(1, "taking memory");
	return memory;
}

static unsigned long next_random(unsigned long *state)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return *state >> 33;
}

/* In virtual time each round is 200 ns. */
static NAMED void think(long rounds)
{
	while (rounds--)
		asm volatile(".rept 98; nop; .endr");
}

static NAMED void fill_part(int thread)
{
	FOR_PART(i, thread)
		array[i] = i; /* data: mapped */
}

static void fill(bool in_parallel)
{
	if (in_parallel)
		team_run(fill_part);
	for (int part = 0; !in_parallel && part < threads; part++)
		fill_part(part);
}

static NAMED void read_part(int thread)
{
	FOR_PART(i, thread)
		USE(array[i]); /* stalls: decoy mapped segment */
}

static NAMED void fill_archive(char *archive, long bytes)
{
	memset(archive, 1, bytes);
	USE(archive);
}

/* The larger array is never used again. */
static void decoy(void)
{
	fill_archive(ALLOCATE(96 * MIB), 96 * MIB);
	words = 48 * MIB / sizeof(long);
	array = ALLOCATE(48 * MIB); /* data: decoy */
	fill(fixed);
	team_run(read_part);
}

static void mapped(void)
{
	words = 48 * MIB / sizeof(long);
	array = checked(
		mmap(NULL, 48 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	fill(fixed);
	team_run(read_part);
}

static void segment(void)
{
	int fd = shm_open("/plates", O_RDWR | O_CREAT | O_TRUNC, 0600);

	if (fd < 0 || ftruncate(fd, 32 * MIB))
		err(1, "making a segment");
	words = 32 * MIB / sizeof(long);
	array = checked(mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	fill(fixed);
	team_run(read_part);
	shm_unlink("/plates");
}

static NAMED void read_lines(long first, long end)
{
	for (long i = first; i < end; i += WORDS)
		USE(array[i]); /* stalls: alternating */
}

static void read_and_think(int thread)
{
	for (long i = words / threads * thread; i < words / threads * (thread + 1);
	     i += 32 * WORDS) {
		read_lines(i, i + 32 * WORDS);
		think(100);
	}
}

static void alternating(void)
{
	words = 128 * MIB / sizeof(long);
	array = ALLOCATE(128 * MIB); /* data: alternating */
	fill(fixed);
	team_run(read_and_think);
}

static NAMED void overwrite_part(int thread)
{
	FOR_PART(i, thread)
		array[i] = thread; /* stalls: stores */
}

static void stores(void)
{
	words = 48 * MIB / sizeof(long);
	array = ALLOCATE(48 * MIB); /* data: stores */
	fill(fixed);
	team_run(overwrite_part);
}

static NAMED void add_temporary(int thread)
{
	FOR_PART(i, thread)
		USE(array[i]); /* stalls: temporaries */
}

static NAMED void make_temporary(void)
{
	array = checked(malloc(words * sizeof(long))); /* data: temporaries */
}

static void temporaries(void)
{
	words = 8 * MIB / sizeof(long);
	for (int step = 0; step < 16; step++) {
		if (!fixed || !step)
			make_temporary();
		fill(fixed);
		team_run(add_temporary);
		if (!fixed)
			free((void *)array);
	}
}

#define COLUMNS (1L << 20)
#define PRODUCTS 4000000

static NAMED double *make_vector(void)
{
	double *vector = ALLOCATE(COLUMNS * sizeof(double)); /* data: sparse */

	for (long i = 0; i < COLUMNS; i += WORDS)
		vector[i] = 1;
	return vector;
}

static double *common_vector;

/* The matrix is made up as it goes. The vector fits the remote cache, but no CPU's. */
static NAMED void multiply(int thread)
{
	double *own = fixed ? make_vector() : NULL, sum = 0;
	const double *vector = own ?: common_vector;
	unsigned long state = thread;

	for (long i = 0; i < PRODUCTS; i++)
		sum += vector[next_random(&state) % COLUMNS]; /* stalls: sparse */
	USE((long)sum);
	free(own);
}

static void sparse(void)
{
	common_vector = make_vector();
	team_run(multiply);
}

struct account {
	long deposits, balance, limit;
};

static char *accounts;

static NAMED void deposit(int thread)
{
	volatile struct account *account =
		(void *)(accounts + thread * (fixed ? LINE : sizeof(*account)));

	for (long i = 0; i < 600000 / threads * 2; i++) {
		account->balance += i; /* stalls: heap-structs */
		think(1);
	}
}

static void heap_structs(void)
{
	accounts = checked(aligned_alloc(LINE, (size_t)threads * LINE)); /* data: heap-structs */
	memset(accounts, 0, (size_t)threads * LINE);
	team_run(deposit);
}

static _Alignas(LINE) volatile struct {
	long sent, received;
} stats; /* data: members */
static _Alignas(LINE) volatile long received_apart[WORDS];

static NAMED void send_all(void)
{
	for (long i = 0; i < 500000; i++) {
		stats.sent++; /* stalls: members */
		think(1);
	}
}

static NAMED void receive_all(void)
{
	volatile long *received = fixed ? received_apart : &stats.received;

	for (long i = 0; i < 500000; i++) {
		++*received; /* stalls: members */
		think(1);
	}
}

static void send_or_receive(int thread)
{
	if (!thread)
		send_all();
	else if (thread == threads - 1)
		receive_all();
}

static void members(void)
{
	team_run(send_or_receive);
}

static NAMED void count_on_stack(int thread)
{
	for (long i = 0; i < 600000 / threads * 2; i++) {
		array[fixed ? thread * WORDS : thread]++; /* stalls: on-stack */
		think(1);
	}
}

static void on_stack(void)
{
	_Alignas(LINE) long counts[MAX_THREADS * WORDS] = { 0 };

	array = counts;
	team_run(count_on_stack);
	array = NULL;
}

#define BINS 256

static volatile long bins[BINS]; /* data: histogram */

static NAMED void count_values(int thread)
{
	long own[BINS] = { 0 };
	volatile long *counts = fixed ? own : bins;
	unsigned long state = thread;

	for (long i = 0; i < 6000000 / threads; i++)
		counts[next_random(&state) % BINS]++; /* stalls: histogram */
	for (int bin = 0; fixed && bin < BINS; bin++)
		__atomic_add_fetch(&bins[bin], own[bin], __ATOMIC_RELAXED);
}

static void histogram(void)
{
	team_run(count_values);
}

static _Alignas(LINE) int spin_lock[LINE / sizeof(int)]; /* data: spin-lock */

static NAMED void add_under_lock(int thread)
{
	for (long i = 0; i < 600000 / threads; i++) {
		if (!fixed || i % 1000 == 0) {
			while (TAKE(spin_lock)) /* stalls: spin-lock */
				__builtin_ia32_pause();
			think(1);
			__atomic_store_n(spin_lock, 0, __ATOMIC_RELEASE); /* stalls: spin-lock */
		}
		think(2);
	}
}

static void spinning(void)
{
	team_run(add_under_lock);
}

static NAMED void produce(volatile long *batch)
{
	for (long i = 0; i < words; i += WORDS)
		batch[i] = i; /* stalls: handover */
}

static NAMED void consume(volatile long *batch)
{
	for (long i = 0; i < words; i += WORDS)
		USE(batch[i]); /* stalls: handover */
}

/* Each thread of the first half feeds one of the second. */
static void feed(int thread)
{
	volatile long *batch = array + thread % (threads / 2) * words;
	bool is_producer = thread < threads / 2;

	if (fixed && numa_run_on_node(thread % (threads / 2)))
		err(1, "moving to another node");
	for (int round = 0; round < 256 / threads; round++) {
		if (is_producer)
			produce(batch);
		pthread_barrier_wait(&barrier);
		if (!is_producer)
			consume(batch);
		pthread_barrier_wait(&barrier);
	}
}

static void handover(void)
{
	words = MIB / 4 / sizeof(long);
	array = checked(malloc(threads / 2 * MIB / 4)); /* data: handover */
	team_run(feed);
}

static NAMED void relax_part(int thread)
{
	for (int pass = 0; pass < 16; pass++)
		FOR_PART(i, thread)
			array[i] += pass;
}

static void serial_pass(void)
{
	words = 48 * MIB / sizeof(long);
	array = ALLOCATE(48 * MIB);
	fill(true);
	team_run(relax_part);
	read_lines(0, words);
}

static void gather(void)
{
	words = 64 * MIB / sizeof(long);
	array = ALLOCATE(64 * MIB);
	fill(true);
	read_lines(0, words);
}

static NAMED void look_up(int thread)
{
	unsigned long state = thread;

	for (long i = 0; i < 40000000 / threads; i++)
		USE(array[next_random(&state) % 8192]);
}

/* It fits each CPU's cache. */
static void small_table(void)
{
	words = 8192;
	array = checked(calloc(words, sizeof(long)));
	fill(false);
	team_run(look_up);
}

static NAMED void churn(int thread)
{
	void *blocks[64] = { 0 };
	unsigned long state = thread;

	for (long i = 0; i < 2000000 / threads; i++) {
		void **block = &blocks[next_random(&state) % 64];

		free(*block);
		*block = checked(calloc(1, 16 + i % 200));
	}
	for (int i = 0; i < 64; i++)
		free(blocks[i]);
}

static void allocating(void)
{
	team_run(churn);
}

static const struct program {
	const char *name;
	void (*run)(void);
} programs[] = {
	{ "decoy", decoy },	      { "mapped", mapped },
	{ "segment", segment },	      { "alternating", alternating },
	{ "stores", stores },	      { "temporaries", temporaries },
	{ "sparse", sparse },	      { "heap-structs", heap_structs },
	{ "members", members },	      { "on-stack", on_stack },
	{ "histogram", histogram },   { "spin-lock", spinning },
	{ "handover", handover },     { "serial-pass", serial_pass },
	{ "gather", gather },	      { "small-table", small_table },
	{ "allocating", allocating }, { NULL },
};

int main(int argc, char **argv)
{
	const struct program *program = programs;

	while (argc > 1 && program->name && strcmp(program->name, argv[1]) != 0)
		program++;
	if (argc < 2 || !program->name)
		errx(2, "usage: patterns NAME [--fixed] [--threads N]");
	team_init(argc - 1, argv + 1, "");
	pthread_barrier_init(&barrier, NULL, threads);
	program->run();
	return 0;
}
