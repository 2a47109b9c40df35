// SPDX-License-Identifier: GPL-2.0
/*
 * The one way in which what the guest does shows in the counts: a program that
 * sweeps through another server's memory. QEMU's TLB tells us of each new page.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "hw/boards.h"
#include "hw/core/tcg-cpu-ops.h"
#include "hw/i386/x86.h"
#include "qemu/main-loop.h"
#include "qemu/units.h"
#include "sysemu/numa.h"

#include "sweeps.h"

/* Anything shorter is left out, so that ordinary programs do not disturb the profiles. */
#define SWEEP_PAGES 512
/* The program's code and stack take some entries along the way. */
#define MAX_DETOUR 64
#define LINES_PER_PAGE (TARGET_PAGE_SIZE / 64)

static struct fabric *fabric;
static const struct TCGCPUOps *real_ops;

static struct sweep {
	uint64_t next_page;
	unsigned int pages, detour;
} sweeps[256];

static bool is_sweeping(struct sweep *sweep, uint64_t page)
{
	if (page == sweep->next_page) {
		*sweep = (struct sweep){ page + 1, sweep->pages + 1 };
		return sweep->pages > SWEEP_PAGES;
	}
	if (++sweep->detour > MAX_DETOUR || sweep->pages < 2)
		*sweep = (struct sweep){ page + 1 };
	return false;
}

/* Each server has an equal share of the memory, in order. */
static unsigned int home_of(hwaddr address)
{
	if (address >= 4 * GiB)
		address -= 4 * GiB - X86_MACHINE(current_machine)->below_4g_mem_size;
	return address / (current_machine->ram_size / fabric->config.chips);
}

static bool fill_tlb(CPUState *cpu, vaddr address, int size, MMUAccessType type, int mmu_idx,
		     bool probe, uintptr_t return_address)
{
	CPUArchState *env = cpu->env_ptr;
	bool was_locked;
	hwaddr physical;

	if (!real_ops->tlb_fill(cpu, address, size, type, mmu_idx, probe, return_address))
		return false;
	if (mmu_idx != MMU_USER64_IDX || type != MMU_DATA_LOAD ||
	    !is_sweeping(&sweeps[cpu->cpu_index], address / TARGET_PAGE_SIZE))
		return true;

	physical = env_tlb(env)->d[mmu_idx].fulltlb[tlb_index(env, mmu_idx, address)].phys_addr;
	was_locked = qemu_mutex_iothread_locked();
	if (!was_locked)
		qemu_mutex_lock_iothread();
	fabric_fetch(fabric, cpu->cpu_index, home_of(physical), LINES_PER_PAGE);
	if (!was_locked)
		qemu_mutex_unlock_iothread();
	return true;
}

void sweeps_watch(struct fabric *watched)
{
	static struct TCGCPUOps ops;

	/* Without NUMA nodes, memory belongs to no server. */
	if (!current_machine->numa_state->num_nodes)
		return;

	fabric = watched;
	real_ops = first_cpu->cc->tcg_ops;
	ops = *real_ops;
	ops.tlb_fill = fill_tlb;
	first_cpu->cc->tcg_ops = &ops;
}
