// SPDX-License-Identifier: GPL-2.0
/*
 * profiled threads CPUS: starts threads on CPU 0, and prints the instructions that each costs the
 * first chip's CPUS, and those of a second on the last CPU, which is idle.
 * profiled busy THREADS STEP MIB: takes memory, and computes for ever on every STEPth CPU.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu.h"

#define THREADS 4000
#define IDLE_SECONDS 2

static void move_to(long cpu)
{
	cpu_set_t cpus = { 0 };

	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %ld", cpu);
}

static double instructions(long first_cpu, long cpus)
{
	double sum = 0;

	for (long cpu = first_cpu; cpu < first_cpu + cpus; cpu++) {
		emu_set(EMU_CPU, cpu);
		sum += (double)emu_get(EMU_CPU_INSTRUCTIONS);
	}
	return sum;
}

static void *end_at_once(void *unused)
{
	return NULL;
}

static void start_threads(int count)
{
	pthread_t thread;

	while (count--)
		if (pthread_create(&thread, NULL, end_at_once, NULL) || pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
}

/* The recorder's thread may be on any CPU of the chip. What the others cost idle is taken off. */
static void measure_threads(long cpus)
{
	long last = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	double busy, idle;

	move_to(0);
	start_threads(THREADS / 4);
	/* A sample reads on past the top of a stack, so the control page must not lie there. */
	if (!emu_open())
		errx(1, "this is not the emulated machine");
	idle = -instructions(last, 1);
	busy = -instructions(0, cpus);
	start_threads(THREADS);
	busy += instructions(0, cpus);
	idle += instructions(last, 1);
	printf("thread %.0f", (busy - (double)(cpus - 1) * idle) / THREADS);
	idle = -instructions(last, 1);
	sleep(IDLE_SECONDS);
	printf(" idle %.0f\n", (idle + instructions(last, 1)) / IDLE_SECONDS);
}

static void *compute(void *cpu)
{
	move_to((long)cpu);
	for (;;)
		asm volatile(".rept 197; nop; .endr");
	return NULL;
}

static void keep_busy(long threads, long step, long mib)
{
	pthread_t thread;

	move_to(0);
	if (mmap(NULL, mib << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		err(1, "taking memory");
	for (char *cpu = NULL; threads--; cpu += step)
		if (pthread_create(&thread, NULL, compute, cpu))
			errx(1, "cannot start a thread");
	puts("busy");
	fflush(stdout);
	pause();
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "threads"))
		measure_threads(atol(argv[2]));
	else if (argc == 5 && !strcmp(argv[1], "busy"))
		keep_busy(atol(argv[2]), atol(argv[3]), atol(argv[4]));
	else
		errx(2, "usage: profiled threads CPUS | busy THREADS STEP MIB");
	return 0;
}
