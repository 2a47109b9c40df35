// SPDX-License-Identifier: GPL-2.0
/* The first model of chip in the machine: its ids, its addresses and its part of the control page.
 */
#include <stddef.h>

#include "fabric.h"

#define LOCAL_ALIAS 0xfff0
#define REGISTER_BANK 0x8000
#define REG_IPI 0x3030

static void init(struct fabric *fabric, struct fabric_node *node, unsigned int number)
{
	const struct fabric_config *config = &fabric->config;
	unsigned int x = number % config->size_x, row = number / config->size_x;

	node->id = (row / config->size_y) << 8 | (row % config->size_y) << 4 | x;
	chip_init(&node->chip, node->id, &config->quirks, traffic_get(node->profile, number));
}

static void set_profile(struct fabric_node *node, unsigned int number)
{
	chip_set_traffic(&node->chip, traffic_get(node->profile, number));
}

static uint64_t cycle(const struct fabric_node *node)
{
	return node->chip.cycle;
}

static void advance(struct fabric_node *node, uint64_t cycles)
{
	chip_advance(&node->chip, cycles);
}

/* Programs' steps come first, at one a clock, and the profile gets the clocks that are left. */
static void pass_clocks(struct fabric_node *node, uint64_t cycles)
{
	for (enum step step = 0; step < STEPS; step++) {
		uint64_t taken = node->backlog[step] < cycles ? node->backlog[step] : cycles;

		if (taken)
			chip_hold_signals(&node->chip, step_signals[step], taken);
		node->backlog[step] -= taken;
		cycles -= taken;
	}
	chip_advance(&node->chip, cycles);
}

static void count_access(struct fabric_node *node, bool write)
{
	chip_count_access(&node->chip);
}

static void scramble(struct fabric_node *node, uint64_t seed)
{
	chip_scramble(&node->chip, seed);
}

static bool read_control(struct fabric_node *node, enum emu_chip_reg reg, uint64_t *value)
{
	if (reg == EMU_TRUTH)
		*value = chip_true_count(&node->chip, node->query & 7, node->query >> 8,
					 node->query >> 16);
	else if (reg == EMU_SCRUBBING)
		*value = node->chip.scrubbing;
	else
		return false;
	return true;
}

static bool write_control(struct fabric_node *node, enum emu_chip_reg reg, uint64_t value)
{
	if (reg == EMU_QUERY && !(value & ~0xffff07ULL))
		node->query = value;
	else if (reg == EMU_SCRUBBING && value < EMU_SCRUBBING_MODES)
		node->chip.scrubbing = value;
	else
		return false;
	return true;
}

const struct fabric_model fabric_model1 = { init,     set_profile,  cycle,
					    advance,  pass_clocks,  count_access,
					    scramble, read_control, write_control };

/* Returns what is wrong with the access, or NULL once it has been made. */
static const char *try_access(struct fabric *fabric, unsigned int cpu, uint64_t offset,
			      unsigned int size, bool write, uint32_t *value)
{
	unsigned int id = offset >> 16;
	struct fabric_node *node =
		id == LOCAL_ALIAS ? fabric_local_target(fabric, cpu) : fabric_find(fabric, id);
	uint32_t reg = (offset & 0xffff) - REGISTER_BANK;

	if (!node)
		return "no chip has this id";
	if (id == LOCAL_ALIAS && reg == REG_IPI && write && size == 4)
		return fabric_send_ipi(fabric, cpu, *value >> 16, *value);

	fabric_begin_access(fabric, node, cpu, write);
	if (size != 4 || offset % 4)
		return "registers are 32 bits wide and aligned";
	if (write ? !chip_write(&node->chip, reg, *value) : !chip_read(&node->chip, reg, value))
		return write ? "no such writable register, or scrubbing needs it" :
			       "no such register";

	fabric_spring_trap(fabric, node, cpu);
	return NULL;
}

uint64_t fabric_read(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size)
{
	uint32_t value = UINT32_MAX;

	fabric_end_access(fabric, cpu, FABRIC_WINDOW_BASE + offset, size, false,
			  try_access(fabric, cpu, offset, size, false, &value));
	return value;
}

void fabric_write(struct fabric *fabric, unsigned int cpu, uint64_t offset, unsigned int size,
		  uint64_t value)
{
	uint32_t word = value;

	fabric_end_access(fabric, cpu, FABRIC_WINDOW_BASE + offset, size, true,
			  try_access(fabric, cpu, offset, size, true, &word));
}
