// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "process.h"

static struct rlimit original_limit;
static sigset_t held, original_mask;

void raise_file_limit(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &original_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ original_limit.rlim_max, original_limit.rlim_max });
}

void hold_signals(void)
{
	struct sigaction hangup;

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	sigaddset(&held, SIGQUIT);
	/* A reader that has gone then shows as a failed write, after which we clean up. */
	sigaddset(&held, SIGPIPE);
	/* Unless under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&held, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &held, &original_mask);
}

int wait_for_signal(int64_t deadline_ns, siginfo_t *info)
{
	int signal;

	do {
		int64_t left = deadline_ns - now_ns();
		struct timespec timeout = { 0 };

		if (left > 0)
			timeout = (struct timespec){ left / SECOND, left % SECOND };
		signal = sigtimedwait(&held, info, deadline_ns == NO_DEADLINE ? NULL : &timeout);
	} while (signal < 0 && errno == EINTR);

	return signal < 0 ? 0 : signal;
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
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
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
		warnx("standard input is a pipe, so later runs get only what the first left");
}

pid_t spawn(char *const *command, enum spawn_flags flags)
{
	int failure[2], error = 0;
	pid_t pid;

	if (!(flags & SPAWN_BACKGROUND))
		rewind_input();
	if (pipe2(failure, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot make a pipe");
	pid = fork();
	if (pid < 0)
		err(EXIT_FAILURE, "cannot start '%s'", command[0]);
	if (!pid) {
		become(command, flags);
		error = errno;
		_exit(write(failure[1], &error, sizeof(error)) < 0);
	}

	close(failure[1]);
	if (read(failure[0], &error, sizeof(error)) > 0) {
		waitpid(pid, NULL, 0);
		warnx("cannot run '%s': %s", command[0], strerror(error));
		pid = error == ENOENT ? -127 : -126;
	}
	close(failure[0]);
	return pid;
}

bool reap(pid_t pid, bool wait, int *status)
{
	int raw;

	if (waitpid(pid, &raw, wait ? 0 : WNOHANG) != pid)
		return false;
	*status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
	return true;
}
