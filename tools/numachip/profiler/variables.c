// SPDX-License-Identifier: GPL-2.0
/* The static variable at an address, and the member at an offset in it. */
#include <dwarf.h>
#include <inttypes.h>

#include "object.h"

#define MAX_DIMENSIONS 16
/* Damaged types could hold each other without end. */
#define MAX_MEMBERS_TRIED 1000

/* A search of one unit for its variables. */
struct unit_search {
	struct object *object;
	bool is_fortran;
};

/* A search of one variable's type for a member. */
struct member_search {
	bool is_fortran;
	int tries_left;
};

struct dimension {
	int64_t first;
	uint64_t count;
};

static Dwarf_Word number_of(Dwarf_Die *entry, int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) ? otherwise :
											 number;
}

/* Move @entry to the one that its attribute refers to, if there is one. */
static bool follow(Dwarf_Die *entry, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), &target))
		return false;
	*entry = target;
	return true;
}

static bool address_in(Dwarf_Attribute *location, const Dwarf_Op *op, Dwarf_Addr *address)
{
	Dwarf_Attribute indexed;

	*address = op->number;
	return op->atom == DW_OP_addr ||
	       ((op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
		!dwarf_getlocation_attr(location, op, &indexed) &&
		!dwarf_formaddr(&indexed, address));
}

/* A linker can give equal constants one address, so the symbol has to have the entry's name. */
static void add_piece(const struct unit_search *search, Dwarf_Die *entry, Dwarf_Addr address,
		      uint64_t offset)
{
	const struct address_range *symbol =
		address_table_find(&search->object->data_symbols, address);
	const char *name = dwarf_diename(entry);
	struct variable *variable;

	if (!symbol || symbol->start != address || !name || !strstr(symbol->name, name))
		return;
	variable = map_get(&search->object->variables, address, sizeof(*variable));
	if (variable->entry.cu)
		return;
	variable->entry = *entry;
	variable->piece_offset = offset;
	variable->is_fortran = search->is_fortran;
}

/* Only a plain address will do, for the whole of it or for a piece. */
static void add_variable(const struct unit_search *search, Dwarf_Die *entry)
{
	Dwarf_Attribute location;
	Dwarf_Die placed = *entry;
	uint64_t offset = 0;
	Dwarf_Addr address;
	Dwarf_Op *ops;
	size_t count;

	/* A common block is where its first member is. */
	if (dwarf_tag(entry) == DW_TAG_common_block && dwarf_child(entry, &placed))
		return;
	if (dwarf_getlocation(dwarf_attr(&placed, DW_AT_location, &location), &ops, &count))
		return;
	for (size_t i = 0; i < count && ops[i].atom != DW_OP_bit_piece; i++) {
		if (ops[i].atom == DW_OP_piece)
			offset += ops[i].number;
		else if ((i + 1 == count || ops[i + 1].atom == DW_OP_piece) &&
			 address_in(&location, &ops[i], &address))
			add_piece(search, entry, address, offset);
	}
}

/* Most of DWARF is types, and only those within a function can have definitions in them. */
static void add_variables(const struct unit_search *search, Dwarf_Die *parent, bool is_in_function,
			  int depth)
{
	Dwarf_Die entry;

	if (depth > MAX_DWARF_DEPTH || dwarf_child(parent, &entry))
		return;
	do {
		int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_variable || tag == DW_TAG_common_block)
			add_variable(search, &entry);
		else if (is_in_function || tag == DW_TAG_subprogram)
			add_variables(search, &entry, true, depth + 1);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_module)
			add_variables(search, &entry, false, depth + 1);
	} while (!dwarf_siblingof(&entry, &entry));
}

