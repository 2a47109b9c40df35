/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command gets a signal once, as if we were not there, whatever we are busy with.
 * SIGINT, SIGTERM, SIGQUIT and SIGHUP also ask us to stop. Job control is left alone.
 */
#ifndef TARGET_SIGNALS_H
#define TARGET_SIGNALS_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/* A batch system does not wait long between asking us to stop and killing us. */
#define GRACE_SECONDS 3

void signals_catch(void);
/* Until this, a request to stop ends us at once. From now on, the results are written first. */
void signals_begin_counting(void);
/* After a request to stop, we give up on results that nobody takes from @fd. */
void signals_watch_output(int fd);
/* Like fork(), but the child has the signals that we started with. It is passed ours if asked. */
pid_t signals_fork(bool passes_them_on);
void signals_forget_command(void);
/* Start a thread that takes no signals. */
pthread_t signals_start_thread(void *(*run)(void *data), void *data);
/* Whether @pid is the process that signals_catch() has started. */
bool signals_own_process(pid_t pid);

/* The signal that has asked us to stop, or 0. */
int signals_interruption(void);
/* It can be read after that, and when a child has ended, until signals_acknowledge(). */
int signals_descriptor(void);
void signals_acknowledge(void);
/* Wait for the command to end. False if we are asked to stop a second time before it does. */
bool signals_wait_for_command(int *raw_status);

#endif
