/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a user's holder listens. Its socket is a file, which outlasts a holder that is killed
 * and so tells of the loss. Files in /tmp get cleaned away, so it has an abstract socket too.
 */
#ifndef COMPAT_SOCKETS_H
#define COMPAT_SOCKETS_H

#include "holder.h"

/* Make and lock the file's directory, and return its descriptor; -1, and why in @reply. */
int directory_lock(bool wait, struct reply *reply);

/* These return a socket, or -1 with errno set. */
int file_socket_listen(void);
int file_socket_connect(void);
int abstract_socket_listen(void);
int abstract_socket_connect(void);

bool file_socket_exists(void);
int file_socket_remove(void);
bool peer_is_this_user(int socket);

#endif
