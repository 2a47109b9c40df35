// SPDX-License-Identifier: GPL-2.0
/* A child has only the thread that forked, so no other may be holding a lock at that moment. */
#include "set.h"

static pthread_mutex_t watched_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, numachip_set) watched;

static void for_each_lock(int (*action)(pthread_mutex_t *lock))
{
	struct numachip_set *set;

	LIST_FOREACH(set, &watched, started) {
		for (int i = 0; i < set->capacity; i++)
			if (set->chips[i])
				action(&set->chips[i]->lock);
		action(&set->lock);
	}
}

static void before_fork(void)
{
	pthread_mutex_lock(&watched_lock);
	for_each_lock(pthread_mutex_lock);
}

static void after_fork(void)
{
	for_each_lock(pthread_mutex_unlock);
	pthread_mutex_unlock(&watched_lock);
}

static void after_fork_in_child(void)
{
	struct numachip_set *set;

	LIST_FOREACH(set, &watched, started)
		regions_forget_other_threads(set);
	after_fork();
}

/* Handlers that are added later run before these, and so may use the library. */
__attribute__((constructor)) static void add_handlers(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void fork_watch(struct numachip_set *set)
{
	pthread_mutex_lock(&watched_lock);
	LIST_INSERT_HEAD(&watched, set, started);
	pthread_mutex_unlock(&watched_lock);
}

void fork_unwatch(struct numachip_set *set)
{
	pthread_mutex_lock(&watched_lock);
	LIST_REMOVE(set, started);
	pthread_mutex_unlock(&watched_lock);
}
