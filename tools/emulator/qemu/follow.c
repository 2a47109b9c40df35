// SPDX-License-Identifier: GPL-2.0
/*
 * Hands every load and store of the guest to the coherence model, and makes the CPU wait as
 * long as the model says. This is a TCG plugin that is linked in, not loaded, so that it can
 * read physical addresses straight from the TLB and charge waits to virtual time.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/tb-flush.h"
#include "hw/i386/x86.h"
#include "qemu/plugin.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "system/cpu-timers.h"

/* This needs qemu/plugin.h first. */
#include "plugins/plugin.h"

#include "follow.h"
#include "turns.h"

#define NO_LINE UINT32_MAX
#define NO_PHYSICAL UINT64_MAX
/* Marks a physical address, and puts it beyond all memory. */
#define OF_DEVICE (1ULL << 63)
#define LONGEST_INSTRUCTION 15
#define LOCK_PREFIX 0xf0

/* plugins/core.c has the list of plugins, which no header declares. */
extern struct qemu_plugin_state plugin;

static struct qemu_plugin_ctx context = { .id = 1 };
static struct coherence *coherence;
static const uint8_t nothing_held;
/* Memory that does not fit below the PCI hole goes on at 4 GiB. */
static uint64_t hole_start, memory_bytes;

/*
 * Most accesses go to the same line as the one before, and then need no look at the TLB. The
 * mapping cannot have changed, as the kernel loads and stores elsewhere to change it.
 */
struct latest_line {
	vaddr start;
	const uint8_t *holding;
};

static struct followed_cpu {
	/* For loads and for stores. */
	struct latest_line latest[2] APART;
	const uint8_t *holdings;
	uint64_t stalled_ns;
	/* NULL on a machine without IBS. */
	struct ibs_unit *ibs;
} followed[EMU_MAX_CPUS];

/* Where the access just made went, by the TLB entry that served it. NO_PHYSICAL if that is gone. */
static inline hwaddr physical_at(CPUState *cpu, qemu_plugin_meminfo_t info, vaddr address,
				 bool write)
{
	unsigned int mmu = get_mmuidx(info);
	const CPUTLBDescFast *tlb = &cpu->neg.tlb.f[mmu];
	size_t index = (address >> TARGET_PAGE_BITS) & (tlb->mask >> CPU_TLB_ENTRY_BITS);
	uint64_t page = write ? tlb->table[index].addr_write : tlb->table[index].addr_read;
	hwaddr physical;

	if (page >> TARGET_PAGE_BITS != address >> TARGET_PAGE_BITS)
		return NO_PHYSICAL;

	physical = cpu->neg.tlb.d[mmu].fulltlb[index].phys_addr | address % TARGET_PAGE_SIZE;
	return page & TLB_MMIO ? physical | OF_DEVICE : physical;
}

static uint32_t line_at(hwaddr physical)
{
	if (physical >= hole_start) {
		if (physical < 4 * GiB)
			return NO_LINE;
		physical -= 4 * GiB - hole_start;
	}
	return physical < memory_bytes ? physical / LINE_BYTES : NO_LINE;
}

static void stall(CPUState *cpu, uint64_t ns)
{
	struct followed_cpu *self = &followed[cpu->cpu_index];

	relaxed_write(&self->stalled_ns, self->stalled_ns + ns);
	if (self->ibs)
		ibs_stall(self->ibs, ns / EMU_INSTRUCTION_NS);
	if (icount_enabled())
		turns_stall(cpu, ns);
	else
		for (int64_t end = get_clock() + (int64_t)ns; get_clock() < end;)
			cpu_relax();
}

/*
 * A CPU runs on to the end of its block before it sits out a stall. To the others, the line that
 * it waits for must still be arriving, however often it uses it meanwhile.
 */
static bool is_held(const CPUState *cpu, uint32_t line, bool write)
{
	uint8_t holding = relaxed_read(&followed[cpu->cpu_index].holdings[line]);

	if (qatomic_read(&cpu->exit_request))
		holding &= ~ARRIVING;
	return cpu_caches_hit(&holding, write);
}

/* Get the one or two lines of an access. Returns the nanoseconds that this takes. */
static uint64_t fetch(const CPUState *cpu, const struct cpu_access *access, uint32_t first,
		      uint32_t second, bool locked)
{
	uint64_t ns = 0;

	if (locked && first != NO_LINE && second != NO_LINE)
		return coherence_split_lock(coherence, access, first, second);
	if (first != NO_LINE && !is_held(cpu, first, access->write))
		ns += coherence_access(coherence, access, first);
	if (second != NO_LINE && !is_held(cpu, second, access->write))
		ns += coherence_access(coherence, access, second);
	return ns;
}

/* In real time the guest's TSC is the host's. */
static uint64_t tsc_cycles(uint64_t ns)
{
	if (icount_enabled() || !ns)
		return ns;
	return (uint64_t)((double)ns * (double)cpu_get_ticks() / (double)cpu_get_clock());
}

static void forget_latest_lines(struct followed_cpu *self)
{
	self->latest[0].holding = self->latest[1].holding = &nothing_held;
}

/* Processes share a block wherever they map its page, so only the CPU knows which page it is. */
static vaddr instruction_address(CPUState *cpu, const void *translated_at)
{
	const CPUX86State *env = cpu_env(cpu);

	return QEMU_ALIGN_DOWN(env->segs[R_CS].base + env->eip, TARGET_PAGE_SIZE) |
	       (uintptr_t)translated_at % TARGET_PAGE_SIZE;
}

