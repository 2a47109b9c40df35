// SPDX-License-Identifier: GPL-2.0
/* Reaching this user's holder, and starting it if there is none. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <numachip.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "holder.h"

void reply_fail(struct reply *reply, nc_error_t error, const char *format, ...)
{
	va_list args;

	reply->error = error;
	reply->count = 0;
	va_start(args, format);
	vsnprintf(reply->message, sizeof(reply->message), format, args);
	va_end(args);
}

void warn_if_scaled(const struct reading *reading, int chip, uint32_t counter)
{
	if (reading->coverage < 1)
		fprintf(stderr,
			"%s: counter %u of node %d took turns with other events, and is scaled up"
			" from %d%% of the time\n",
			program_invocation_short_name, counter, chip,
			(int)(100 * reading->coverage));
}

/* Not under XDG_RUNTIME_DIR, which differs between a user's logins and cron jobs. */
static int lock_directory(char *path, size_t size, struct reply *reply)
{
	struct stat status;
	int fd;

	snprintf(path, size, geteuid() ? "/tmp/nc_perf-%u" : "/run/nc_perf", geteuid());
	if (mkdir(path, 0700) && errno != EEXIST)
		fd = -1;
	else
		fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &status))
		reply_fail(reply, NUMACHIP_ERR_FAILED, "%s: %m", path);
	else if (status.st_uid != geteuid() || status.st_mode & 077)
		reply_fail(
			reply, NUMACHIP_ERR_FAILED,
			"%s must be yours alone, but belongs to user %u with mode %o; have root remove it",
			path, status.st_uid, status.st_mode & 0777);
	while (!reply->error && flock(fd, LOCK_EX) && errno == EINTR)
		;
	return fd;
}

/* Let the kernel decide, by opening an event. */
static bool may_count(struct reply *reply)
{
	struct numachip_machine *machine = NULL;
	struct numachip_set *set = NULL;
	int result = numachip_machine_open(&machine);
	char chip[16] = "0";

	for (int i = 0; !result && i < numachip_machine_chips(machine); i++)
		if (numachip_chip_reader(machine, i) >= 0)
			snprintf(chip, sizeof(chip), "%d", i);
	result = result ?: numachip_set_new(machine, &set) ?: numachip_set_select_chips(set, chip);
	result = result ?: numachip_set_add_events(set, "chip_cycles") ?: numachip_set_start(set);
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
static void detach_holder(const char *program, int listener, int directory)
{
	sigset_t none;

	if (setsid() < 0 || fork())
		_exit(0);
	if (fchdir(directory) || dup2(listener, STDIN_FILENO) < 0 ||
	    fcntl(STDIN_FILENO, F_SETFD, 0))
		_exit(1);
	close_range(STDOUT_FILENO, ~0U, 0);
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execlp(program, "nc_perf", HOLDER_OPTION, NULL);
	_exit(1);
}

static void start_holder(const struct sockaddr_un *address, int directory, struct reply *reply)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	char program[PATH_MAX];
	pid_t child = -1;

	find_holder(program);
	unlink(address->sun_path);
	if (listener >= 0 && !bind(listener, (const struct sockaddr *)address, sizeof(*address)) &&
	    !listen(listener, 8))
		child = fork();
	if (!child)
		detach_holder(program, listener, directory);

	if (child < 0)
		reply_fail(reply, NUMACHIP_ERR_FAILED,
			   "cannot start a holder for the counters: %m");
	else
		waitpid(child, NULL, 0);
	if (listener >= 0)
		close(listener);
}

static void exchange(const char *path, int directory, const struct request *request,
		     struct reply *reply)
{
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	ssize_t size = -1;
	bool connected;

	if (fd < 0) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, "cannot make a socket: %m");
		return;
	}

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/" HOLDER_SOCKET, path);
	connected = !connect(fd, (struct sockaddr *)&address, sizeof(address));
	/* A holder that ends in good order removes its socket. */
	if (!connected && errno == ECONNREFUSED && request->verb == VERB_READ) {
		reply_fail(reply, NUMACHIP_ERR_FAILED,
			   "the counts were lost when their holder was killed; start them again");
	} else if (!connected && may_count(reply)) {
		start_holder(&address, directory, reply);
		connected = !connect(fd, (struct sockaddr *)&address, sizeof(address));
	}

	if (connected && send(fd, request, sizeof(*request), MSG_NOSIGNAL) > 0)
		size = TEMP_FAILURE_RETRY(recv(fd, reply, sizeof(*reply), 0));
	if (size < (ssize_t)offsetof(struct reply, readings) && !reply->error)
		reply_fail(reply, NUMACHIP_ERR_FAILED,
			   "the holder of the counters did not answer; is nc_perf installed?");
	close(fd);
}

struct reply *holder_ask(struct request request)
{
	struct reply *reply = calloc(1, sizeof(*reply));
	char path[32];
	int directory;

	if (!reply)
		return NULL;
	request.version = HOLDER_VERSION;
	directory = lock_directory(path, sizeof(path), reply);
	if (!reply->error)
		exchange(path, directory, &request, reply);
	if (directory >= 0)
		close(directory);
	return reply;
}
