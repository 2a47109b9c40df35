// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/clock.h"
#include "target/proc.h"
#include "object.h"

#define DELETED " (deleted)"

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
				.is_system = is_system_path(path),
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

static bool is_unchanged(int fd, const struct stat *before)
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

static void close_file(struct object *object)
{
	elf_end(object->elf);
	object->elf = NULL;
	if (object->fd >= 0)
		close(object->fd);
	object->fd = -1;
}

static void close_root(struct object *object)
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
	close_file(opened);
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
	close_root(opened);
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
		close_file(&wanted);
		close_root(&wanted);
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
		} else {
			close_file(&opened);
			close_root(&opened);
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

static Dwarf_Addr address_of(Elf *elf, uint64_t offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return offset - segment.p_offset + segment.p_vaddr;
	return offset;
}

static bool is_in_plt(Elf *elf, Dwarf_Addr address)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size)
			return !strncmp(elf_strptr(elf, names, header.sh_name) ?: "", ".plt", 4);
	return false;
}

/* Forget all that was read. What comes from a file that has been rewritten is not this object's. */
static void forget_contents(struct object *object)
{
	source_free(object);
	free(object->symbols.ranges);
	object->symbols = (struct address_table){ 0 };
	dwarf_cfi_end(object->cfi);
	dwarf_end(object->dwarf);
	elf_end(object->debug_elf);
	object->cfi = NULL;
	object->dwarf = NULL;
	object->debug_elf = NULL;
	object->frame_index = NULL;
	object->has_changed = true;
	close_file(object);
	close_root(object);
}

struct location *object_locate(struct object *object, uint64_t offset)
{
	struct location *location = map_get(&object->locations, offset, sizeof(*location));

	if (location->object)
		return location;
	if (object->elf && !object->has_frame_rules) {
		read_frame_rules(object);
		if (!is_unchanged(object->fd, &object->status))
			forget_contents(object);
	}
	object->has_frame_rules = true;
	location->object = object;
	location->address = address_of(object->elf, offset);
	location->is_stub = is_in_plt(object->elf, location->address);
	location->rule = frame_rule_at(location);
	return location;
}

/* dwz moves what several files have in common to one more, which elfutils does not check. */
static bool has_its_common_part(Dwarf *dwarf)
{
	Dwarf *common = dwarf_getalt(dwarf);
	struct build_id found;
	const char *name;
	const void *id;

	if (!common)
		return true;
	if (!detach_from_file(common))
		return false;
	found = build_id_of(dwarf_getelf(common));
	return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) == (ssize_t)found.size &&
	       !memcmp(id, found.bytes, found.size);
}

void object_read_names(struct object *object)
{
	struct stat debug_status;
	int debug_fd = -1;

	if (object->has_names || !object->elf)
		return;
	object->has_names = true;
	object->is_go = find_section(object->elf, ".note.go.buildid");
	/* The system's debugging information is large, and its lines are of no use here. */
	if (!object->is_system && !object->dwarf)
		object->dwarf = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
	if (!find_section(object->elf, ".symtab") || (!object->is_system && !object->dwarf))
		debug_fd = open_debug_file(object);
	if (debug_fd >= 0 && !fstat(debug_fd, &debug_status))
		object->debug_elf = elf_begin(debug_fd, ELF_C_READ, NULL);
	if (object->debug_elf && !object->is_system && !object->dwarf)
		object->dwarf = dwarf_begin_elf(object->debug_elf, DWARF_C_READ, NULL);
	if (object->dwarf && !has_its_common_part(object->dwarf)) {
		dwarf_end(object->dwarf);
		object->dwarf = NULL;
	}
	read_symbols(object);

	elf_cntl(object->elf, ELF_C_FDDONE);
	elf_cntl(object->debug_elf, ELF_C_FDDONE);
	if (!is_unchanged(object->fd, &object->status) ||
	    (object->debug_elf && !is_unchanged(debug_fd, &debug_status))) {
		forget_contents(object);
	} else {
		close(object->fd);
		object->fd = -1;
	}
	if (debug_fd >= 0)
		close(debug_fd);
	close_root(object);
}

static void free_location(void *data)
{
	struct location *location = data;

	for (int i = 0; i < location->scope_count; i++) {
		free(location->scopes[i].function);
		free(location->scopes[i].file);
		map_clear(&location->scopes[i].sites, free);
	}
	free(location->scopes);
	free(location);
}

static void free_list(struct object *next)
{
	while (next) {
		struct object *object = next;

		next = object->next;
		map_clear(&object->locations, free_location);
		forget_contents(object);
		free(object->path);
		free(object);
	}
}

void objects_free(struct objects *objects)
{
	free_list(objects->files);
	free_list(objects->jits);
	free_list(objects->others);
}
