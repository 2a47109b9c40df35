// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a large file's symbols while the program runs would stretch an interval, lose samples
 * and add traffic of our own. So libc, the loader and the command's files are read before.
 */
#include <link.h>
#include <string.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "object.h"

#define MAX_WORDS 16

static bool preload(struct object **objects, const char *path)
{
	struct stat file;
	char *real;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || !(file.st_mode & S_IXUSR))
		return false;
	real = realpath(path, NULL);
	if (real)
		location_name(object_locate(object_get(objects, real, 0), 0));
	free(real);
	return true;
}

static int preload_library(struct dl_phdr_info *library, size_t size, void *objects)
{
	if (strstr(library->dlpi_name, "/libc.so") || strstr(library->dlpi_name, "/ld-linux"))
		preload(objects, library->dlpi_name);
	return 0;
}

static void preload_from_path(struct object **objects, const char *name)
{
	for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
		int length = (int)strcspn(at, ":");
		char *path = xasprintf("%.*s/%s", length, at, name);

		at = preload(objects, path) ? "" : at + length;
		free(path);
	}
}

/* Any word may be the real program, as in "numactl -N 0 ./solver". */
void objects_preload(struct object **objects, char *const *command)
{
	dl_iterate_phdr(preload_library, objects);
	for (int i = 0; command && command[i] && i < MAX_WORDS; i++) {
		if (strchr(command[i], '/'))
			preload(objects, command[i]);
		else if (*command[i])
			preload_from_path(objects, command[i]);
	}
}
