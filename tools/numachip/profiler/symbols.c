// SPDX-License-Identifier: GPL-2.0
/* Which function an address is in. elfutils' own search reads the whole table every time. */
#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "common/alloc.h"
#include "object.h"

struct symbol {
	Dwarf_Addr start, size;
	const char *name;
};

/* Even stripped code lists where its functions start, for the sake of exceptions. */
static Dwarf_Addr function_start(Dwfl_Module *module, Dwarf_Addr address)
{
	static const unsigned char usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	Dwarf_Addr bias = 0, start = address;
	Elf *elf = dwfl_module_getelf(module, &bias);
	Elf_Data *table = NULL;
	GElf_Phdr segment;

	for (int i = 0; !table && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			table = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						     segment.p_filesz, ELF_T_BYTE);
	if (!table || table->d_size < 12 || memcmp(table->d_buf, usual, sizeof(usual)) != 0)
		return address;

	/* After the header come pairs of a start and its description, in order. */
	for (size_t low = 0, high = (table->d_size - 12) / 8; low < high;) {
		size_t middle = (low + high) / 2;
		int32_t offset;

		memcpy(&offset, (char *)table->d_buf + 12 + 8 * middle, sizeof(offset));
		if (segment.p_vaddr + bias + offset > address) {
			high = middle;
		} else {
			start = segment.p_vaddr + bias + offset;
			low = middle + 1;
		}
	}
	return start;
}

/* Of a function's aliases, the one that programs use has the fewest underscores. It comes last. */
static int compare_symbols(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
}

static void list_symbols(struct object *object)
{
	int count = dwfl_module_getsymtab(object->module);

	object->symbols = alloc_array(count > 0 ? count : 0, sizeof(*object->symbols));
	for (int i = 1; i < count; i++) {
		GElf_Addr start;
		GElf_Sym entry;
		const char *name = dwfl_module_getsym_info(object->module, i, &entry, &start, NULL,
							   NULL, NULL);

		if (name && entry.st_size && GELF_ST_TYPE(entry.st_info) == STT_FUNC)
			object->symbols[object->symbol_count++] =
				(struct symbol){ start, entry.st_size, name };
	}
	qsort(object->symbols, object->symbol_count, sizeof(*object->symbols), compare_symbols);
}

const char *find_symbol(struct object *object, Dwarf_Addr address, Dwarf_Addr *start)
{
	size_t low = 0;

	if (!object->symbols)
		list_symbols(object);
	for (size_t high = object->symbol_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (object->symbols[middle].start > address)
			high = middle;
		else
			low = middle + 1;
	}
	if (low && address - object->symbols[low - 1].start < object->symbols[low - 1].size)
		return object->symbols[low - 1].name;
	*start = function_start(object->module, address);
	return NULL;
}
