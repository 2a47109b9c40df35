// SPDX-License-Identifier: GPL-2.0
/*
 * far WAY [PATH...]: puts 32 MiB on CPU 0's server and reads it from CPU 1, in one of the ways that
 * could hide it from a profiler. The build can give the reading function another name.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef READER
#define READER read_array
#endif
#define NAMED __attribute__((noinline))
/* It keeps a call from becoming a jump, which would leave no frame. */
#define AFTER_CALL() asm volatile("" : : : "memory")

#define SIZE (32L << 20)
#define PART (SIZE / 512)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

typedef void reader(const volatile char *memory, long size);

static volatile char *array;
static char **words;

static void move_to(int cpu)
{
	cpu_set_t cpus = { 0 };

	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", cpu);
}

static void *map(long size, int protection, int flags, int fd)
{
	void *memory = mmap(NULL, size, protection, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map");
	return memory;
}

static NAMED void write_decoy(volatile char *memory, long size)
{
	for (long at = 0; at < size; at += 4096)
		memory[at] = 2;
}

static NAMED void write_array(void)
{
	for (long at = 0; at < SIZE; at += 4096)
		array[at] = 1; /* first touch */
}

NAMED void READER(const volatile char *memory, long size)
{
	for (long at = 0; at < size; at += 64)
		(void)memory[at];
}

/* The decoy's mapping and the array's are neighbours, and the kernel makes them one. */
static void place(int flags, int fd)
{
	move_to(0);
	write_decoy(map(1 << 20, READ_WRITE, ANONYMOUS, -1), 1 << 20);
	array = map(SIZE, READ_WRITE, flags, fd);
	write_array();
	move_to(1);
}

static void plain(void)
{
	place(ANONYMOUS, -1);
	READER(array, SIZE);
	AFTER_CALL();
}

static void *read_part(void *start)
{
	READER(start, PART);
	return NULL;
}

static void short_threads(void)
{
	pthread_t thread;

	place(ANONYMOUS, -1);
	for (long at = 0; at < SIZE; at += PART)
		if (pthread_create(&thread, NULL, read_part, (char *)array + at) ||
		    pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
}

static void short_processes(void)
{
	place(ANONYMOUS, -1);
	for (long at = 0; at < SIZE; at += 8 * PART) {
		if (!fork()) {
			READER(array + at, 8 * PART);
			_exit(0);
		}
		wait(NULL);
	}
}

static void populated(void)
{
	place(ANONYMOUS | MAP_POPULATE, -1);
	READER(array, SIZE);
}

static void locked(void)
{
	place(ANONYMOUS | MAP_LOCKED, -1);
	READER(array, SIZE);
}

static void in_file(void)
{
	int fd = open(words[0], O_RDWR | O_CREAT | O_TRUNC, 0600);

	if (ftruncate(fd, SIZE))
		err(1, "cannot make %s", words[0]);
	place(MAP_SHARED, fd);
	READER(array, SIZE);
}

/* The file is on CPU 0's server already, so the reader's faults only map it, up to the last. */
static void old_file(void)
{
	move_to(1);
	READER(map(SIZE, PROT_READ, MAP_SHARED, open(words[0], O_RDONLY)), SIZE);
	sleep(1);
}

static void moved(void)
{
	place(ANONYMOUS, -1);
	READER(mremap((char *)array, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
		      map(SIZE, PROT_NONE, ANONYMOUS, -1)),
	       SIZE);
}

static void in_reserve(void)
{
	move_to(0);
	array = map(1L << 40, READ_WRITE, ANONYMOUS | MAP_NORESERVE, -1);
	write_array();
	move_to(1);
	READER(array, SIZE);
}

/* Each is smaller than what one sampled page stands for, and a gap keeps them apart. */
static void small_mappings(void)
{
	const long part = 16 << 10, parts = SIZE / part;

	move_to(0);
	array = map(2 * SIZE, PROT_NONE, ANONYMOUS, -1);
	for (long i = 0; i < parts; i++) {
		mprotect((char *)array + 2 * i * part, part, READ_WRITE);
		write_decoy(array + 2 * i * part, part);
	}
	/* With this many mappings, the recorder's looks are up to a second apart. */
	sleep(2);
	move_to(1);
	for (long i = 0; i < parts; i++)
		READER(array + 2 * i * part, part);
}

/* As a server's worker does, the child takes a name and a title of its own. */
static void retitled(void)
{
	move_to(0);
	array = map(SIZE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
	write_array();
	if (fork()) {
		wait(NULL);
		return;
	}
	words[-1][0] = 'R';
	prctl(PR_SET_NAME, "worker");
	move_to(1);
	READER(array, SIZE);
}

static void after_burst(void)
{
	char *scratch = map(8 << 20, READ_WRITE, ANONYMOUS, -1);

	move_to(0);
	madvise(scratch, 8 << 20, MADV_NOHUGEPAGE);
	write_decoy(scratch, 8 << 20);
	plain();
}

static void detached(void)
{
	if (daemon(1, 1))
		err(1, "cannot detach");
	plain();
}

static void *run_plain(void *unused)
{
	plain();
	exit(0);
}

static void without_main_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_plain, NULL);
	pthread_exit(NULL);
}

static void *run_exec(void *unused)
{
	execv(words[0], words);
	err(1, "cannot run %s", words[0]);
}

static void exec_from_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_exec, NULL);
	pause();
}

