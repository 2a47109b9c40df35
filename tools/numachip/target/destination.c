// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/options.h"
#include "common/text.h"
#include "destination.h"
#include "signals.h"

/* This holds an interval of every event on 108 chips. Only the part in use takes memory. */
#define BUFFER_SIZE (4 << 20)
#define FIFO_RETRY_US 20000
#define DESCRIPTORS "/dev/fd/"

static char *expand(const char *pattern)
{
	struct utsname system = { 0 };
	char *path = NULL;
	size_t size;
	FILE *out = open_memstream(&path, &size);

	uname(&system);
	for (const char *c = pattern; out && *c; c++) {
		if (*c != '%' || *++c == '%')
			fputc(*c, out);
		else if (*c == 'p')
			fprintf(out, "%d", getpid());
		else if (*c == 'h')
			fputs(system.nodename, out);
		else
			fatal(EXIT_USAGE, "--pattern knows %%p, %%h and %%%%, but not '%%%.1s'", c);
	}
	if (!out || fclose(out))
		fatal(EXIT_FAILURE, "out of memory");
	return path;
}

static bool is_inherited_for_writing(int fd)
{
	return fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static char *name_descriptor(const char *text)
{
	int fd = (int)parse_number(text, "--log-fd", 0, INT_MAX);

	if (!is_inherited_for_writing(fd))
		fatal(EXIT_USAGE, "descriptor %d is not open for writing; add %d>FILE", fd, fd);
	return xasprintf(DESCRIPTORS "%d", fd);
}

void destination_choose(struct destination *destination, enum destination_form form,
			const char *value)
{
	if (destination->form && destination->form != form)
		fatal(EXIT_USAGE, "choose one of -o, --pattern and --log-fd");
	destination->form = form;
	free(destination->path);
	if (form == BY_DESCRIPTOR)
		destination->path = name_descriptor(value);
	else
		destination->path = form == BY_PATTERN ? expand(value) : xstrdup(value);
}

void destination_part_from(struct destination *destination, struct job *job, bool is_table)
{
	if (destination->path || !job->command)
		return;
	if (is_table)
		destination->is_standard_error = true;
	else
		job->flags |= SPAWN_ASIDE;
}

const char *destination_name(const struct destination *destination)
{
	if (destination->path)
		return destination->path;
	return destination->is_standard_error ? "standard error" : "standard output";
}

static bool has_open(int fd, const struct stat *file)
{
	struct stat opened;

	return !fstat(fd, &opened) && opened.st_dev == file->st_dev &&
	       opened.st_ino == file->st_ino;
}

bool destination_is_standard_output(const struct destination *destination)
{
	struct stat file;

	return !stat(destination->path, &file) && !S_ISCHR(file.st_mode) &&
	       has_open(STDOUT_FILENO, &file);
}

/* Any other descriptor of a file that is named outright may have come to us by accident. */
static bool is_meant(const char *path, int fd, const struct stat *file)
{
	return fd <= STDERR_FILENO || !S_ISREG(file->st_mode) || fcntl(fd, F_GETFL) & O_APPEND ||
	       !strncmp(path, DESCRIPTORS, strlen(DESCRIPTORS)) || !strncmp(path, "/proc/", 6);
}

/* To open /dev/stdout afresh would start at the top of a log, and fails for a socket. */
static int find_inherited(const struct destination *destination)
{
	const struct dirent *entry;
	struct stat file;
	int found = -1;
	DIR *fds;

	if (destination->form == BY_DESCRIPTOR)
		return atoi(destination->path + strlen(DESCRIPTORS));
	fds = stat(destination->path, &file) ? NULL : opendir("/proc/self/fd");
	if (!fds)
		return -1;
	while (found < 0 && (entry = readdir(fds))) {
		int fd = atoi(entry->d_name);

		if (fd && is_inherited_for_writing(fd) && has_open(fd, &file) &&
		    is_meant(destination->path, fd, &file))
			found = fd;
	}
	closedir(fds);
	return found;
}

bool destination_is_plain(const struct destination *destination)
{
	struct stat file;

	return stat(destination->path, &file) ||
	       (S_ISREG(file.st_mode) && find_inherited(destination) < 0);
}

/* A file system that has no locks is not a reason to fail. */
void destination_lock(const struct destination *destination, int fd)
{
	if (fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) &&
	    (errno == EAGAIN || errno == EACCES))
		fatal(EXIT_FAILURE,
		      "another process is writing to %s; give each a file of its own, as with:"
		      " --pattern '%s.%%h.%%p'",
		      destination->path, destination->path);
}

