// SPDX-License-Identifier: GPL-2.0
#include "unwind.h"

#define MAX_FRAMES 256
#define MAX_STACKS 100000

/* The chip's own index of an object's locations, which needs no lock. */
struct known_object {
	uint64_t object;
	bool is_opened;
	struct map locations;
};

struct known_location {
	uint64_t offset;
	struct location *location;
};

struct registers {
	uint64_t sp, bp, frame;
};

static const struct mapping *find_mapping(const struct process *process, uint64_t address,
					  int64_t time)
{
	for (size_t i = process->code.count; i > 0; i--) {
		const struct mapping *mapping = &process->code.items[i - 1];

		if (address >= mapping->start && address < mapping->end && mapping->time <= time)
			return mapping;
	}
	return NULL;
}

static struct object *jit_object(struct objects *objects, struct process *process)
{
	if (!__atomic_load_n(&process->jit, __ATOMIC_ACQUIRE)) {
		pthread_mutex_lock(&objects->lock);
		if (!process->jit)
			__atomic_store_n(&process->jit,
					 object_of_jit(objects, process->pid, process->start),
					 __ATOMIC_RELEASE);
		pthread_mutex_unlock(&objects->lock);
	}
	return process->jit;
}

static struct location *locate(struct unwinder *unwinder, struct process *process, uint64_t address,
			       int64_t time)
{
	const struct mapping *mapping = find_mapping(process, address, time);
	struct known_location *known;
	struct known_object *index;
	struct object *object;

	if (!mapping)
		return NULL;
	object = mapping->object ?: jit_object(unwinder->objects, process);
	if (mapping->object)
		address += mapping->offset - mapping->start;
	index = map_get(&unwinder->known_objects, (uintptr_t)object, sizeof(*index));
	if (!index->is_opened) {
		pthread_mutex_lock(&unwinder->objects->lock);
		object = object_open(unwinder->objects, object, process->pid, mapping->start,
				     mapping->end);
		pthread_mutex_unlock(&unwinder->objects->lock);
		index->is_opened = (uintptr_t)object == index->object;
		index = map_get(&unwinder->known_objects, (uintptr_t)object, sizeof(*index));
	}
	known = map_get(&index->locations, address, sizeof(*known));
	if (!known->location) {
		pthread_mutex_lock(&unwinder->objects->lock);
		known->location = object_locate(object, address);
		pthread_mutex_unlock(&unwinder->objects->lock);
	}
	return known->location;
}

static uint64_t address_of(struct frame_slot slot, const struct registers *registers)
{
	const uint64_t bases[] = { 0, registers->sp, registers->bp, registers->frame };

	return slot.base == SLOT_NONE ? 0 : bases[slot.base] + slot.offset;
}

static bool read_stack(const struct sample *sample, uint64_t address, uint64_t *word)
{
	if (sample->stack_size < sizeof(*word) ||
	    address - sample->sp > sample->stack_size - sizeof(*word))
		return false;
	memcpy(word, sample->stack + (address - sample->sp), sizeof(*word));
	return true;
}

/* Move the registers to the caller's frame, and find the address that the call returns to. */
static bool step(const struct sample *sample, const struct frame_rule *rule,
		 struct registers *registers, uint64_t *return_address)
{
	registers->frame = address_of(rule->frame, registers);
	if ((rule->is_indirect && !read_stack(sample, registers->frame, &registers->frame)) ||
	    registers->frame <= registers->sp ||
	    !read_stack(sample, address_of(rule->return_address, registers), return_address))
		return false;
	read_stack(sample, address_of(rule->bp, registers), &registers->bp);
	registers->sp = registers->frame;
	return true;
}

static struct stack *push(struct unwinder *unwinder, struct stack *caller,
			  struct location *location)
{
	struct stack *stack = map_get(&caller->callees, (uintptr_t)location, sizeof(*stack));

	if (!stack->location) {
		stack->location = location;
		stack->caller = caller;
		unwinder->stack_count++;
	}
	return stack;
}

struct stack *unwind(struct unwinder *unwinder, struct process *process,
		     const struct sample *sample)
{
	struct registers registers = { sample->sp, sample->bp };
	struct location *frames[MAX_FRAMES], *at;
	bool is_whole = !sample->has_user_state;
	uint64_t address = sample->ip;
	struct stack *stack;
	int count = 0;

	while (!is_whole && count < MAX_FRAMES &&
	       (at = locate(unwinder, process, address, sample->time))) {
		if (!at->is_stub)
			frames[count++] = at;
		if (!at->rule.is_outermost && !step(sample, &at->rule, &registers, &address))
			break;
		is_whole = at->rule.is_outermost || !address;
		/* A return address can be the first of the next line, or of the next function. */
		address -= !at->rule.is_signal;
	}

	unwinder->top = is_whole ? registers.sp : 0;
	unwinder->cut.is_cut = true;
	for (stack = is_whole ? &unwinder->whole : &unwinder->cut; count;)
		stack = push(unwinder, stack, frames[--count]);
	return stack;
}

struct stack *unwind_op(struct unwinder *unwinder, struct process *process,
			const struct sample *sample)
{
	struct location *at;

	if (sample->is_in_kernel)
		return unwind(unwinder, process, sample);
	at = locate(unwinder, process, sample->op.ip, sample->time);
	if (!at)
		return &unwinder->whole;
	if (at->is_stub)
		return unwind(unwinder, process, sample);
	/* The program's own code needs no caller. */
	if (at->scopes && at->scopes->is_own)
		return push(unwinder, &unwinder->whole, at);
	return push(unwinder, unwind(unwinder, process, sample), at);
}

static void free_stack(void *stack)
{
	map_clear(&((struct stack *)stack)->callees, free_stack);
	free(stack);
}

static void free_stacks(struct unwinder *unwinder)
{
	map_clear(&unwinder->whole.callees, free_stack);
	map_clear(&unwinder->cut.callees, free_stack);
	unwinder->stack_count = 0;
}

void unwinder_limit_memory(struct unwinder *unwinder)
{
	if (unwinder->stack_count > MAX_STACKS)
		free_stacks(unwinder);
}

static void free_known_object(void *index)
{
	map_clear(&((struct known_object *)index)->locations, free);
	free(index);
}

void unwinder_free(struct unwinder *unwinder)
{
	free_stacks(unwinder);
	map_clear(&unwinder->known_objects, free_known_object);
}
