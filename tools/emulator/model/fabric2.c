// SPDX-License-Identifier: GPL-2.0
/* NumaChip2 in the machine: its ids, its addresses and its part of the control page. */
#include <string.h>

#include "fabric.h"

#define REG_IPI 0x100000
/* A chip's registers are the configuration space of PCI device 26 on its server's bus 0. */
#define SEGMENT_SHIFT 28
#define DEVICE_OFFSET (26 << 15)
#define LOWER_HALF 0xffffffffULL

static void set_profile(struct fabric_node *node, unsigned int number)
{
	counter2_rates(node->chip2.rates, node->profile, number);
}

/* The ids have a gap where there is room for one. */
static void init(struct fabric *fabric, struct fabric_node *node, unsigned int number)
{
	node->id = number + (number && fabric->config.chips < FABRIC2_MAX_CHIPS);
	chip2_init(&node->chip2, node->id, &fabric->config.quirks);
	set_profile(node, number);
}

static uint64_t cycle(const struct fabric_node *node)
{
	return node->chip2.truth[CHIP_CYCLES];
}

static void advance(struct fabric_node *node, uint64_t cycles)
{
	chip2_advance(&node->chip2, cycles);
}

static void pass_clocks(struct fabric_node *node, uint64_t cycles)
{
	chip2_take_steps(&node->chip2, node->backlog);
	memset(node->backlog, 0, sizeof(node->backlog));
	chip2_advance(&node->chip2, cycles);
}

static void count_access(struct fabric_node *node, bool write)
{
	chip2_count_access(&node->chip2, write);
}

static void scramble(struct fabric_node *node, uint64_t seed)
{
	chip2_scramble(&node->chip2, seed);
}

static bool read_control(struct fabric_node *node, enum emu_chip_reg reg, uint64_t *value)
{
	if (reg == EMU_TRUTH)
		*value = node->chip2.truth[node->query];
	else if (reg == EMU_STOPS)
		*value = node->chip2.stops;
	else
		return false;
	return true;
}

static bool write_control(struct fabric_node *node, enum emu_chip_reg reg, uint64_t value)
{
	struct chip2 *chip = &node->chip2;

	if (reg == EMU_QUERY && counter2_exists(value))
		node->query = value;
	else if (reg == EMU_TEARING && value < EMU_TEARING_MODES)
		chip->tearing = value;
	else if (reg == EMU_COUNTERS && value < EMU_COUNTERS_MODES)
		chip->counters = value;
	else if (reg == EMU_UPPER_BITS && value < EMU_UPPER_BITS_MODES)
		chip->upper_bits = value;
	else if (reg == EMU_FREE_CLOCK && value <= 1)
		chip->has_free_clock = value;
	else if (reg == EMU_COUNTS_ACCESSES && value <= 1)
		chip->counts_accesses = value;
	else if (reg == EMU_DIRTY_RESET && value <= 1)
		chip->has_dirty_reset = value;
	else
		return false;
	return true;
}

const struct fabric_model fabric_model2 = { init,     set_profile,  cycle,
					    advance,  pass_clocks,  count_access,
					    scramble, read_control, write_control };

/* The clocks of a trap pass between the halves of a count that tears. */
static void tear(struct chip2 *chip, uint32_t reg, uint64_t *value)
{
	uint64_t first = chip->tearing == EMU_TEARS_LOWER_FIRST ? LOWER_HALF : ~LOWER_HALF, later;

	if (chip->tearing != EMU_TEARS_NEVER && chip2_read(chip, reg, sizeof(later), &later))
		*value = (*value & first) | (later & ~first);
}

/* Returns what is wrong with the access, or NULL once it has been made. */
static const char *try_access(struct fabric *fabric, unsigned int cpu, uint64_t address,
			      unsigned int size, bool write, uint64_t *value)
{
	struct fabric_node *node = fabric_local_target(fabric, cpu);
	uint32_t reg = address - FABRIC2_LOCAL_BASE;

	if (address >= FABRIC2_GLOBAL_BASE) {
		node = fabric_find(fabric, (address - FABRIC2_GLOBAL_BASE) >> SEGMENT_SHIFT);
		reg = address % (1 << SEGMENT_SHIFT) - DEVICE_OFFSET;
	} else if (reg == REG_IPI && write && size == 4) {
		return fabric_send_ipi(fabric, cpu, *value >> 12, *value);
	}
	if (!node)
		return "no chip has this id";

	fabric_begin_access(fabric, node, cpu, write);
	if (write ? !chip2_write(&node->chip2, reg, size, *value) :
		    !chip2_read(&node->chip2, reg, size, value))
		return "no register is known to take this access";

	fabric_spring_trap(fabric, node, cpu);
	if (!write)
		tear(&node->chip2, reg, value);
	return NULL;
}

uint64_t fabric2_read(struct fabric *fabric, unsigned int cpu, uint64_t address, unsigned int size)
{
	uint64_t value = UINT64_MAX;

	fabric_end_access(fabric, cpu, address, size, false,
			  try_access(fabric, cpu, address, size, false, &value));
	return value;
}

void fabric2_write(struct fabric *fabric, unsigned int cpu, uint64_t address, unsigned int size,
		   uint64_t value)
{
	fabric_end_access(fabric, cpu, address, size, true,
			  try_access(fabric, cpu, address, size, true, &value));
}
