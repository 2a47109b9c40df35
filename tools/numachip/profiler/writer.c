// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "writer.h"

static void fail_to_write(const struct writer *writer)
{
	fatal(EXIT_FAILURE, "cannot write to %s: %m", writer->destination->path);
}

static int open_draft(struct writer *writer)
{
	int fd;

	writer->draft_path = xasprintf("%s.%d", writer->real_path, getpid());
	fd = open(writer->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		  destination_mode(writer->destination));
	if (fd < 0)
		fatal(EXIT_FAILURE, "cannot write to %s: %m", writer->draft_path);
	destination_lock(writer->destination, fd);
	return fd;
}

void writer_open(struct writer *writer, struct destination *destination)
{
	int fd = destination_open(destination);
	struct stat file;

	*writer = (struct writer){ .destination = destination };
	if (!destination->is_inherited && !fstat(fd, &file) && S_ISREG(file.st_mode) &&
	    file.st_size) {
		writer->real_path = realpath(destination->path, NULL);
		if (!writer->real_path)
			fail_to_write(writer);
		writer->old_fd = fd;
		fd = open_draft(writer);
	}
	/* The quickest level, as the recorder's time is the program's loss. */
	writer->file = gzdopen(fd, "w1");
	if (!writer->file)
		fail_to_write(writer);
}

/* As perf does, keep the last recording as FILE.old. With a link, the name is never free. */
void writer_commit(struct writer *writer)
{
	char *old_path;

	if (!writer->draft_path)
		return;
	old_path = xasprintf("%s.old", writer->real_path);
	unlink(old_path);
	if ((link(writer->real_path, old_path) && rename(writer->real_path, old_path)) ||
	    rename(writer->draft_path, writer->real_path))
		fatal(EXIT_FAILURE, "cannot move %s to %s: %m", writer->real_path, old_path);
	free(old_path);
}

void writer_abandon(struct writer *writer)
{
	if (writer->draft_path || writer->destination->is_new)
		unlink(writer->draft_path ? writer->draft_path : writer->destination->path);
}

void writer_flush(struct writer *writer)
{
	if (gzflush(writer->file, Z_SYNC_FLUSH) != Z_OK && !writer->error)
		writer->error = errno;
}

void writer_check(const struct writer *writer)
{
	errno = writer->error;
	if (errno)
		fail_to_write(writer);
}

void writer_close(struct writer *writer)
{
	writer_check(writer);
	if (gzclose(writer->file) != Z_OK)
		fail_to_write(writer);
	if (writer->draft_path)
		close(writer->old_fd);
	free(writer->real_path);
	free(writer->draft_path);
}

FILE *begin_line(struct line *line, const char *type)
{
	line->out = check_allocation(open_memstream(&line->text, &line->size));
	fprintf(line->out, "{\"record\":\"%s\"", type);
	return line->out;
}

void end_line(struct writer *writer, struct line *line)
{
	fputs("}\n", line->out);
	if ((fclose(line->out) || !gzfwrite(line->text, line->size, 1, writer->file)) &&
	    !writer->error)
		writer->error = errno;
	free(line->text);
}

/* A path or an argument need not be UTF-8, but JSON must. */
void print_string(FILE *out, const char *before, const char *text)
{
	json_t *string;

	if (!text)
		return;
	string = json_string(text);
	if (!string) {
		char *copy = xstrdup(text);

		string = json_string(replace_controls(copy, '?'));
		free(copy);
	}
	fputs(before, out);
	json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(string);
}
