// SPDX-License-Identifier: GPL-2.0
/* The control page's registers. A misuse is a violation, like one of the chip's. */
#include <inttypes.h>
#include <stddef.h>

#include "fabric.h"

static const struct blame_row *shown_row(const struct fabric *fabric)
{
	const struct blame *blame = &fabric->coherence->blame;

	if (fabric->shows_data_row)
		return &blame->by_data[fabric->blame_row % EMU_BLAME_DATA_ROWS];
	return &blame->by_instruction[fabric->blame_row % EMU_BLAME_ROWS];
}

static void show_next_row(struct fabric *fabric, bool of_data, uint64_t row)
{
	const struct blame *blame = &fabric->coherence->blame;

	fabric->shows_data_row = of_data;
	if (of_data)
		fabric->blame_row = blame_next(blame->by_data, EMU_BLAME_DATA_ROWS, row);
	else
		fabric->blame_row = blame_next(blame->by_instruction, EMU_BLAME_ROWS, row);
}

static bool read_coherence(struct fabric *fabric, unsigned int reg, uint64_t *value)
{
	const struct coherence *coherence = fabric->coherence;
	const struct blame_row *row = shown_row(fabric);

	if (reg == EMU_MISS_NS)
		*value = coherence->miss_ns;
	else if (reg == EMU_HIT_NS)
		*value = coherence->hit_ns;
	else if (reg == EMU_UNSHARED)
		*value = coherence->unshared;
	else if (reg == EMU_SHARED_WRITE)
		*value = coherence->shared_write;
	else if (reg == EMU_BLAME_CLEAR)
		*value = coherence->blame.has_data;
	else if (reg == EMU_BLAME_ROW || reg == EMU_BLAME_DATA_ROW)
		*value = fabric->blame_row;
	else if (reg == EMU_BLAME_ADDRESS)
		*value = relaxed_read(&row->address);
	else if (reg == EMU_BLAME_MISSES)
		*value = relaxed_read(&row->misses);
	else if (reg == EMU_BLAME_INVALIDATIONS)
		*value = relaxed_read(&row->invalidations);
	else if (reg == EMU_BLAME_LINE)
		*value = relaxed_read(&row->line);
	else if (reg == EMU_BLAME_STALL_NS)
		*value = relaxed_read(&row->stall_ns);
	else
		return false;
	return true;
}

static bool write_coherence(struct fabric *fabric, unsigned int reg, uint64_t value)
{
	struct coherence *coherence = fabric->coherence;

	if (reg == EMU_MISS_NS && value <= EMU_MAX_MISS_NS)
		relaxed_write(&coherence->miss_ns, value);
	else if (reg == EMU_HIT_NS && value <= EMU_MAX_MISS_NS)
		relaxed_write(&coherence->hit_ns, value);
	else if (reg == EMU_UNSHARED && value < EMU_UNSHARED_MEANINGS)
		relaxed_write(&coherence->unshared, value);
	else if (reg == EMU_SHARED_WRITE && value < EMU_SHARED_WRITE_MEANINGS)
		relaxed_write(&coherence->shared_write, value);
	else if (reg == EMU_BLAME_CLEAR)
		blame_clear(&coherence->blame);
	else if (reg == EMU_BLAME_ROW || reg == EMU_BLAME_DATA_ROW)
		show_next_row(fabric, reg == EMU_BLAME_DATA_ROW, value);
	else
		return false;
	return true;
}

static bool write_ibs_quirk(struct ibs_quirks *quirks, unsigned int reg, uint64_t value)
{
	if (reg == EMU_IBS_MISS_SOURCE && value < EMU_IBS_SOURCES)
		relaxed_write(&quirks->miss_source, value);
	else if (reg == EMU_IBS_HIT_SOURCE && value < EMU_IBS_SOURCES)
		relaxed_write(&quirks->hit_source, value);
	else if (reg == EMU_IBS_LATENCY && value < EMU_IBS_LATENCY_MODES)
		relaxed_write(&quirks->latency, value);
	else if (reg == EMU_IBS_CUT_ADDRESSES && value <= 1)
		relaxed_write(&quirks->cuts_addresses, value);
	else if (reg == EMU_IBS_ERRATA && value <= 1)
		relaxed_write(&quirks->has_errata, value);
	else
		return false;
	return true;
}

