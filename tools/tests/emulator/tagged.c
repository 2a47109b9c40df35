// SPDX-License-Identifier: GPL-2.0
/*
 * tagged LOOP ROUNDS: run a loop on CPU 0 whose every instruction is known, for IBS to sample. It
 * prints the name and address of each instruction and piece of data that a test may ask about.
 */
#include <err.h>
#include <fcntl.h>
#include <numa.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LINE 64
#define PAGE 4096
#define PAGEMAP_FRAME ((1ULL << 55) - 1)
/* Twice a CPU's cache. */
#define ARRAY_BYTES (2L << 20)
#define SHARED_LINES 4

/* The instruction after this has a name. */
#define AT(name) ".globl " #name "\n" #name ": "
#define SHOW(name)                              \
	do {                                    \
		extern const char(name)[];      \
		show(#name, (uintptr_t)(name)); \
	} while (0)

static char shared[SHARED_LINES * LINE] __attribute__((aligned(LINE)));
static bool is_over;

static void show(const char *name, uint64_t address)
{
	printf("%s %#lx\n", name, address);
}

static void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %d", cpu);
}

static uint64_t physical_address(const void *address)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	if (fd < 0 || pread(fd, &entry, sizeof(entry),
			    (off_t)((uintptr_t)address / PAGE * sizeof(entry))) < 0)
		err(1, "pagemap");
	close(fd);
	return (entry & PAGEMAP_FRAME) * PAGE + (uintptr_t)address % PAGE;
}

static char *map(size_t size, int node)
{
	char *memory = numa_alloc_onnode(size, node);

	if (!memory)
		err(1, "memory on node %d", node);
	return memory;
}

/* clang-format off */

/* One of each kind, on a page of the other server's that stays in the CPU's cache. */
static void kinds(long rounds)
{
	char *data = memset(map(PAGE, 1), 0, PAGE);

	asm volatile(AT(load) "mov (%1), %%rax\n"
		     AT(store) "mov %%rax, 8(%1)\n"
		     AT(update) "addq $1, 16(%1)\n"
		     AT(locked) "lock addq $1, 24(%1)\n"
		     AT(exchange) "xchg %%rax, 32(%1)\n"
		     AT(misaligned) "mov 44(%1), %%rax\n"
		     AT(source) "lea 64(%1), %%rsi\n"
		     AT(target) "lea 128(%1), %%rdi\n"
		     AT(copy) "movsq\n"
		     AT(count) "dec %0\n"
		     AT(branch) "jnz load"
		     : "+r"(rounds) : "r"(data) : "rax", "rsi", "rdi", "memory");
	SHOW(load); SHOW(store); SHOW(update); SHOW(locked); SHOW(exchange); SHOW(misaligned);
	SHOW(source); SHOW(target); SHOW(copy); SHOW(count); SHOW(branch);
	show("data", (uintptr_t)data);
	show("physical", physical_address(data));
}

/* One block of code, which is longer than the random part of a period. */
static void straight(long rounds)
{
	asm volatile(".balign 512\n"
		     AT(first_nop) ".rept 300\n nop\n .endr\n"
		     "dec %0\n"
		     "jnz first_nop"
		     : "+r"(rounds));
	SHOW(first_nop);
}

/* The first round misses in the remote cache, and the rest hit there. */
static void arrays(long rounds)
{
	char *near = map(ARRAY_BYTES, 0), *far = map(2 * ARRAY_BYTES, 1);

	memset(near, 1, ARRAY_BYTES);
	run_on(1);
	memset(far, 1, 2 * ARRAY_BYTES);
	run_on(0);
	while (rounds--) {
		long offset = -ARRAY_BYTES;

		asm volatile(AT(near_load) "mov (%1,%0), %%rax\n"
			     AT(far_load) "mov (%2,%0), %%rax\n"
			     AT(far_store) "mov %%rax, (%3,%0)\n"
			     "add $64, %0\n"
			     AT(last) "jnz near_load"
			     : "+r"(offset) : "r"(near + ARRAY_BYTES), "r"(far + ARRAY_BYTES),
					      "r"(far + 2 * ARRAY_BYTES)
			     : "rax", "memory");
	}
	SHOW(near_load); SHOW(far_load); SHOW(far_store); SHOW(last);
}

static void *keep_taking_lines(void *unused)
{
	run_on(1);
	while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
		for (int line = 0; line < SHARED_LINES; line++)
			*(volatile char *)&shared[line * LINE + 8] = 1;
	return NULL;
}

/* Another server keeps taking the lines, at a pace that only the emulator knows. */
static void contended(long rounds)
{
	static const char lines[8] = { 0, 1, 0, 2, 0, 1, 0, 3 };
	pthread_t rival;

	/* The lines are this CPU's own memory. */
	memset(shared, 1, sizeof(shared));
	if (pthread_create(&rival, NULL, keep_taking_lines, NULL))
		errx(1, "cannot start a thread");
	while (rounds--)
		asm volatile(AT(reader) "mov (%0), %%rax\n"
			     AT(adder) "lock addq $1, (%1)"
			     : : "r"(&shared[lines[rounds & 7] * LINE]),
				 "r"(&shared[(rounds >> 2 & 1) * LINE])
			     : "rax", "memory");
	__atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
	pthread_join(rival, NULL);
	SHOW(reader); SHOW(adder);
	show("shared", (uintptr_t)shared);
}

/* Each round's store faults, and so leaves its block half run. No page ends within that. */
static void faulting(long rounds)
{
	char *page = map(PAGE, 0);

	while (rounds--) {
		madvise(page, PAGE, MADV_DONTNEED);
		asm volatile("jmp before_fault\n"
			     ".balign 512\n"
			     AT(before_fault) ".rept 200\n nop\n .endr\n"
			     "movb $1, (%0)\n"
			     AT(after_fault) ".rept 200\n nop\n .endr"
			     : : "r"(page) : "memory");
	}
	SHOW(before_fault); SHOW(after_fault);
}

/* clang-format on */

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long rounds);
	} loops[] = {
		{ "kinds", kinds },	    { "straight", straight }, { "arrays", arrays },
		{ "contended", contended }, { "faulting", faulting },
	};

	run_on(0);
	for (size_t i = 0; argc == 3 && i < sizeof(loops) / sizeof(*loops); i++) {
		if (!strcmp(argv[1], loops[i].name)) {
			loops[i].run(atol(argv[2]));
			return 0;
		}
	}
	errx(2, "usage: tagged LOOP ROUNDS");
}
