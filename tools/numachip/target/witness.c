// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "witness.h"

#define NAME "signal-witness"
/* A batch system signals a job's processes one after another. */
#define LATEST_NS (50 * MS)
#define ANSWER_MS 1000

/* "pkill -f numachip" means us alone, and must not look like a signal to the group. */
static void rename_process(void)
{
	int fd = open("/proc/self/cmdline", O_RDONLY);
	size_t size = 0;
	ssize_t length;
	char part[4096];

	while ((length = read(fd, part, sizeof(part))) > 0)
		size += length;
	close(fd);
	memset(program_invocation_name, 0, size);
	snprintf(program_invocation_name, size, NAME);
	prctl(PR_SET_NAME, NAME);
}

/* It ends when we do, by whatever means, as that closes the socket. */
static void answer(int socket)
{
	int signal;

	rename_process();
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	send(socket, "", 1, 0);

	while (recv(socket, &signal, sizeof(signal), 0) == sizeof(signal)) {
		sigset_t wanted;

		sigemptyset(&wanted);
		sigaddset(&wanted, signal);
		signal = sigtimedwait(&wanted, NULL, &(struct timespec){ 0, LATEST_NS });
		send(socket, &signal, sizeof(signal), 0);
	}
	_exit(EXIT_SUCCESS);
}

void witness_start(struct witness *witness)
{
	int sockets[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		fatal(EXIT_FAILURE, "cannot make a socket: %m");
	/* With no signal for its end, it is hidden from a wait for any child. */
	witness->pid = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
	if (witness->pid < 0)
		fatal(EXIT_FAILURE, "cannot start a process: %m");
	if (!witness->pid) {
		close(sockets[0]);
		answer(sockets[1]);
	}
	close(sockets[1]);
	witness->socket = sockets[0];
	recv(witness->socket, &ready, 1, 0);
}

bool witness_saw(const struct witness *witness, int signal)
{
	int seen = 0;

	/* Drop any answer that came too late. */
	while (recv(witness->socket, &seen, sizeof(seen), MSG_DONTWAIT) > 0)
		;
	return send(witness->socket, &signal, sizeof(signal), MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
	       poll(&(struct pollfd){ witness->socket, POLLIN }, 1, ANSWER_MS) > 0 &&
	       recv(witness->socket, &seen, sizeof(seen), 0) > 0 && seen == signal;
}

void witness_end(const struct witness *witness)
{
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, __WCLONE);
}
