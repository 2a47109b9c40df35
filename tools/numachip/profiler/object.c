// SPDX-License-Identifier: GPL-2.0
/* Reading an object: its rules for unwinding first, and its names later. */
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/user.h>
#include <unistd.h>

#include "object.h"

static Dwarf_Addr address_of(Elf *elf, uint64_t offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return offset - segment.p_offset + segment.p_vaddr;
	return offset;
}

bool object_address_of(const struct object *object, uint64_t start, uint64_t offset,
		       uint64_t address, Dwarf_Addr *found)
{
	const struct segment *code = object->segments, *end = code + object->segment_count;

	/* A mapping starts at a page, which can be before its segment. */
	while (code < end && !(code->is_code && offset + PAGE_SIZE > code->offset &&
			       offset < code->offset + code->file_size))
		code++;
	if (code == end)
		return false;
	*found = address - start + offset - code->offset + code->address;
	for (const struct segment *segment = object->segments; segment < end; segment++)
		if (*found - segment->address < segment->size)
			return true;
	return false;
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
	variables_free(object);
	free(object->symbols.ranges);
	object->symbols = (struct address_table){ 0 };
	dwarf_cfi_end(object->cfi);
	dwarf_end(object->dwarf);
	elf_end(object->debug_elf);
	object->cfi = NULL;
	object->dwarf = NULL;
	object->debug_elf = NULL;
	object->frame_index = NULL;
	object->code = NULL;
	object->has_changed = true;
	object_close_file(object);
	object_close_root(object);
}

static void need_frame_rules(struct object *object)
{
	if (object->elf && !object->has_frame_rules) {
		read_frame_rules(object);
		if (!is_unchanged(object->fd, &object->status))
			forget_contents(object);
	}
	object->has_frame_rules = true;
}

struct location *object_locate(struct object *object, uint64_t offset)
{
	struct location *location = map_get(&object->locations, offset, sizeof(*location));

	if (location->object)
		return location;
	need_frame_rules(object);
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

	/* They cannot be read once the file is closed. */
	if (object->elf)
		need_frame_rules(object);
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
	read_symbols(object, STT_FUNC, &object->symbols);
	keep_code(object);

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
	object_close_root(object);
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
		free(object->segments);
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
