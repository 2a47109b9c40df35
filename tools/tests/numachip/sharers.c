// SPDX-License-Identifier: GPL-2.0
/*
 * sharers fork|shmem: fills 32 MiB and shares it with three children, which each write to an
 * eighth of their own from CPU 2. Only after a fork does that copy pages. Then all wait.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SIZE (32L << 20)
#define EIGHTH (SIZE / 8)
#define CHILDREN 3
#define CHILDREN_CPU 2

static int done[2];

static int child(void *eighth)
{
	cpu_set_t cpus = { 0 };

	CPU_SET(CHILDREN_CPU, &cpus);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot set a child up");
	memset(eighth, 2, EIGHTH);
	return write(done[1], "", 1) != 1 || pause();
}

int main(int argc, char **argv)
{

	const char *how = argv[argc - 1];
	char *memory =
		mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
		     MAP_ANONYMOUS | (strcmp(how, "shmem") ? MAP_PRIVATE : MAP_SHARED), -1, 0);
	char byte;

	if (memory == MAP_FAILED || pipe(done))
		err(1, "cannot start");
	memset(memory, 1, SIZE);
	for (int i = 0; i < CHILDREN; i++) {
		pid_t pid = fork();

		if (!pid)
			return child(memory + i * EIGHTH);
		if (pid < 0 || read(done[0], &byte, 1) != 1)
			err(1, "cannot start a child");
	}
	puts("shared");
	fflush(stdout);
	return pause();
}
