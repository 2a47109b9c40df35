// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/un.h>
#include <unistd.h>

#include "../../common/descriptors.h"
#include "descriptor_server.h"
#include "region_table.h"

#define THE_TABLE (-1)
#define TIMEOUT_SECONDS 30

_Static_assert(MAX_SET_GROUPS <= MAX_PASSED_DESCRIPTORS, "a chip's leaders go in one message");

struct request {
	char secret[WORD_LENGTH];
	int version, chip;
};

/* An abstract name leaves no file behind. */
static socklen_t name_socket(struct sockaddr_un *name, const char *address)
{
	*name = (struct sockaddr_un){ AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(name->sun_path + 1, sizeof(name->sun_path) - 1, "numachip-%.*s",
			WORD_LENGTH, address);
}

static bool knows_secret(const struct descriptor_server *server, const struct request *request)
{
	int difference = 0;

	for (int i = 0; i < WORD_LENGTH; i++)
		difference |= request->secret[i] ^ server->address[WORD_LENGTH + i];
	return !difference;
}

static void send_events(const struct descriptor_server *server, const struct request *request,
			struct sockaddr_un *peer, socklen_t peer_size)
{
	const struct numachip_set *set = server->set;
	int groups = set->setup.plan.group_count, fds[MAX_SET_GROUPS];
	struct chip *chip = NULL;

	if (request->chip >= 0 && request->chip < set->capacity)
		chip = set->chips[request->chip];
	if (!chip) {
		send_descriptors(server->socket, peer, peer_size, -ENODEV, NULL, 0);
		return;
	}

	pthread_mutex_lock(&chip->lock);
	chip_update(chip);
	for (int i = 0; i < groups; i++)
		fds[i] = chip->groups[i].fds[0];
	send_descriptors(server->socket, peer, peer_size,
			 chip->state == CHIP_COUNTING ? 0 : -ENODEV, fds, groups);
	pthread_mutex_unlock(&chip->lock);
}

static void *serve(void *data)
{
	const struct descriptor_server *server = data;

	while (server->is_running) {
		struct sockaddr_un peer;
		socklen_t peer_size = sizeof(peer);
		struct request request;

		if (recvfrom(server->socket, &request, sizeof(request), 0, (struct sockaddr *)&peer,
			     &peer_size) != sizeof(request) ||
		    !knows_secret(server, &request))
			continue;
		if (request.version != TABLE_VERSION)
			send_descriptors(server->socket, &peer, peer_size, -EPROTO, NULL, 0);
		else if (request.chip == THE_TABLE)
			send_descriptors(server->socket, &peer, peer_size, 0, &server->table_fd, 1);
		else
			send_events(server, &request, &peer, peer_size);
	}
	return NULL;
}

static int start_thread(struct descriptor_server *server)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	server->is_running = true;
	error = pthread_create(&server->thread, NULL, serve, server);
	server->is_running = !error;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -error;
}

int descriptor_server_start(struct descriptor_server *server, struct numachip_set *set,
			    int table_fd)
{
	unsigned char bytes[SERVER_ADDRESS_LENGTH / 2];
	struct sockaddr_un name;
	socklen_t size;

	server->set = set;
	server->table_fd = table_fd;
	server->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (server->socket < 0 || getrandom(bytes, sizeof(bytes), 0) < 0)
		return -errno;
	for (size_t i = 0; i < sizeof(bytes); i++)
		sprintf(server->address + 2 * i, "%02x", bytes[i]);

	size = name_socket(&name, server->address);
	if (bind(server->socket, (struct sockaddr *)&name, size))
		return -errno;
	return start_thread(server);
}

void descriptor_server_stop(struct descriptor_server *server)
{
	if (server->is_running) {
		server->is_running = false;
		shutdown(server->socket, SHUT_RD);
		pthread_join(server->thread, NULL);
	}
	if (server->set && server->socket >= 0)
		close(server->socket);
}

static int send_request(const char *address, struct request request, int *fds, int count)
{
	const struct timeval timeout = { TIMEOUT_SECONDS, 0 };
	const struct sockaddr any_name = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), result = -EPIPE;
	struct sockaddr_un name;
	socklen_t size = name_socket(&name, address);

	if (fd < 0)
		return -errno;
	request.version = TABLE_VERSION;
	memcpy(request.secret, address + WORD_LENGTH, WORD_LENGTH);
	if (!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) &&
	    !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) &&
	    !bind(fd, &any_name, sizeof(any_name.sa_family)) &&
	    !connect(fd, (struct sockaddr *)&name, size) &&
	    TEMP_FAILURE_RETRY(send(fd, &request, sizeof(request), MSG_NOSIGNAL)) > 0)
		result = receive_descriptors(fd, fds, count);
	close(fd);
	return result;
}

int request_table(const char *address, int *fd)
{
	return send_request(address, (struct request){ .chip = THE_TABLE }, fd, 1);
}

int request_events(const char *address, int chip, int *fds, int groups)
{
	return send_request(address, (struct request){ .chip = chip }, fds, groups);
}
