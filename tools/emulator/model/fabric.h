/* SPDX-License-Identifier: GPL-2.0 */
/* All of a machine's chips: their addresses, their clock and the control page. */
#ifndef MODEL_FABRIC_H
#define MODEL_FABRIC_H

#include "chip2.h"
#include "coherence.h"
#include "ibs.h"

/* Where the first model's registers are. */
#define FABRIC_WINDOW_BASE 0x3fff00000000ULL
#define FABRIC_WINDOW_SIZE (1ULL << 32)

/* A NumaChip2's: those of a CPU's own chip, and those of any. */
#define FABRIC2_LOCAL_BASE 0xf0000000ULL
#define FABRIC2_LOCAL_SIZE (16ULL << 20)
#define FABRIC2_GLOBAL_BASE 0x3f0000000000ULL
#define FABRIC2_GLOBAL_SIZE (1ULL << 40)
#define FABRIC2_MAX_CHIPS 63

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
	uint32_t model;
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
	uint16_t id;
	union {
		struct chip chip;
		struct chip2 chip2;
	};
	enum emu_profile profile;
	/* The chip was at @anchor_cycle at the fabric's @anchor_ns. */
	uint64_t anchor_cycle;
	/* Clocks of each step that the chip has had no time for yet. */
	uint64_t backlog[STEPS];
	uint64_t query;
	uint64_t accesses, remote_accesses, last_cpu, ipis;
	uint64_t trap_after, trap_step, trap_nmi;
};

struct fabric;

/* What differs between the models of chip. */
struct fabric_model {
	void (*init)(struct fabric *fabric, struct fabric_node *node, unsigned int number);
	/* Follow the node's profile from now on. */
	void (*set_profile)(struct fabric_node *node, unsigned int number);
	uint64_t (*cycle)(const struct fabric_node *node);
	/* Let clocks pass with the profile's traffic alone; or with the backlog too. */
	void (*advance)(struct fabric_node *node, uint64_t cycles);
	void (*pass_clocks)(struct fabric_node *node, uint64_t cycles);
	void (*count_access)(struct fabric_node *node, bool write);
	void (*scramble)(struct fabric_node *node, uint64_t seed);
	/* The registers of the control page that depend on the model. False if there is none. */
	bool (*read_control)(struct fabric_node *node, enum emu_chip_reg reg, uint64_t *value);
	bool (*write_control)(struct fabric_node *node, enum emu_chip_reg reg, uint64_t value);
};

extern const struct fabric_model fabric_model1, fabric_model2;

struct fabric {
	struct fabric_config config;
	const struct fabric_model *model;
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

/* fabric1.c: an access of @size bytes by @cpu, @offset into the window. Values are in host order.
 */
uint64_t fabric_read(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size);
void fabric_write(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size,
		  uint64_t value);

/* fabric2.c: the same at a physical @address. */
uint64_t fabric2_read(struct fabric *fabric, unsigned int cpu, uint64_t address, unsigned int size);
void fabric2_write(struct fabric *fabric, unsigned int cpu, uint64_t address, unsigned int size,
		   uint64_t value);

/* The control page. @reg is an index, as in control.h. */
uint64_t control_read(struct fabric *fabric, unsigned int cpu, unsigned int reg);
void control_write(struct fabric *fabric, unsigned int reg, uint64_t value);

unsigned int fabric_chip_of_cpu(const struct fabric *fabric, unsigned int cpu);

/* For control.c and the models. */
struct fabric_node *fabric_find(struct fabric *fabric, unsigned int id);
/* The chip that @cpu reaches at its local address. */
struct fabric_node *fabric_local_target(struct fabric *fabric, unsigned int cpu);
/* These come before and after the effect of an access to one of @node's registers. */
void fabric_begin_access(struct fabric *fabric, struct fabric_node *node, unsigned int cpu,
			 bool write);
void fabric_spring_trap(struct fabric *fabric, struct fabric_node *node, unsigned int cpu);
/* Returns what is wrong, or NULL. The lower 11 bits of @message are the type and the vector. */
const char *fabric_send_ipi(struct fabric *fabric, unsigned int cpu, unsigned int apic_id,
			    uint32_t message);
/* Report a @fault, if there is one. */
void fabric_end_access(struct fabric *fabric, unsigned int cpu, uint64_t address, unsigned int size,
		       bool write, const char *fault);
void fabric_catch_up(struct fabric *fabric, struct fabric_node *node);
void fabric_step(struct fabric *fabric, struct fabric_node *node, uint64_t cycles);
void fabric_set_clock(struct fabric *fabric, bool running, uint32_t hz);
void fabric_violation(struct fabric *fabric, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
