// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "sockets.h"

#define PATH_SIZE 32
#define BACKLOG 64
/* An abstract name ends in a random number, so that no other user can take it first. */
#define ABSTRACT_PREFIX "@nc_perf-%u-"

/* Not under XDG_RUNTIME_DIR, which differs between a user's logins and cron jobs. */
static void name_directory(char path[PATH_SIZE])
{
	snprintf(path, PATH_SIZE, geteuid() ? "/tmp/nc_perf-%u" : "/run/nc_perf", geteuid());
}

static bool lock_if_ours(int fd, const char *path, bool wait, struct reply *reply)
{
	struct stat status;

	if (fstat(fd, &status)) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, "%s: %m", path);
		return false;
	}
	if (status.st_uid != geteuid() || status.st_mode & 077) {
		reply_fail(reply, NUMACHIP_ERR_FAILED,
			   "%s must be yours alone, but belongs to user %u with mode %o; have root"
			   " remove it",
			   path, status.st_uid, status.st_mode & 0777);
		return false;
	}
	if (TEMP_FAILURE_RETRY(flock(fd, wait ? LOCK_EX : LOCK_EX | LOCK_NB))) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, "cannot lock %s: %m", path);
		return false;
	}
	return true;
}

int directory_lock(bool wait, struct reply *reply)
{
	char path[PATH_SIZE];
	int fd = -1;

	name_directory(path);
	if (!mkdir(path, 0700) || errno == EEXIST)
		fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0) {
		reply_fail(reply, NUMACHIP_ERR_FAILED, "%s: %m", path);
		return -1;
	}
	if (lock_if_ours(fd, path, wait, reply))
		return fd;
	close(fd);
	return -1;
}

static int close_and_fail(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
	return -1;
}

/* A name that starts with '@' is abstract. */
static int open_socket(const char *name, bool is_listener)
{
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(name);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };

	if (fd < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", name);
	if (*name == '@')
		address.sun_path[0] = '\0';

	if (is_listener) {
		if (bind(fd, (struct sockaddr *)&address, size) || listen(fd, BACKLOG))
			return close_and_fail(fd);
		return fd;
	}
	/* Another user's socket with such a name need never accept. */
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ 5, 0 }, sizeof(struct timeval));
	if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, size)))
		return close_and_fail(fd);
	return fd;
}

static const char *name_file(char path[PATH_SIZE])
{
	name_directory(path);
	snprintf(path + strlen(path), PATH_SIZE - strlen(path), "/socket");
	return path;
}

bool file_socket_exists(void)
{
	return !access(name_file((char[PATH_SIZE]){ 0 }), F_OK);
}

int file_socket_remove(void)
{
	return unlink(name_file((char[PATH_SIZE]){ 0 }));
}

int file_socket_listen(void)
{
	file_socket_remove();
	return open_socket(name_file((char[PATH_SIZE]){ 0 }), true);
}

int file_socket_connect(void)
{
	return open_socket(name_file((char[PATH_SIZE]){ 0 }), false);
}

int abstract_socket_listen(void)
{
	unsigned long long secret;
	char name[64];

	if (getrandom(&secret, sizeof(secret), 0) < 0)
		return -1;
	snprintf(name, sizeof(name), ABSTRACT_PREFIX "%llx", geteuid(), secret);
	return open_socket(name, true);
}

bool peer_is_this_user(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

int abstract_socket_connect(void)
{
	FILE *sockets = fopen("/proc/net/unix", "re");
	char prefix[32], line[256];
	int fd = -1;

	if (!sockets)
		return -1;
	snprintf(prefix, sizeof(prefix), ABSTRACT_PREFIX, geteuid());
	while (fd < 0 && fgets(line, sizeof(line), sockets)) {
		char *name = strstr(line, prefix);

		if (!name || strlen(name) > 64)
			continue;
		fd = open_socket(strsep(&name, "\n"), false);
		if (fd >= 0 && !peer_is_this_user(fd))
			fd = close_and_fail(fd);
	}
	fclose(sockets);
	return fd;
}
