// SPDX-License-Identifier: GPL-2.0
/* The file and the line of a place in an object, with the functions that are inlined there. */
#include <dwarf.h>

#include "object.h"

/* One compilation unit's functions. */
struct unit_functions {
	uint64_t unit;
	struct address_table table;
};

/* The headers of the system and of compilers, wherever those are, and Rust's and Go's libraries. */
bool is_system_source(const char *file)
{
	static const char *const parts[] = {
		"/usr/include/",     "/usr/local/include/", "/include/c++/",	"/lib/gcc/",
		"/lib/clang/",	     "/usr/lib/",	    "/rustc/",		"/usr/src/rustc-",
		"/.cargo/registry/", "/usr/share/go",	    "/go/src/runtime/", "/usr/local/go/src/"
	};

	for (int i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(file, parts[i]))
			return true;
	return false;
}

/* clang writes no index of addresses, so the units themselves are asked. */
static Dwarf_Die *find_unit(struct object *object, Dwarf_Addr address)
{
	struct address_range *found;
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;

	if (!object->units.count) {
		while (!dwarf_get_units(object->dwarf, unit, &unit, NULL, NULL, &entry, NULL))
			address_table_add_entry(&object->units, &entry);
		address_table_sort(&object->units);
	}
	found = address_table_find(&object->units, address);
	return found ? &found->entry : NULL;
}

/* A function can lie within a namespace, a type, a module or another function. */
static void add_functions(struct address_table *table, Dwarf_Die *parent, int depth)
{
	Dwarf_Die entry;

	if (depth > MAX_DWARF_DEPTH || dwarf_child(parent, &entry))
		return;
	do {
		if (dwarf_tag(&entry) == DW_TAG_subprogram)
			address_table_add_entry(table, &entry);
		if (dwarf_tag(&entry) != DW_TAG_inlined_subroutine)
			add_functions(table, &entry, depth + 1);
	} while (!dwarf_siblingof(&entry, &entry));
}

bool open_unit(Dwarf_Die *unit, Dwarf_Die *contents)
{
	uint8_t type;

	if (!dwarf_cu_info(unit->cu, NULL, &type, NULL, contents, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton)
		return contents->cu && detach_from_file(dwarf_cu_getdwarf(contents->cu));
	*contents = *unit;
	return true;
}

static Dwarf_Die *find_function(struct object *object, Dwarf_Die *unit, Dwarf_Addr address)
{
	struct unit_functions *functions =
		map_find(&object->functions_by_unit, dwarf_dieoffset(unit));
	struct address_range *found;
	Dwarf_Die contents;

	if (!functions) {
		functions = map_get(&object->functions_by_unit, dwarf_dieoffset(unit),
				    sizeof(*functions));
		if (open_unit(unit, &contents))
			add_functions(&functions->table, &contents, 0);
		address_table_sort(&functions->table);
	}
	found = address_table_find(&functions->table, address);
	return found ? &found->entry : NULL;
}

/* Move @entry down to the next inlined call that has the address. */
static bool enter_inlined(Dwarf_Die *entry, Dwarf_Addr address)
{
	for (int depth = 0; depth < MAX_DWARF_DEPTH && !dwarf_child(entry, entry); depth++) {
		while (dwarf_haspc(entry, address) <= 0)
			if (dwarf_siblingof(entry, entry))
				return false;
		if (dwarf_tag(entry) == DW_TAG_inlined_subroutine)
			return true;
	}
	return false;
}

char *name_of_entry(const struct object *object, Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));

	return readable_name(object, symbol ?: dwarf_diename(entry) ?: "[unknown]");
}

/* dwarf_decl_file() knows neither split units nor DWARF 5's file 0. */
const char *file_of_entry(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

static void set_place(struct scope *scope, Dwarf_Die *unit, const char *file, int line)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!file)
		return;
	scope->file = *file != '/' && directory && *directory == '/' ?
			      xasprintf("%s/%s", directory, file) :
			      xstrdup(file);
	scope->line = line;
	scope->is_own = !is_system_source(file);
}

/* The files of a split unit's calls are in its skeleton's table. */
static void set_place_of_call(struct scope *scope, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Word file_number, line;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(unit, &files, NULL) &&
	    !dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file_number) &&
	    !dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line))
		set_place(scope, unit, dwarf_filesrc(files, file_number, NULL, NULL), (int)line);
}

static struct scope *add_scope(struct location *location, char *function)
{
	int count = location->scope_count++;

	location->scopes = grow_array(location->scopes, count, count + 1, sizeof(struct scope));
	location->scopes[count].function = function;
	return &location->scopes[count];
}

void location_name(struct location *location)
{
	struct object *object = location->object;
	Dwarf_Addr address = location->address;
	Dwarf_Die *unit, *function, entry;
	struct scope *scope;
	Dwarf_Line *row;
	int line;

	if (location->scopes)
		return;
	scope = add_scope(location, name_by_symbol(object, address));
	scope->is_own = object->jit_pid;
	unit = object->dwarf && !object->is_system ? find_unit(object, address) : NULL;
	if (!unit)
		return;

	function = find_function(object, unit, address);
	if (function)
		entry = *function;
	while (function && location->scope_count < MAX_DWARF_DEPTH &&
	       enter_inlined(&entry, address)) {
		set_place_of_call(scope, unit, &entry);
		scope = add_scope(location, name_of_entry(object, &entry));
	}
	row = dwarf_getsrc_die(unit, address);
	if (row && !dwarf_lineno(row, &line))
		set_place(scope, unit, dwarf_linesrc(row, NULL, NULL), line);
}

static void free_functions(void *functions)
{
	free(((struct unit_functions *)functions)->table.ranges);
	free(functions);
}

void source_free(struct object *object)
{
	map_clear(&object->functions_by_unit, free_functions);
	free(object->units.ranges);
	object->units = (struct address_table){ 0 };
}
