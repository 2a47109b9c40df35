/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's unit for Instruction-Based Sampling of ops, as family 10h has it. Whatever runs the
 * CPU counts its ops down, and says which one is tagged and what that does. Only the CPU's own
 * thread calls these.
 */
#ifndef MODEL_IBS_H
#define MODEL_IBS_H

#include "coherence.h"

/* CPUID's flags: valid, fetch sampling, op sampling, a readable count, and counting ops. */
#define IBS_CAPABILITIES 0x1f

/* What is not known of the real CPUs. The control page changes these at any time. */
struct ibs_quirks {
	/* The source that a chip's answer gives, from another server and from its remote cache. */
	enum emu_ibs_source miss_source, hit_source;
	enum emu_ibs_latency latency;
	bool cuts_addresses, has_errata;
};

struct ibs_access {
	uint64_t linear, physical;
	unsigned int bytes;
	bool load, store, locked;
	bool has_physical, uncached;
	enum supplier supplier;
	uint64_t stall_cycles;
};

enum ibs_register {
	IBS_CONTROL,
	IBS_OP_ADDRESS,
	IBS_DATA,
	IBS_DATA2,
	IBS_DATA3,
	IBS_LINEAR,
	IBS_PHYSICAL,
	IBS_REGISTERS
};

struct ibs_unit {
	/* An op is tagged, and has yet to retire. */
	bool is_tagging APART;
	uint64_t tagged_address;
	struct ibs_access access;
	unsigned int accesses;

	/* The caller subtracts ops before it runs them, and calls ibs_tag() below zero. */
	int64_t *ops_before_tag;
	/* The ops that ran after the tagged one and before its interrupt. */
	int64_t overrun;
	/* When counting cycles, the ops that are dispatched between the limit and the tag. */
	int64_t slip;

	uint64_t registers[IBS_REGISTERS];
	const struct ibs_quirks *quirks;
	uint64_t seed;
};

void ibs_init(struct ibs_unit *unit, const struct ibs_quirks *quirks, int64_t *ops_before_tag,
	      uint64_t seed);

uint64_t ibs_read(const struct ibs_unit *unit, enum ibs_register reg);
void ibs_write(struct ibs_unit *unit, enum ibs_register reg, uint64_t value);
bool ibs_is_counting(const struct ibs_unit *unit);

/* The count has run out at the instruction at @address, which is about to run. */
void ibs_tag(struct ibs_unit *unit, uint64_t address);
/* The tagged instruction has made @access. */
void ibs_note_access(struct ibs_unit *unit, const struct ibs_access *access);
/* It has retired. Its sample is valid now, and the caller interrupts the CPU. */
void ibs_retire(struct ibs_unit *unit);

/* The last @ops that were subtracted did not run after all. */
void ibs_take_back(struct ibs_unit *unit, unsigned int ops);
/* The CPU has waited for memory for as long as @ops take. */
void ibs_stall(struct ibs_unit *unit, uint64_t ops);

#endif
