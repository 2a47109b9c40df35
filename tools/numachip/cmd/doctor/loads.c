// SPDX-License-Identifier: GPL-2.0
/* numachip doctor --hardware: what IBS says of loads that a chip answers. */
#include <numa.h>
#include <stdlib.h>
#include <x86intrin.h>

#include "common/list.h"
#include "doctor.h"
#include "sampler.h"

#define LINE 64
#define CHAIN_LINES (1L << 17)
#define CHAIN_BYTES (CHAIN_LINES * LINE)
/* More than an Opteron's caches hold. */
#define FLUSH_BYTES (32L << 20)
#define FEWEST_LOADS 10

#define MOST_CYCLES 0xffff
/* A sample counts the core's cycles and not the TSC's, and leaves out the walk of page tables. */
#define LATENCY_TOLERANCE 2
#define DATA2_SOURCE 7

/* What became of the loads of one walk along a chain. */
struct walk {
	size_t loads;
	double timed_cycles;
	/* The sample with the median latency. */
	struct op_sample typical;
};

/* Each line points to the next, in an order that no prefetcher can follow. */
static char *make_chain(int node)
{
	char *chain = numa_run_on_node(node) ? NULL : numa_alloc_onnode(CHAIN_BYTES, node);

	for (long line = 0; chain && line < CHAIN_LINES; line++)
		*(char **)(chain + line * LINE) = chain + (line * 40501 + 1) % CHAIN_LINES * LINE;
	return chain;
}

static void flush_cpu_caches(volatile char *memory)
{
	for (long offset = 0; offset < FLUSH_BYTES; offset += LINE)
		memory[offset] = 1;
}

static int by_latency(const void *first, const void *second)
{
	const struct op_sample *a = first, *b = second;

	return COMPARE(a->op.latency_cycles, b->op.latency_cycles);
}

/* Returns whether the CPU gave any samples. */
static bool walk_chain(struct sampler *sampler, char *chain, struct walk *walk)
{
	char *at = chain;
	uint64_t start;

	sampler_begin(sampler);
	start = __rdtsc();
	for (long line = 0; line < CHAIN_LINES; line++)
		at = *(char *volatile *)at;
	*walk = (struct walk){ .timed_cycles = (double)(__rdtsc() - start) / CHAIN_LINES };
	if (!sampler_end(sampler) || !sampler->count)
		return false;

	for (size_t i = 0; i < sampler->count; i++) {
		const struct ibs_op *op = &sampler->samples[i].op;

		if (op->is_load && op->has_missed && op->physical_address &&
		    op->address - (uintptr_t)chain < CHAIN_BYTES)
			sampler->samples[walk->loads++] = sampler->samples[i];
	}
	qsort(sampler->samples, walk->loads, sizeof(*sampler->samples), by_latency);
	walk->typical = sampler->samples[walk->loads / 2];
	return true;
}

/* The first walk crosses the fabric, and the second finds the lines in the remote cache. */
static bool walk_twice(int cpu, int remote_node, struct walk *misses, struct walk *hits)
{
	char *chain = make_chain(remote_node), *other = numa_alloc_local(FLUSH_BYTES);
	struct sampler sampler;
	bool made = chain && other && sampler_open(&sampler, cpu);

	if (made) {
		made = walk_chain(&sampler, chain, misses);
		flush_cpu_caches(other);
		made = made && walk_chain(&sampler, chain, hits);
		sampler_close(&sampler);
	}
	if (chain)
		numa_free(chain, CHAIN_BYTES);
	if (other)
		numa_free(other, FLUSH_BYTES);
	return made;
}

static void judge_source(const struct walk *walk, const char *what)
{
	static const char *const names[DATA2_SOURCE + 1] = {
		[1] = "level-3 cache", [2] = "cache", [3] = "memory", [7] = "I/O"
	};
	int source = (int)(walk->typical.data2 & DATA2_SOURCE);

	if (!source)
		report_check(NOTE, "IBS gives no source for %s", what);
	else if (walk->typical.op.is_served_by_own_node)
		report_check(PROBLEM, "IBS says that the CPU's own node serves %s (source %d)",
			     what, source);
	else
		report_check(FINE, "IBS says that another node's %s serves %s (source %d)",
			     names[source] ? names[source] : "unknown part", what, source);
}

static void judge_latency(const struct walk *misses, const struct walk *hits)
{
	unsigned int sampled = misses->typical.op.latency_cycles;
	double timed = misses->timed_cycles;

	if (sampled == MOST_CYCLES)
		report_check(
			PROBLEM,
			"IBS's latency sticks at %u cycles for a remote load that takes %.0f, so"
			" measured costs are too low",
			sampled, timed);
	else if (sampled * LATENCY_TOLERANCE < timed || sampled > timed * LATENCY_TOLERANCE)
		report_check(PROBLEM,
			     "IBS's latency %s %u cycles for a remote load that takes %.0f, so"
			     " measured costs are wrong",
			     timed > MOST_CYCLES ? "wraps round to" : "is", sampled, timed);
	else
		report_check(
			FINE,
			"IBS's latency is %u cycles for a remote load that takes %.0f, and %u for"
			" a hit in the remote cache",
			sampled, timed, hits->typical.op.latency_cycles);
}

/* One that another chip has, and whose memory we may use. -1 if there is none. */
static int find_remote_node(const struct numachip_machine *machine, int chip)
{
	for (int node = 0; numa_available() >= 0 && node <= numa_max_node(); node++)
		if (!list_has(numachip_chip_nodes(machine, chip), node) &&
		    numa_bitmask_isbitset(numa_all_nodes_ptr, node))
			return node;
	return -1;
}

void check_sampled_loads(const struct numachip_machine *machine)
{
	struct walk misses, hits;
	bool made = false;

	for (int chip = 0; chip < numachip_machine_chips(machine) && !made; chip++) {
		int cpu = (int)or_exit(numachip_chip_reader(machine, chip));
		int node = find_remote_node(machine, chip);

		made = node >= 0 && walk_twice(cpu, node, &misses, &hits);
	}

	if (!made) {
		report_check(NOTE, "IBS's remote loads are not checked: no CPU that gives samples"
				   " may use another server's memory");
	} else if (MIN(misses.loads, hits.loads) < FEWEST_LOADS) {
		report_check(PROBLEM, "IBS does not show remote loads as misses with addresses");
	} else {
		judge_source(&misses, "a remote load");
		judge_source(&hits, "a hit in the remote cache");
		judge_latency(&misses, &hits);
	}
}
