// SPDX-License-Identifier: GPL-2.0
/* DWARF's call frame information, reduced to a rule that takes a few instructions to apply. */
#include <dwarf.h>
#include <gelf.h>

#include "object.h"

/* DWARF's numbers for x86-64. */
#define DWARF_BP 6
#define DWARF_SP 7

static const struct frame_rule by_frame_pointer = { { SLOT_BP, 16 },
						    { SLOT_FRAME, -8 },
						    { SLOT_FRAME, -16 } };
static const struct frame_rule at_entry = { { SLOT_SP, 8 }, { SLOT_FRAME, -8 } };

void read_frame_rules(struct object *object)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		object->frame_index = elf_getdata_rawchunk(object->elf, (int64_t)segment.p_offset,
							   segment.p_filesz, ELF_T_BYTE);
		object->frame_index_address = segment.p_vaddr;
	}
	object->cfi = dwarf_getcfi_elf(object->elf);
	/* Go, and code that is built without unwind tables, have the rules among their DWARF. */
	if (find_section(object->elf, ".debug_frame") || find_section(object->elf, ".zdebug_frame"))
		object->dwarf = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
}

static struct frame_slot on_register(Dwarf_Word number, Dwarf_Word offset)
{
	if (number != DWARF_BP && number != DWARF_SP)
		return (struct frame_slot){ SLOT_NONE };
	return (struct frame_slot){ number == DWARF_BP ? SLOT_BP : SLOT_SP, (int64_t)offset };
}

/* Compilers write only these forms, also for a signal's frame and for a stack that they realign. */
static struct frame_slot evaluate(const Dwarf_Op *ops, size_t count)
{
	struct frame_slot slot = { SLOT_NONE };

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_call_frame_cfa)
			slot = (struct frame_slot){ SLOT_FRAME };
		else if (op->atom == DW_OP_plus_uconst)
			slot.offset += (int64_t)op->number;
		else if (op->atom == DW_OP_bregx)
			slot = on_register(op->number, op->number2);
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			slot = on_register(op->atom - DW_OP_breg0, op->number);
		else
			return (struct frame_slot){ SLOT_NONE };
	}
	return slot;
}

static struct frame_rule reduce(Dwarf_Frame *frame)
{
	struct frame_rule rule = { 0 };
	int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal);
	Dwarf_Op room[3], *ops;
	size_t count;

	if (!dwarf_frame_cfa(frame, &ops, &count) && count) {
		rule.is_indirect = ops[count - 1].atom == DW_OP_deref;
		rule.frame = evaluate(ops, count - rule.is_indirect);
	}
	if (!dwarf_frame_register(frame, DWARF_BP, room, &ops, &count) && count)
		rule.bp = evaluate(ops, count);
	if (dwarf_frame_register(frame, return_register, room, &ops, &count))
		return rule;
	if (count)
		rule.return_address = evaluate(ops, count);
	rule.is_outermost = !count;
	return rule;
}

struct frame_rule frame_rule_at(const struct location *location)
{
	const struct object *object = location->object;
	struct frame_rule rule;
	Dwarf_Frame *frame;

	if (location->is_stub)
		return at_entry;
	/* The vDSO, most compilers at run time and stripped Go keep frame pointers. */
	if (dwarf_cfi_addrframe(object->cfi, location->address, &frame) &&
	    dwarf_cfi_addrframe(dwarf_getcfi(object->dwarf), location->address, &frame))
		return by_frame_pointer;
	rule = reduce(frame);
	free(frame);
	return rule;
}
