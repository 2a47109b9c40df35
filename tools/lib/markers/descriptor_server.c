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

#define THE_BOARD (-1)
#define PATIENCE_SECONDS 30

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

static bool knows_secret(const struct lender *lender, const struct request *request)
{
	int difference = 0;

	for (int i = 0; i < WORD_LENGTH; i++)
		difference |= request->secret[i] ^ lender->address[WORD_LENGTH + i];
	return !difference;
}

static void lend_events(const struct lender *lender, const struct request *request,
			struct sockaddr_un *peer, socklen_t peer_size)
{
	const struct numachip_set *set = lender->set;
	int groups = set->setup.plan.group_count, fds[MAX_SET_GROUPS];
	struct chip *chip = NULL;

	if (request->chip >= 0 && request->chip < set->capacity)
		chip = set->chips[request->chip];
	if (!chip) {
		send_descriptors(lender->socket, peer, peer_size, -ENODEV, NULL, 0);
		return;
	}

	pthread_mutex_lock(&chip->lock);
	chip_update(chip);
	for (int i = 0; i < groups; i++)
		fds[i] = chip->groups[i].fds[0];
	send_descriptors(lender->socket, peer, peer_size,
			 chip->state == CHIP_COUNTING ? 0 : -ENODEV, fds, groups);
	pthread_mutex_unlock(&chip->lock);
}

static void *lend(void *data)
{
	const struct lender *lender = data;

	while (lender->is_running) {
		struct sockaddr_un peer;
		socklen_t peer_size = sizeof(peer);
		struct request request;

		if (recvfrom(lender->socket, &request, sizeof(request), 0, (struct sockaddr *)&peer,
			     &peer_size) != sizeof(request) ||
		    !knows_secret(lender, &request))
			continue;
		if (request.version != BOARD_VERSION)
			send_descriptors(lender->socket, &peer, peer_size, -EPROTO, NULL, 0);
		else if (request.chip == THE_BOARD)
			send_descriptors(lender->socket, &peer, peer_size, 0, &lender->board_fd, 1);
		else
			lend_events(lender, &request, &peer, peer_size);
	}
	return NULL;
}

static int start_thread(struct lender *lender)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	lender->is_running = true;
	error = pthread_create(&lender->thread, NULL, lend, lender);
	lender->is_running = !error;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -error;
}

int lender_start(struct lender *lender, struct numachip_set *set, int board_fd)
{
	unsigned char bytes[LENDER_ADDRESS_LENGTH / 2];
	struct sockaddr_un name;
	socklen_t size;

	lender->set = set;
	lender->board_fd = board_fd;
	lender->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (lender->socket < 0 || getrandom(bytes, sizeof(bytes), 0) < 0)
		return -errno;
	for (size_t i = 0; i < sizeof(bytes); i++)
		sprintf(lender->address + 2 * i, "%02x", bytes[i]);

	size = name_socket(&name, lender->address);
	if (bind(lender->socket, (struct sockaddr *)&name, size))
		return -errno;
	return start_thread(lender);
}

void lender_stop(struct lender *lender)
{
	if (lender->is_running) {
		lender->is_running = false;
		shutdown(lender->socket, SHUT_RD);
		pthread_join(lender->thread, NULL);
	}
	if (lender->set && lender->socket >= 0)
		close(lender->socket);
}

static int borrow(const char *address, struct request request, int *fds, int count)
{
	const struct timeval patience = { PATIENCE_SECONDS, 0 };
	const struct sockaddr any_name = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), result = -EPIPE;
	struct sockaddr_un name;
	socklen_t size = name_socket(&name, address);

	if (fd < 0)
		return -errno;
	request.version = BOARD_VERSION;
	memcpy(request.secret, address + WORD_LENGTH, WORD_LENGTH);
	if (!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
	    !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
	    !bind(fd, &any_name, sizeof(any_name.sa_family)) &&
	    !connect(fd, (struct sockaddr *)&name, size) &&
	    TEMP_FAILURE_RETRY(send(fd, &request, sizeof(request), MSG_NOSIGNAL)) > 0)
		result = receive_descriptors(fd, fds, count);
	close(fd);
	return result;
}

int borrow_board(const char *address, int *fd)
{
	return borrow(address, (struct request){ .chip = THE_BOARD }, fd, 1);
}

int borrow_events(const char *address, int chip, int *fds, int groups)
{
	return borrow(address, (struct request){ .chip = chip }, fds, groups);
}
