// SPDX-License-Identifier: GPL-2.0
/*
 * The daemon has no privilege, but must open a chip's events again when the chip returns. So a
 * small process keeps the right to count. It talks to the daemon alone, never to a client, and
 * can do one thing: open a group of NumaChip events and pass back their descriptors.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/driver.h"
#include "common/descriptors.h"
#include "serve.h"

struct open_request {
	int cpu, count;
	uint64_t configs[MAX_GROUP_EVENTS];
};

static void answer(int socket, const struct open_request *request)
{
	int fds[MAX_GROUP_EVENTS];
	int result = numachip_group_open(request->cpu, request->configs, request->count, fds);

	send_descriptors(socket, NULL, 0, result, fds, request->count);
	for (int i = 0; !result && i < request->count; i++)
		close(fds[i]);
}

/* It ends when the daemon does, by whatever means, as that closes the socket. */
static void run_opener(int socket, const char *user)
{
	struct open_request request = { 0 };

	signal(SIGINT, SIG_IGN);
	keep_only_right_to_count(user);
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);

	/* Tell the daemon that the rest of the privilege is gone. */
	send(socket, "", 1, MSG_NOSIGNAL);
	while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof(request), 0)) == sizeof(request))
		answer(socket, &request);
	_exit(EXIT_SUCCESS);
}

void opener_start(struct opener *opener, const char *user)
{
	int sockets[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		fatal(EXIT_FAILURE, "cannot make a socket: %m");
	opener->pid = fork();
	if (opener->pid < 0)
		fatal(EXIT_FAILURE, "cannot start a process to open counters: %m");
	if (!opener->pid) {
		close(sockets[0]);
		run_opener(sockets[1], user);
	}

	close(sockets[1]);
	opener->socket = sockets[0];
	/* If it has failed, it has said why. */
	if (recv(opener->socket, &ready, 1, 0) != 1)
		exit(EXIT_FAILURE);
}

void opener_stop(struct opener *opener)
{
	if (!opener->pid)
		return;
	close(opener->socket);
	waitpid(opener->pid, NULL, 0);
}

int opener_open(void *data, int cpu, const uint64_t *configs, int count, int *fds)
{
	struct open_request request = { cpu, count };
	const struct opener *opener = data;

	memcpy(request.configs, configs, count * sizeof(*configs));
	if (send(opener->socket, &request, sizeof(request), MSG_NOSIGNAL) < 0)
		return -EPIPE;
	return receive_descriptors(opener->socket, fds, count);
}
