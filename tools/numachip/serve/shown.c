// SPDX-License-Identifier: GPL-2.0
/* Filling the history that the dashboard shows, from the meter or from a file. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "serve.h"

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

void shown_open_file(struct server *server)
{
	struct shown *shown = &server->shown;

	shown->fd = open(shown->path, OPEN_FLAGS);
	if (shown->fd < 0 || fstat(shown->fd, &shown->file))
		fatal(EXIT_FAILURE, "%s: %m", shown->path);
	if (!S_ISREG(shown->file.st_mode))
		fatal(EXIT_FAILURE, "%s is not a regular file", shown->path);
}

/* A file with nothing to show is served all the same, as it may be yet to be written. */
void shown_read_file(struct server *server)
{
	struct shown *shown = &server->shown;
	struct replay *replay = &shown->replay;
	int fd = fcntl(shown->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || fstat(fd, &shown->file) || lseek(fd, 0, SEEK_SET))
		fatal(EXIT_FAILURE, "%s: %m", shown->path);
	if (shown->history)
		replay_free(replay);
	server->started_ns = clock_ns(CLOCK_REALTIME);
	replay_init(replay, shown->path);
	study_read(&replay->study, fd, &replay->keeper);
	shown->history = &replay->history;
	if (*replay->study.reading.problem)
		warning("%s: %s", shown->path, replay->study.reading.problem);
}

static bool is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/*
 * "numachip record" renames a new file over the old one. Where we may no longer look at the name,
 * a change to the old one's inode alone is the only sign of that.
 */
static bool is_replaced(const struct shown *shown, const struct stat *held)
{
	struct stat named;

	if (!stat(shown->path, &named))
		return named.st_dev != held->st_dev || named.st_ino != held->st_ino;
	return errno != EACCES || (is_same_time(held->st_mtim, shown->file.st_mtim) &&
				   !is_same_time(held->st_ctim, shown->file.st_ctim));
}

/* Returns why it cannot. A link that has been put there could lead to any file of the user's. */
static const char *reopen(struct shown *shown)
{
	int fd = open(shown->path, OPEN_FLAGS | O_NOFOLLOW);
	struct stat file;

	if (fd < 0)
		return errno == ELOOP ? "it is a symbolic link" : strerror(errno);
	if (fstat(fd, &file) || !S_ISREG(file.st_mode)) {
		close(fd);
		return "it is not a regular file";
	}
	close(shown->fd);
	shown->fd = fd;
	return NULL;
}

bool shown_refresh(struct server *server)
{
	struct shown *shown = &server->shown;
	const char *cause = NULL;
	bool was_stale = *shown->replay.why_stale;
	struct stat held;

	if (!shown->path || fstat(shown->fd, &held))
		return false;
	if (is_replaced(shown, &held))
		cause = reopen(shown);
	else if (!was_stale && held.st_size == shown->file.st_size &&
		 is_same_time(held.st_mtim, shown->file.st_mtim))
		return false;

	if (cause)
		snprintf(
			shown->replay.why_stale, sizeof(shown->replay.why_stale),
			"it seems to have been moved or replaced, and cannot be opened again (%s), so this is what it held before",
			cause);
	else
		shown_read_file(server);
	return true;
}

static void name_cpus(struct server *server)
{
	const struct session *session = &server->session;

	for (int row = 0; row < session->rows - 1; row++)
		history_name_cpus(last_run(&server->shown.own), session->chips[row],
				  numachip_chip_cpus(session->machine, session->chips[row]));
}

void shown_begin(struct server *server)
{
	const struct session *session = &server->session;
	struct history *history = &server->shown.own;
	struct layout layout =
		layout_new(session->column, session->metrics, session->columns,
			   numachip_machine_chips(session->machine), session->catalog);

	history->catalog = session->catalog;
	history_begin_run(history, layout)->clock = server->timestamp;
	server->shown.history = history;
	name_cpus(server);
}

void shown_add_interval(struct server *server)
{
	const struct session *session = &server->session;
	const struct numachip_sample *interval = numachip_meter_interval(session->meter);
	const struct numachip_sample *total = numachip_meter_total(session->meter);
	struct row row = row_new(session->columns);

	for (int i = 0; i < session->rows; i++) {
		row_fill(&row, session, i, interval, total);
		history_add_row(&server->shown.own, &row);
	}
	row_free(&row);
	history_end_interval(&server->shown.own, numachip_sample_seconds(total),
			     numachip_sample_seconds(interval), server->timestamp);
	name_cpus(server);
}

void shown_free(struct server *server)
{
	if (server->shown.path) {
		replay_free(&server->shown.replay);
		close(server->shown.fd);
	}
	history_free(&server->shown.own);
}
