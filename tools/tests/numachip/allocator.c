// SPDX-License-Identifier: GPL-2.0
/* Uses the heap in the way that its argument names, and writes claims about it. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/heap_log.h"
#include "claim.h"

#define PAGE 4096
#define LARGE 100000
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__))
#define CLAIM(kind, block) claim(kind, block, __LINE__)

enum way {
	MALLOC,
	CALLOC,
	REALLOC,
	REALLOCARRAY,
	POSIX,
	ALIGNED,
	MEMALIGN,
	VALLOC,
	WAYS
};

struct block {
	char *memory;
	struct claim facts;
};

static void fail(int line)
{
	dprintf(STDERR_FILENO, "allocator.c:%d: failed\n", line);
	_exit(EXIT_FAILURE);
}

static __attribute__((noinline)) struct block allocate(enum way way, size_t size)
{
	int64_t before = now_ns();
	void *memory = NULL;

	if (way == POSIX)
		REQUIRE(!posix_memalign(&memory, 64, size));
	else
		memory = way == MALLOC	     ? malloc(size) :
			 way == CALLOC	     ? calloc(2, size / 2) :
			 way == REALLOC	     ? realloc(strdup(""), size) :
			 way == REALLOCARRAY ? reallocarray(NULL, 2, size / 2) :
			 way == ALIGNED	     ? aligned_alloc(16, size) :
			 way == MEMALIGN     ? memalign(64, size) :
					       valloc(size);
	return (struct block){ memory,
			       { .tid = gettid(),
				 .allocated_after = before,
				 .address = (uintptr_t)memory + size - 1,
				 .start = (uintptr_t)memory,
				 .size = size,
				 .outer_return = (uintptr_t)__builtin_return_address(0) } };
}

static void claim(enum claim_kind kind, struct block block, int line)
{
	struct claim claim = block.facts;

	claim.kind = kind;
	claim.line = line;
	claim.pid = getpid();
	claim.time = now_ns();
	REQUIRE(write(STDOUT_FILENO, &claim, sizeof(claim)) == sizeof(claim));
}

static void pause_for_update(void)
{
	char byte;

	CLAIM(PAUSE, (struct block){ 0 });
	REQUIRE(read(STDIN_FILENO, &byte, 1) == 1);
}

static void wait_for_child(void)
{
	int status;

	REQUIRE(wait(&status) > 0 && !status);
}

static void in_thread(void *(*run)(void *data), void *data)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, run, data) && !pthread_join(thread, NULL));
}

static void every_function(void)
{
	for (int i = 0; i < 2 * WAYS; i++) {
		struct block block = allocate(i / 2, i % 2 ? 16 : 4 * LARGE), beyond = block;

		beyond.facts.address++;
		CLAIM(NAMED, block);
		CLAIM(UNKNOWN, beyond);
		free(block.memory);
		CLAIM(UNKNOWN, block);
	}
}

static void temporaries(void)
{
	for (int step = 1; step <= 5000; step++) {
		struct block block = allocate(MALLOC, LARGE + step % 7);

		CLAIM(NAMED, block);
		free(block.memory);
		if (step % 1000 == 1)
			pause_for_update();
	}
}

static void churn(void)
{
	for (int i = 0; i < 1000000; i++) {
		void *volatile memory = malloc(16);

		free(memory);
	}
}

static void after_churn(void)
{
	churn();
	for (int i = 0; i < 8; i++)
		CLAIM(NAMED, allocate(CALLOC, 16));
	CLAIM(NAMED, allocate(MALLOC, LARGE));
}

/* More blocks than the recorder can keep. Each site stays within its budget. */
static void crowded(void)
{
	struct block first = allocate(CALLOC, 16);

	for (int i = 0; i < 60000; i++) {
		allocate(MALLOC, 1024 + i % 256 * 8);
		if (i % 500 == 0)
			pause_for_update();
	}
	for (int i = 0; i < 100; i++) {
		struct block temporary = allocate(MALLOC, 5000);

		CLAIM(NAMED, temporary);
		free(temporary.memory);
	}
	CLAIM(NAMED, first);
}

/* Threads free each other's blocks, of which only some are within the budget. */
static void *swap_blocks(void *data)
{
	static _Atomic(char *) shelves[64];

	for (int i = 0; i < 10000; i++) {
		struct block block = allocate(MALLOC, i % 50 ? 16 + i % 5 : LARGE);

		CLAIM(i % 50 ? NAMED_OR_UNKNOWN : NAMED, block);
		free(atomic_exchange(&shelves[i % ARRAY_SIZE(shelves)], block.memory));
	}
	return NULL;
}

