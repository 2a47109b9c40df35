// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "fabric.h"

#define NS_PER_SECOND 1000000000

static const char *check_config(const struct fabric_config *config)
{
	if (!config->chips || config->chips > EMU_MAX_CHIPS || !config->cpus_per_chip)
		return "there must be 1 to 255 chips, each with a CPU";
	if (config->model >= EMU_MODELS)
		return "there is no such model";
	if (config->model == EMU_NUMACHIP2 && config->chips > FABRIC2_MAX_CHIPS)
		return "a NumaChip2 machine has at most 63 chips";
	if (config->size_x > 15 || config->size_y > 15 ||
	    config->chips > config->size_x * config->size_y * 15)
		return "the chips do not fit the fabric, whose sides are at most 15";
	if (!config->clock_hz || config->clock_hz > EMU_MAX_HZ)
		return "the clock must be from 1 Hz to 1 GHz";
	return NULL;
}

struct fabric *fabric_create(const struct fabric_config *config, const struct fabric_host *host,
			     struct coherence *coherence, const char **error)
{
	struct fabric *fabric;

	*error = check_config(config);
	if (*error)
		return NULL;

	fabric = calloc(1, sizeof(*fabric) + config->chips * sizeof(*fabric->nodes));
	if (!fabric) {
		*error = "out of memory";
		return NULL;
	}

	fabric->config = *config;
	fabric->model = config->model == EMU_NUMACHIP2 ? &fabric_model2 : &fabric_model1;
	fabric->host = host;
	fabric->coherence = coherence;
	fabric->running = true;
	fabric->anchor_ns = host->now_ns();

	for (unsigned int i = 0; i < config->chips; i++) {
		struct fabric_node *node = &fabric->nodes[i];

		/* The three busy profiles in turn, so that there is something to see. */
		node->profile = config->silent ? EMU_SILENT : EMU_CPU_BOUND + i % 3;
		fabric->model->init(fabric, node, i);
	}
	return fabric;
}

unsigned int fabric_chip_of_cpu(const struct fabric *fabric, unsigned int cpu)
{
	const struct fabric_config *config = &fabric->config;

	if (config->interleave)
		return config->chips - 1 - cpu % config->chips;
	return cpu / config->cpus_per_chip % config->chips;
}

void fabric_violation(struct fabric *fabric, const char *format, ...)
{
	char what[160];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);

	fabric->violations++;
	fabric->host->report_violation(what);
}

/* Move the steps that the CPUs' threads have raised into the chip's backlog. */
static void collect_steps(struct fabric *fabric, struct fabric_node *node)
{
	const struct fabric_config *config = &fabric->config;
	unsigned int server = node - fabric->nodes;
	uint64_t raised[STEPS];

	if (config->quirks.fault == EMU_WRONG_CHIP)
		server = (server + config->chips - 1) % config->chips;
	coherence_collect(fabric->coherence, server, raised);

	for (enum step step = 0; step < STEPS; step++) {
		unsigned __int128 clocks = raised[step];

		if (clocks && step >= STEP_FIRST_LEVEL)
			clocks = (clocks * config->clock_hz + NS_PER_SECOND - 1) / NS_PER_SECOND;
		if (fabric->running && config->quirks.fault != EMU_BLIND)
			node->backlog[step] += clocks;
		else
			node->backlog[step] = 0;
	}
}

static void catch_up_to(struct fabric *fabric, struct fabric_node *node, uint64_t now_ns)
{
	unsigned __int128 elapsed = fabric->running ? now_ns - fabric->anchor_ns : 0;
	uint64_t due = node->anchor_cycle + elapsed * fabric->config.clock_hz / NS_PER_SECOND;

	if (fabric->coherence)
		collect_steps(fabric, node);
	/* Counting an access can leave a chip a few clocks ahead. */
	if (due > fabric->model->cycle(node))
		fabric->model->pass_clocks(node, due - fabric->model->cycle(node));
}

void fabric_catch_up(struct fabric *fabric, struct fabric_node *node)
{
	catch_up_to(fabric, node, fabric->host->now_ns());
}

void fabric_step(struct fabric *fabric, struct fabric_node *node, uint64_t cycles)
{
	fabric->model->advance(node, cycles);
	node->anchor_cycle += cycles;
}

void fabric_set_clock(struct fabric *fabric, bool running, uint32_t hz)
{
	uint64_t now_ns = fabric->host->now_ns();

	for (unsigned int i = 0; i < fabric->config.chips; i++) {
		catch_up_to(fabric, &fabric->nodes[i], now_ns);
		fabric->nodes[i].anchor_cycle = fabric->model->cycle(&fabric->nodes[i]);
	}
	fabric->anchor_ns = now_ns;
	fabric->running = running;
	fabric->config.clock_hz = hz;
}

struct fabric_node *fabric_find(struct fabric *fabric, unsigned int id)
{
	for (unsigned int i = 0; i < fabric->config.chips; i++)
		if (fabric->nodes[i].id == id)
			return &fabric->nodes[i];
	return NULL;
}

struct fabric_node *fabric_local_target(struct fabric *fabric, unsigned int cpu)
{
	enum emu_fault fault = fabric->config.quirks.fault;
	unsigned int chip = fabric_chip_of_cpu(fabric, cpu) + (fault == EMU_SPLIT_ALIAS && cpu % 2);

	return &fabric->nodes[fault == EMU_ONE_ALIAS ? 0 : chip % fabric->config.chips];
}

void fabric_spring_trap(struct fabric *fabric, struct fabric_node *node, unsigned int cpu)
{
	if (!node->trap_after || --node->trap_after)
		return;
	fabric_step(fabric, node, node->trap_step);
	if (node->trap_nmi)
		fabric->host->send_nmi(cpu);
}

/* An access to any chip's register is a request on the link to the CPU's own. */
static void count_access(struct fabric *fabric, struct fabric_node *local, bool write)
{
	if (!fabric->running)
		return;
	fabric_catch_up(fabric, local);
	fabric->model->count_access(local, write);
	local->backlog[STEP_REGISTER_REPLY] += fabric->follows_programs;
}

const char *fabric_send_ipi(struct fabric *fabric, unsigned int cpu, unsigned int apic_id,
			    uint32_t message)
{
	struct fabric_node *local = &fabric->nodes[fabric_chip_of_cpu(fabric, cpu)];
	unsigned int type = message >> 8 & 7;

	count_access(fabric, local, true);
	local->ipis++;
	if (type != IPI_FIXED && type != IPI_NMI && type != IPI_INIT && type != IPI_STARTUP)
		return "no such type of IPI";
	return fabric->host->send_ipi(apic_id, type, message) ? NULL : "no CPU has that APIC id";
}

void fabric_begin_access(struct fabric *fabric, struct fabric_node *node, unsigned int cpu,
			 bool write)
{
	struct fabric_node *local = &fabric->nodes[fabric_chip_of_cpu(fabric, cpu)];

	node->accesses++;
	node->remote_accesses += node != local;
	node->last_cpu = cpu;
	count_access(fabric, local, write);
	if (node != local)
		fabric_catch_up(fabric, node);
}

void fabric_end_access(struct fabric *fabric, unsigned int cpu, uint64_t address, unsigned int size,
		       bool write, const char *fault)
{
	if (fault)
		fabric_violation(fabric, "CPU %u: %u-byte %s at %#" PRIx64 ": %s", cpu, size,
				 write ? "write" : "read", address, fault);
}
