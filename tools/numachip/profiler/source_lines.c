// SPDX-License-Identifier: GPL-2.0
/* Telling a later report which text of a source file the program was compiled from. */
#include <search.h>

#include "data/source_text.h"
#include "names.h"

#define MAX_KEPT_BYTES (16 << 20)

struct source_file {
	char *path;
	struct stat status;
	/* 0 if it cannot be read. */
	uint32_t checksum;
	/* Until it is written, if it is to be. */
	char *text;
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct source_file *)a)->path, ((const struct source_file *)b)->path);
}

static struct source_file *find_file(struct names *names, const char *path)
{
	struct source_file key = { (char *)path }, *file;
	struct source_file **found = tfind(&key, &names->sources, compare_paths);

	if (found)
		return *found;
	file = alloc_array(1, sizeof(*file));
	file->path = xstrdup(path);
	file->text = read_source(path, &file->status, &file->checksum);
	if (!names->keeps_source || names->source_bytes >= MAX_KEPT_BYTES) {
		free(file->text);
		file->text = NULL;
	}
	names->source_bytes += file->text ? strlen(file->text) : 0;
	check_allocation(tsearch(file, &names->sources, compare_paths));
	return file;
}

static void write_text(struct names *names, struct source_file *file)
{
	struct line line;
	FILE *out = begin_line(&line, "source");

	print_string(out, ",\"file\":", file->path);
	fprintf(out, ",\"checksum\":%u,\"lines\":[", file->checksum);
	for (char *rest = file->text; *rest;) {
		const char *before = rest == file->text ? "" : ",";

		print_string(out, before, strsep(&rest, "\n"));
	}
	fputc(']', out);
	end_line(names->writer, &line);
	free(file->text);
	file->text = NULL;
}

uint32_t name_source(struct names *names, const char *path, const struct object *object)
{
	struct source_file *file = find_file(names, path);
	const struct timespec *edited = &file->status.st_mtim, *built = &object->status.st_mtim;

	/* Another user's program must not have us put a file into the recording that is not theirs.
	 */
	if (!(file->status.st_mode & S_IROTH) && file->status.st_uid != object->status.st_uid)
		return 0;
	if ((COMPARE(edited->tv_sec, built->tv_sec) ?: COMPARE(edited->tv_nsec, built->tv_nsec)) >
	    0)
		return 0;
	if (file->text)
		write_text(names, file);
	return file->checksum;
}

static void free_file(void *entry)
{
	struct source_file *file = entry;

	free(file->path);
	free(file->text);
	free(file);
}

void source_files_free(struct names *names)
{
	tdestroy(names->sources, free_file);
}
