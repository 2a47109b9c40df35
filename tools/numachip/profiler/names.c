// SPDX-License-Identifier: GPL-2.0
/* A readable function, file and line for a place in an object. */
#include <dwarf.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "common/alloc.h"
#include "object.h"

/* Compilers add endings such as ".constprop.0", and "._omp_fn.0" for an OpenMP region. */
static char *make_readable(const char *symbol)
{
	char *plain = xstrdup(symbol), *demangled, *name;
	bool is_openmp = strstr(symbol, "_omp_fn") || strstr(symbol, "omp_outlined");

	plain[strcspn(plain, ".@")] = '\0';
	demangled = cplus_demangle(plain, DMGL_AUTO);
	if (demangled) {
		free(plain);
		plain = demangled;
	}

	if (!is_openmp)
		name = xstrdup(*plain ? plain : symbol);
	else if (*plain)
		name = xasprintf("%s (OpenMP region)", plain);
	else
		name = xstrdup("OpenMP region");
	free(plain);
	return name;
}

static char *name_by_symbol(const struct location *location)
{
	struct object *object = location->object;
	const char *symbol;
	Dwarf_Addr start;

	if (!object->module)
		return xstrdup(strcmp(object->path, "//anon") ? basename(object->path) :
								"[anonymous]");
	symbol = find_symbol(object, location->address, &start);
	if (symbol)
		return make_readable(symbol);
	return xasprintf("%s+0x%llx", basename(object->path), (unsigned long long)start);
}

static bool is_system_source(const char *file)
{
	return !file || strstr(file, "/usr/include/") || !strncmp(file, "/usr/lib/", 9);
}

static const char *name_of_inlined(Dwarf_Die *scope)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute))
		return dwarf_formstring(&attribute);
	return dwarf_diename(scope);
}

/* Move @file and @line to where an inlined function was called. */
static void go_to_call(Dwarf_Die *unit, Dwarf_Die *scope, const char **file, int *line)
{
	Dwarf_Word file_number, line_number;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;

	if (dwarf_getsrcfiles(unit, &files, NULL) ||
	    dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &file_number) ||
	    dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &line_number))
		return;
	*file = dwarf_filesrc(files, file_number, NULL, NULL);
	*line = (int)line_number;
}

/* Returns the innermost inlined function that is the program's own, if there is one. */
static const char *find_inlined(Dwarf_Die *unit, Dwarf_Addr address, const char **file, int *line)
{
	Dwarf_Die *innermost = NULL, *scopes = NULL;
	const char *name = NULL;
	int count = 0;

	/* The first call's outer scopes are those of the definition, not of the place of use. */
	if (dwarf_getscopes(unit, address, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);

	for (int i = 0; i < count && !name && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		if (is_system_source(*file))
			go_to_call(unit, &scopes[i], file, line);
		else
			name = name_of_inlined(&scopes[i]);
	}
	free(innermost);
	free(scopes);
	return name;
}

/* clang writes no index of addresses, so the units may have to be searched. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			return unit;
	return NULL;
}

static void name_by_source(struct location *location)
{
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = find_unit(location->object->module, location->address, &bias);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, location->address - bias) : NULL;
	const char *file, *inlined;

	if (!row || dwarf_lineno(row, &location->line))
		return;
	file = dwarf_linesrc(row, NULL, NULL);
	inlined = find_inlined(unit, location->address - bias, &file, &location->line);
	if (inlined)
		location->function = make_readable(inlined);
	if (file)
		location->file = xstrdup(file);
	location->has_own_source = !is_system_source(file);
}

void location_name(struct location *location)
{
	if (location->function)
		return;
	/* The system's debugging information is large, and its lines are of no use here. */
	if (location->object->module && !location->object->is_system)
		name_by_source(location);
	if (!location->function)
		location->function = name_by_symbol(location);
}
