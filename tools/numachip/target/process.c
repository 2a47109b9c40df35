// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "process.h"
#include "signals.h"

static struct rlimit original_limit;

void raise_file_limit(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &original_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ original_limit.rlim_max, original_limit.rlim_max });
}

static void become(char *const *command, enum spawn_flags flags)
{
	if (flags & SPAWN_BACKGROUND) {
		int null = open("/dev/null", O_RDWR | O_CLOEXEC);

		setpgid(0, 0);
		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
	}
	if (flags & SPAWN_ASIDE)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (original_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original_limit);
	execvp(command[0], command);
}

/* Each run should get the same input. */
static void rewind_input(void)
{
	static int runs;
	static off_t start;
	struct stat input;

	if (!runs++)
		start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	else if (start >= 0)
		lseek(STDIN_FILENO, start, SEEK_SET);
	else if (runs == 2 && !fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode))
		warning("standard input is a pipe, so later runs get only what the first left");
}

pid_t spawn(char *const *command, enum spawn_flags flags)
{
	int failure[2], error = 0;
	pid_t pid;

	if (!(flags & SPAWN_BACKGROUND))
		rewind_input();
	if (pipe2(failure, O_CLOEXEC))
		fatal(EXIT_FAILURE, "cannot make a pipe: %m");
	pid = signals_fork(!(flags & SPAWN_BACKGROUND));
	if (pid < 0)
		fatal(EXIT_FAILURE, "cannot start '%s': %m", command[0]);
	if (!pid) {
		become(command, flags);
		error = errno;
		_exit(write(failure[1], &error, sizeof(error)) < 0);
	}

	close(failure[1]);
	if (read(failure[0], &error, sizeof(error)) > 0) {
		if (!(flags & SPAWN_BACKGROUND))
			signals_forget_command();
		waitpid(pid, NULL, 0);
		warning("cannot run '%s': %s", command[0], strerror(error));
		pid = error == ENOENT ? -127 : -126;
	}
	close(failure[0]);
	return pid;
}

int explain_status(const char *name, int raw_status)
{
	int signal = WTERMSIG(raw_status);

	if (WIFEXITED(raw_status))
		return WEXITSTATUS(raw_status);
	if (signal != SIGINT && signal != SIGPIPE)
		warning("%s: %s%s", name, strsignal(signal),
			WCOREDUMP(raw_status) ? " (core dumped)" : "");
	return 128 + signal;
}
