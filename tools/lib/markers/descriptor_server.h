/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread of the tool gives a marked program the region table, and the events of the chips that it
 * runs on. So the program needs no privilege, and takes no counter of its own. Inheriting the
 * descriptors would not do, as launchers close them.
 */
#ifndef LIB_DESCRIPTOR_SERVER_H
#define LIB_DESCRIPTOR_SERVER_H

#include <stdatomic.h>

#include "../set.h"

/* Any user can see a socket's name, so the address also has a secret. */
#define WORD_LENGTH 32
#define SERVER_ADDRESS_LENGTH (WORD_LENGTH + WORD_LENGTH)

struct descriptor_server {
	struct numachip_set *set;
	int socket, table_fd;
	char address[SERVER_ADDRESS_LENGTH + 1];
	pthread_t thread;
	atomic_bool is_running;
};

/* These return 0 or a negative errno. Call descriptor_server_stop() even if the first fails. */
int descriptor_server_start(struct descriptor_server *server, struct numachip_set *set,
			    int table_fd);
void descriptor_server_stop(struct descriptor_server *server);

int request_table(const char *address, int *fd);
/* The leader of each of a chip's groups, which the tool has just found alive. */
int request_events(const char *address, int chip, int *fds, int groups);

#endif