static bool is_fortran(int language)
{
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

/* Each unit is searched once, and only until @wanted is found. */
static void search_units(struct object *object, const struct variable *wanted, bool only_sampled)
{
	Dwarf_Die unit, contents;
	Dwarf_CU *at = NULL;

	while (!wanted->entry.cu &&
	       !dwarf_get_units(object->dwarf, at, &at, NULL, NULL, &unit, NULL)) {
		uint64_t key = dwarf_dieoffset(&unit);

		if (dwarf_tag(&unit) == DW_TAG_type_unit ||
		    map_find(&object->searched_units, key) ||
		    (only_sampled && !map_find(&object->functions_by_unit, key)))
			continue;
		map_get(&object->searched_units, key, sizeof(key));
		if (open_unit(&unit, &contents))
			add_variables(&(struct unit_search){ object,
							     is_fortran(dwarf_srclang(&contents)) },
				      &contents, false, 0);
	}
}

/* DWARF has no link to an entry's parent, but that is the last one before it at each level. */
static char *function_around(const struct object *object, Dwarf_Die entry)
{
	Dwarf_Die at, next, function = { 0 };

	follow(&entry, DW_AT_abstract_origin);
	if (!dwarf_diecu(&entry, &at, NULL, NULL))
		return NULL;
	while (at.addr < entry.addr && !dwarf_child(&at, &at)) {
		while (!dwarf_siblingof(&at, &next) && next.addr <= entry.addr)
			at = next;
		if (dwarf_tag(&at) == DW_TAG_subprogram)
			function = at;
	}
	return function.cu && dwarf_diename(&function) ? name_of_entry(object, &function) : NULL;
}

static void describe(struct object *object, struct variable *variable)
{
	const char *file = file_of_entry(&variable->entry);

	if (file) {
		variable->file = xstrdup(file);
		variable->line = (int)number_of(&variable->entry, DW_AT_decl_line, 0);
	}
	if (dwarf_tag(&variable->entry) == DW_TAG_common_block) {
		free(variable->name);
		variable->name = xstrdup(dwarf_diename(&variable->entry));
	} else if (!variable->function) {
		variable->function = function_around(object, variable->entry);
	}
}

struct variable *object_variable(struct object *object, Dwarf_Addr address)
{
	const struct address_range *symbol;
	struct variable *variable;

	if (!object->has_data_symbols && object->has_names && object->elf) {
		object->has_data_symbols = true;
		read_symbols(object, STT_OBJECT, &object->data_symbols);
	}
	symbol = address_table_find(&object->data_symbols, address);
	if (!symbol)
		return NULL;
	variable = map_get(&object->variables, symbol->start, sizeof(*variable));
	if (variable->name)
		return variable;
	variable->size = symbol->end - symbol->start;
	name_variable(object, symbol->name, variable);

	/* DWARF has no index of data, but a variable is mostly in the unit of code that uses it. */
	if (object->dwarf && !object->is_system && !object->has_searched_all_units) {
		search_units(object, variable, true);
		search_units(object, variable, false);
		object->has_searched_all_units = !variable->entry.cu;
	}
	if (variable->entry.cu)
		describe(object, variable);
	return variable;
}

/* Move @entry to its type, without typedefs and qualifiers. */
static bool enter_type(Dwarf_Die *entry)
{
	if (!follow(entry, DW_AT_type) || dwarf_peel_type(entry, entry))
		return false;
	follow(entry, DW_AT_signature);
	return true;
}

/* Returns their number. A count that is not known is 0. */
static int read_dimensions(const struct member_search *search, Dwarf_Die *array,
			   struct dimension *dimensions)
{
	Dwarf_Die range;
	int rank = 0;

	for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range)) {
		Dwarf_Word first = number_of(&range, DW_AT_lower_bound, search->is_fortran);
		Dwarf_Word last = number_of(&range, DW_AT_upper_bound, first - 1);

		if (rank == MAX_DIMENSIONS)
			return 0;
		dimensions[rank++] =
			(struct dimension){ (int64_t)first,
					    number_of(&range, DW_AT_count, last - first + 1) };
	}
	return rank;
}

/* 0 if it is not known. dwarf_aggregate_size() fails for the arrays that dwz has moved. */
static uint64_t size_of(const struct member_search *search, Dwarf_Die type)
{
	struct dimension dimensions[MAX_DIMENSIONS];
	uint64_t count = 1;
	Dwarf_Word size;

	for (int depth = 0; dwarf_tag(&type) == DW_TAG_array_type; depth++) {
		int rank = read_dimensions(search, &type, dimensions);

		if (!rank || depth > MAX_DWARF_DEPTH || !enter_type(&type))
			return 0;
		while (rank--)
			count *= dimensions[rank].count;
	}
	return dwarf_aggregate_size(&type, &size) ? 0 : count * size;
}

/* Frees @rest, and is NULL if that is. */
static char *join(const char *separator, const char *name, char *rest)
{
	char *path = rest ? xasprintf("%s%s%s", separator, name, rest) : NULL;

	free(rest);
	return path;
}

static char *path_in(struct member_search *search, Dwarf_Die type, uint64_t offset);

static char *path_in_array(struct member_search *search, Dwarf_Die type, uint64_t offset)
{
	struct dimension dimensions[MAX_DIMENSIONS];
	int rank = read_dimensions(search, &type, dimensions);
	uint64_t size = enter_type(&type) ? size_of(search, type) : 0, index, stride = 1;
	char *path, digits[24];

	if (!size || !rank)
		return NULL;
	index = offset / size;
	path = join(search->is_fortran ? ")" : "", "", path_in(search, type, offset % size));
	for (int i = 0; search->is_fortran && i < rank; i++)
		stride *= dimensions[i].count;

	/* From the last index, which in C changes fastest, and in Fortran slowest. */
	while (rank-- && dimensions[rank].count && stride) {
		uint64_t count = dimensions[rank].count;

		if (search->is_fortran) {
			stride = stride / count ?: 1;
			sprintf(digits, "%" PRId64,
				(int64_t)(index / stride % count + dimensions[rank].first));
			path = join(rank ? "," : "(", digits, path);
		} else {
			sprintf(digits, "%" PRIu64 "]", index % count);
			path = join("[", digits, path);
			index /= count;
		}
	}
	if (rank < 0)
		return path;
	free(path);
	return NULL;
}