static void swapping(void)
{
	pthread_t threads[4];

	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		REQUIRE(!pthread_create(&threads[i], NULL, swap_blocks, NULL));
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static void *leave_block(void *block)
{
	*(struct block *)block = allocate(MALLOC, LARGE);
	return NULL;
}

static void short_threads(void)
{
	for (int i = 0; i < 3000; i++) {
		struct block block;

		in_thread(leave_block, &block);
		if (i % 100 == 0)
			pause_for_update();
		CLAIM(NAMED, block);
		free(block.memory);
	}
}

/* The recorder is not given a chance to empty the ring between the frees. */
static void full_ring(void)
{
	static struct block blocks[RING_WORDS / 3];
	struct block large = allocate(MALLOC, LARGE);

	for (int i = 0; i < ARRAY_SIZE(blocks); i++) {
		blocks[i] = allocate(MALLOC, LARGE_BYTES / 2 + i % 256 * 8);
		if (i % 500 == 0)
			pause_for_update();
	}
	pause_for_update();
	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		free(blocks[i].memory);
	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		CLAIM(UNKNOWN, blocks[i]);
	CLAIM(NAMED, large);
	pause_for_update();
	CLAIM(NAMED, allocate(CALLOC, 16));
}

static void forks(void)
{
	struct block small = allocate(MALLOC, 16), large = allocate(MALLOC, LARGE);

	if (!fork()) {
		CLAIM(NAMED, large);
		free(small.memory);
		CLAIM(UNKNOWN, small);
		CLAIM(NAMED, allocate(CALLOC, 16));
		if (fork())
			wait_for_child();
		CLAIM(NAMED, large);
		exit(0);
	}
	free(large.memory);
	wait_for_child();
	CLAIM(UNKNOWN, large);

	if (!syscall(SYS_fork)) {
		free(small.memory);
		_exit(0);
	}
	wait_for_child();
	REQUIRE(!system("true"));
	CLAIM(NAMED, small);
}

static void *become_unlogged(void *address)
{
	struct block block = allocate(MALLOC, LARGE);
	char *setting;

	CLAIM(NAMED, block);
	pause_for_update();
	REQUIRE(asprintf(&setting, "ADDRESS=%lu", block.facts.address) > 0);
	execle("/proc/self/exe", "allocator", "after_exec", NULL, (char *[]){ setting, NULL });
	abort();
}

static void exec(void)
{
	become_unlogged(NULL);
}

static void exec_in_thread(void)
{
	in_thread(become_unlogged, NULL);
}

static void after_exec(void)
{
	CLAIM(UNKNOWN,
	      (struct block){ .facts.address = strtoul(getenv("ADDRESS") ?: "", NULL, 10) });
}

static void on_coroutine(void)
{
	struct block block;

	errno = EDOM;
	block = allocate(MALLOC, LARGE);
	REQUIRE(errno == EDOM);
	CLAIM(NAMED, block);
}

static void stack_end(void)
{
	char *stack = mmap(NULL, 17 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t back, coroutine;

	REQUIRE(!mprotect(stack, 16 * PAGE, PROT_READ | PROT_WRITE) && !getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){ stack, 0, 16 * PAGE };
	coroutine.uc_link = &back;
	makecontext(&coroutine, on_coroutine, 0);
	REQUIRE(!swapcontext(&back, &coroutine));
}

/* Each round leaves random bytes, many of them small numbers, in a ring that seems to be in use. */
static void scribble(void)
{
	struct heap_log *log = shmat(atoi(getenv(HEAP_LOG_VARIABLE) ?: ""), NULL, 0);

	REQUIRE((intptr_t)log != -1);
	for (int round = 0; round < 100; round++) {
		struct heap_ring *ring = &log->rings[100 + round % 10];

		for (int i = 0; i < RING_WORDS; i++)
			ring->words[i] = round % 3 ? (uint64_t)random() % 4 << random() % 4 * 8 :
						     (uint64_t)random() << random() % 64;
		ring->pid = round % 2 ? getppid() : -round;
		ring->tid = getppid();
		ring->birth = random() - RAND_MAX / 2;
		ring->head = ring->tail + random() % (RING_WORDS + RING_WORDS / 8);
		log->states[100 + round % 10] = RING_READY;
		log->ring_count = random();
		pause_for_update();
	}
	CLAIM(NAMED, allocate(MALLOC, LARGE));
}

static void outlive(void)
{
	struct block block = allocate(MALLOC, LARGE);
	char byte;

	CLAIM(NAMED, block);
	close(STDOUT_FILENO);
	REQUIRE(!read(STDIN_FILENO, &byte, 1));
	for (int i = 0; i < RING_WORDS; i++) {
		free(block.memory);
		block = allocate(MALLOC, LARGE);
	}
	REQUIRE(!system("true"));
}

/* A thread's heap is aligned to this. Larger blocks have mappings, which lie anywhere. */
#define ARENA (64 << 20)

static void *print_addresses(void *data)
{
	for (int i = 0; i < 4 * WAYS; i++)
		printf("%lx\n", allocate(i % WAYS, 16 << i / WAYS * 3).facts.start % ARENA);
	printf("%lx\n", allocate(MALLOC, 10 * LARGE).facts.start % PAGE);
	return NULL;
}

static void addresses(void)
{
	print_addresses(NULL);
	in_thread(print_addresses, NULL);
	print_addresses(NULL);
}

#define SCENE(name)         \
	{                   \
#name, name \
	}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = { SCENE(every_function), SCENE(temporaries), SCENE(after_churn),
		       SCENE(crowded),	      SCENE(swapping),	  SCENE(short_threads),
		       SCENE(full_ring),      SCENE(forks),	  SCENE(exec),
		       SCENE(exec_in_thread), SCENE(after_exec),  SCENE(stack_end),
		       SCENE(scribble),	      SCENE(outlive),	  SCENE(addresses) };

	for (int i = 0; count == 2 && i < ARRAY_SIZE(scenes); i++) {
		if (!strcmp(arguments[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	return EXIT_FAILURE;
}
