// SPDX-License-Identifier: GPL-2.0
/*
 * Wires an IBS unit into each CPU. Every block of code subtracts its instructions from a count, and
 * calls out only if one of them is to be tagged, or if the block before had the tagged one.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/address-spaces.h"
#include "exec/helper-head.h.inc"
#include "exec/tb-flush.h"
#include "exec/translation-block.h"
#include "qemu/main-loop.h"
#include "tcg/tcg-op.h"

#include "fabric.h"
#include "follow.h"
#include "tagging.h"

#define HIGHEST_LEAF 0x80000000
#define FEATURES_LEAF 0x80000001
#define IBS_LEAF 0x8000001b

#define FIRST_OP_MSR 0xc0011033
#define INTERRUPT_MSR 0xc001103a
#define OFFSET_VALID 0x100

/* The APIC's extended local vector table, and the entry that family 10h uses. */
#define EXTENDED_LVT (APIC_DEFAULT_ADDRESS + 0x500)
#define LVT_ENTRIES 4
#define LVT_ENTRY_BYTES 16
#define IBS_LVT_OFFSET 1
#define LVT_MASKED 0x10000
#define LVT_TYPE 0x700
#define LVT_NMI 0x400

static struct tagging_cpu {
	struct ibs_unit unit;
	uint32_t lvt[LVT_ENTRIES];
	bool is_unwired;
} cpus[EMU_MAX_CPUS];

/* NULL on a machine without IBS. */
static const struct fabric *fabric;
static bool was_probed;
/* Blocks count only once a unit has been enabled, so a guest that never samples pays nothing. */
static bool blocks_count;

void tagging_cpuid(uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	if (!fabric)
		return;

	if (leaf == HIGHEST_LEAF) {
		*eax = MAX(*eax, IBS_LEAF);
	} else if (leaf == FEATURES_LEAF) {
		*ecx |= CPUID_EXT3_IBS;
	} else if (leaf > cpu_env(current_cpu)->cpuid_xlevel && leaf <= IBS_LEAF) {
		*eax = leaf == IBS_LEAF ? IBS_CAPABILITIES : 0;
		*ebx = *ecx = *edx = 0;
	}
}

/*
 * Linux first reads this on whichever CPU it happens to run, and offers no IBS at all if that one
 * fails. So the first answer is always good, which makes every boot the same.
 */
static uint64_t read_lvt_offset(const struct tagging_cpu *self)
{
	bool is_probe = !qatomic_xchg(&was_probed, true);

	return is_probe || !self->is_unwired ? OFFSET_VALID | IBS_LVT_OFFSET : 0;
}

uint64_t tagging_read_msr(CPUState *cpu, uint32_t msr)
{
	const struct tagging_cpu *self = &cpus[cpu->cpu_index];

	if (fabric && msr == INTERRUPT_MSR)
		return read_lvt_offset(self);
	if (fabric && msr - FIRST_OP_MSR < IBS_REGISTERS)
		return ibs_read(&self->unit, msr - FIRST_OP_MSR);
	return 0;
}

static void retranslate(CPUState *cpu, run_on_cpu_data unused)
{
	tb_flush(cpu);
}

void tagging_write_msr(CPUState *cpu, uint32_t msr, uint64_t value)
{
	struct ibs_unit *unit = &cpus[cpu->cpu_index].unit;

	if (!fabric || msr - FIRST_OP_MSR >= IBS_REGISTERS)
		return;

	ibs_write(unit, msr - FIRST_OP_MSR, value);
	if (ibs_is_counting(unit) && !qatomic_read(&blocks_count)) {
		qatomic_set(&blocks_count, true);
		async_safe_run_on_cpu(cpu, retranslate, RUN_ON_CPU_NULL);
	}
}

static bool can_interrupt(unsigned int cpu)
{
	if (relaxed_read(&fabric->config.quirks.fault) == EMU_NO_SAMPLES &&
	    fabric_chip_of_cpu(fabric, cpu) == fabric->config.chips - 1)
		return false;
	return (cpus[cpu].lvt[IBS_LVT_OFFSET] & (LVT_MASKED | LVT_TYPE)) == LVT_NMI;
}

/* The CPU runs the block that it has begun before it takes the NMI. */
static void interrupt(CPUState *cpu)
{
	if (can_interrupt(cpu->cpu_index)) {
		BQL_LOCK_GUARD();
		cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
	}
}

