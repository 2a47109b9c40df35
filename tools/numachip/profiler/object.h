/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program's or a library's file, and what elfutils can tell of a place in it. No file stays
 * mapped, so a program that rewrites or truncates one cannot harm us.
 */
#ifndef PROFILER_OBJECT_H
#define PROFILER_OBJECT_H

#include <elfutils/libdw.h>
#include <pthread.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/map.h"
#include "address_table.h"

#define MAX_BUILD_ID 20
/* Damaged DWARF could nest without end. */
#define MAX_DWARF_DEPTH 256

struct build_id {
	size_t size;
	unsigned char bytes[MAX_BUILD_ID];
};

/* What the kernel says of a mapping of code. It gives either a build id or an inode. */
struct mapped_file {
	pid_t pid;
	int64_t time;
	uint64_t start, end, offset, inode;
	struct build_id id;
	const char *path;
};

/* A part of a file that is loaded. Its size in memory includes the bss. */
struct segment {
	uint64_t offset, file_size, address, size;
	bool is_code;
};

struct object {
	struct object *next;
	char *path;
	/* It is a library of the system's, and so not the code that a user would change. */
	bool is_system, is_preloaded_by_us, is_go, has_frame_rules, has_names, has_changed;
	/* It is opened at its first sample. For those that have no file for it then, see
	 * object_open(). */
	bool is_opened;
	pid_t failed_pid;
	struct object *stand_in;
	/* NULL if it is no file, cannot be read, or changed while it was read. */
	Elf *elf;
	/* These are -1 once its names are read. The root is that of a process which has mapped it.
	 */
	int fd, root_fd;
	struct stat status;
	struct build_id id;
	struct map locations;
	struct segment *segments;
	size_t segment_count;

	Dwarf_CFI *cfi;
	Elf *debug_elf;
	Dwarf *dwarf;
	/* Where stripped code says that its functions start. */
	Elf_Data *frame_index;
	Dwarf_Addr frame_index_address;
	struct address_table symbols, units;
	struct map functions_by_unit;
	/* A copy of the code at that offset in the file, if one is kept. */
	Elf_Data *code;
	uint64_t code_offset;

	/* These are filled as variables are asked for. */
	struct address_table data_symbols;
	struct map variables, searched_units;
	bool has_data_symbols, has_searched_all_units;

	/* For code that is compiled at run time: its process, when that started, and its perf map.
	 */
	pid_t jit_pid;
	time_t jit_start;
	int perf_map_fd;
	/* That process has ended, or taken on another program. */
	bool is_unmapped;
};

/* Only the collectors need the lock, as nobody else runs while they unwind. */
struct objects {
	/* Those of files; of code that is compiled at run time; and those that nothing looks for.
	 */
	struct object *files, *jits, *others;
	pthread_mutex_t lock;
};

/* An address that is a register, or the frame's address, plus an offset. */
struct frame_slot {
	enum {
		SLOT_NONE,
		SLOT_SP,
		SLOT_BP,
		SLOT_FRAME
	} base;
	int64_t offset;
};

/* How to get from a frame to its caller's. */
struct frame_rule {
	/* The frame's address, or with @is_indirect where that is kept; and where the others are.
	 */
	struct frame_slot frame, return_address, bp;
	bool is_indirect, is_outermost, is_signal;
};

/* A function, and the line in it. What is not known is NULL. */
struct scope {
	char *function, *file;
	int line;
	/* It is in the program's own source, and no system header. */
	bool is_own;
	/* For names.c: its site numbers, by the number of their caller plus one. */
	struct map sites;
};

struct location {
	uint64_t offset;
	struct object *object;
	/* As the file's own tables have it. */
	Dwarf_Addr address;
	struct frame_rule rule;
	/* It only passes a call on to a library. */
	bool is_stub;

	/* These wait for location_name(): the function, and then those that are inlined here. */
	struct scope *scopes;
	int scope_count;

	/* These wait for location_decode(). */
	uint8_t width;
	bool is_exchange, is_decoded;
};

struct variable {
	uint64_t start, size;
	/* As the user wrote it, and where it is defined. What is not known is NULL. @function is
	 * set for a function's static. */
	char *name, *function, *file;
	int line;
	/* The caller's, 0 at first. */
	int number;

	/* Its DWARF, if any. A compiler can split a variable, and this is then the piece at
	 * @piece_offset. */
	Dwarf_Die entry;
	uint64_t piece_offset;
	bool is_fortran;
};

