/* SPDX-License-Identifier: GPL-2.0 */
/* The sampled loads and stores of an interval, with the names of their code and their data. */
#ifndef PROFILER_ACCESSES_H
#define PROFILER_ACCESSES_H

#include "data/access.h"
#include "collector.h"
#include "heap.h"
#include "names.h"

/* What a row of the recording has in common, in its order there. */
enum access_field {
	FIELD_CHIP,
	FIELD_HOME,
	FIELD_PROCESS,
	FIELD_FLAGS,
	/* Only a followed process has these. */
	FIELD_THREAD,
	FIELD_SITE,
	FIELD_DATA,
	FIELD_TOUCHER,
	FIELD_BLOCK,
	FIELD_BORN,
	FIELD_SIZE,
	FIELD_OFFSET,
	FIELD_PHYSICAL,
	FIELD_WIDTH,
	ACCESS_FIELDS,
};

struct access_row {
	/* The access's address, or the futex's. */
	struct touched_page page;
	struct process *process;
	int64_t time;
	bool is_followed, is_hot;
	const struct mapping *mapping;
	/* The thread whose stack has the address, or NULL. */
	const struct thread *stack_owner;
	const struct variable *variable;

	int64_t fields[ACCESS_FIELDS];
	uint64_t samples, ops, cycles;
};

struct thread {
	uint64_t tid;
	/* Where it was last seen running and when, or 0. */
	int chip;
	int64_t time;
	uint32_t latest_range, latest_range_of_file;
	/* Its process, and the addresses that its stack has been seen to have, and when. */
	pid_t pid;
	uint64_t stack_start, stack_end;
	int64_t stack_time;
};

/* It starts as zeros, but for the first five. */
struct accesses {
	struct names *names;
	struct map *threads;
	/* NULL if no blocks are known. */
	struct heap *heap;
	/* For the calls that allocated them. */
	struct unwinder unwinder;
	/* When the run began. */
	const int64_t *origin;

	struct access_row *rows;
	size_t count, room, named;
	double ns_per_cycle;
	/* For file_touches.c. */
	struct map files;
};

/* file_touches.c. The first is as touches_add(), if the range lies in a mapping of a file. */
void file_touches_add(struct map *files, const struct process *process, struct touched_range range,
		      uint64_t max_step, uint64_t faults, uint32_t *latest);
/* Explain the rows of one mapping that their own process's faults do not. */
void file_touches_find(const struct map *files, struct access_row *rows, size_t count);
void file_touches_free(struct map *files);

/* accesses.c. @process is the number of the access's process, or -1. */
void accesses_add(struct accesses *accesses, int chip, int process,
		  const struct sampled_access *access);
/* Add the member "accesses" to an interval's line, and forget them. */
void accesses_print(struct accesses *accesses, FILE *out);
void accesses_free(struct accesses *accesses);

/* data_names.c. Name the data of those that have been added, once the faults until then are in. */
void accesses_name_data(struct accesses *accesses);

#endif
