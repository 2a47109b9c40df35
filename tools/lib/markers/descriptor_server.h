/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread of the tool lends a marked program the board, and the events of the chips that it
 * runs on. So the program needs no privilege, and takes no counter of its own. Inheriting the
 * descriptors would not do, as launchers close them.
 */
#ifndef LIB_DESCRIPTOR_SERVER_H
#define LIB_DESCRIPTOR_SERVER_H

#include <stdatomic.h>

#include "../set.h"

/* Any user can see a socket's name, so the address also has a secret. */
#define WORD_LENGTH 32
#define LENDER_ADDRESS_LENGTH (WORD_LENGTH + WORD_LENGTH)

struct lender {
	struct numachip_set *set;
	int socket, board_fd;
	char address[LENDER_ADDRESS_LENGTH + 1];
	pthread_t thread;
	atomic_bool is_running;
};

/* These return 0 or a negative errno. Call lender_stop() even if the first fails. */
int lender_start(struct lender *lender, struct numachip_set *set, int board_fd);
void lender_stop(struct lender *lender);

int borrow_board(const char *address, int *fd);
/* The leader of each of a chip's groups, which the tool has just found alive. */
int borrow_events(const char *address, int chip, int *fds, int groups);

#endif
