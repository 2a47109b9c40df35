/* SPDX-License-Identifier: GPL-2.0 */
/* All of a machine's chips: their addresses, their clock and the control page. */
#ifndef MODEL_FABRIC_H
#define MODEL_FABRIC_H

#include "chip.h"
#include "coherence.h"
#include "ibs.h"

#define FABRIC_WINDOW_BASE 0x3fff00000000ULL
#define FABRIC_WINDOW_SIZE (1ULL << 32)

struct fabric_config {
	uint32_t chips, cpus_per_chip;
	/* Chips fill the fabric in order of id, x fastest. */
	uint32_t size_x, size_y;
	/* Deal CPUs out one at a time from the last chip down, not in blocks. */
	bool interleave;
	uint32_t clock_hz;
	struct chip_quirks quirks;
	/* Start with the silent profile on every chip, not with the busy ones. */
	bool silent;
};

enum ipi_type {
	IPI_FIXED = 0,
	IPI_NMI = 4,
	IPI_INIT = 5,
	IPI_STARTUP = 6,
};

/* What the model needs from whatever runs it. */
struct fabric_host {
	uint64_t (*now_ns)(void);
	void (*send_nmi)(unsigned int cpu);
	void (*report_violation)(const char *what);
	/* Start or stop handing the CPUs' accesses to the coherence model. */
	void (*follow_programs)(bool follow);
	/* False if no CPU has that id. */
	bool (*send_ipi)(unsigned int apic_id, enum ipi_type type, uint8_t vector);
	uint64_t (*instructions)(unsigned int cpu);
	uint64_t (*stall_ns)(unsigned int cpu);
};

struct fabric_node {
	struct chip chip;
	enum emu_profile profile;
	/* The chip was at @anchor_cycle at the fabric's @anchor_ns. */
	uint64_t anchor_cycle;
	/* Clocks of each step that the chip has had no time for yet. */
	uint64_t backlog[STEPS];
	uint64_t query;
	uint64_t accesses, remote_accesses, last_cpu, ipis;
	uint64_t trap_after, trap_step, trap_nmi;
};

struct fabric {
	struct fabric_config config;
	const struct fabric_host *host;
	/* NULL if memory belongs to no server. */
	struct coherence *coherence;
	struct ibs_quirks ibs_quirks;
	bool running, follows_programs;
	uint64_t anchor_ns;
	uint64_t violations, asked_cpu;
	/* The row of blame that the control page shows, and which table that is in. */
	uint64_t blame_row;
	bool shows_data_row;
	struct fabric_node nodes[];
};

/* Returns NULL and sets @error if it cannot. Release it with free(). */
struct fabric *fabric_create(const struct fabric_config *config, const struct fabric_host *host,
			     struct coherence *coherence, const char **error);

/* An access of @size bytes by @cpu, @offset into the window. Values are in host order. */
uint64_t fabric_read(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size);
void fabric_write(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size,
		  uint64_t value);

/* The control page. @reg is an index, as in control.h. */
uint64_t control_read(struct fabric *fabric, unsigned int cpu, unsigned int reg);
void control_write(struct fabric *fabric, unsigned int reg, uint64_t value);

unsigned int fabric_chip_of_cpu(const struct fabric *fabric, unsigned int cpu);

/* For control.c. */
void fabric_catch_up(struct fabric *fabric, struct fabric_node *node);
void fabric_step(struct fabric_node *node, uint64_t cycles);
void fabric_set_clock(struct fabric *fabric, bool running, uint32_t hz);
void fabric_violation(struct fabric *fabric, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
