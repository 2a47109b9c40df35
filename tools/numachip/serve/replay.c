// SPDX-License-Identifier: GPL-2.0
/* The file that --replay serves, which is read again when it changes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "serve.h"

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

void replay_open(struct replay *replay)
{
	replay->fd = open(replay->path, OPEN_FLAGS);
	if (replay->fd < 0 || fstat(replay->fd, &replay->file))
		fatal(EXIT_FAILURE, "%s: %m", replay->path);
	if (!S_ISREG(replay->file.st_mode))
		fatal(EXIT_FAILURE, "%s is not a regular file", replay->path);
}

/* A file with nothing to show is served all the same, as it may be yet to be written. */
void replay_read(struct server *server)
{
	struct replay *replay = &server->replay;
	int fd = fcntl(replay->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || fstat(fd, &replay->file) || lseek(fd, 0, SEEK_SET))
		fatal(EXIT_FAILURE, "%s: %m", replay->path);
	analysis_free(&replay->analysis);
	server->started_ns = clock_ns(CLOCK_REALTIME);
	*replay->why_stale = '\0';
	replay->analysis.recording.keeps_history = true;
	replay->analysis.recording.stacks = STACKS_OVER_TIME;
	analysis_read(&replay->analysis, fd);
	server->history = &replay->analysis.recording.history;
	if (*replay->analysis.recording.problem)
		warning("%s: %s", replay->path, replay->analysis.recording.problem);
}

static bool is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/*
 * "numachip record" renames a new file over the old one. Where we may no longer look at the name,
 * a change to the old one's inode alone is the only sign of that.
 */
static bool is_replaced(const struct replay *replay, const struct stat *held)
{
	struct stat named;

	if (!stat(replay->path, &named))
		return named.st_dev != held->st_dev || named.st_ino != held->st_ino;
	return errno != EACCES || (is_same_time(held->st_mtim, replay->file.st_mtim) &&
				   !is_same_time(held->st_ctim, replay->file.st_ctim));
}

/* Returns why it cannot. A link that has been put there could lead to any file of the user's. */
static const char *reopen(struct replay *replay)
{
	int fd = open(replay->path, OPEN_FLAGS | O_NOFOLLOW);
	struct stat file;

	if (fd < 0)
		return errno == ELOOP ? "it is a symbolic link" : strerror(errno);
	if (fstat(fd, &file) || !S_ISREG(file.st_mode)) {
		close(fd);
		return "it is not a regular file";
	}
	close(replay->fd);
	replay->fd = fd;
	return NULL;
}

bool replay_refresh(struct server *server)
{
	struct replay *replay = &server->replay;
	const char *cause = NULL;
	bool was_stale = *replay->why_stale;
	struct stat held;

	if (!replay->path || fstat(replay->fd, &held))
		return false;
	if (is_replaced(replay, &held))
		cause = reopen(replay);
	else if (!was_stale && held.st_size == replay->file.st_size &&
		 is_same_time(held.st_mtim, replay->file.st_mtim))
		return false;

	if (cause)
		snprintf(
			replay->why_stale, sizeof(replay->why_stale),
			"it seems to have been moved or replaced, and cannot be opened again (%s), so this is what it held before",
			cause);
	else
		replay_read(server);
	return true;
}

void replay_close(struct replay *replay)
{
	analysis_free(&replay->analysis);
	if (replay->path)
		close(replay->fd);
}
