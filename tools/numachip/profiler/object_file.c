// SPDX-License-Identifier: GPL-2.0
/* Finding the very file that a process has mapped, and one object for each such file. */
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/clock.h"
#include "target/proc.h"
#include "common/heap_log.h"
#include "object.h"

#define DELETED " (deleted)"

static bool is_ours(const char *path)
{
	return !strcmp(basename(path), HEAP_LIBRARY_NAME);
}

bool is_system_path(const char *path)
{
	static const char *const directories[] = { "/lib/", "/lib32/", "/lib64/", "/libexec/" };

	if (*path != '/')
		return true;
	path += strncmp(path, "/usr/", strlen("/usr/")) ? 0 : strlen("/usr");
	for (int i = 0; i < ARRAY_SIZE(directories); i++)
		if (!strncmp(path, directories[i], strlen(directories[i])))
			return true;
	return false;
}

static struct object new_object(const char *path)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	return (struct object){ .path = xasprintf("%.*s", (int)length, path),
				.is_system = is_system_path(path) || is_ours(path),
				.is_preloaded_by_us = is_ours(path),
				.fd = -1,
				.root_fd = -1,
				.perf_map_fd = -1 };
}

static struct object *add_object(struct object **list, struct object object)
{
	object.next = *list;
	*list = alloc_array(1, sizeof(object));
	**list = object;
	return *list;
}

static int64_t ns_of(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       ns_of(a->st_mtim) == ns_of(b->st_mtim);
}

bool is_unchanged(int fd, const struct stat *before)
{
	struct stat now;

	return !fstat(fd, &now) && is_same_file(&now, before);
}

/*
 * Without a build id, it must be the same inode and not have been written since it was mapped.
 * An overlay keeps only the low bits of an inode's number.
 */
static bool is_mapped_file(const struct object *opened, const struct mapped_file *file)
{
	int64_t age = clock_ns(CLOCK_REALTIME) - ns_of(opened->status.st_mtim);

	if (file->id.size)
		return is_same_build(&opened->id, &file->id);
	return (uint32_t)opened->status.st_ino == (uint32_t)file->inode &&
	       (age < 0 || age >= now_ns() - file->time);
}

int object_reopen(const struct object *object)
{
	int fd = open_regular(AT_FDCWD, object->path, 0);

	if (fd < 0 || is_unchanged(fd, &object->status))
		return fd;
	close(fd);
	return -1;
}

void object_close_file(struct object *object)
{
	elf_end(object->elf);
	object->elf = NULL;
	if (object->fd >= 0)
		close(object->fd);
	object->fd = -1;
}

void object_close_root(struct object *object)
{
	if (object->root_fd >= 0)
		close(object->root_fd);
	object->root_fd = -1;
}

static bool try_path(struct object *opened, const struct mapped_file *file, int root_fd,
		     const char *path)
{
	opened->fd = open_regular(root_fd, path, 0);
	if (opened->fd >= 0 && !fstat(opened->fd, &opened->status)) {
		opened->elf = elf_begin(opened->fd, ELF_C_READ, NULL);
		opened->id = build_id_of(opened->elf);
		if (is_mapped_file(opened, file))
			return true;
	}
	object_close_file(opened);
	return false;
}

/* The path may by now be another file's, or none's. Only root may open the mapping itself. */
static bool open_file(struct object *opened, const struct mapped_file *file)
{
	pid_t thread = proc_live_thread(file->pid);
	char mapping[80], program[32];

	sprintf(mapping, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread, file->start, file->end);
	sprintf(program, "/proc/%d/exe", thread);
	elf_version(EV_CURRENT);
	opened->root_fd = open_root(thread);
	if (try_path(opened, file, opened->root_fd, opened->path) ||
	    try_path(opened, file, AT_FDCWD, mapping) ||
	    try_path(opened, file, AT_FDCWD, program) ||
	    try_path(opened, file, AT_FDCWD, opened->path))
		return true;
	object_close_root(opened);
	return false;
}

static bool is_same_object(const struct object *a, const struct object *b)
{
	return is_same_build(&a->id, &b->id) &&
	       (a->id.size || is_same_file(&a->status, &b->status)) && !strcmp(a->path, b->path);
}

/* No file is kept open for a mapping, as that would keep its file system busy. */
struct object *object_of_file(struct objects *objects, const struct mapped_file *file)
{
	struct object wanted = new_object(file->path), *known = objects->files;
	bool is_code = true;

	wanted.id = file->id;
	if (!file->id.size && *file->path == '/' && open_file(&wanted, file)) {
		is_code = elf_kind(wanted.elf) == ELF_K_ELF;
		object_close_file(&wanted);
		object_close_root(&wanted);
	} else if (!file->id.size) {
		free(wanted.path);
		wanted = new_object(file->path);
		wanted.is_opened = true;
	}
	while (known && (!is_same_object(known, &wanted) || known->has_changed))
		known = known->next;
	if (!known && is_code)
		return add_object(&objects->files, wanted);
	free(wanted.path);
	return known;
}

static void read_segments(struct object *object)
{
	size_t capacity = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(object->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			APPEND(object->segments, object->segment_count, capacity) =
				(struct segment){ header.p_offset, header.p_filesz, header.p_vaddr,
						  header.p_memsz, header.p_flags & PF_X };
}

struct object *object_open(struct objects *objects, struct object *object, pid_t pid,
			   uint64_t start, uint64_t end)
{
	if (!object->is_opened && object->failed_pid != pid) {
		struct mapped_file file = {
			pid, now_ns(), start, end, .inode = object->status.st_ino, .id = object->id
		};
		struct object opened = { .path = object->path };

		object->failed_pid = pid;
		if (open_file(&opened, &file) && is_same_object(&opened, object)) {
			object->is_opened = true;
			object->elf = opened.elf;
			object->fd = opened.fd;
			object->root_fd = opened.root_fd;
			object->status = opened.status;
			read_segments(object);
		} else {
			object_close_file(&opened);
			object_close_root(&opened);
		}
	}
	if (!object->is_opened && !object->stand_in)
		object->stand_in = add_object(&objects->others, new_object(object->path));
	return object->is_opened ? object : object->stand_in;
}

struct object *object_of_jit(struct objects *objects, pid_t pid, int64_t start_ns)
{
	struct object *object = add_object(&objects->jits, new_object("//anon"));

	object->is_system = false;
	object->is_opened = true;
	object->jit_pid = pid;
	/* A file's time can lag by a tick. */
	object->jit_start = time(NULL) - (now_ns() - start_ns) / SECOND - 2;
	return object;
}