mode_t destination_mode(const struct destination *destination)
{
	return destination->is_private ? S_IRUSR | S_IWUSR : DEFFILEMODE;
}

static bool is_fifo(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISFIFO(file.st_mode);
}

/* A plain open() would wait for a FIFO's reader through any request to stop. */
static int open_path(const struct destination *destination)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, fd;

	while ((fd = open(destination->path, flags, destination_mode(destination))) < 0 &&
	       errno == ENXIO && is_fifo(destination->path)) {
		if (signals_interruption())
			exit(128 + signals_interruption());
		usleep(FIFO_RETRY_US);
	}
	return fd < 0 || fcntl(fd, F_SETFL, 0) ? -1 : fd;
}

static bool make_private(const struct destination *destination, int fd, const struct stat *file)
{
	return !destination->is_private || !(file->st_mode & (S_IRWXG | S_IRWXO)) ||
	       !fchmod(fd, file->st_mode & S_IRWXU);
}

/* An empty file is one that a shell has made for the results. Any other may be a shared log. */
static void adopt(const struct destination *destination, int fd)
{
	struct stat file;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && !file.st_size)
		make_private(destination, fd, &file);
}

int destination_open(struct destination *destination)
{
	const char *path = destination->path;
	int fd = find_inherited(destination);
	struct stat file;

	destination->is_inherited = fd >= 0;
	destination->is_new = lstat(path, &file);
	if (destination->is_inherited)
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	else
		fd = open_path(destination);
	if (fd < 0 || fstat(fd, &file))
		fatal(EXIT_FAILURE, "cannot write to %s: %m", path);

	if (!S_ISREG(file.st_mode))
		signals_watch_output(fd);
	if (destination->is_inherited)
		adopt(destination, fd);
	if (destination->is_inherited || !S_ISREG(file.st_mode))
		return fd;
	if (has_open(STDIN_FILENO, &file))
		fatal(EXIT_FAILURE, "%s is the standard input too, and would be lost", path);
	destination_lock(destination, fd);
	if (!make_private(destination, fd, &file)) {
		int error = errno;

		if (destination->is_new)
			unlink(path);
		fatal(EXIT_FAILURE,
		      "cannot keep others from reading %s: %s; choose another file, or redirect"
		      " /dev/stdout to this one",
		      path, strerror(error));
	}
	return fd;
}

FILE *destination_stream(struct destination *destination)
{
	int standard = destination->is_standard_error ? STDERR_FILENO : STDOUT_FILENO;
	int fd = destination->path ? destination_open(destination) :
				     fcntl(standard, F_DUPFD_CLOEXEC, 0);

	destination->is_inherited |= !destination->path;
	destination->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!destination->stream)
		fatal(EXIT_FAILURE, "cannot write to %s: %m", destination_name(destination));
	if (!destination->path)
		adopt(destination, fd);
	signals_watch_output(fd);
	destination->buffer = malloc(BUFFER_SIZE);
	setvbuf(destination->stream, destination->buffer, _IOFBF, BUFFER_SIZE);
	return destination->stream;
}

void destination_empty(const struct destination *destination)
{
	int fd = fileno(destination->stream);
	struct stat file;

	if (!destination->is_inherited && !fstat(fd, &file) && S_ISREG(file.st_mode) &&
	    file.st_size && ftruncate(fd, 0))
		fatal(EXIT_FAILURE, "cannot empty %s: %m", destination->path);
}

void destination_close(struct destination *destination)
{
	if (destination->stream) {
		check_output(destination->stream, destination_name(destination));
		if (fclose(destination->stream))
			fatal(EXIT_FAILURE, "cannot write to %s: %m",
			      destination_name(destination));
	}
	free(destination->buffer);
	free(destination->path);
}
