// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "signals.h"
#include "witness.h"

/* timeout(1) sends its signal to us and then to the group, which is still one request. */
#define REPEAT_NS SECOND
#define ECHO_NS (100 * MS)

static sigset_t caught, original_mask;
static struct sigaction original_actions[NSIG];
static struct witness witness;
static int descriptor = -1;
static int64_t interrupted_ns;
static volatile sig_atomic_t command, interruption, is_counting, is_waiting, gives_up;
static volatile sig_atomic_t output = -1;

static bool asks_to_stop(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT || signal == SIGHUP;
}

static bool is_passed_on(int signal)
{
	static const int others[] = { SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGIO, SIGPWR,
				      SIGPIPE, SIGXCPU, SIGXFSZ, SIGSTKFLT, SIGABRT, SIGURG };

	for (int i = 0; i < ARRAY_SIZE(others); i++)
		if (signal == others[i])
			return true;
	return asks_to_stop(signal) || signal >= SIGRTMIN;
}

/* A closed pipe or a limit on files then shows as a failed write. */
static bool is_our_own_doing(const siginfo_t *info)
{
	if (info->si_signo == SIGXCPU)
		return info->si_code == SI_KERNEL;
	return (info->si_signo == SIGPIPE || info->si_signo == SIGXFSZ ||
		info->si_signo == SIGABRT) &&
	       info->si_pid == getpid();
}

static bool is_full(int fd)
{
	return fd >= 0 && !poll(&(struct pollfd){ fd, POLLOUT }, 1, 0);
}

/* Whether we have written anything since the last call. A signal ends a write that is half done. */
static bool has_written(void)
{
	static char before[32];
	char text[256] = "", *count;
	int fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
	bool has_changed = read(fd, text, sizeof(text) - 1) < 0;

	close(fd);
	count = strstr(text, "wchar:");
	if (!count)
		return has_changed;
	count[strcspn(count, "\n")] = '\0';
	has_changed = strcmp(before, count) != 0;
	strncpy(before, count, sizeof(before) - 1);
	return has_changed;
}

static void give_up_if_unread(void)
{
	static const char message[] = "numachip: nobody reads the results, so they are cut off\n";

	if (has_written() || is_waiting || !is_full(output))
		alarm(GRACE_SECONDS);
	else if (is_full(STDERR_FILENO) || write(STDERR_FILENO, message, sizeof(message) - 1))
		_exit(128 + interruption);
}

static void be_interrupted(int signal)
{
	/* There is nothing to write yet, and we may be waiting for a pipe or for a daemon. */
	if (!is_counting)
		_exit(128 + signal);

	if (!interruption) {
		interruption = signal;
		interrupted_ns = now_ns();
		/* Whoever presses Ctrl-C may be reading in a pager, and can press it again. */
		if (signal != SIGINT) {
			has_written();
			alarm(GRACE_SECONDS);
		}
	} else if (now_ns() > interrupted_ns + REPEAT_NS) {
		/* We may be stuck in a write that nobody will ever read. */
		if (!is_waiting)
			_exit(128 + signal);
		gives_up = true;
	}
	raise(SIGCHLD);
}

/* We may get two copies where the witness, like the command, gets one. */
static bool has_gone_to_group(const siginfo_t *info)
{
	static struct {
		int64_t ns;
		pid_t sender;
	} latest[NSIG];
	int signal = info->si_signo;
	bool is_echo =
		info->si_pid == latest[signal].sender && now_ns() < latest[signal].ns + ECHO_NS;

	if (!witness_saw(&witness, signal))
		return is_echo;
	latest[signal].ns = now_ns();
	latest[signal].sender = info->si_pid;
	return true;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	if (interruption && signal == SIGALRM && info->si_code == SI_KERNEL) {
		give_up_if_unread();
	} else if (!is_our_own_doing(info)) {
		bool went_to_group = has_gone_to_group(info);

		if (command && !(went_to_group && getpgid(command) == getpgrp()))
			kill(command, signal);
		if (asks_to_stop(signal))
			be_interrupted(signal);
	}
	errno = saved_errno;
}

static void block_only_child_signal(void)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGCHLD);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (descriptor < 0)
		descriptor = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (descriptor < 0)
		fatal(EXIT_FAILURE, "cannot wait for signals: %m");
}

static void end_witness(void)
{
	sigprocmask(SIG_BLOCK, &caught, NULL);
	witness_end(&witness);
}

void signals_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	sigfillset(&action.sa_mask);
	sigprocmask(SIG_SETMASK, &action.sa_mask, &original_mask);
	witness_start(&witness);
	atexit(end_witness);

	sigemptyset(&caught);
	for (int signal = 1; signal <= SIGRTMAX; signal++) {
		if (!is_passed_on(signal) || sigaction(signal, NULL, &original_actions[signal]))
			continue;
		/* Respect nohup, but not the SIGINT that a shell's "&" ignores. */
		if (signal == SIGHUP && original_actions[signal].sa_handler == SIG_IGN)
			continue;
		sigaddset(&caught, signal);
		sigaction(signal, &action, NULL);
	}
	signal(SIGCHLD, SIG_DFL);
	block_only_child_signal();
}

void signals_begin_counting(void)
{
	is_counting = true;
}

void signals_watch_output(int fd)
{
	output = fd;
}

pid_t signals_fork(bool passes_them_on)
{
	pid_t pid;

	sigprocmask(SIG_BLOCK, &caught, NULL);
	pid = fork();
	if (pid) {
		if (pid > 0 && passes_them_on)
			command = pid;
		block_only_child_signal();
		return pid;
	}

	for (int signal = 1; signal <= SIGRTMAX; signal++)
		if (sigismember(&caught, signal) > 0)
			sigaction(signal, &original_actions[signal], NULL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	return 0;
}

void signals_forget_command(void)
{
	command = 0;
}

pthread_t signals_start_thread(void *(*run)(void *data), void *data)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&thread, NULL, run, data);
	if (errno)
		fatal(EXIT_FAILURE, "cannot start a thread: %m");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

bool signals_own_process(pid_t pid)
{
	return pid == witness.pid;
}

int signals_interruption(void)
{
	return interruption;
}

int signals_descriptor(void)
{
	return descriptor;
}

void signals_acknowledge(void)
{
	struct signalfd_siginfo info;

	while (read(descriptor, &info, sizeof(info)) > 0)
		;
}

bool signals_wait_for_command(int *raw_status)
{
	pid_t ended;

	is_waiting = true;
	while (!(ended = waitpid(command, raw_status, WNOHANG)) && !gives_up) {
		poll(&(struct pollfd){ descriptor, POLLIN }, 1, -1);
		signals_acknowledge();
	}
	is_waiting = false;
	command = 0;
	return ended > 0;
}
