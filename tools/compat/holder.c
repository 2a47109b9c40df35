// SPDX-License-Identifier: GPL-2.0
/* The holder's loop. It ends once every counter has been cleared. */
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../common/clock.h"
#include "sockets.h"

/* Scripts clear counters just before they use them. */
#define LINGER_NS (5 * SECOND)
#define TICK_NS SECOND

enum {
	FILE_SOCKET,
	ABSTRACT_SOCKET,
	LISTENERS,
};

static struct reply reply;

/* Returns whether the client was our user. */
static bool answer(int fd)
{
	struct request request;

	if (!peer_is_this_user(fd))
		return false;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 5, 0 }, sizeof(struct timeval));

	reply.error = reply.count = 0;
	if (recv(fd, &request, sizeof(request), MSG_TRUNC) == sizeof(request) &&
	    request.version == HOLDER_VERSION)
		bank_apply(&request, &reply);
	else
		reply_fail(
			&reply, NUMACHIP_ERR_FAILED,
			"the counters are held by another version of nc_perf; to end it, run: kill %d",
			getpid());
	send(fd, &reply, offsetof(struct reply, readings) + reply.count * sizeof(*reply.readings),
	     MSG_NOSIGNAL | MSG_DONTWAIT);
	return true;
}

/* Returns whether to end. Clients hold the lock throughout, so with it none is on its way. */
static bool tend_socket(struct pollfd *listener, bool may_end)
{
	int directory;

	if (!may_end && file_socket_exists())
		return false;
	directory = directory_lock(false, &reply);
	if (directory < 0)
		return false;
	if (may_end) {
		file_socket_remove();
		return true;
	}

	close(listener->fd);
	listener->fd = file_socket_listen();
	close(directory);
	return false;
}

int holder_main(void)
{
	struct pollfd listeners[LISTENERS] = {
		[FILE_SOCKET] = { STDIN_FILENO, POLLIN },
		[ABSTRACT_SOCKET] = { abstract_socket_listen(), POLLIN },
	};
	int64_t request_ns = now_ns(), tick_ns = request_ns + TICK_NS;
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	for (;;) {
		int64_t wait_ns = tick_ns - now_ns();
		int ready = poll(listeners, LISTENERS, (int)(MAX(wait_ns, 0) / MS + 1));

		for (int i = 0; ready > 0 && i < LISTENERS; i++) {
			int fd;

			if (!listeners[i].revents)
				continue;
			fd = accept4(listeners[i].fd, NULL, NULL, SOCK_CLOEXEC);
			if (fd < 0)
				return EXIT_FAILURE;
			if (answer(fd))
				request_ns = now_ns();
			close(fd);
		}

		if (now_ns() < tick_ns)
			continue;
		bank_update();
		tick_ns = now_ns() + TICK_NS;
		if (tend_socket(&listeners[FILE_SOCKET],
				bank_is_clear() && now_ns() > request_ns + LINGER_NS))
			return EXIT_SUCCESS;
	}
}