static bool is_in_bit_field(Dwarf_Die *member, uint64_t offset)
{
	uint64_t bits = number_of(member, DW_AT_bit_size, 0);
	/* The older form counts back from the end of a word. */
	uint64_t word_end = number_of(member, DW_AT_data_member_location, 0) +
			    number_of(member, DW_AT_byte_size, 0);
	uint64_t first = number_of(member, DW_AT_data_bit_offset,
				   8 * word_end - number_of(member, DW_AT_bit_offset, 0) - bits);

	return first / 8 <= offset && offset <= (first + bits - 1) / 8;
}

/* False for what has no fixed place there, such as a static member or a virtual base class. */
static bool find_start(Dwarf_Die *parent, Dwarf_Die *member, uint64_t *start)
{
	Dwarf_Attribute attribute;
	Dwarf_Die entries[2] = { *member };
	Dwarf_Addr addresses[2];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_tag(parent) == DW_TAG_common_block) {
		dwarf_child(parent, &entries[1]);
		for (int i = 0; i < 2; i++)
			if (dwarf_getlocation(dwarf_attr(&entries[i], DW_AT_location, &attribute),
					      &ops, &count) ||
			    count != 1 || !address_in(&attribute, ops, &addresses[i]))
				return false;
		*start = addresses[0] - addresses[1];
		return true;
	}
	*start = 0;
	if ((dwarf_tag(member) != DW_TAG_member && dwarf_tag(member) != DW_TAG_inheritance) ||
	    dwarf_hasattr(member, DW_AT_declaration))
		return false;
	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
		return true;
	if (dwarf_getlocation(&attribute, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*start = ops->number;
	return true;
}

static char *path_in_member(struct member_search *search, Dwarf_Die *parent, Dwarf_Die member,
			    uint64_t offset)
{
	uint64_t start;

	if (dwarf_hasattr(&member, DW_AT_bit_size))
		return is_in_bit_field(&member, offset) ? xstrdup("") : NULL;
	/* Of a type that is only declared here, no more than the first byte is certain. */
	if (!find_start(parent, &member, &start) || offset < start || !enter_type(&member) ||
	    offset - start >= (size_of(search, member) ?: 1))
		return NULL;
	return path_in(search, member, offset - start);
}

/* A sample does not tell which member was meant where several have the byte, so none is named. */
static char *path_in_members(struct member_search *search, Dwarf_Die *type, uint64_t offset,
			     bool shows_names)
{
	Dwarf_Die member;
	char *path = NULL;

	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		const char *name = dwarf_diename(&member);
		char *rest;

		/* Such a member only makes a union fill a cache line. */
		if (name && dwarf_tag(type) == DW_TAG_union_type && strstr(name, "pad"))
			continue;
		rest = path_in_member(search, type, member, offset);
		if (!rest)
			continue;
		if (path) {
			free(rest);
			*path = '\0';
			break;
		}
		path = name && shows_names && !dwarf_hasattr(&member, DW_AT_artificial) ?
			       join(search->is_fortran ? "%" : ".", name, rest) :
			       rest;
	}
	return path;
}

/* Empty if there is nothing to name within @type, and NULL for padding. */
static char *path_in(struct member_search *search, Dwarf_Die type, uint64_t offset)
{
	int tag = dwarf_tag(&type);
	const char *file;

	if (search->tries_left-- <= 0)
		return NULL;
	if (tag == DW_TAG_array_type && !dwarf_hasattr(&type, DW_AT_GNU_vector))
		return path_in_array(search, type, offset);
	if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type &&
	     tag != DW_TAG_union_type) ||
	    dwarf_hasattr(&type, DW_AT_declaration))
		return xstrdup("");
	file = file_of_entry(&type);
	if (!file || !is_system_source(file))
		return path_in_members(search, &type, offset, true);
	if (!strncmp(dwarf_diename(&type) ?: "", "array<", strlen("array<")))
		return path_in_members(search, &type, offset, false);
	return xstrdup("");
}

char *variable_member(const struct variable *variable, uint64_t offset)
{
	struct member_search search = { variable->is_fortran, MAX_MEMBERS_TRIED };
	Dwarf_Die entry = variable->entry;
	char *path = NULL;

	if (!entry.cu || offset >= variable->size)
		return NULL;
	offset += variable->piece_offset;
	if (dwarf_tag(&entry) == DW_TAG_common_block)
		path = path_in_members(&search, &entry, offset, true);
	else if (enter_type(&entry) && offset < size_of(&search, entry))
		path = path_in(&search, entry, offset);
	if (path && *path && search.tries_left >= 0)
		return path;
	free(path);
	return NULL;
}

static void free_variable(void *data)
{
	struct variable *variable = data;

	free(variable->name);
	free(variable->function);
	free(variable->file);
	free(variable);
}

void variables_free(struct object *object)
{
	map_clear(&object->variables, free_variable);
	map_clear(&object->searched_units, free);
	free(object->data_symbols.ranges);
	object->data_symbols = (struct address_table){ 0 };
}
