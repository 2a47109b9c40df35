// SPDX-License-Identifier: GPL-2.0
/*
 * marked WORD...: a program with markers, which does what its arguments say. So do marked.f90
 * and marked.py, for the first three.
 *
 *   +NAME, -NAME  begin or end a region
 *   !COMMAND      run a shell command
 *   @CPU          move to that CPU
 *   *COMMAND      run it once, while threads on CPUs 0, 1 and 2 are inside "team"
 *   fork          let a child do the rest first
 *   reopen        close every descriptor past 2, and open the file "data" in their place
 *   offset        print how far "data" has been read
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <numachip.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 3

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "moving to CPU %d", cpu);
}

static void shell(const char *command)
{
	if (system(command))
		errx(1, "%s failed", command);
}

static void run_in_team(const char *command)
{
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
	for (int cpu = 0; cpu < THREADS; cpu++)
		move_to(cpu);
#pragma omp parallel num_threads(THREADS)
	{
		NUMACHIP_BEGIN("team");
#pragma omp barrier
#pragma omp single
		shell(command);
		NUMACHIP_END("team");
	}
}

static void reopen(void)
{
	int data = open("data", O_RDONLY);

	for (int fd = 3; fd < 20; fd++)
		dup2(data, fd);
}

static void mark(const char *word)
{
	errno = EDOM;
	if (*word == '+')
		NUMACHIP_BEGIN(word + 1);
	else
		NUMACHIP_END(word + 1);
	if (errno != EDOM)
		errx(1, "a marker has changed errno");
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *word = argv[i];

		if (*word == '+' || *word == '-')
			mark(word);
		else if (*word == '!')
			shell(word + 1);
		else if (*word == '@')
			move_to(atoi(word + 1));
		else if (*word == '*')
			run_in_team(word + 1);
		else if (!strcmp(word, "reopen"))
			reopen();
		else if (!strcmp(word, "offset"))
			printf("%ld\n", (long)lseek(3, 0, SEEK_CUR));
		else if (fork())
			wait(NULL);
	}
	return 0;
}
