/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers for a run's places in the code, frames, mappings, processes and data. Each is written to
 * the recording as it gets its number.
 */
#ifndef PROFILER_NAMES_H
#define PROFILER_NAMES_H

#include "data/access.h"
#include "unwind.h"
#include "writer.h"

/* An entry of a map. */
struct numbered {
	uint64_t key;
	int number;
};

/* It starts as zeros, but for the writer and whether to keep the text of source files. */
struct names {
	struct writer *writer;
	bool keeps_source;
	size_t source_bytes;
	int site_count, frame_count, process_count, data_count;
	struct scope kernel, unknown, cut;
	struct map frames, data;
	/* Trees of tsearch(3), by text. */
	void *mappings, *programs, *sources;
	/* These stand for the processes past the limit: the others, and the followed ones. */
	struct process rest[2];
	struct family rest_family;
};

/* A sample's site, and the innermost frame of its stack or -1. */
struct named_sample {
	int site, frame;
};

struct named_sample name_sample(struct names *names, struct stack *stack, bool is_in_kernel);
/* The site in the program's own code that led to the top of @stack. */
int name_own_site(struct names *names, struct stack *stack);
/* The same, or the library's function that that code called, for an op at the top of @stack. */
int name_entry(struct names *names, struct stack *stack, bool is_in_kernel);
/* A site that stands for pages of the mapping of @path, which is empty for anonymous memory. */
int name_mapping(struct names *names, const char *path);
/* With @is_whole_machine it keeps the arguments too, and tells programs apart. */
int name_process(struct names *names, struct process *process, bool is_whole_machine);
/* Give their names to the sites of code that was compiled at run time. */
void name_compiled_code(struct names *names, struct object *object);
void names_free(struct names *names);

/* source_lines.c. The file's checksum; or 0 if it cannot be read, or is newer than @object. */
uint32_t name_source(struct names *names, const char *path, const struct object *object);
void source_files_free(struct names *names);

/* data_lines.c. @path is the tasks' one copy, and @toucher a site. */
int name_static(struct names *names, const struct object *object, const struct variable *variable);
int name_allocation(struct names *names, struct stack *stack);
int name_stack_of(struct names *names, pid_t thread);
int name_file(struct names *names, const char *path);
int name_anonymous(struct names *names, int toucher);
/* All of the kernel's memory is one, and so is all that is not known. */
int name_other_data(struct names *names, enum data_type type);

#endif
