// SPDX-License-Identifier: GPL-2.0
/* The holder's loop. It ends once every counter has been cleared. */
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "holder.h"

/* Scripts clear counters just before they use them. */
#define LINGER_MS 5000

static void answer(int fd)
{
	static struct reply reply;
	struct ucred peer = { .uid = -1 };
	socklen_t size = sizeof(peer);
	struct request request;

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 5, 0 }, sizeof(struct timeval));
	if (peer.uid != geteuid())
		return;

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
}

int holder_main(void)
{
	struct pollfd listener = { .fd = STDIN_FILENO, .events = POLLIN };
	int directory = open(".", O_RDONLY | O_DIRECTORY);
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	for (;;) {
		if (poll(&listener, 1, bank_is_clear() ? LINGER_MS : -1) > 0) {
			int fd = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC);

			if (fd < 0)
				return EXIT_FAILURE;
			answer(fd);
			close(fd);
		} else if (bank_is_clear() && !flock(directory, LOCK_EX | LOCK_NB)) {
			/* Clients hold this lock throughout, so none is on its way. */
			return unlink(HOLDER_SOCKET) ? EXIT_FAILURE : EXIT_SUCCESS;
		}
	}
}
