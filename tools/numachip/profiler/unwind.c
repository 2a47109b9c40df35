// SPDX-License-Identifier: GPL-2.0
/*
 * Climbing a sampled stack to the program's own code. Each address's rule is kept once elfutils
 * has worked it out, so a step costs about as much as following a frame pointer.
 */
#include <string.h>

#include "tasks.h"

#define MAX_FRAMES 32

static struct location unknown = { .function = "[unknown]" };

static struct location *locate(const struct process *process, uint64_t address)
{
	for (int i = process ? process->mapping_count - 1 : -1; i >= 0; i--) {
		const struct mapping *mapping = &process->mappings[i];

		if (address >= mapping->start && address < mapping->end)
			return object_locate(mapping->object,
					     address - mapping->start + mapping->offset);
	}
	return NULL;
}

static bool read_stack(const struct user_state *user, uint64_t address, uint64_t *word)
{
	if (user->stack_size < sizeof(*word) ||
	    address - user->sp > user->stack_size - sizeof(*word))
		return false;
	memcpy(word, user->stack + (address - user->sp), sizeof(*word));
	return true;
}

/* Move @sp and @bp to the caller's frame, and return the place of the call. */
static struct location *step(const struct process *process, const struct user_state *user,
			     const struct frame_rule *rule, uint64_t *sp, uint64_t *bp)
{
	uint64_t frame = (rule->uses_bp ? *bp : *sp) + rule->frame_offset, return_address;

	if (!rule->is_known || !read_stack(user, frame + rule->return_offset, &return_address))
		return NULL;
	if (rule->saves_bp)
		read_stack(user, frame + rule->bp_offset, bp);
	*sp = frame;
	return locate(process, return_address - 1);
}

struct frames unwind(const struct process *process, const struct user_state *user)
{
	struct location *leaf = locate(process, user->ip), *at = leaf, *own = NULL;
	uint64_t sp = user->sp, bp = user->bp;

	if (leaf && leaf->is_stub)
		leaf = at = step(process, user, &leaf->rule, &sp, &bp);
	if (!leaf)
		return (struct frames){ &unknown, &unknown };

	/* A program can hold code that is not its own: templates, or a static libc. */
	for (int i = 0; at && i < MAX_FRAMES && (!own || at->object == own->object); i++) {
		if (!at->object->is_system) {
			location_name(at);
			if (at->has_own_source)
				return (struct frames){ leaf, at };
			if (!own)
				own = at;
		}
		at = step(process, user, &at->rule, &sp, &bp);
	}
	return (struct frames){ leaf, own ? own : leaf };
}
