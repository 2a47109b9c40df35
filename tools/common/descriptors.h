/* SPDX-License-Identifier: GPL-2.0 */
/* Passing descriptors over a Unix socket, beside a result that is 0 or a negative errno. */
#ifndef COMMON_DESCRIPTORS_H
#define COMMON_DESCRIPTORS_H

#include <sys/socket.h>

#define MAX_PASSED_DESCRIPTORS 64

/* This never waits. The descriptors go only with a result of 0. @peer may be NULL. */
void send_descriptors(int socket, void *peer, socklen_t peer_size, int result, const int *fds,
		      int count);
/* Returns the sender's result, or -EPIPE if none came. With 0 there are exactly @count. */
int receive_descriptors(int socket, int *fds, int count);

#endif
