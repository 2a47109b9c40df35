// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "subject.h"

pid_t subject_start(const char *command, const char *output)
{
	int fd = open(output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	char line[1024];
	pid_t pid = fd < 0 ? -1 : fork();

	if (pid < 0)
		err(1, "starting %s", command);
	if (!pid) {
		dup2(fd, STDOUT_FILENO);
		dup2(fd, STDERR_FILENO);
		snprintf(line, sizeof(line), "exec %s", command);
		execl("/bin/sh", "sh", "-c", line, NULL);
		_exit(127);
	}
	close(fd);
	return pid;
}

void subject_stop(pid_t pid)
{
	if (waitpid(pid, NULL, WNOHANG))
		errx(1, "the program ended early");
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

uint64_t subject_cpu_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		errx(1, "cannot read the program's CPU time");
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

long subject_kb(pid_t pid, const char *field)
{
	char line[256];
	long kb = -1;
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	status = fopen(line, "re");
	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, field, strlen(field)))
			kb = atol(line + strlen(field) + 1);
	if (kb < 0)
		errx(1, "the program has no %s", field);
	fclose(status);
	return kb;
}