/* Kept out of line, so that the usual case saves no registers. */
static __attribute__((noinline)) void look_up(qemu_plugin_meminfo_t info, vaddr address,
					      void *instruction, bool write, bool locked)
{
	CPUState *cpu = current_cpu;
	struct followed_cpu *self = &followed[cpu->cpu_index];
	enum supplier supplier = FROM_CPU_CACHE;
	unsigned int bytes = memop_size(get_memop(info));
	vaddr end = address + bytes - 1;
	hwaddr physical = physical_at(cpu, info, address, write);
	uint32_t first = line_at(physical), second = NO_LINE;
	uint64_t ns = 0;

	self->latest[write].start = address & -LINE_BYTES;
	self->latest[write].holding = first == NO_LINE ? &nothing_held : &self->holdings[first];
	if (address / LINE_BYTES != end / LINE_BYTES)
		second = line_at(physical_at(cpu, info, end, write));

	if (second != NO_LINE || (first != NO_LINE && !is_held(cpu, first, write))) {
		const struct cpu_access access = { cpu->cpu_index, write,
						   instruction_address(cpu, instruction), address,
						   &supplier };

		ns = fetch(cpu, &access, first, second, locked);
	}
	if (ns)
		stall(cpu, ns);

	/* While an op is tagged, the rest of its block has to come this way too. */
	if (!self->ibs || !self->ibs->is_tagging)
		return;
	forget_latest_lines(self);
	if ((self->ibs->tagged_address ^ (uintptr_t)instruction) % TARGET_PAGE_SIZE == 0) {
		const struct ibs_access access = {
			.linear = address,
			.physical = physical & ~OF_DEVICE,
			.bytes = bytes,
			.load = !write || locked,
			.store = write,
			.locked = locked,
			.has_physical = physical != NO_PHYSICAL,
			.uncached = physical != NO_PHYSICAL && physical & OF_DEVICE,
			.supplier = supplier,
			.stall_cycles = tsc_cycles(ns),
		};

		ibs_note_access(self->ibs, &access);
	}
}

/*
 * The callbacks ignore the CPU's number that QEMU passes. In virtual time that is the CPU that
 * translated the code, which all of them then run.
 */
static inline void follow(qemu_plugin_meminfo_t info, vaddr address, void *instruction, bool write,
			  bool locked)
{
	const struct latest_line *latest = &followed[current_cpu->cpu_index].latest[write];

	if (address - latest->start > LINE_BYTES - memop_size(get_memop(info)) ||
	    !cpu_caches_hit(latest->holding, write))
		look_up(info, address, instruction, write, locked);
}

static void on_load(unsigned int cpu, qemu_plugin_meminfo_t info, uint64_t address, void *at)
{
	follow(info, address, at, false, false);
}

static void on_store(unsigned int cpu, qemu_plugin_meminfo_t info, uint64_t address, void *at)
{
	follow(info, address, at, true, false);
}

static void on_atomic(unsigned int cpu, qemu_plugin_meminfo_t info, uint64_t address, void *at)
{
	follow(info, address, at, true, true);
}

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3
	};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* It has the lock prefix, or is an xchg, which needs none. */
static bool is_atomic(const struct qemu_plugin_insn *instruction)
{
	uint8_t bytes[LONGEST_INSTRUCTION];
	size_t length = qemu_plugin_insn_data(instruction, bytes, sizeof(bytes));

	for (size_t i = 0; i < length; i++)
		if (!is_prefix(bytes[i]))
			return bytes[i] == LOCK_PREFIX || bytes[i] == 0x86 || bytes[i] == 0x87;
	return false;
}

static void instrument(qemu_plugin_id_t id, struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
		void *at = GSIZE_TO_POINTER(qemu_plugin_insn_vaddr(instruction));
		bool atomic = is_atomic(instruction);

		/* An atomic instruction takes its line for writing at once. */
		if (!atomic)
			qemu_plugin_register_vcpu_mem_cb(instruction, on_load,
							 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_R,
							 at);
		qemu_plugin_register_vcpu_mem_cb(instruction, atomic ? on_atomic : on_store,
						 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_W, at);
	}
}

/* Runs while no CPU is in translated code. */
static void retranslate(CPUState *cpu, run_on_cpu_data on)
{
	for (unsigned int i = 0; i < EMU_MAX_CPUS; i++)
		forget_latest_lines(&followed[i]);
	qemu_plugin_register_vcpu_tb_trans_cb(context.id, on.host_int ? instrument : NULL);
	turns_run_side_by_side(on.host_int);
	tb_flush(cpu);
}

void follow_programs(bool on)
{
	async_safe_run_on_cpu(current_cpu ? current_cpu : first_cpu, retranslate,
			      RUN_ON_CPU_HOST_INT(on));
}

void follow_report_to(unsigned int cpu, struct ibs_unit *unit)
{
	followed[cpu].ibs = unit;
}

/* Its accesses then all reach look_up(), and the usual case needs no test for a tag. */
void follow_tagged_op(unsigned int cpu)
{
	forget_latest_lines(&followed[cpu]);
}

uint64_t follow_stalled_ns(unsigned int cpu)
{
	return relaxed_read(&followed[cpu].stalled_ns);
}

void follow_init(struct coherence *model)
{
	coherence = model;
	hole_start = X86_MACHINE(current_machine)->below_4g_mem_size;
	memory_bytes = current_machine->ram_size;

	for (unsigned int cpu = 0; cpu < EMU_MAX_CPUS && model->cpus[cpu].server; cpu++)
		followed[cpu].holdings = model->cpus[cpu].server->holdings;
	g_hash_table_insert(plugin.id_ht, &context.id, &context.id);
}
