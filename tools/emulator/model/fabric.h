/* SPDX-License-Identifier: GPL-2.0 */
/* All of a machine's chips: their addresses, their clock and the control page. */
#ifndef MODEL_FABRIC_H
#define MODEL_FABRIC_H

#include "chip.h"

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
};

/* What the model needs from whatever runs it. */
struct fabric_host {
	uint64_t (*now_ns)(void);
	void (*send_nmi)(unsigned int cpu);
	void (*report_violation)(const char *what);
};

struct fabric_node {
	struct chip chip;
	enum emu_profile profile;
	/* The chip was at @anchor_cycle at the fabric's @anchor_ns. */
	uint64_t anchor_cycle;
	uint64_t query;
	uint64_t accesses, remote_accesses, last_cpu;
	uint64_t trap_after, trap_step, trap_nmi;
};

struct fabric {
	struct fabric_config config;
	const struct fabric_host *host;
	bool running;
	uint64_t anchor_ns;
	uint64_t violations;
	struct fabric_node nodes[];
};

/* Returns NULL and sets @error if it cannot. Release it with free(). */
struct fabric *fabric_create(const struct fabric_config *config, const struct fabric_host *host,
			     const char **error);

/* An access of @size bytes by @cpu, @offset into the window. Values are in host order. */
uint64_t fabric_read(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size);
void fabric_write(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size,
		  uint64_t value);

/* @cpu reads @lines of the memory in chip @home's server. This does not look at the time. */
void fabric_fetch(struct fabric *fabric, unsigned int cpu, unsigned int home, unsigned int lines);

/* The control page. @reg is an index, as in control.h. */
uint64_t control_read(struct fabric *fabric, unsigned int cpu, unsigned int reg);
void control_write(struct fabric *fabric, unsigned int reg, uint64_t value);

/* For control.c. */
unsigned int fabric_chip_of_cpu(const struct fabric *fabric, unsigned int cpu);
void fabric_catch_up(struct fabric *fabric, struct fabric_node *node);
void fabric_step(struct fabric_node *node, uint64_t cycles);
void fabric_set_clock(struct fabric *fabric, bool running, uint32_t hz);
void fabric_violation(struct fabric *fabric, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
