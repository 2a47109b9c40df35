// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "common/alloc.h"
#include "object.h"

/* DWARF's numbers for x86-64. */
#define DWARF_BP 6
#define DWARF_SP 7

static bool is_system_path(const char *path)
{
	return *path != '/' || !strncmp(path, "/usr/lib", 8) || !strncmp(path, "/lib", 4);
}

struct object *object_get(struct object **objects, const char *path, uint64_t inode)
{
	struct object *object;

	for (object = *objects; object; object = object->next) {
		if ((!object->inode || object->inode == inode) && !strcmp(object->path, path)) {
			object->inode = inode;
			return object;
		}
	}

	object = alloc_array(1, sizeof(*object));
	object->next = *objects;
	object->path = xstrdup(path);
	object->inode = inode;
	object->is_system = is_system_path(path);
	*objects = object;
	return object;
}

static void free_location(void *data)
{
	struct location *location = data;

	free(location->function);
	free(location->file);
	free(location);
}

void objects_free(struct object *objects)
{
	while (objects) {
		struct object *object = objects;

		objects = object->next;
		map_clear(&object->locations, free_location);
		if (object->dwfl)
			dwfl_end(object->dwfl);
		free(object->symbols);
		free(object->path);
		free(object);
	}
}

/* Each file stands alone at its own addresses, so that all processes can share what is known. */
static void open_object(struct object *object)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
	};

	object->is_opened = true;
	/* Other names, such as "[vdso]" and "//anon", are no files. */
	if (object->path[0] != '/' || object->path[1] == '/')
		return;
	object->dwfl = dwfl_begin(&callbacks);
	if (!object->dwfl)
		return;
	object->module = dwfl_report_elf(object->dwfl, object->path, object->path, -1, 0, true);
	dwfl_report_end(object->dwfl, NULL, NULL);
}

static Dwarf_Addr address_of(Dwfl_Module *module, uint64_t offset)
{
	Dwarf_Addr bias = 0;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return offset - segment.p_offset + segment.p_vaddr + bias;
	return offset;
}

/* Whether a register is saved in the frame, and if so where. */
static bool saved_at(Dwarf_Frame *frame, int reg, int64_t *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count) || count != 2 ||
	    ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return false;
	*offset = (int64_t)ops[1].number;
	return true;
}

/* Nearly all code has a rule of this simple form. Unwinding stops at any that has not. */
static struct frame_rule read_rule(Dwarf_CFI *cfi, Dwarf_Addr address)
{
	struct frame_rule rule = { 0 };
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return rule;
	if (!dwarf_frame_cfa(frame, &ops, &count) && count == 1 && ops->atom == DW_OP_bregx &&
	    (ops->number == DWARF_BP || ops->number == DWARF_SP)) {
		rule.uses_bp = ops->number == DWARF_BP;
		rule.frame_offset = (int64_t)ops->number2;
		rule.saves_bp = saved_at(frame, DWARF_BP, &rule.bp_offset);
		rule.is_known = saved_at(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
					 &rule.return_offset);
	}
	free(frame);
	return rule;
}

static bool is_in_plt(Dwfl_Module *module, Dwarf_Addr address)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    address - bias - header.sh_addr >= header.sh_size)
			continue;
		name = elf_strptr(elf, names, header.sh_name);
		return name && !strncmp(name, ".plt", 4);
	}
	return false;
}

struct location *object_locate(struct object *object, uint64_t offset)
{
	struct location *location = map_get(&object->locations, offset, sizeof(*location));
	Dwarf_Addr bias = 0;
	Dwarf_CFI *cfi;

	if (location->object)
		return location;
	location->object = object;
	location->address = offset;
	if (!object->is_opened)
		open_object(object);
	if (!object->module)
		return location;

	location->address = address_of(object->module, offset);
	cfi = dwfl_module_eh_cfi(object->module, &bias);
	location->rule = read_rule(cfi, location->address - bias);
	location->is_stub = is_in_plt(object->module, location->address);
	if (location->is_stub)
		location->rule = (struct frame_rule){ .is_known = true,
						      .frame_offset = 8,
						      .return_offset = -8 };
	return location;
}