/* object_file.c */
bool is_system_path(const char *path);
/* NULL if it holds no ELF, as when a compiler at run time maps its code through a file. */
struct object *object_of_file(struct objects *objects, const struct mapped_file *file);
/* Returns @object if process @pid leads to its file, and else one that has only its path. */
struct object *object_open(struct objects *objects, struct object *object, pid_t pid,
			   uint64_t start, uint64_t end);
/* That of the anonymous code of a process that started at @start_ns. */
struct object *object_of_jit(struct objects *objects, pid_t pid, int64_t start_ns);
bool is_unchanged(int fd, const struct stat *before);
/* The file at its path in our own root, if that is still the same one; or -1. */
int object_reopen(const struct object *object);
void object_close_file(struct object *object);
void object_close_root(struct object *object);

/* object.c. The place at @offset in the file. Each is looked up once. */
struct location *object_locate(struct object *object, uint64_t offset);
/*
 * Where @object, which has its file's @offset mapped as code at @start, has the run-time @address:
 * sets @found to that address as the file's own tables have it. False if it is in none of its
 * loaded segments. This needs only that the object has been opened.
 */
bool object_address_of(const struct object *object, uint64_t start, uint64_t offset,
		       uint64_t address, Dwarf_Addr *found);
/* Read the symbols and the debugging information. That can take long. */
void object_read_names(struct object *object);
void objects_free(struct objects *objects);

/* elf_file.c. The root of a process, or ours if it has gone or we may not look. */
int open_root(pid_t pid);
/* Open a path in such a root, or AT_FDCWD, to read. Anything but a regular file gives -1. */
int open_regular(int root_fd, const char *path, int flags);
struct build_id build_id_of(Elf *elf);
bool is_same_build(const struct build_id *a, const struct build_id *b);
Elf_Scn *find_section(Elf *elf, const char *name);
/* elfutils maps the parts of DWARF that it opens by itself. Put a copy in that mapping's place. */
bool detach_from_file(Dwarf *dwarf);
/* The file that an object's debugging information was moved to, or -1. */
int open_debug_file(const struct object *object);

/* frame_rules.c */
void read_frame_rules(struct object *object);
struct frame_rule frame_rule_at(const struct location *location);

/* symbols.c. The names are to be freed. */
void read_symbols(const struct object *object, int type, struct address_table *table);
char *name_by_symbol(const struct object *object, Dwarf_Addr address);
char *readable_name(const struct object *object, const char *symbol);
/* Set its name, and its function if the symbol tells that too. */
void name_variable(const struct object *object, const char *symbol, struct variable *variable);

/* source.c. Call object_read_names() first. */
void location_name(struct location *location);
bool is_system_source(const char *file);
/* Set @contents to the entry that has a unit's children, which may be in a file of its own. */
bool open_unit(Dwarf_Die *unit, Dwarf_Die *contents);
/* The file that declares an entry, or NULL. */
const char *file_of_entry(Dwarf_Die *entry);
char *name_of_entry(const struct object *object, Dwarf_Die *entry);
void source_free(struct object *object);

/* variables.c. Call object_read_names() first. */
/* The static variable at @address, or NULL. It is the same each time, until objects_free(). */
struct variable *object_variable(struct object *object, Dwarf_Addr address);
/*
 * The member at @offset in it, as its language writes it: ".sent", "[3].hits" or "(2,5)%hits"; to
 * be freed. It ends at a scalar, at a type of the system's, or where several members share the
 * byte. NULL if that leaves nothing, for padding, and without DWARF.
 */
char *variable_member(const struct variable *variable, uint64_t offset);
void variables_free(struct object *object);

/* instructions.c */
/* Keep what location_decode() will need once the file is closed. */
void keep_code(struct object *object);
/*
 * Decode the instruction there, once. @width is the bytes of its memory access (one element for a
 * string instruction, 8 for push, pop, call and ret), or 0 if not known. @is_exchange: it is xchg,
 * bts or btr, as spin locks use, and not an add, xadd or cmpxchg. Call object_read_names() first.
 */
void location_decode(struct location *location);

/* perf_map.c */
void perf_map_try_open(struct object *object);
/* Visit each location that has been named and that the map has a name for, and close the map. */
void perf_map_read(struct object *object,
		   void (*visit)(void *data, struct location *location, const char *name),
		   void *data);

#endif