static void on_count_run_out(CPUX86State *env, const TranslationBlock *block)
{
	CPUState *cpu = env_cpu(env);
	struct ibs_unit *unit = &cpus[cpu->cpu_index].unit;
	/* Processes share a block wherever they map its page, so only the CPU knows the address. */
	vaddr page = QEMU_ALIGN_DOWN(cpu->cc->get_pc(cpu), TARGET_PAGE_SIZE);

	if (unit->is_tagging) {
		ibs_retire(unit);
		interrupt(cpu);
	} else {
		ibs_tag(unit,
			page | tb_page_offset_of_insn(block, block->icount + env->ops_before_tag));
		follow_tagged_op(cpu->cpu_index);
	}
}

static TCGOp *first_instruction(void)
{
	TCGOp *op = QTAILQ_FIRST(&tcg_ctx->ops);

	while (op->opc != INDEX_op_insn_start)
		op = QTAILQ_NEXT(op, link);
	return op;
}

static void emit_count(const TranslationBlock *block, int instructions)
{
	static TCGHelperInfo call = {
		.flags = TCG_CALL_NO_WG,
		.typemask = dh_typemask(void, 0) | dh_typemask(ptr, 1) | dh_typemask(ptr, 2),
	};
	TCGv_i64 count = tcg_temp_new_i64();
	TCGLabel *done = gen_new_label();

	tcg_gen_ld_i64(count, tcg_env, offsetof(CPUX86State, ops_before_tag));
	tcg_gen_subi_i64(count, count, instructions);
	tcg_gen_st_i64(count, tcg_env, offsetof(CPUX86State, ops_before_tag));
	tcg_gen_brcondi_i64(TCG_COND_GE, count, 0, done);
	tcg_gen_call2(on_count_run_out, &call, NULL, tcgv_ptr_temp(tcg_env),
		      tcgv_ptr_temp(tcg_constant_ptr(block)));
	gen_set_label(done);
}

void tagging_count_block(const TranslationBlock *block, int instructions)
{
	struct qemu_plugin_insn *last = tcg_ctx->plugin_insn;

	if (!qatomic_read(&blocks_count))
		return;

	/* QEMU would take the call for the last instruction's, and look for accesses in it. */
	tcg_ctx->plugin_insn = NULL;
	tcg_ctx->emit_before_op = first_instruction();
	emit_count(block, instructions);
	tcg_ctx->emit_before_op = NULL;
	tcg_ctx->plugin_insn = last;
}

void tagging_take_back(CPUState *cpu, int instructions)
{
	if (qatomic_read(&blocks_count))
		ibs_take_back(&cpus[cpu->cpu_index].unit, instructions);
}

static uint64_t lvt_read(void *unused, hwaddr offset, unsigned int size)
{
	return current_cpu ? cpus[current_cpu->cpu_index].lvt[offset / LVT_ENTRY_BYTES] : 0;
}

static void lvt_write(void *unused, hwaddr offset, uint64_t value, unsigned int size)
{
	if (current_cpu)
		cpus[current_cpu->cpu_index].lvt[offset / LVT_ENTRY_BYTES] = value;
}

void tagging_init(Object *owner, const struct fabric *chips, const bool *is_unwired)
{
	static const MemoryRegionOps ops = {
		.read = lvt_read,
		.write = lvt_write,
		.endianness = DEVICE_LITTLE_ENDIAN,
	};
	static MemoryRegion region;
	CPUState *cpu;

	fabric = chips;
	CPU_FOREACH(cpu) {
		struct tagging_cpu *self = &cpus[cpu->cpu_index];

		ibs_init(&self->unit, &fabric->ibs_quirks, &cpu_env(cpu)->ops_before_tag,
			 cpu->cpu_index);
		follow_report_to(cpu->cpu_index, &self->unit);
		self->is_unwired = is_unwired[fabric_chip_of_cpu(fabric, cpu->cpu_index)];
		for (int i = 0; i < LVT_ENTRIES; i++)
			self->lvt[i] = LVT_MASKED;
	}
	memory_region_init_io(&region, owner, &ops, NULL, "numachip-extended-lvt",
			      LVT_ENTRIES * LVT_ENTRY_BYTES);
	memory_region_add_subregion_overlap(get_system_memory(), EXTENDED_LVT, &region, INT_MAX);
}
