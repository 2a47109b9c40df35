/* SPDX-License-Identifier: GPL-2.0 */
/* A program's or a library's file, and what elfutils can tell of a place in it. */
#ifndef PROFILER_OBJECT_H
#define PROFILER_OBJECT_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

#include "common/map.h"

struct object {
	struct object *next;
	char *path;
	uint64_t inode;
	/* It is a library of the system's, and so not the code that a user would change. */
	bool is_system, is_opened;
	/* NULL if the file cannot be read. */
	Dwfl *dwfl;
	Dwfl_Module *module;
	struct map locations;
	/* Its functions, by address. They are listed when the first is needed. */
	struct symbol *symbols;
	size_t symbol_count;
};

/* How to get from a frame to its caller's. */
struct frame_rule {
	bool is_known, uses_bp, saves_bp;
	/* The frame's address is sp or bp plus the first. The others are relative to that. */
	int64_t frame_offset, return_offset, bp_offset;
};

struct location {
	uint64_t offset;
	struct object *object;
	/* As the file's own tables have it. */
	Dwarf_Addr address;
	struct frame_rule rule;
	/* It only passes a call on to a library. */
	bool is_stub;

	/* These wait for location_name(). The file is NULL if it is not known. */
	char *function, *file;
	int line;
	/* That file is the program's own, and no system header. */
	bool has_own_source;
};

/* Find or add an object in a list. One whose inode is 0 takes that of its first mapping. */
struct object *object_get(struct object **objects, const char *path, uint64_t inode);
void objects_free(struct object *objects);
/* The place at @offset in the file. Each is looked up once. */
struct location *object_locate(struct object *object, uint64_t offset);

/* symbols.c: the function's symbol; if it has none, NULL, and where it starts. */
const char *find_symbol(struct object *object, Dwarf_Addr address, Dwarf_Addr *start);

/* preload.c: read what a command is sure to need. */
void objects_preload(struct object **objects, char *const *command);

/* names.c */
void location_name(struct location *location);

#endif
