// SPDX-License-Identifier: GPL-2.0
/* Opening the files of another process, and finding the parts of an ELF file. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <zlib.h>

#include "object.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

int open_root(pid_t pid)
{
	char path[32];
	int fd;

	sprintf(path, "/proc/%d/root", pid);
	fd = open(path, O_PATH | O_CLOEXEC);
	return fd >= 0 ? fd : open("/", O_PATH | O_CLOEXEC);
}

int open_regular(int root_fd, const char *path, int flags)
{
	struct open_how how = { O_PATH | O_CLOEXEC | flags,
				.resolve = root_fd == AT_FDCWD ? 0 : RESOLVE_IN_ROOT };
	int handle = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how)), fd = -1;
	struct stat status;
	char link[32];

	if (handle < 0)
		return -1;
	sprintf(link, "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode))
		fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}

struct build_id build_id_of(Elf *elf)
{
	struct build_id id = { 0 };
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size > 0 && size <= MAX_BUILD_ID) {
		id.size = size;
		memcpy(id.bytes, bytes, size);
	}
	return id;
}

bool is_same_build(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

Elf_Scn *find_section(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return section;
	return NULL;
}

bool detach_from_file(Dwarf *dwarf)
{
	size_t size;
	char *mapped = elf_rawfile(dwarf_getelf(dwarf), &size), *copy;

	if (!mapped || (uintptr_t)mapped % getpagesize())
		return mapped;
	copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copy == MAP_FAILED)
		return false;
	if (process_vm_readv(getpid(), &(struct iovec){ copy, size }, 1,
			     &(struct iovec){ mapped, size }, 1, 0) == (ssize_t)size &&
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapped) != MAP_FAILED)
		return true;
	munmap(copy, size);
	return false;
}

static GElf_Word checksum_of(int fd)
{
	unsigned char block[BUFSIZ];
	uLong sum = 0;

	for (ssize_t size; (size = read(fd, block, sizeof(block))) > 0;)
		sum = crc32(sum, block, size);
	return sum;
}

/* Frees @path. A file of another build would give wrong lines. */
static int open_if_matching(const struct object *object, char *path, GElf_Word checksum)
{
	int fd = open_regular(object->root_fd, path, 0);
	struct build_id id;
	Elf *elf;

	free(path);
	if (fd < 0)
		return -1;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	id = build_id_of(elf);
	elf_end(elf);
	if (is_same_build(&id, &object->id) && (id.size || checksum_of(fd) == checksum))
		return fd;
	close(fd);
	return -1;
}

/* These are the places where gdb looks. elfutils' own search maps the file, and knows no root. */
int open_debug_file(const struct object *object)
{
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_DIRECTORY, "" } };
	int fd = -1, length = (int)(strrchr(object->path, '/') - object->path);
	char digits[2 * MAX_BUILD_ID + 1];
	GElf_Word checksum = 0;
	const char *link = dwelf_elf_gnu_debuglink(object->elf, &checksum);

	for (size_t i = 0; i < object->id.size; i++)
		sprintf(digits + 2 * i, "%02x", object->id.bytes[i]);
	if (object->id.size)
		fd = open_if_matching(
			object,
			xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", digits, digits + 2),
			0);
	for (int i = 0; fd < 0 && link && i < ARRAY_SIZE(places); i++)
		fd = open_if_matching(object,
				      xasprintf("%s%.*s%s/%s", places[i][0], length, object->path,
						places[i][1], link),
				      checksum);
	return fd;
}
