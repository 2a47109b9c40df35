// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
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

pid_t spawn(char *const *command, enum spawn_flags flags)
{
	int failure[2], error = 0;
	pid_t pid;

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
	if (read(failure[0], &error, sizeof(error)) > 0)
		errx(error == ENOENT ? 127 : 126, "cannot run '%s': %s", command[0],
		     strerror(error));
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
