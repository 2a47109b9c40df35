// SPDX-License-Identifier: GPL-2.0
/* Reaching this user's holder, and starting it if there is none. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <numachip.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sockets.h"

/* Let the kernel decide, by opening an event. */
static bool may_count(struct reply *reply)
{
	struct numachip_machine *machine = NULL;
	struct numachip_set *set = NULL;
	int result, chip = 0;

	if (strcmp(numachip_local_model(), "numachip1") != 0) {
		reply_fail(
			reply, NUMACHIP_ERR_FAILED,
			"this is for the first NumaChip, and the machine has NumaChip2; use numachip stat");
		return false;
	}
	result = numachip_machine_open(&machine);

	for (int i = 0; !result && i < numachip_machine_chips(machine); i++)
		if (numachip_chip_reader(machine, i) >= 0)
			chip = i;
	if (!result)
		result = numachip_set_new(machine, &set);
	if (!result)
		result = numachip_set_select_chip_numbers(set, &chip, 1);
	if (!result)
		result = numachip_set_add_events(set, "chip_cycles");
	if (!result)
		result = numachip_set_start(set);
	if (result)
		reply_fail(reply, NUMACHIP_ERR_FAILED, "%s", numachip_error());
	numachip_set_free(set);
	numachip_machine_close(machine);
	return !result;
}

/* nc_perf is in the bin directory that belongs with libnumachip's, or else on the PATH. */
static void find_holder(char path[PATH_MAX])
{
	static const char *const places[] = { "../bin", "../../bin" };
	const char *slash;
	Dl_info library;

	/* The version's text lies in the library itself. */
	slash = dladdr(numachip_version(), &library) ? strrchr(library.dli_fname, '/') : NULL;
	for (size_t i = 0; slash && i < sizeof(places) / sizeof(*places); i++) {
		char guess[PATH_MAX];

		snprintf(guess, sizeof(guess), "%.*s/%s/nc_perf", (int)(slash - library.dli_fname),
			 library.dli_fname, places[i]);
		if (realpath(guess, path))
			return;
	}
	snprintf(path, PATH_MAX, "nc_perf");
}

/* In a child of a program that may have threads, so there are only system calls here. */
static void detach_holder(const char *program, int listener)
{
	sigset_t none;

	if (setsid() < 0 || fork())
		_exit(0);
	if (chdir("/") || dup2(listener, STDIN_FILENO) < 0 || fcntl(STDIN_FILENO, F_SETFD, 0))
		_exit(1);
	/* Debian 11's libc has no wrapper for this. */
	syscall(__NR_close_range, STDOUT_FILENO, ~0U, 0);
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execlp(program, "nc_perf", HOLDER_OPTION, NULL);
	_exit(1);
}

static bool start_holder(struct reply *reply)
{
	int listener = file_socket_listen();
	char program[PATH_MAX];
	pid_t child;

	find_holder(program);
	child = listener < 0 ? -1 : fork();
	if (!child)
		detach_holder(program, listener);

	if (child < 0)
		reply_fail(reply, NUMACHIP_ERR_FAILED,
			   "cannot start a holder for the counters: %m");
	else
		waitpid(child, NULL, 0);
	if (listener >= 0)
		close(listener);
	return child > 0;
}

static int connect_to_holder(struct request *request, struct reply *reply)
{
	int fd = file_socket_connect();
	/* A holder that ends in good order removes its socket. */
	bool was_killed = fd < 0 && errno == ECONNREFUSED;

	if (fd < 0 && !was_killed && errno != ENOENT) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, "cannot reach the counters' holder: %m");
		return -1;
	}
	if (fd < 0)
		fd = abstract_socket_connect();
	if (fd >= 0)
		return fd;

	if (was_killed && request->verb == VERB_READ) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, COUNTS_WERE_LOST);
		return -1;
	}
	if (!may_count(reply) || !start_holder(reply))
		return -1;
	request->follows_loss = was_killed;
	return file_socket_connect();
}

static void exchange(struct request *request, struct reply *reply)
{
	int fd = connect_to_holder(request, reply);
	ssize_t size = -1;

	if (fd >= 0 && send(fd, request, sizeof(*request), MSG_NOSIGNAL) > 0)
		size = TEMP_FAILURE_RETRY(recv(fd, reply, sizeof(*reply), 0));
	if (size < (ssize_t)offsetof(struct reply, readings) && !reply->error)
		reply_fail(reply, NUMACHIP_ERR_FAILED,
			   "the holder of the counters did not answer; is nc_perf installed?");
	if (fd >= 0)
		close(fd);
}

struct reply *holder_ask(struct request request)
{
	struct reply *reply = calloc(1, sizeof(*reply));
	int directory;

	if (!reply)
		return NULL;
	request.version = HOLDER_VERSION;
	directory = directory_lock(true, reply);
	if (directory < 0)
		return reply;

	exchange(&request, reply);
	/* A child that another thread has forked meanwhile would keep the lock. */
	flock(directory, LOCK_UN);
	close(directory);
	return reply;
}