static bool set_following(struct fabric *fabric, uint64_t follow)
{
	if (follow > 1 || (follow && !fabric->coherence))
		return false;
	if (follow != fabric->follows_programs)
		fabric->host->follow_programs(follow);
	fabric->follows_programs = follow;
	return true;
}

static uint64_t remote_cache_bytes(const struct fabric *fabric)
{
	if (!fabric->coherence)
		return 0;
	return (uint64_t)fabric->coherence->config.remote_cache_lines * LINE_BYTES;
}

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
		[EMU_PROGRAMS] = fabric->follows_programs,
		[EMU_REMOTE_CACHE] = remote_cache_bytes(fabric),
		[EMU_CPU] = fabric->asked_cpu,
		[EMU_IBS_MISS_SOURCE] = fabric->ibs_quirks.miss_source,
		[EMU_IBS_HIT_SOURCE] = fabric->ibs_quirks.hit_source,
		[EMU_IBS_LATENCY] = fabric->ibs_quirks.latency,
		[EMU_IBS_CUT_ADDRESSES] = fabric->ibs_quirks.cuts_addresses,
		[EMU_IBS_ERRATA] = fabric->ibs_quirks.has_errata,
	};

	if (reg == EMU_CPU_INSTRUCTIONS)
		*value = fabric->host->instructions(fabric->asked_cpu);
	else if (reg == EMU_CPU_STALL_NS)
		*value = fabric->host->stall_ns(fabric->asked_cpu);
	else if (reg >= sizeof(values) / sizeof(*values))
		return fabric->coherence && read_coherence(fabric, reg, value);
	else
		*value = values[reg];
	return reg != EMU_SCRAMBLE;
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
			fabric->model->scramble(&fabric->nodes[i], value + i);
	else if (reg == EMU_CPU && value < (uint64_t)config->chips * config->cpus_per_chip)
		fabric->asked_cpu = value;
	else if (reg == EMU_PROGRAMS)
		return set_following(fabric, value);
	else if (reg < EMU_MISS_NS)
		return write_ibs_quirk(&fabric->ibs_quirks, reg, value);
	else
		return fabric->coherence && write_coherence(fabric, reg, value);
	return true;
}

static bool read_chip(const struct fabric *fabric, struct fabric_node *node, unsigned int reg,
		      uint64_t *value)
{
	if (reg == EMU_ID)
		*value = node->id;
	else if (reg == EMU_PROFILE)
		*value = node->profile;
	else if (reg == EMU_ACCESSES)
		*value = node->accesses;
	else if (reg == EMU_REMOTE_ACCESSES)
		*value = node->remote_accesses;
	else if (reg == EMU_LAST_CPU)
		*value = node->last_cpu;
	else if (reg == EMU_TRAP_AFTER)
		*value = node->trap_after;
	else if (reg == EMU_IPIS)
		*value = node->ipis;
	else if (reg == EMU_MODEL)
		*value = fabric->config.model;
	else
		return fabric->model->read_control(node, reg, value);
	return true;
}

static bool write_chip(struct fabric *fabric, struct fabric_node *node, unsigned int reg,
		       uint64_t value)
{
	if (reg == EMU_PROFILE && value < EMU_PROFILES) {
		node->profile = value;
		fabric->model->set_profile(node, node - fabric->nodes);
	} else if (reg == EMU_STEP) {
		fabric_step(fabric, node, value);
	} else if (reg == EMU_TRAP_AFTER) {
		node->trap_after = value;
	} else if (reg == EMU_TRAP_STEP) {
		node->trap_step = value;
	} else if (reg == EMU_TRAP_NMI) {
		node->trap_nmi = value;
	} else {
		return fabric->model->write_control(node, reg, value);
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

	if (node ? !read_chip(fabric, node, reg % EMU_BLOCK_REGS, &value) :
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
