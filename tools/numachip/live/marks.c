// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "marks.h"

/* It takes the user's id, and is followed by a number that no other user can take first. */
#define NAME_PREFIX "numachip-marks-%u-"
/* How long to wait for a sender that has connected. */
#define TIMEOUT_US 100000

static socklen_t name_socket(struct sockaddr_un *address, uint32_t number)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, NAME_PREFIX "%u",
			geteuid(), number);
}

static bool is_same_user(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

int marks_listen(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	uint32_t number;

	if (fd >= 0 && getrandom(&number, sizeof(number), 0) > 0 &&
	    !bind(fd, (struct sockaddr *)&address, name_socket(&address, number)) &&
	    !listen(fd, SOMAXCONN))
		return fd;
	warning("numachip mark cannot reach this recording: %m");
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool receive(int listener, struct received_mark *mark)
{
	const struct timeval timeout = { 0, TIMEOUT_US };
	bool has_mark = false;

	for (int fd; !has_mark && (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
	     close(fd))
		has_mark = is_same_user(fd) &&
			   !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) &&
			   recv(fd, mark, sizeof(*mark), 0) == sizeof(*mark);
	mark->text[MAX_MARK_BYTES] = '\0';
	if (has_mark)
		replace_controls(mark->text, '?');
	return has_mark;
}

bool next_mark(int listener, struct received_mark *mark, int *count)
{
	while (listener >= 0 && receive(listener, mark)) {
		if (++*count <= MAX_MARKS)
			return true;
		if (*count == MAX_MARKS + 1)
			warning("a run keeps only its first %d marks", MAX_MARKS);
	}
	return false;
}

static bool send_to(uint32_t number, const struct received_mark *mark, bool *is_any_full)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	bool is_sent;

	if (fd < 0)
		fatal(EXIT_FAILURE, "cannot make a socket: %m");
	if (connect(fd, (struct sockaddr *)&address, name_socket(&address, number)) &&
	    errno == EAGAIN) {
		warning("a recorder has too many marks waiting, and has not got this one");
		*is_any_full = true;
	}
	is_sent = is_same_user(fd) && send(fd, mark, sizeof(*mark), MSG_NOSIGNAL) > 0;
	close(fd);
	return is_sent;
}

bool marks_send(const char *text)
{
	/* The list has waiting connections too, but only a listener has this flag. */
	static const unsigned int is_listening = 0x10000;
	struct received_mark mark = { now_ns() };
	char *sockets = read_file("/proc/net/unix"), *rest = sockets;
	bool is_sent = false, is_any_full = false;

	if (!sockets)
		fatal(EXIT_FAILURE, "cannot read /proc/net/unix: %m");
	snprintf(mark.text, sizeof(mark.text), "%s", text);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		unsigned int flags, user, number;

		if (sscanf(line, "%*s %*s %*s %x %*s %*s %*s @" NAME_PREFIX "%u", &flags, &user,
			   &number) == 3 &&
		    flags & is_listening && user == geteuid())
			is_sent |= send_to(number, &mark, &is_any_full);
	}
	free(sockets);
	if (!is_sent && !is_any_full)
		warning("you are not recording; a mark goes only to recorders of the same user");
	return is_sent;
}
