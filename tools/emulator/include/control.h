/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control page, through which programs in the guest steer the emulator.
 * It is BAR 0 of a PCI device that no real machine has: an array of 64-bit
 * little-endian registers, first the machine's block and then one a chip.
 */
#ifndef MODEL_CONTROL_H
#define MODEL_CONTROL_H

#define EMU_PCI_VENDOR 0x1234
#define EMU_PCI_DEVICE 0x4e43

#define EMU_MAX_CHIPS 255
#define EMU_MAX_CPUS 255
#define EMU_BLOCK_REGS 32
#define EMU_PAGE_SIZE ((1UL + EMU_MAX_CHIPS) * EMU_BLOCK_REGS * 8)

/* The index of a chip's register. Chips are numbered by ascending fabric id. */
#define EMU_CHIP_REG(chip, reg) ((1 + (chip)) * EMU_BLOCK_REGS + (reg))

#define EMU_DEFAULT_HZ 200000000
#define EMU_MAX_HZ 1000000000
#define EMU_DEFAULT_MISS_NS 1000
#define EMU_DEFAULT_HIT_NS 300
#define EMU_MAX_MISS_NS 100000
/* In virtual time, where the TSC counts nanoseconds. */
#define EMU_INSTRUCTION_NS 2
#define EMU_BLAME_ROWS 0x40000
#define EMU_BLAME_DATA_ROWS 0x100000

enum emu_machine_reg {
	EMU_CHIPS, /* read: how many there are */
	EMU_MY_CHIP, /* read: the chip of the CPU that asks */
	EMU_VIOLATIONS, /* read: accesses that real hardware might not survive */
	EMU_RUNNING, /* 0 stops every chip's clock, 1 lets it run */
	EMU_CLOCK_HZ,
	EMU_STICKY, /* 1: a full counter sticks; 0: it wraps */
	EMU_LATCH, /* an enum emu_latch */
	EMU_FAULT, /* an enum emu_fault */
	EMU_SCRAMBLE, /* write a seed: leave junk in every chip's counter registers */
	EMU_PROGRAMS, /* 1: the guest's loads and stores drive the chips; guest/init sets it */
	EMU_REMOTE_CACHE, /* read: the bytes of each chip's cache; 0 if memory has no homes */
	EMU_CPU, /* the CPU that the next two are of */
	EMU_CPU_INSTRUCTIONS, /* read: how many it has run; 0 in real time */
	EMU_CPU_STALL_NS, /* read: how long it has waited for remote caches and other servers */
	EMU_IBS_MISS_SOURCE, /* an enum emu_ibs_source, for a load that crossed the fabric */
	EMU_IBS_HIT_SOURCE, /* and for one that hit in the remote cache */
	EMU_IBS_LATENCY, /* an enum emu_ibs_latency */
	EMU_IBS_CUT_ADDRESSES, /* 1: a linear data address has 48 bits, and no sign extension */
	EMU_IBS_ERRATA, /* 1: samples suffer from family 15h's errata 717 and 718 */

	/* The rest exist only if memory has homes. */
	EMU_MISS_NS, /* how long a CPU waits for a trip across the fabric */
	EMU_HIT_NS, /* and for a hit in its remote cache, if that is no longer */
	EMU_UNSHARED, /* an enum emu_unshared */
	EMU_SHARED_WRITE, /* an enum emu_shared_write */
	EMU_BLAME_CLEAR, /* write: forget all blame, and keep it by data too; read: 1 after that */
	EMU_BLAME_ROW, /* write n: go to the first used row from n on, or to EMU_BLAME_ROWS */
	EMU_BLAME_DATA_ROW, /* the same in the table by instruction and line of data */
	EMU_BLAME_ADDRESS, /* read: that row's instruction; 0 for all that found no room */
	EMU_BLAME_MISSES, /* read: the rem_hreq_ctag_miss that it caused */
	EMU_BLAME_INVALIDATIONS, /* read: its rem_sprb_invalidate and rem_sprb_read_invalidate */
	EMU_BLAME_LINE, /* read: the virtual address of a data row's line */
	EMU_BLAME_STALL_NS, /* read: how long a data row's instruction waited for it */
};

enum emu_chip_reg {
	EMU_ID, /* read: its fabric id */
	EMU_PROFILE, /* an enum emu_profile */
	EMU_STEP, /* write: let this many clocks pass at once */
	EMU_QUERY, /* write: select | mask << 8 | compare << 16; or a NumaChip2's counter */
	EMU_TRUTH, /* read: the true count of the query since boot */
	EMU_ACCESSES, /* read: accesses to its registers, but for IPIs */
	EMU_REMOTE_ACCESSES, /* read: those of them that crossed the fabric */
	EMU_LAST_CPU, /* read: the CPU that made the latest */
	EMU_TRAP_AFTER, /* write n: spring the trap after n more accesses; read: those left */
	EMU_TRAP_STEP, /* write: clocks that pass when it springs */
	EMU_TRAP_NMI, /* write 1: it also sends the accessing CPU an NMI */
	EMU_IPIS, /* read: the IPIs that its CPUs have sent through it */
	EMU_SCRUBBING, /* an enum emu_scrubbing; only on the first model */
	EMU_MODEL, /* read: an enum emu_model */

