// SPDX-License-Identifier: GPL-2.0
/* The control page's registers. A misuse is a violation, like one of the chip's. */
#include <inttypes.h>
#include <stddef.h>

#include "fabric.h"

static bool read_machine(struct fabric *fabric, unsigned int cpu, unsigned int reg, uint64_t *value)
{
	const uint64_t values[] = {
		[EMU_CHIPS] = fabric->config.chips,
		[EMU_MY_CHIP] = fabric_chip_of_cpu(fabric, cpu),
		[EMU_VIOLATIONS] = fabric->violations,
		[EMU_RUNNING] = fabric->running,
		[EMU_CLOCK_HZ] = fabric->config.clock_hz,
		[EMU_STICKY] = fabric->config.quirks.sticky,
		[EMU_LATCH] = fabric->config.quirks.latch,
		[EMU_FAULT] = fabric->config.quirks.fault,
	};

	if (reg >= sizeof(values) / sizeof(*values))
		return false;
	*value = values[reg];
	return true;
}

static bool write_machine(struct fabric *fabric, unsigned int reg, uint64_t value)
{
	struct fabric_config *config = &fabric->config;

	/* Time up to now passes under the old settings. */
	fabric_set_clock(fabric, fabric->running, config->clock_hz);

	if (reg == EMU_RUNNING && value <= 1)
		fabric_set_clock(fabric, value, config->clock_hz);
	else if (reg == EMU_CLOCK_HZ && value && value <= EMU_MAX_HZ)
		fabric_set_clock(fabric, fabric->running, value);
	else if (reg == EMU_STICKY && value <= 1)
		config->quirks.sticky = value;
	else if (reg == EMU_LATCH && value < EMU_LATCH_MODES)
		config->quirks.latch = value;
	else if (reg == EMU_FAULT && value < EMU_FAULTS)
		config->quirks.fault = value;
	else if (reg == EMU_SCRAMBLE)
		for (unsigned int i = 0; i < config->chips; i++)
			chip_scramble(&fabric->nodes[i].chip, value + i);
	else
		return false;
	return true;
}

static bool read_chip(struct fabric_node *node, unsigned int reg, uint64_t *value)
{
	if (reg == EMU_ID)
		*value = node->chip.id;
	else if (reg == EMU_PROFILE)
		*value = node->profile;
	else if (reg == EMU_TRUTH)
		*value = chip_true_count(&node->chip, node->query & 7, node->query >> 8,
					 node->query >> 16);
	else if (reg == EMU_ACCESSES)
		*value = node->accesses;
	else if (reg == EMU_REMOTE_ACCESSES)
		*value = node->remote_accesses;
	else if (reg == EMU_LAST_CPU)
		*value = node->last_cpu;
	else if (reg == EMU_TRAP_AFTER)
		*value = node->trap_after;
	else
		return false;
	return true;
}

static bool write_chip(struct fabric *fabric, struct fabric_node *node, unsigned int reg,
		       uint64_t value)
{
	if (reg == EMU_PROFILE && value < EMU_PROFILES) {
		node->profile = value;
		chip_set_traffic(&node->chip, traffic_get(node->profile, node - fabric->nodes));
	} else if (reg == EMU_STEP) {
		fabric_step(node, value);
	} else if (reg == EMU_QUERY && !(value & ~0xffff07ULL)) {
		node->query = value;
	} else if (reg == EMU_TRAP_AFTER) {
		node->trap_after = value;
	} else if (reg == EMU_TRAP_STEP) {
		node->trap_step = value;
	} else if (reg == EMU_TRAP_NMI) {
		node->trap_nmi = value;
	} else {
		return false;
	}
	return true;
}

/* The chip whose block holds @reg, brought up to the present; NULL if there is none. */
static struct fabric_node *current_node(struct fabric *fabric, unsigned int reg)
{
	unsigned int block = reg / EMU_BLOCK_REGS;

	if (!block || block > fabric->config.chips)
		return NULL;
	fabric_catch_up(fabric, &fabric->nodes[block - 1]);
	return &fabric->nodes[block - 1];
}

uint64_t control_read(struct fabric *fabric, unsigned int cpu, unsigned int reg)
{
	struct fabric_node *node = current_node(fabric, reg);
	uint64_t value = 0;

	if (node ? !read_chip(node, reg % EMU_BLOCK_REGS, &value) :
		   !read_machine(fabric, cpu, reg, &value))
		fabric_violation(fabric, "control register %u cannot be read", reg);
	return value;
}

void control_write(struct fabric *fabric, unsigned int reg, uint64_t value)
{
	struct fabric_node *node = current_node(fabric, reg);

	if (node ? !write_chip(fabric, node, reg % EMU_BLOCK_REGS, value) :
		   !write_machine(fabric, reg, value))
		fabric_violation(fabric, "control register %u cannot be set to %" PRIu64, reg,
				 value);
}
