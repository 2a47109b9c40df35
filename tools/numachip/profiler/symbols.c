// SPDX-License-Identifier: GPL-2.0
/* The functions and variables in the symbol table, and their names as written. */
#include <ctype.h>
#include <dwarf.h>
#include <gelf.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "object.h"

void read_symbols(const struct object *object, int type, struct address_table *table)
{
	Elf *elf = find_section(object->debug_elf, ".symtab") ? object->debug_elf : object->elf;
	Elf_Scn *section = find_section(elf, ".symtab") ?: find_section(elf, ".dynsym");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	for (int i = 1; gelf_getshdr(section, &header) && gelf_getsym(data, i, &symbol); i++) {
		const char *name = symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
						   GELF_ST_TYPE(symbol.st_info) == type ?
					   elf_strptr(elf, header.sh_link, symbol.st_name) :
					   NULL;

		/* Of several aliases, the one that programs use has the fewest underscores. */
		if (name)
			address_table_add(
				table, (struct address_range){
					       symbol.st_value, symbol.st_value + symbol.st_size,
					       .name = name, .priority = -(int)strspn(name, "_") });
	}
	address_table_sort(table);
}

/* Even stripped code lists where its functions start, for the sake of exceptions. */
static Dwarf_Addr function_start(const struct object *object, Dwarf_Addr address)
{
	static const unsigned char usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const Elf_Data *table = object->frame_index;
	Dwarf_Addr start = address;

	if (!table || table->d_size < 12 || memcmp(table->d_buf, usual, sizeof(usual)) != 0)
		return address;

	/* After the header come pairs of a start and its description, in order. */
	for (size_t low = 0, high = (table->d_size - 12) / 8; low < high;) {
		size_t middle = (low + high) / 2;
		int32_t offset;

		memcpy(&offset, (char *)table->d_buf + 12 + 8 * middle, sizeof(offset));
		if (object->frame_index_address + offset > address) {
			high = middle;
		} else {
			start = object->frame_index_address + offset;
			low = middle + 1;
		}
	}
	return start;
}

/* Rust's names may hold dots. In C and C++ one begins a compiler's ending, such as ".isra.0". */
static char *demangle(const char *symbol)
{
	char *plain = xstrdup(symbol), *demangled, *ending = strstr(plain, ".llvm.");

	if (ending)
		*ending = '\0';
	demangled = rust_demangle(plain, 0);
	plain[strcspn(plain, ".@")] = '\0';
	if (!demangled)
		demangled = cplus_demangle(plain, DMGL_AUTO);
	if (!demangled)
		return plain;
	free(plain);
	return demangled;
}

char *readable_name(const struct object *object, const char *symbol)
{
	char *plain = object->is_go ? xstrdup(symbol) : demangle(symbol), *name;

	if (!strstr(symbol, "_omp_fn") && !strstr(symbol, "omp_outlined"))
		name = xstrdup(*plain ? plain : symbol);
	else if (*plain)
		name = xasprintf("%s (OpenMP region)", plain);
	else
		name = xstrdup("OpenMP region");
	free(plain);
	return name;
}

char *name_by_symbol(const struct object *object, Dwarf_Addr address)
{
	const struct address_range *symbol = address_table_find(&object->symbols, address);

	if (symbol)
		return readable_name(object, symbol->name);
	if (!object->elf)
		return xstrdup(object->jit_pid ? "[anonymous]" : basename(object->path));
	return xasprintf("%s+0x%llx", basename(object->path),
			 (unsigned long long)function_start(object, address));
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* clang calls a C function's static "function.name". Other dots begin a compiler's ending. */
static bool is_clang_static(const char *symbol)
{
	const char *dot = strchr(symbol, '.');

	return dot && dot > symbol && !starts_with(symbol, "_Z") &&
	       (isalpha((unsigned char)dot[1]) || dot[1] == '_') &&
	       !starts_with(dot, ".lto_priv.") && !starts_with(dot, ".llvm.") &&
	       !starts_with(dot, ".__uniq.");
}

void name_variable(const struct object *object, const char *symbol, struct variable *variable)
{
	const char *in_module = starts_with(symbol, "__") ? strstr(symbol, "_MOD_") : NULL;
	char *name = readable_name(object, symbol), *tag = strrchr(name, '['), *colon;

	variable->name = name;
	if (object->is_go)
		return;
	/* The C++ library's tag, as on a std::string, is not in the source. */
	if (tag && starts_with(tag, "[abi:") && !tag[strcspn(tag, ">)")] && !strstr(tag, "::"))
		*tag = '\0';
	colon = strrchr(name, ':');
	if (starts_with(symbol, "_ZZ") && colon) {
		char *function = xasprintf("_Z%s", symbol + strlen("_ZZ"));

		variable->function = demangle(function);
		variable->name = xstrdup(colon + 1);
		free(function);
		free(name);
	} else if (is_clang_static(symbol)) {
		variable->function = name;
		variable->name = demangle(strchr(symbol, '.') + 1);
	} else if (in_module) {
		variable->name = demangle(in_module + strlen("_MOD_"));
		free(name);
	}
}