	/* The rest exist only on a NumaChip2. */
	EMU_TEARING, /* an enum emu_tearing */
	EMU_COUNTERS, /* an enum emu_counters */
	EMU_UPPER_BITS, /* an enum emu_upper_bits */
	EMU_FREE_CLOCK, /* 1: chip_cycles runs on while the counters are stopped */
	EMU_COUNTS_ACCESSES, /* 1: a register access shows in ht_in_read_sized or _write_sized */
	EMU_DIRTY_RESET, /* 1: a reset leaves small counts, and not zeros */
	EMU_STOPS, /* read: how often its counters have been stopped or reset */
};

enum emu_model {
	EMU_NUMACHIP1,
	EMU_NUMACHIP2,
	EMU_MODELS,
};

/* Whether a NumaChip2 takes the halves of a count at different times, and in which order. */
enum emu_tearing {
	EMU_TEARS_NEVER,
	EMU_TEARS_LOWER_FIRST,
	EMU_TEARS_UPPER_FIRST,
	EMU_TEARING_MODES,
};

/* What a read of a NumaChip2's counter gives. */
enum emu_counters {
	EMU_COUNTERS_LIVE,
	EMU_COUNTERS_LATCHED, /* the count when they were last stopped */
	EMU_COUNTERS_ABSENT, /* all ones */
	EMU_COUNTERS_TIME_OUT, /* 0xdeadbeef in each half */
	EMU_COUNTERS_MODES,
};

/* What its bits 63 to 48 hold. */
enum emu_upper_bits {
	EMU_UPPER_BITS_RANDOM,
	EMU_UPPER_BITS_ZEROS,
	EMU_UPPER_BITS_ONES,
	EMU_UPPER_BITS_MODES,
};

/* Which of a chip's memories it scrubs, paced by counter 7. */
enum emu_scrubbing {
	EMU_SCRUBS_NONE,
	EMU_SCRUBS_TAGS,
	EMU_SCRUBS_DATA,
	EMU_SCRUBS_BOTH,
	EMU_SCRUBBING_MODES,
};

/* Whether reading one half of a count freezes the other until that is read. */
enum emu_latch {
	EMU_LATCH_NONE,
	EMU_UPPER_LATCHES_LOWER,
	EMU_LOWER_LATCHES_UPPER,
	EMU_LATCH_MODES,
};

/* What loc_hprb_probe_unshared counts. */
enum emu_unshared {
	EMU_UNSHARED_RANGE, /* probes outside the memory that the server shares, which is all */
	EMU_UNSHARED_LINE, /* probes for a line that no other server holds */
	EMU_UNSHARED_MEANINGS,
};

/* What the remote cache makes of a write to a line that it holds, but may only read. */
enum emu_shared_write {
	EMU_SHARED_WRITE_MISSES,
	EMU_SHARED_WRITE_HITS,
	EMU_SHARED_WRITE_MEANINGS,
};

/* What an IBS sample says of a load that a chip answered. */
enum emu_ibs_source {
	EMU_IBS_DRAM, /* another node's memory */
	EMU_IBS_CACHE, /* another node's cache */
	EMU_IBS_IO, /* another node's device */
	EMU_IBS_OWN_NODE, /* the CPU's own memory */
	EMU_IBS_NO_SOURCE,
	EMU_IBS_SOURCES,
};

/* What becomes of a latency that does not fit in a sample's 16 bits. */
enum emu_ibs_latency {
	EMU_IBS_LATENCY_WRAPS,
	EMU_IBS_LATENCY_STICKS,
	EMU_IBS_LATENCY_MODES,
};

/* Ways in which the hardware could differ from what the driver assumes. */
enum emu_fault {
	EMU_SOUND,
	EMU_NO_ID, /* the id register reads as all ones */
	EMU_ONE_ALIAS, /* the local alias reaches chip 0 from every CPU */
	EMU_SPLIT_ALIAS, /* it reaches the next chip from odd CPUs */
	EMU_SLOW_COUNTER, /* counter 5 misses one in four */
	EMU_UNUSED_SIGNAL, /* signal 5.1 is high half of the time */
	EMU_NO_COMPARE, /* compare bits are taken as ones */
	EMU_WRONG_CHIP, /* programs' traffic shows on the next chip */
	EMU_BLIND, /* it shows on none */
	EMU_NO_SAMPLES, /* IBS never interrupts the last chip's CPUs */
	EMU_FAULTS,
};

enum emu_profile {
	EMU_IDLE,
	EMU_CPU_BOUND,
	EMU_STREAMING,
	EMU_CONTENDED,
	EMU_SILENT,
	/* A NumaChip2's memory has no room for the fabric. The first chip is only contended. */
	EMU_SATURATED,
	EMU_PROFILES,
};

#endif
