// SPDX-License-Identifier: GPL-2.0
/*
 * Touches shared memory in every order that could get a page counted twice, or not at all. It maps
 * the first of it, says so, and waits for the end of its input. Each step is a function, for a
 * recording to name, and its comment gives the units that it is to be charged. With an argument,
 * it comes back to one file after many others instead.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

/* So small that the samples of all the steps fit in one buffer. */
#define UNIT (256L << 10)
#define READ_WRITE (PROT_READ | PROT_WRITE)
/* Each writes a value of its own, or the compiler would merge them. */
#define STEP(name)                                                                   \
	static __attribute__((noinline)) void name(volatile char *memory, long size) \
	{                                                                            \
		for (long i = 0; i < size; i += 4096)                                \
			memory[i] = __LINE__;                                        \
	}

STEP(first_half) /* 2 */
STEP(in_a_child) /* 0 */
STEP(at_another_address) /* 2 */
STEP(private_in_its_place) /* 1 */
STEP(shared_in_its_place) /* 1 */
STEP(what_is_left_of_it) /* 0 */
STEP(mapped_there_again) /* 0 */
STEP(moved_to_its_place) /* 2 */
STEP(in_a_segment) /* 1 */
STEP(in_the_segment_again) /* 0 */
STEP(in_a_private_copy) /* 1 */
STEP(after_16000_files) /* 0 */
STEP(after_17000_files) /* 2 */

static __attribute__((noinline)) void only_read(const volatile char *memory, long size) /* 0 */
{
	for (long i = 0; i < size; i += 4096)
		(void)memory[i];
}

/* They wait for each other at each page, so that both fault on it. */
static __attribute__((noinline)) void *by_two_threads(void *memory) /* 1 */
{
	static atomic_long migrations;

	for (long page = 0; page < UNIT / 4096; page++) {
		for (migrations++; migrations < 2 * (page + 1);)
			;
		((volatile char *)memory)[page * 4096] = 1;
	}
	return NULL;
}

static void race_for(char *memory)
{
	pthread_t other;

	if (pthread_create(&other, NULL, by_two_threads, memory))
		errx(1, "cannot start a thread");
	by_two_threads(memory);
	pthread_join(other, NULL);
}

static char *map(char *at, long size, int protection, int flags, int fd, long offset)
{
	char *memory = mmap(at, size, protection, flags | (at ? MAP_FIXED : 0), fd, offset);

	if (memory == MAP_FAILED)
		err(1, "cannot map");
	return memory;
}

static char *move_private_to(char *to, long size)
{
	char *from = map(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to)
		err(1, "cannot move a mapping");
	return to;
}

static void use_a_segment(void)
{
	int id = shmget(IPC_PRIVATE, UNIT, 0600);
	char *once = shmat(id, NULL, 0), *again = shmat(id, NULL, 0);

	if (shmctl(id, IPC_RMID, NULL) || once == MAP_FAILED || again == MAP_FAILED)
		err(1, "cannot make a segment");
	in_a_segment(once, UNIT);
	in_the_segment_again(again, UNIT);
}

static char *map_again_after(int files, char *at, int fd)
{
	while (files--) {
		int other = memfd_create("other", 0);

		map(at, 4 * UNIT, READ_WRITE, MAP_SHARED, other, 0);
		close(other);
	}
	return map(at, 4 * UNIT, READ_WRITE, MAP_SHARED, fd, 0);
}

int main(int argc, char **argv)
{
	int fd = memfd_create("revisits", 0), status;
	char *memory;

	if (fd < 0 || ftruncate(fd, 4 * UNIT))
		err(1, "cannot make a file");
	memory = map(NULL, 4 * UNIT, READ_WRITE, MAP_SHARED, fd, 0);
	puts("mapped");
	fflush(stdout);
	while (getchar() != EOF)
		;

	first_half(memory, 2 * UNIT);
	if (argc > 1) {
		after_16000_files(map_again_after(16000, memory, fd), 2 * UNIT);
		after_17000_files(map_again_after(17000, memory, fd), 2 * UNIT);
		return 0;
	}
	if (!fork()) {
		in_a_child(memory, 2 * UNIT);
		at_another_address(map(NULL, 3 * UNIT, READ_WRITE, MAP_SHARED, fd, UNIT), 3 * UNIT);
		return 0;
	}
	if (wait(&status) < 0 || status)
		errx(1, "the child failed");

	private_in_its_place(
		map(memory + UNIT, UNIT, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), UNIT);
	shared_in_its_place(map(memory, UNIT, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), UNIT);
	what_is_left_of_it(memory + 2 * UNIT, 2 * UNIT);
	mapped_there_again(map(memory + 2 * UNIT, 2 * UNIT, READ_WRITE, MAP_SHARED, fd, 0),
			   2 * UNIT);
	moved_to_its_place(move_private_to(memory + 2 * UNIT, 2 * UNIT), 2 * UNIT);
	use_a_segment();
	race_for(map(NULL, UNIT, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	in_a_private_copy(map(NULL, UNIT, READ_WRITE, MAP_PRIVATE, fd, 0), UNIT);
	only_read(map(NULL, 4 * UNIT, PROT_READ, MAP_PRIVATE, fd, 0), 4 * UNIT);
	return 0;
}
