/* SPDX-License-Identifier: GPL-2.0 */
#ifndef QEMU_NUMACHIP_TAGGING_H
#define QEMU_NUMACHIP_TAGGING_H

struct fabric;
struct TranslationBlock;

/*
 * Give every CPU a unit for Instruction-Based Sampling. Those of a chip whose entry in
 * @is_unwired is set cannot interrupt.
 */
void tagging_init(Object *owner, const struct fabric *chips, const bool *is_unwired);

/* The rest is for tagging.diff. */

/* Amend what QEMU answers. */
void tagging_cpuid(uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
/* Any other MSR reads as 0, and ignores writes. */
uint64_t tagging_read_msr(CPUState *cpu, uint32_t msr);
void tagging_write_msr(CPUState *cpu, uint32_t msr, uint64_t value);
/* Make the block that has just been translated count its instructions. */
void tagging_count_block(const struct TranslationBlock *block, int instructions);
/* @cpu leaves its block with these yet to run, as for a page fault. */
void tagging_take_back(CPUState *cpu, int instructions);
/* The patch provides this one. */
uint64_t tb_page_offset_of_insn(const struct TranslationBlock *tb, int index);

#endif
