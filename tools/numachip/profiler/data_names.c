// SPDX-License-Identifier: GPL-2.0
/* Which variable, block, stack or mapping a sampled address lies in. */
#include "common/clock.h"
#include "accesses.h"

/* Below the stack pointer is the red zone, and a thread calls deeper than it is seen to. */
#define STACK_MARGIN 4096

/* The rows of one process, by address. */
struct batch {
	struct accesses *accesses;
	struct process *process;
	struct access_row *rows;
	size_t count;
};

#define for_each_row_in(row, batch, from, to)                                                  \
	for (struct access_row * (row) = (struct access_row *)first_page_from(                 \
		     &(batch)->rows->page, (batch)->count, sizeof(struct access_row), (from)); \
	     (row) < (batch)->rows + (batch)->count && (row)->page.address < (to); (row)++)

static void find_mappings(const struct batch *batch)
{
	const struct mappings *memory = &batch->process->memory;

	for (size_t i = 0; i < memory->count; i++)
		for_each_row_in(row, batch, memory->items[i].start, memory->items[i].end)
			if (memory->items[i].time <= row->time)
				row->mapping = &memory->items[i];
}

/* A stack goes to another thread when its own has ended, and its addresses to another mapping. */
static void claim_stack(void *data, void *object)
{
	const struct thread *thread = object;
	const struct batch *batch = data;

	if (thread->pid != batch->process->pid || !thread->stack_end)
		return;
	for_each_row_in(row, batch, thread->stack_start - STACK_MARGIN, thread->stack_end) {
		const struct thread *other = row->stack_owner;

		if (row->mapping && row->mapping->time <= thread->stack_time &&
		    row->mapping->end >= thread->stack_end &&
		    (!other || (other->tid != (uint64_t)row->fields[FIELD_THREAD] &&
				other->stack_time < thread->stack_time)))
			row->stack_owner = thread;
	}
}

static void place(struct access_row *row, int data, uint64_t block, uint64_t start, uint64_t size)
{
	row->fields[FIELD_DATA] = data;
	row->fields[FIELD_BLOCK] = (int64_t)block;
	row->fields[FIELD_SIZE] = (int64_t)size;
	row->fields[FIELD_OFFSET] = (int64_t)(row->page.address - start);
}

static bool place_in_heap(const struct batch *batch, struct access_row *row)
{
	struct accesses *accesses = batch->accesses;
	struct heap_block *block = accesses->heap ? heap_find(accesses->heap, batch->process->pid,
							      row->page.address, row->time) :
						    NULL;

	if (!block)
		return false;
	if (!block->data)
		block->data =
			1 + name_allocation(accesses->names, unwind(&accesses->unwinder,
								    batch->process, block->call));
	place(row, block->data - 1, block->serial, block->start, block->size);
	row->fields[FIELD_BORN] = MAX(block->call->time - *accesses->origin, 0) / MS;
	row->page.start = block->start;
	row->page.end = block->start + block->size;
	return true;
}

/* What has no value in the file lies in anonymous memory just behind it. */
static bool place_in_variable(const struct batch *batch, struct access_row *row)
{
	const struct mappings *code = &batch->process->code;

	for (size_t i = code->count; i > 0; i--) {
		const struct mapping *mapping = &code->items[i - 1];
		struct object *object = mapping->object;
		struct variable *variable;
		Dwarf_Addr address;

		if (!object || !object->is_opened || !object->elf ||
		    !object_address_of(object, mapping->start, mapping->offset, row->page.address,
				       &address) ||
		    (*row->mapping->path == '/' && strcmp(row->mapping->path, object->path) != 0))
			continue;
		object_read_names(object);
		variable = object_variable(object, address);
		if (!variable)
			return false;
		place(row, name_static(batch->accesses->names, object, variable),
		      row->fields[FIELD_PROCESS], row->page.address - (address - variable->start),
		      variable->size);
		row->variable = variable;
		return true;
	}
	return false;
}

/* Anonymous mappings grow and merge, so there the address itself stands for the offset. */
static void place_in_mapping(const struct batch *batch, struct access_row *row)
{
	const struct mapping *mapping = row->mapping;
	struct names *names = batch->accesses->names;
	uint64_t size = mapping->end - mapping->start;
	int process = (int)row->fields[FIELD_PROCESS];

	if (!strcmp(mapping->path, "[stack]"))
		place(row, name_stack_of(names, batch->process->pid), process, 0, size);
	else if (row->stack_owner)
		place(row, name_stack_of(names, (pid_t)row->stack_owner->tid), process, 0, size);
	else if (*mapping->path == '/')
		place(row, name_file(names, mapping->path), mapping->inode % (1ULL << 53),
		      mapping->start - mapping->offset, size);
	else
		place(row, -1, process, 0, size);
}

static void place_row(const struct batch *batch, struct access_row *row)
{
	bool is_kernels = (int64_t)row->page.address < 0;

	row->fields[FIELD_TOUCHER] = -1;
	if (row->mapping) {
		row->page.start = row->mapping->start;
		row->page.end = row->mapping->end;
		row->page.is_of_file = *row->mapping->path == '/';
		if (row->mapping->time < batch->process->start)
			row->page.fork_time = batch->process->start;
	}
	if (place_in_heap(batch, row))
		return;
	if (!row->mapping) {
		row->fields[FIELD_DATA] = name_other_data(batch->accesses->names,
							  is_kernels ? DATA_KERNEL : DATA_UNKNOWN);
		row->fields[FIELD_OFFSET] = row->fields[FIELD_PHYSICAL];
	} else if (!place_in_variable(batch, row)) {
		place_in_mapping(batch, row);
	}
}

static void name_batch(struct batch *batch)
{
	struct names *names = batch->accesses->names;

	find_mappings(batch);
	map_each(batch->accesses->threads, claim_stack, batch);
	for (size_t i = 0; i < batch->count; i++)
		place_row(batch, &batch->rows[i]);
	touches_find(&batch->process->family->touches, batch->process->pid, &batch->rows->page,
		     batch->count, sizeof(*batch->rows));
	for (size_t first = 0, end = 0; first < batch->count; first = end) {
		while (end < batch->count && batch->rows[end].mapping == batch->rows[first].mapping)
			end++;
		file_touches_find(&batch->accesses->files, batch->rows + first, end - first);
	}
	for (struct access_row *row = batch->rows; row < batch->rows + batch->count; row++) {
		if (row->page.touch)
			row->fields[FIELD_TOUCHER] = row->page.touch->site;
		else if (row->mapping)
			row->fields[FIELD_TOUCHER] = name_mapping(names, row->mapping->path);
		if (row->fields[FIELD_DATA] < 0)
			row->fields[FIELD_DATA] =
				name_anonymous(names, (int)row->fields[FIELD_TOUCHER]);
	}
}

static int by_process_and_address(const void *first, const void *second)
{
	const struct access_row *a = first, *b = second;

	return COMPARE(a->process, b->process) ?: COMPARE(a->page.address, b->page.address);
}

void accesses_name_data(struct accesses *accesses)
{
	struct access_row *next = accesses->rows + accesses->named;
	size_t left = accesses->count - accesses->named;

	if (!left)
		return;
	unwinder_limit_memory(&accesses->unwinder);
	qsort(next, left, sizeof(*next), by_process_and_address);
	while (left) {
		struct batch batch = { accesses, next->process, next };

		for (; left && next->process == batch.process; left--, next++)
			batch.count++;
		if (batch.rows->is_followed)
			name_batch(&batch);
	}
	accesses->named = accesses->count;
}