static void deleting(void)
{
	if (unlink(words[0]))
		err(1, "cannot remove %s", words[0]);
	plain();
}

#ifndef STATIC
/* Each library is written over the last, in one file. */
static void plugins(void)
{
	char command[256];

	place(ANONYMOUS, -1);
	for (int i = 0; i < 2; i++) {
		void *library;

		snprintf(command, sizeof(command), "cat %s >plugin.so", words[2L * i]);
		library = system(command) ? NULL : dlopen("./plugin.so", RTLD_NOW);
		if (!library)
			errx(1, "cannot load %s", words[2L * i]);
		((reader *)dlsym(library, words[2L * i + 1]))(array + i * SIZE / 2, SIZE / 2);
		dlclose(library);
	}
	if (truncate("plugin.so", 0))
		err(1, "cannot empty the library");
}
#else
#define plugins abort
#endif

static reader *compile(void)
{
	/* 1: movb (%rdi), %al; add $64, %rdi; sub $64, %rsi; jg 1b; ret */
	static const char code[] = "\x8a\x07\x48\x83\xc7\x40\x48\x83\xee\x40\x7f\xf4\xc3";
	return memcpy(map(4096, READ_WRITE | PROT_EXEC, ANONYMOUS, -1), code, sizeof(code));
}

static void briefly_compiled(void)
{
	char *memory = map(1 << 20, PROT_READ, ANONYMOUS, -1);
	reader *code = compile();

	for (int i = 0; i < 80; i++)
		code(memory, 1 << 20);
}

/* As Java does, it writes its map only at the end. The name is the first argument. */
static void compiled(void)
{
	reader *memory = compile();
	char path[32];
	FILE *names;

	place(ANONYMOUS, -1);
	memory(array, SIZE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	names = fopen(path, "we");
	if (!names ||
	    fprintf(names, "%p 40 earlier\nno line\n%lx d %s\n0 1 other", memory, (long)memory,
		    words[0]) < 0 ||
	    fclose(names) || (words[1] && chown(path, 4321, 4321)))
		err(1, "cannot write %s", path);
}

static NAMED void descend(int depth, long frame_size)
{
	volatile char *frame = alloca(frame_size);

	*frame = 0;
	if (depth)
		descend(depth - 1, frame_size);
	else
		READER(array, SIZE);
	*frame = 1;
}

static void deep(void)
{
	place(ANONYMOUS, -1);
	descend(20, atol(words[0]));
	AFTER_CALL();
}

static NAMED void on_signal(int signal)
{
	READER(array, SIZE);
	AFTER_CALL();
}

static void in_handler(void)
{
	place(ANONYMOUS, -1);
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	AFTER_CALL();
}

/* Before and between the reading, it takes page faults as fast as it can. */
static void faulting(void)
{
	char *scratch = map(1 << 20, READ_WRITE, ANONYMOUS, -1);

	place(ANONYMOUS, -1);
	madvise(scratch, 1 << 20, MADV_NOHUGEPAGE);
	for (int round = -128; round < 64; round++) {
		write_decoy(scratch, 1 << 20);
		madvise(scratch, 1 << 20, MADV_DONTNEED);
		if (round >= 0)
			READER(array + round * (SIZE / 64), SIZE / 64);
	}
}

static NAMED void compute(long milliseconds)
{
	for (long i = 0; i < 2500 * milliseconds; i++)
		asm volatile(".rept 197; nop; .endr");
}

/* It has as much to fetch, but only computes. The file tells when it has begun to. */
static void innocent(void)
{
	place(ANONYMOUS, -1);
	close(creat("computing", 0600));
	compute(atol(words[0]));
}

static const struct way {
	const char *name;
	void (*run)(void);
} ways[] = {
	{ "plain", plain },
	{ "short-threads", short_threads },
	{ "short-processes", short_processes },
	{ "populated", populated },
	{ "locked", locked },
	{ "in-file", in_file },
	{ "old-file", old_file },
	{ "small-mappings", small_mappings },
	{ "retitled", retitled },
	{ "briefly-compiled", briefly_compiled },
	{ "after-burst", after_burst },
	{ "moved", moved },
	{ "in-reserve", in_reserve },
	{ "detached", detached },
	{ "without-main-thread", without_main_thread },
	{ "exec-from-thread", exec_from_thread },
	{ "deleting", deleting },
	{ "plugins", plugins },
	{ "compiled", compiled },
	{ "deep", deep },
	{ "in-handler", in_handler },
	{ "faulting", faulting },
	{ "innocent", innocent },
	{ NULL },
};

int main(int argc, char **argv)
{
	const struct way *way = ways;

	while (argc > 1 && way->name && strcmp(way->name, argv[1]) != 0)
		way++;
	if (argc < 2 || !way->name)
		errx(2, "usage: far WAY [PATH...]");
	words = argv + 2;
	way->run();
	return 0;
}
